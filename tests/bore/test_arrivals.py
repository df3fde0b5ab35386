"""Tables of arrivals. All are made up, some in the layouts that authorities use."""

import csv
import random
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.bore import arrivals
from monitor.bore.arrivals import Hints, read_table
from monitor.core.errors import MonitorError

ZONE = ZoneInfo("Asia/Shanghai")
LONDON = ZoneInfo("Europe/London")


def table_of(text, zone=ZONE, **hints):
    Path("a.csv").write_bytes(text.encode())
    return read_table(Path("a.csv"), Hints(zone, **hints))


def read(text, zone=ZONE, **hints):
    return [arrival.time for arrival in table_of(text, zone, **hints).arrivals]


def clock_times(table, zone=ZONE):
    return " ".join(f"{arrival.time.astimezone(zone):%H:%M}" for arrival in table.arrivals)


def save_workbook(sheets, merged=()):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    workbook.save("a.xlsx")
    return Path("a.xlsx")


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
        # Times.
        "20270304T140500+0800\n20270321_0230",
        "time\n2027-03-04 01:05:00-05:00\n2027-03-20 13:30:00.000-05:00",
        "time\n2027-03-04 01:05-05:00\n2027-03-20 13:30-05:00",
        "Date,Time\n2027-03-04,1405\n2027-03-21,230",
        "Date,High water,Bore\n2027-03-04,15:00,14.05\n2027-03-21,03:20,2.30",
        "Date,Time\n2027-03-04,2.05pm\n2027-03-21,2:30 a.m.",
        "Date,Time\n2027-03-04,~14:05*\n2027-03-21,02:30 (approx)",
        "日期,时间\n2027年3月4号,下午2点05分左右\n2027年3月20日,次日凌晨2点半",
        "Date;Horaire\nle jeudi 4 mars 2027;vers 14 h 05\ndim. 21 mars 2027;2H30",
        "arrival\n14:05 04/03/2027\n02:30 on 21/03/2027",
        "arrivée\n4 mars 2027 à 14h05\n21 mars 2027 à 2h30",
        "Date,Time,\n2027-03-04,2:05,pm\n2027-03-21,2:30,am",
        "日期,潮次,时间\n2027/3/4,下午,2:05\n2027/3/21,上午,2:30",
        "Date,Morning,Evening\n2027-03-04,-,2:05\n2027-03-05,no bore,n/a\n2027-03-21,2:30,",
        "Date,AM,Height,PM,Height\n2027-03-04,,,14:05,9.1\n2027-03-21,02:30,9.9,--:--,",
        # Dates.
        "Bores in 2027\nDate,Time\n4 March,14:05\n21st Mar,02:30",
        "Bore times for March 2027 (times may vary)\nDay,Time\nThu 4,14:05\nSun 21,02:30\n© 2026 Somebody",
        "2027年3月钱塘江涌潮时刻表\n日期,农历,星期,时间\n4日,正月廿七,星期四,14:05\n21日,二月十四,星期日,2:30",
        "2027年\n公历,农历,时间\n3月4日,1月27日,14:05\n3月21日(农历二月十四),2月14日,2:30",
        "Year,Month,Day,Time\n2027,3,4,14:05\n,,21,02:30",
        "Timetable 2027\nMonth,Day,Date,Time\nMarch,Thursday,4,14:05\n,Sunday,21,02:30",
        "Timetable 2027\nDate,Time\nFebruary\nMarch\n4,14:05\nDate,Time\n21,02:30\nSource: somebody, 2026",
        "Timetable 2027\nDay,Feb,Mar\n4,,14:05\n21,,02:30\n31,,",
        "Date,Time\n04/03/27,14:05\n21/03/27,02:30",
        "Date,Time\n04-Mar-27,14:05\n21-Mar-27,02:30",
        "日期,时间\n27/3/4,14:05\n27/3/21,2:30",
        "Date,Time,,Date,Time\n2027-03-04,14:05,,2027-03-21,02:30",
        "Date,Time\n2027-03-04,\n,14:05\n2027-03-21,\n,02:30",
        "Date,Time\n2027-03-04 00:00:00,1899-12-30 14:05:00\n2027-03-21 00:00:00,02:30:00",
        "Place,2027-03-04,2027-03-21\nYanguan,14:05 ±10 min,02:30",
        # Columns and rows.
        "Date,High water,Bore arrival\n2027-03-03,14:20,\n2027-03-04,15:00,14:05\n2027-03-21,03:20,02:30",
        "Date,Sunrise,Time,Notes\n2027-03-04,06:20,14:05,12:00\n2027-03-21,06:01,02:30,",
        "Date,Predicted,Observed\n2027-03-04,14:05,14:11\n2027-03-21,02:30,",
        "Date,Time (UTC),Local time\n2027-03-04,06:05,14:05\n2027-03-20,18:30,",
        "Date,Time,Visibility,Bore\n2027-03-04,14:05,Low,\n2027-03-21,02:30,High,",
        "Date,Time,Description\n2027-03-04,14:05,big bore\n2027-03-21,02:30,small one",
        "Date,Time,Size\n2027-03-04,14:05,Low\n2027-03-21,02:30,High",
        "Date,Time,Bore?\n2027-03-04,14:05,yes\n2027-03-05,14:50,no\n2027-03-21,02:30,Y",
        "Date,Time,Notes\n2027-03-04,14:05,\n2027-03-05,14:50,No bore\n2027-03-21,02:30,",
        "Date,Bore,\n,Time,Height\n2027-03-04,14:05,1.25\n2027-03-21,02:30,2.10",
        "Date,Time,Height\n,(hh:mm),(m)\n2027-03-04,14:05,1.25\n2027-03-21,02:30,2.10",
        "Date        High water   Bore\n2027-03-04  15:00        14:05\n2027-03-21  03:20        02:30",
        "2027-03-04 14:05 1.2 m\n2027-03-21 02:30 2.1 m",
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == [datetime(2027, 3, 4, 14, 5, tzinfo=ZONE), datetime(2027, 3, 21, 2, 30, tzinfo=ZONE)]


