from itertools import product
from pathlib import Path

import numpy as np
import pytest

from monitor.core.errors import MonitorError
from monitor.emotion.training.corpus import read_corpus


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def read(text, scale=None):
    touch("d/x/a.wav", "d/b.wav")
    Path("d/labels.csv").write_bytes(text.encode())
    return read_corpus(Path("d"), scale, print)


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("file,speaker,emotion,pleasure,arousal\nx/a.wav,01,angry,-0.5,0.75\nb.wav,02,sad,,-1", None),
        (
            "\ufeffMy ratings\r\n\r\nFile Name;Speaker ID;Label;Valence (1-5);Arousal\r\n"
            "x\\a.wav;01;Anger;2;4,5\r\n;;;;\r\nb.wav;02;SAD;n/a;1",
            (1, 5),
        ),
        ("A\tP\tclass\tactor\tpath\n8\t3\tang\t01\tx/a.wav\n1\tNA\tsadness\t02\tb.wav", (1, 9)),
    ],
)
def test_tables_as_people_save_them(text, scale):
    first, second = read(text, scale)
    assert first[:3] == (Path("d/x/a.wav"), "01", "angry")
    assert second[:3] == (Path("d/b.wav"), "02", "sad")
    np.testing.assert_array_equal([first.pad, second.pad], [[-0.5, 0.75, np.nan], [np.nan, -1, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,arousal\nb.wav,4", "line 2.*--scale"),
        ("file,arousal\nb.wav,0.5", "0 to 1, or"),
        ("file,arousal\nb.wav,high", 'line 2.*"high"'),
        ("file,emotion\nb.wav,sad\nc.wav,sad", 'line 3.*"c.wav"'),
        ("file,speaker\nb.wav,1", "needs a header"),
        ("file,emotion\n", "no labelled clip"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message):
    with pytest.raises(MonitorError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("pattern", "speakers"),
    [("{e}/s{s}/{n}.wav", 3), ("{e}/10{s}_{e}_{n}.wav", 3), ("{e}/0{s}a0{n}W.wav", 3), ("{e}/{e}_{s}{n}.wav", 18)],
)
def test_folders_show_speakers_or_earn_a_warning(pattern, speakers):
    for emotion, speaker, number in product(("Angry", "happy", "sadness"), range(3), range(2)):
        touch(pattern.format(e=emotion, s=speaker, n=number))
    notes = []
    clips = read_corpus(Path(), None, notes.append)
    assert {clip.emotion for clip in clips} == {"angry", "happy", "sad"}
    assert len({clip.speaker for clip in clips}) == speakers
    assert any("flatters" in note for note in notes) == (speakers == 18)
