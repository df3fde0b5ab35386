from pathlib import Path

import pytest

from monitor.bore.labels import Label, read_labels
from monitor.errors import MonitorError

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tAnnotation\n"


def read(text):
    Path("a.txt").write_bytes(text.encode())
    return read_labels(Path("a.txt"))


@pytest.mark.parametrize(
    "text",
    [
        "60.5\t150.000000\tbore\n",
        '"60,5";"150";"bore"',
        "start,end,label\n60.5,150,bore\n,,",
        "\ufeff\r\n60,5\t150,0\tBore\r\n\\\t20.0\t400.0\r\n\r\n",
        "Labels of 4 March\nstart\tend\tlabel\n60.5 150 big tidal bore",
        "60.5\t150\n10\t20\ttrain\n200\t210\tnot a bore\n220\t230\tborehole pump",
        RAVEN + "1\tWaveform 1\t1\t60.5\t150\tbore\n1\tSpectrogram 1\t1\t60.5\t150\tbore\n",
        RAVEN.upper() + "1\tSpectrogram 1\t1\t60,5\t150\n",
    ],
)
def test_labels_as_people_save_them(text):
    assert [label[:2] for label in read(text) if label.is_bore] == [(60.5, 150)]


def test_points_and_empty_files():
    assert read("60\t60\tbore\n90") == [Label(60, 60, "bore"), Label(90, 90, "")]
    assert read("") == read("\r\n") == read(RAVEN) == []


@pytest.mark.parametrize(
    "text", ["1\t2\n1:30\t2:00\tbore", "1\t2\n50\t40\tbore", "\nbore at noon", "1\t2\nnan\tinf", RAVEN + "1\tx\t1"]
)
def test_a_bad_line_is_named(text):
    with pytest.raises(MonitorError, match=r"a\.txt, line 2"):
        read(text)