@pytest.mark.parametrize(
    "text",
    [
        "Annual Tide Predictions\nFrom: 20270101 05:20 - 20271231 20:11\nTime Zone: LST_LDT\nDatum: MLLW\n\n"
        "Date \t\tDay\tTime\tPred(Ft)\tPred(cm)\tHigh/Low\n2027/03/21\tSun\t02:10 AM\t0.1\t\t3\t\t\tL\n"
        "2027/03/21\tSun\t08:05 AM\t3.3\t\t102\t\t\tH\n2027/03/21\tSun\t08:27 PM\t3.3\t\t102\t\t\tH",
        "Date Time, Prediction, Type\n2027-03-21 08:05,4.1,H\n2027-03-21 14:20,-0.3,L\n2027-03-21 20:27,4.0,HH",
        "MARCH 2027\nDate,Time,m\n21,0210,0.4\nSU,0805,9.8\n,1430,0.5\n,2027,9.9",
        "Date,Time,Height,Time,Height,Time,Height,Time,Height\n2027-03-21,05:10,0.4,08:05,9.8,17:30,0.5,20:27,9.9",
        "Date,High water,,Low water,\n,Morning,Afternoon,Morning,Afternoon\n2027-03-21,8:05,8:27,2:10,2:30",
        "Date,HW1,LW1,HW2,LW2\n2027-03-21,08:05,14:20,20:27,",
        "Date,Type,Time,Type,Time,Type,Time\n2027-03-21,High,08:05,Low,14:20,High,20:27",
        "Date;Marée;Heure;Hauteur;Coef\n21/03/2027;PM;08h05;5,2m;110\n;BM;14h20;0,4m;\n;PM;20h27;5,3m;112",
        "Mars 2027\nJour;PM matin;PM soir;BM matin;BM soir\ndim. 21;08h05;20h27;02h10;14h30",
        "日期,第一次高潮潮时,潮高,第一次低潮潮时,潮高,第二次高潮潮时,潮高\n2027-03-21,08:05,612,14:20,85,20:27,630",
        "日期,潮时,潮高,潮型\n2027-03-21,08:05,612,高潮\n,14:20,85,低潮\n,20:27,630,高潮",
        "Date,Time,Event\n2027-03-21,06:10,Sunrise\n,08:05,High tide\n,18:20,Sunset\n,19:00,Moonrise\n,20:27,High tide",
        "Date,High water,Bore\n2027-03-21,08:05,**\n,20:27,***",
        "2027-03-21 08:05 HW\n2027-03-21 14:20 LW\n2027-03-21 20:27 HW",
    ],
)
def test_of_high_and_low_waters_only_the_high_count(text):
    table = table_of(text)
    assert [arrival.time for arrival in table.arrivals] == [
        datetime(2027, 3, 21, 8, 5, tzinfo=ZONE),
        datetime(2027, 3, 21, 20, 27, tzinfo=ZONE),
    ]
    assert "high water" in table.caveats()[0]


