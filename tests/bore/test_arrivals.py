from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.bore.arrivals import read_arrivals
from monitor.core.errors import MonitorError

ZONE = ZoneInfo("Asia/Shanghai")


def read(text, zone=ZONE):
    Path("a.csv").write_bytes(text.encode())
    return read_arrivals(Path("a.csv"), zone)


@pytest.mark.parametrize(
    "text",
    [
        "arrival\n2027-03-04 14:05\n2027-03-21 02:30\n",
        "2027-03-21T02:30:00\n2027/3/4 14:05",
        "\ufeffBores, March 2027\r\n\r\nDATE;TIME;Height\r\n04.03.2027;14:05;1,5\r\n;;\r\n21.03.2027;2:30;2,1\r\n",
        "Exported,2027-01-01 09:00\ndate,time\n04/03/2027,14:05\n21/03/2027,02:30",
        "when\tnote\n3/4/2027 2:05 PM\tbig, brown\n3/21/2027 2:30 AM\t",
        'day,high water,Bore arrival\n"Thu 4 Mar 2027",15:00,14:05\n"March 21, 2027",03:20,02:30',
        "Time (UTC)\n2027-03-04 06:05\n2027-03-20 18:30",
        "time\n2027-03-04T06:05Z\n# later\n2027-03-21 03:30 UTC+9",
        "日期,时间\n2027年3月4日,14:05\n2027年3月21日,2:30",
        "date,time,notes\n2027-03-04,14:05,late bore\n2027-03-21,02:30,",
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == [datetime(2027, 3, 4, 14, 5, tzinfo=ZONE), datetime(2027, 3, 21, 2, 30, tzinfo=ZONE)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time\n04/03/2027 14:05", "line 2.*day or the month"),
        ("time\n2027-03-04 14:05\nsoon", 'line 3.*"soon"'),
        ("time\n2027-03-04 14:05\nno bore\n2027-03-05 14:05", 'line 3.*"no bore"'),
        ("time\n2027-03-04 14:05\n2027-03-05", "line 3"),
        ("time\n4 March 14:05", "line 2"),
        ("time\n2027-03-04 14:05 CST", "line 2.*zone"),
        ("date,morning,evening\n2027-03-04,02:05,14:30", "several columns"),
        ("", "no row"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message):
    with pytest.raises(MonitorError, match=message):
        read(text)


def test_an_hour_that_comes_twice_is_refused():
    with pytest.raises(MonitorError, match="clocks change"):
        read("2027-10-31 01:30", ZoneInfo("Europe/London"))


@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=6),
    st.sampled_from(["%Y-%m-%d %X", "%d/%m/%Y,%X", "%m/%d/%Y;%I:%M:%S %p", "%d.%m.%Y %X", "%d-%b-%Y\t%X", "%Y%m%d %X"]),
)
def test_any_spelling_is_read_rightly_or_refused(times, spelling):
    expected = sorted({time.replace(microsecond=0, tzinfo=ZONE) for time in times})
    try:
        assert read("\n".join(time.strftime(spelling) for time in times)) == expected
    except MonitorError:
        assert "/" in spelling
        assert all(time.day <= 12 for time in times)