@pytest.mark.parametrize(
    ("title", "heading", "cell", "utc"),
    [
        ("", "Time", "09:05", "08:05"),
        ("Bore times 2027 - all times GMT", "Time", "09:05", "09:05"),
        ("TIME ZONE UT(GMT). For Summer Time add ONE hour in non-shaded areas", "Time", "09:05", "09:05"),
        ("Times are GMT. Add 1 hour for BST", "Time", "09:05", "09:05"),
        ("Times are local (GMT/BST)", "Time", "09:05", "08:05"),
        ("All times are in BST", "Time", "09:05", "08:05"),
        ("Printed 2026-12-01 09:00 UTC", "Time", "09:05", "08:05"),
        ("WEST BANK, EAST SIDE", "Time (approx)", "09:05", "08:05"),
        ("Time Zone: LST", "Time", "09:05", "09:05"),
        ("Time zone,Asia/Shanghai", "Time", "09:05", "01:05"),
        ("Time zone: +05:30", "Time", "09:05", "03:35"),
        ("涌潮预报(北京时间)", "时间", "09:05", "01:05"),
        ("Heure de Paris", "Heure", "9h05", "07:05"),
        ("Heures en TU+1", "Heure", "9h05", "08:05"),
        ("Heure légale (CET/CEST)", "Heure", "9h05", "07:05"),
        ("", "Time (UTC+8)", "09:05", "01:05"),
        ("", "Time GMT-03:00", "09:05", "12:05"),
        ("", "time_utc", "09:05", "09:05"),
        ("", "Time [CEST]", "09:05", "07:05"),
        ("Times have been adjusted for British Summer Time", "Time", "09:05", "08:05"),
        ("Times are GMT and do not allow for BST", "Time", "09:05", "09:05"),
        ("Times in US Eastern Standard Time", "Time", "09:05", "14:05"),
        ("Eastern Standard Time (UTC-5)", "Time", "09:05", "14:05"),
        ("Eastern Standard Time (AEST)", "Time", "09:05", "23:05"),
        ("AUS Central Standard Time", "Time", "09:05", "23:35"),
        ("Time zone: PST/PDT", "Time", "09:05", "16:05"),
        ("", "Time,UTC offset", "09:05,8", "01:05"),
        ("", "Time", "09:05:00-05", "14:05"),
        ("All times GMT", "Time (BST)", "09:05", "08:05"),
        ("All times GMT", "Time", "09:05 EDT", "13:05"),
        ("Do not stand near the edge, all times GMT", "Time", "09:05", "09:05"),
        ("Times are GMT not BST", "Time", "09:05", "09:05"),
        ("Times are G.M.T.", "Time", "09:05", "09:05"),
        ("All times GMT+2.", "Time", "09:05", "07:05"),
        ("Add one hour for BST", "Time", "09:05", "09:05"),
        ("Times not corrected for daylight saving", "Time", "09:05", "09:05"),
        ("No need to add an hour for BST", "Time", "09:05", "08:05"),
        ("Alaska Daylight Time", "Time", "09:05", "17:05"),
        ("Malaysia Standard Time", "Time", "09:05", "01:05"),
        ("Australian Eastern Standard Time", "Time", "09:05", "23:05"),
        ("Bores 2027 - EDT", "Time", "09:05", "13:05"),
        ("時區: 東八區", "Time", "09:05", "01:05"),
        ("", "timeUTC", "09:05", "09:05"),
        ("", "time_cest", "09:05", "07:05"),
        ("", "Time (est)", "09:05", "08:05"),
        ("", "Arrival EST", "09:05", "14:05"),
        ("", "Time (WIB)", "09:05", "02:05"),
        ("", "Time (+0800)", "09:05", "01:05"),
        ("", "Time (GMT +5.5)", "09:05", "03:35"),
        ("", "time (europe/paris)", "09:05", "07:05"),
        ("", "Time,All times GMT", "09:05", "09:05"),
        ("", "Time,Notes", "09:05,GMT", "09:05"),
        ("", "Time,Light", "06:05,night", "05:05"),
        ("", "Time,Zone", "09:05,GMT", "09:05"),
    ],
)
def test_a_stated_zone_beats_the_sites(title, heading, cell, utc):
    assert clock_times(table_of(f"{title}\nDate,{heading}\n2027-08-14,{cell}", LONDON), UTC) == utc


@pytest.mark.parametrize(
    ("site", "title", "utc"),
    [
        ("Australia/Brisbane", "Times in Eastern Standard Time", "23:05"),
        ("Australia/Perth", "Time zone: Eastern Standard Time", "23:05"),
        ("Australia/Sydney", "Eastern Time", "23:05"),
        ("Australia/Darwin", "Central Standard Time", "23:35"),
        ("Australia/Brisbane", "All times EST", "23:05"),
        ("Australia/Brisbane", "Eastern Standard Time (US & Canada)", "14:05"),
        ("Etc/GMT-10", "Eastern Standard Time", "23:05"),
        ("America/Halifax", "Times in Eastern Standard Time", "14:05"),
        ("America/Chicago", "Central Time", "14:05"),
    ],
)
def test_the_site_decides_between_american_and_australian_zones(site, title, utc):
    assert clock_times(table_of(f"{title}\nDate,Time\n2027-08-14,09:05", ZoneInfo(site)), UTC) == utc


def test_a_zone_may_stand_below_the_table_or_change_with_the_month():
    assert clock_times(table_of("Date,Time\n2027-08-14,09:05\nAll times are GMT", LONDON), UTC) == "09:05"
    months = "March 2027 (GMT)\nDay,Time\n21,08:05\nApril 2027 (BST)\n8,09:10"
    assert clock_times(table_of(months), UTC) == "08:05 08:10"


def test_a_files_name_gives_the_zone_if_nothing_else_does():
    path = Path("tides_utc.csv")
    path.write_text("Date,Time\n2027-08-14,09:05")
    assert clock_times(read_table(path, Hints(LONDON)), UTC) == "09:05"
    path.write_text("Date,Time (BST)\n2027-08-14,09:05")
    assert clock_times(read_table(path, Hints(LONDON)), UTC) == "08:05"


def test_the_site_or_the_setting_says_what_an_abbreviation_means():
    text = "time\n2027-03-04 14:05 CST"
    assert clock_times(table_of(text, ZONE), UTC) == "06:05"
    assert clock_times(table_of(text, LONDON, timezone="UTC-6"), UTC) == "20:05"
    assert clock_times(table_of("Time (BST)\n2027-01-04 14:05", timezone="Europe/London"), UTC) == "14:05"


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Time", "11:50-12:20"),
        ("Time", "11:50 – 12:20 PM"),
        ("Time", "11:50am to 12:20pm"),
        ("观潮时间", "11:50~12:20"),
        ("Heure", "de 11h50 à 12h20"),
        ("Heure", "entre 11h50 et 12h20"),
        ("From,To", "11:50,12:20"),
        ("Earliest arrival,Latest arrival", "11:50,12:20"),
    ],
)
def test_a_range_keeps_both_its_ends(heading, cell):
    (arrival,) = table_of(f"Date,{heading}\n2027-09-16,{cell}").arrivals
    assert arrival == (datetime(2027, 9, 16, 11, 50, tzinfo=ZONE), datetime(2027, 9, 16, 12, 20, tzinfo=ZONE))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Date,Time\n2027-03-21,23:50-00:30", ["2027-03-22 00:10"]),
        ("2027-03-21 12:00 - 2027-03-21 12:30", ["2027-03-21 12:15"]),
        ("Evening bores\nDate,Time\n2027-03-21,8:27", ["2027-03-21 20:27"]),
        ("Date,Time\n2027-03-21,24:00", ["2027-03-22 00:00"]),
        ("Date,Time\n2027-03-20,19:30\n2027-03-21,8:00-8:30pm", ["2027-03-20 19:30", "2027-03-21 20:15"]),
        ("March 2027\nDay,Time\n21,8-9pm\n22,12-12:30 pm", ["2027-03-21 20:30", "2027-03-22 12:15"]),
        ("Date,Time\n2027-03-21,12 noon\n〃,00:20 (+1)", ["2027-03-21 12:00", "2027-03-22 00:20"]),
        ("Date,Time\n2027-03-21,c. 10:10\n2027-03-22,1055 hrs", ["2027-03-21 10:10", "2027-03-22 10:55"]),
        ("Date,Time\n2027-03-21 am,8:05\n2027-03-21 pm,8:27", ["2027-03-21 08:05", "2027-03-21 20:27"]),
        ("Date,Time\n20270321,080500\nLast updated 2027-01-04 10:32", ["2027-03-21 08:05"]),
        ("Year,Month,Day,Hour,Minute\n2027,3,21,8,5", ["2027-03-21 08:05"]),
        ("Date,Time,Height\n2027-03-21,02:05,9.1\n2027-03-21,08:20,0.4", ["2027-03-21 02:05"]),
        ("Date,Time,HiLo\n2027-03-21,02:05,Hi\n2027-03-21,08:20,Lo", ["2027-03-21 02:05"]),
        ("Date,Time,Notes\n2027-03-21,08:05,\n2027-03-22,08:45,no bore expected", ["2027-03-21 08:05"]),
        ("Date;Heure\n21/03/2027;8:27 PM", ["2027-03-21 20:27"]),
        ("日期,时间\n2027/3/21,1:05:00 下午", ["2027-03-21 13:05"]),
        ("日期,上午,晚上\n2027/3/21,05:05,05:27", ["2027-03-21 05:05", "2027-03-21 17:27"]),
        ("Date,Time\n2027-03-21,08:05 / 20:27", ["2027-03-21 08:05", "2027-03-21 20:27"]),
        ("Date,AM,PM\n2027-03-21,12:05,12:30", ["2027-03-21 00:05", "2027-03-21 12:30"]),
        ("Date,Morning,Evening\n2027-03-21,11:50,00:15", ["2027-03-21 11:50", "2027-03-22 00:15"]),
        ("日期,日潮,夜潮\n2027-03-21,13:00,0:35", ["2027-03-21 00:35", "2027-03-21 13:00"]),
        ("Winter 2026/27\nDate,Time\n30 Dec,08:05\n2 Jan,09:10", ["2026-12-30 08:05", "2027-01-02 09:10"]),
        ("March to April 2027\nDay,Time\n31,08:05\n1,09:10", ["2027-03-31 08:05", "2027-04-01 09:10"]),
        ("Avril 2027\nJour;Heure\nmar. 6;8h05\nmer. 7;9h10", ["2027-04-06 08:05", "2027-04-07 09:10"]),
        ("Date;Heure\n04/03/2027;8h05", ["2027-03-04 08:05"]),
        ("Date (mm/dd/yyyy),Time\n04/03/2027,8:05", ["2027-04-03 08:05"]),
        ("Day,Date,Time\nSat,04/03/2027,8:05", ["2027-04-03 08:05"]),
        ("March 2027\nDate,Time\n04/03/2027,8:05", ["2027-03-04 08:05"]),
        ("Date,Time\n04/03/2027,8:05\n21/03/2027,", ["2027-03-04 08:05"]),
        ("2027年9月16日涌潮预报\n站点,时间\n盐官,13:05", ["2027-09-16 13:05"]),
    ],
)
def test_all_that_a_table_states_is_used(text, expected):
    assert [f"{time.astimezone(ZONE):%Y-%m-%d %H:%M}" for time in read(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Date,High water,Newnham,St Pardon\n2027-03-21,09:00,08:05,08:50\n2027-03-21,21:20,20:27,21:12",
        "Date,Bore at Newnham,Bore at St-Pardon (local)\n2027-03-21,08:05,08:50\n,20:27,21:12",
        "Date,Newnham AM,Newnham PM,St Pardon AM,St Pardon PM\n2027-03-21,8:05,8:27,8:50,9:12",
        ",Newnham,,St Pardon,\nDate,Morning,Evening,Morning,Evening\n2027-03-21,8:05,8:27,8:50,9:12",
        "Date,Place,Time\n2027-03-21,Newnham,08:05\n,,20:27\n2027-03-21,St Pardon,08:50\n,,21:12",
        "Date,Reach,Time\n2027-03-21,Newnham,08:05\n,St Pardon,08:50\n,Newnham,20:27\n,St Pardon,21:12",
        "Newnham\nDate,Time\n2027-03-21,08:05\n,20:27\nSt Pardon\n2027-03-21,08:50\n,21:12",
    ],
)
def test_each_place_takes_its_own_times(text):
    assert clock_times(table_of(text, names=("NEWNHAM north bank",))) == "08:05 20:27"
    assert clock_times(table_of(text, names=("Elsewhere", "st pardon"))) == "08:50 21:12"
    assert clock_times(table_of(text, names=("Newnham",), column="St Pardon")) == "08:50 21:12"
    assert table_of(text, names=("Newnham",)).is_named
    with pytest.raises(MonitorError, match=r'a\.csv, line \d.*".*" or ".*"'):
        table_of(text, names=("Elsewhere",))


def test_a_bore_may_reach_a_later_place_after_midnight():
    text = "Date,Newnham,Over\n2027-03-21,23:35,00:35\n2027-03-23,00:20,01:20"
    assert [f"{time.astimezone(ZONE):%d %H:%M}" for time in read(text, names=("Over",))] == ["22 00:35", "23 01:20"]


def test_the_setting_may_name_any_column_of_times():
    text = "Date,High water,Bore,\n2027-03-21,09:00,08:05,08:30"
    assert clock_times(table_of(text, column="high water")) == "09:00"
    assert clock_times(table_of(text, column="column 4")) == "08:30"
    with pytest.raises(MonitorError, match=r'no column.*"Newnham".*"High water", "Bore" or "column 4"'):
        table_of(text, column="Newnham")


def test_training_takes_the_observed_times():
    assert clock_times(table_of("Date,Predicted bore,Observed\n2027-03-04,14:05,14:11", observed=True)) == "14:11"


def test_a_workbook_with_merged_headings_and_a_sheet_for_each_month():
    header = [["Bores in 2027"], ["Day", "盐官", None, "老盐仓", None], [None, "早潮", "晚潮", "早潮", "晚潮"]]
    sheets = {
        "March": [*header, [21, time(1, 5), time(13, 30), time(1, 50), time(14, 15)]],
        "4月": [*header, [8, time(1, 10), None, time(1, 55), None]],
        "About": [["Made up"]],
    }
    table = read_table(save_workbook(sheets, ["A1:E1", "A2:A3", "B2:C2", "D2:E2"]), Hints(ZONE, names=("老盐仓",)))
    assert [arrival.time.astimezone(ZONE).date() for arrival in table.arrivals[1:]] == [
        date(2027, 3, 21),
        date(2027, 4, 8),
    ]
    assert clock_times(table) == "01:50 14:15 01:55"


def test_a_workbook_with_a_sheet_for_each_place():
    path = save_workbook({"Newnham": [[datetime(2027, 3, 21, 8, 5)]], "Over": [[datetime(2027, 3, 21, 9, 20)]]})
    assert clock_times(read_table(path, Hints(ZONE, names=("Over",)))) == "09:20"
    assert clock_times(read_table(path, Hints(ZONE, column="newnham"))) == "08:05"
    with pytest.raises(MonitorError, match=r'sheet "Over", row 1.*"Newnham" or "Over".*tide_column'):
        read_table(path, Hints(ZONE))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time\n04/03/2027 14:05", "line 2.*4 March 2027 or 3 April 2027.*date_order"),
        ("time\n27/9/16 14:05", "line 2.*27 September 2016 or 16 September 2027.*date_order"),
        ("time\n21/03/2027 14:05\n03/22/2027 14:55", "line 3.*another order"),
        ("Bangladesh Standard Time\nDate,Time\n2027-03-04,14:05", "line 1.*not known.*tide_timezone"),
        ("Eastern Standard Time\nDate,Time\n2027-03-04,14:05", "line 1.*America or of Australia.*tide_timezone"),
        ("Date,Time (UTC 8)\n2027-03-04,14:05", 'line 1.*"UTC 8".*tide_timezone'),
        ("Date,Time\n14-15 Aug 2027,14:05", "line 2.*date"),
        ("time\n2027-03-04 14:05\nsoon", 'line 3.*"soon"'),
        ("time\n2027-03-04 14:05\nno bore\n2027-03-05 14:05", 'line 3.*"no bore"'),
        ("time\n2027-03-04 14:05\n2027-03-05", "line 3"),
        ("time\n4 March 14:05", "line 2.*no year"),
        ("time\n2027-02-30 14:05", "line 2.*not a day"),
        ("time\n2027-03-04 14:05 CST", r"line 2.*zone.*UTC-06:00.*UTC\+08:00.*tide_timezone"),
        ("time\n2027-03-04 14:05\n2027-03-05 14:55 XYZT", "line 3.*zone"),
        ("time\n2027-03-04 04:30-05:00", "line 2.*a range, or a time in UTC-05:00"),
        ("Date,Time\n2027-03-04,14:05\n2027-03-05,14:5O", 'line 3.*"14:5O"'),
        ("Date,Time\n2027-03-04,14:05\n2027-03-05 14:55", "line 3.*not in the columns"),
        ("Date,Time\n2027-03-04,14:05\n5 Marhc 2027,14:55", "line 3.*not a date"),
        ("Date,Time\n2027-03-04,8:05 AM\n2027-03-05,8:55", "line 3.*AM or PM"),
        ("Date,Time\n2027-03-04,8:05\n2027-03-04,8:27", "line 3.*AM or PM"),
        ("2027-03-04 08:05\n2027-03-05 08:55 2027-03-06 21:20", "line 2"),
        ("Date,Time\n2027-03-04,08:05\n2027-03-05,12:00-30", "line 3"),
        ("Date,Predicted,Minsterworth\n2027-03-21,08:05,08:50", '"Predicted" or "Minsterworth"'),
        ("2027\nDate,Time\n30 Dec,08:05\n2 Jan,09:10", "line 4.*no year"),
        ("2026-2027\nDate,Time\n2 Jan,09:10", "line 3.*2 January 2026 or 2 January 2027"),
        ("农历,时间\n8月18日,13:05", "line 2.*Western calendar"),
        ("Date,Predicted high water,Minsterworth\n2027-03-21,08:05,08:50", '"Predicted high water" or "Minsterworth"'),
        ("2027-03-04,02:05,14:30", 'line 1.*"column 2" or "column 3".*tide_column'),
        ("Date,Time,Time\n2027-03-04,08:05,08:50", "line 2.*two times for one tide"),
        ("Date,High water,Bore arrival\n2027-03-21,08:05,", 'no time under "Bore arrival"'),
        ("Date,Low water\n2027-03-21,08:05", '"Low water"'),
        ("Date,Time\n2027-03-21,02:10\n,08:05\n,14:35\n,20:27", 'line 3.*"02:10" or "08:05"'),
        ("Time,Height\n" + "".join(f"2027-03-21 {hour}:00,{hour % 6}\n" for hour in range(24)), "even steps"),
        ("All times BST\nDate,Time\n2027-01-23,08:05", r"line 3.*UTC\+01:00.*GMT.*tide_timezone"),
        ("Times in GMT\nDate,Time\n2027-08-14,08:05\nTimes in UTC+8", r"line 4.*UTC\+08:00.*line 1"),
        ("Time Zone -0100\nDate,Time\n2027-08-14,08:05", r"line 1.*UTC-01:00 or UTC\+01:00"),
        ("Time zone: ship's\nDate,Time\n2027-08-14,08:05", "line 1.*not known"),
        ("2027-10-31 01:30", "clocks change"),
        ("2027-03-28 01:30", "clocks change"),
        ("", "no row"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message):
    with pytest.raises(MonitorError, match=message):
        read(text, LONDON)


def test_a_wrong_weekday_is_told_and_the_date_counts():
    table = table_of("Date,Day,Time\n2027-03-04,Fri,14:05")
    assert table.arrivals[0].time == datetime(2027, 3, 4, 14, 5, tzinfo=ZONE)
    assert table.caveats() == ["a.csv, line 2: 2027-03-04 is a Thursday, but its row names another day. Check it."]


def test_the_date_order_decides_only_what_is_open():
    assert read("04/03/2027 14:05", date_order="mdy") == [datetime(2027, 4, 3, 14, 5, tzinfo=ZONE)]
    assert read("21/03/2027 14:05", date_order="mdy") == [datetime(2027, 3, 21, 14, 5, tzinfo=ZONE)]


def test_a_table_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(arrivals, "MAX_ROWS", 2)
    with pytest.raises(MonitorError, match="over the limit"):
        read("2027-03-04 14:05\n" * 3)


def test_the_summary_tells_how_it_was_read():
    text = "All times GMT\nDate,High water,Bore,Delay,Height\n2027-08-14,9:00,8:05,+5,9\n2027-08-15,9:40,8:45,+9,8"
    assert table_of(text, LONDON).summary(datetime(2027, 8, 15, tzinfo=UTC).timestamp()) == {
        "path": "a.csv",
        "columns": ["Bore"],
        "place": None,
        "zone": "UTC, stated in line 1",
        "high_water": False,
        "unused": ["High water", "Delay"],
        "caveats": ['"a.csv": the arrivals are from "Bore". Not used: "High water" and "Delay".'],
        "arrivals": 2,
        "first": "2027-08-14T09:05:00+01:00",
        "next": "2027-08-15T09:45:00+01:00",
        "last": "2027-08-15T09:45:00+01:00",
    }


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


FRENCH_MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre".split()  # noqa: SIM905
LANGUAGES = {
    "en": {
        "title": "Bore times, {0:%B %Y}",
        "headings": ["Date", "Arrival", "Morning", "Evening", "High water", "Height"],
        "dates": ["{0:%Y-%m-%d}", "{0:%a %d %b %Y}", "{0:%B} {0.day}, {0.year}", "{0:%d-%b-%y}", "{0:%a} {0.day}"],
        "times": ["{0:%H:%M}", "{0:%I:%M %p}", "{0:%H%M}", "{0.hour}:{0:%M:%S}"],
    },
    "fr": {
        "title": "Mascarets de {1} {0.year}",
        "headings": ["Date", "Arrivée", "Matin", "Soir", "Pleine mer", "Hauteur"],
        "dates": ["{0:%d/%m/%Y}", "{0.day} {1} {0.year}", "{0:%d.%m.%y}", "{0.day} {1}", "{0:%d/%m}"],
        "times": ["{0:%Hh%M}", "{0.hour} h {0:%M}", "{0:%H:%M}"],
    },
    "zh": {
        "title": "{0.year}年{0.month}月涌潮时刻表",
        "headings": ["日期", "到潮时间", "早潮", "晚潮", "高潮时间", "潮高"],
        "dates": ["{0:%Y}年{0:%m}月{0:%d}日", "{0.month}月{0.day}日", "{0.day}日", "{0:%y/%m/%d}", "{0:%m.%d}"],
        "times": ["{0.hour}时{0:%M}分", "{0.hour}\N{FULLWIDTH COLON}{0:%M}", "{0:%H:%M}"],
    },
}  # fmt: skip
CODE_PAGES = {"en": "cp1252", "fr": "cp1252", "zh": "gbk"}
ZONE_TITLES = {"": ZONE, "UTC": UTC, "Europe/Paris": ZoneInfo("Europe/Paris"), "(UTC+8)": ZONE}


def spell_table(chance, language, local_times, zone_title):
    """The rows of a table of these times, in a layout and spellings drawn by chance."""
    spellings = LANGUAGES[language]
    date_heading, arrival, morning, evening, high_water, height = spellings["headings"]
    date_format = chance.choice(spellings["dates"])
    time_format = chance.choice(spellings["times"])
    month = FRENCH_MONTHS[local_times[0].month - 1]
    layout = chance.choice(["one column", "merged dates", "beside high water", "morning and evening"])

    rows = [[spellings["title"].format(local_times[0], month)], [zone_title], []]
    if layout == "morning and evening":
        rows.append([date_heading, morning, evening])
    elif layout == "beside high water":
        rows.append([date_heading, high_water, arrival])
    else:
        rows.append([date_heading, arrival, height])
    last_day = None
    for local in local_times:
        day = date_format.format(local, month)
        cell = time_format.format(local)
        if layout == "morning and evening":
            if day != last_day:
                rows.append([day, "", ""])
            rows[-1][1 + local.hour // 12] = cell
        elif layout == "beside high water":
            rows.append([day, f"{local + timedelta(minutes=50):%H:%M}", cell])
        elif layout == "merged dates" and day == last_day:
            rows.append(["", cell, "1,25"])
        else:
            rows.append([day, cell, "1.25"])
        last_day = day
    return rows


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_known_table_in_many_spellings(language):
    chance = random.Random(15)
    for _ in range(60):
        zone_title = chance.choice(list(ZONE_TITLES))
        first = datetime(2027, chance.randint(1, 12), chance.randint(1, 18), tzinfo=ZONE_TITLES[zone_title])
        first += timedelta(minutes=chance.randrange(1440))
        local_times = [first + tide * timedelta(hours=12, minutes=25) for tide in range(chance.randint(1, 8))]
        rows = spell_table(chance, language, local_times, zone_title)
        encoding = chance.choice([CODE_PAGES[language], "utf-8-sig", "utf-16"])
        with Path("a.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=chance.choice(",;\t")).writerows(rows)
        assert [arrival.time for arrival in read_table(Path("a.csv"), Hints(ZONE)).arrivals] == local_times, rows


def test_a_damaged_table_gets_a_message_and_no_traceback():
    chance = random.Random(15)
    local_times = [datetime(2027, 3, 21, 8, 5) + tide * timedelta(hours=12, minutes=25) for tide in range(3)]
    junk = ["", "-", "0", "31", "2027", "PM", "L", "GMT+99", "25:61", "8:05", "May", "2027-03-21", "#", "(", "²", "月"]
    refused = 0
    for _ in range(150):
        rows = spell_table(chance, chance.choice(list(LANGUAGES)), local_times, "")
        for row in chance.choices(rows, k=3):
            at = chance.randrange(3)
            row[at : at + chance.randrange(3)] = chance.choices(junk, k=chance.randrange(3))
        try:
            assert read("\n".join(";".join(row) for row in rows))
        except MonitorError:
            refused += 1
    assert 0 < refused < 150
