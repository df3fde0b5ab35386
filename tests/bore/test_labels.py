import json
import random
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.timestamps import TimeReader
from monitor.bore.training.label_files import LabelFiles
from monitor.bore.training.label_words import LabelKind, kind_of
from monitor.bore.training.labels import Label, read_labels
from monitor.bore.training.site import Site
from monitor.core.errors import MonitorError
from tests.support import RATE_HZ, bore, noise, write

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tAnnotation\n"
SPAN = st.tuples(st.integers(0, 10**6), st.integers(1, 10**4), st.sampled_from(["bore", "Train", "涌潮"]))


def read(text):
    Path("a.txt").write_bytes(text.encode())
    return read_labels(Path("a.txt"), print)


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
        '60.5\t150\t"big" bore\n200\t210\t"train',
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


@given(
    st.lists(SPAN, min_size=1),
    st.sampled_from(["\t", ";", ","]), st.sampled_from(["\n", "\r\n", "\r\n\r\n"]), st.booleans(), st.booleans(),
)  # fmt: skip
def test_however_it_is_saved_the_labels_are_the_same(spans, mark, newline, decimal_comma, has_titles):
    labels = {Label(start / 8, (start + length) / 8, text) for start, length, text in spans}
    point = "," if decimal_comma and mark != "," else "."
    lines = []
    if has_titles:
        lines += ["\ufeffNorth bank" + 2 * mark, mark.join(["START", "End", "label"])]
    for start_s, end_s, text, *_ in labels:
        numbers = [f"{seconds:.3f}".replace(".", point) for seconds in (start_s, end_s)]
        lines.append(mark.join([*numbers, text]))
    assert set(read(newline.join([*lines, ""]))) == labels


def test_labels_from_chinese_windows():
    Path("a.txt").write_bytes("1\t2\tbore\n3\t4\t涌潮\n".encode("gbk"))
    assert read_labels(Path("a.txt"), print) == [Label(1, 2, "bore"), Label(3, 4, "涌潮")]


KINDS = {
    LabelKind.BORE: [
        "Bore", "bore_02", "TidalBore", "big bore, no wind", "bore with no surfers", "not a train, a bore",
        "bore + crowd", "mascaret très fort", "mascaret sans surfeurs", "涌潮", "非常大的涌潮", "一线潮", "涌潮, 无风",
    ],
    LabelKind.OTHER: [
        "not the bore", "Not a real bore", "isn't a bore", "NotBore", "non-bore", "no_bore", "false bore", "bore: no",
        "bore (false alarm)", "train, not bore", "false alarm", "pas un mascaret", "ce n'est pas le mascaret",
        "faux mascaret", "aucun mascaret", "sans mascaret", "不是涌潮", "非涌潮", "没有涌潮", "未见涌潮", "无涌潮",
        "涌潮误报", "train", "boat", "bird", "borehole pump", "péniche", "火车", "0", "no",
        "bore=0", "!bore", "bore missing", "anything but the bore", "absence de mascaret", "沒有湧潮",
    ],
    LabelKind.DOUBTFUL: [
        "bore?", "?", "unknown", "maybe a bore", "bore or train", "bore (unsure)", "sounds like a bore", "pre-bore",
        "after the bore", "no wind during bore", "bore not recorded", "big wave", "tide", "boer", "mascarret", "B",
        "1", "peut-être un mascaret", "avant le mascaret", "vague", "疑似涌潮", "涌潮之前", "大潮", "是不是涌潮",
        "prob. bore", "bore-free", "bore warning siren", "涌潮吗", "涌潮预警广播",
    ],
}  # fmt: skip


@pytest.mark.parametrize("kind", LabelKind)
def test_what_a_label_says(kind):
    assert [text for text in KINDS[kind] if kind_of(text) is not kind] == []


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("Common Name", ["bore", "train", ""]),
        ("Annotator\tWhat", ["Bob\tbore", "Bob\ttrain", "Bob\t?"]),
        ("Type\tSound\tNotes", ["natural\tbore\t", "machine\ttrain\tloud as a bore", "natural\tbore\tunsure"]),
        ("Peak Freq (Hz)\tBore", ["63\tyes", "500\t0", "80\t"]),
        ("Species\tValid\tScore", ["bore\ty\t0.9", "bore\tn\t0.9", "bore\t?\t0.6"]),
        ("类别", ["涌潮", "不是涌潮", "疑似"]),
    ],
)
def test_ravens_labels_are_found_in_any_column(columns, rows):
    lines = [f"{number}\t{number}\t{number + 1}\t{row}" for number, row in enumerate(rows)]
    labels = read("\n".join([f"Selection\tBegin Time (s)\tEnd Time (s)\t{columns}", *lines]))
    assert [label.kind for label in labels] == [LabelKind.BORE, LabelKind.OTHER, LabelKind.DOUBTFUL]


def save_raven(path, headings, rows):
    lines = ["\t".join(map(str, row)) for row in [headings, *rows]]
    Path(path).write_text("\n".join(lines))


def bores_by_file(site):
    return {file.path.name: [label[:2] for label in file.labels] for file in site.files}


def test_a_table_of_several_files_in_many_forms():
    chance = random.Random(15)
    starts_s = {"1.wav": 0, "2.wav": 8, "3.wav": 14, "4.wav": 24}
    for name, length_s in zip(starts_s, [8, 6, 10, 5], strict=True):
        write(f"site/{name}", noise(length_s))
    for _ in range(20):
        expected = {name: [] for name in starts_s}
        rows = []
        for name in sorted([*chance.sample(["1.wav", "2.wav", "3.wav"], chance.randrange(3)), "4.wav"]):
            offset_s = chance.choice([1, 2.5])
            expected[name].append((offset_s, offset_s + 2))
            begin_s = starts_s[name] + offset_s
            cells = {"Begin Time (s)": begin_s, "End Time (s)": begin_s + 2, "File Offset (s)": offset_s}
            rows.append(cells | {"Begin File": name, "Begin Path": f"D:\\River\\{name.replace('wav', 'flac')}"})
        named = chance.choice([[], ["Begin File"], ["Begin Path"]])
        headings = ["Begin Time (s)", "End Time (s)", *named, *chance.choice([[], ["File Offset (s)"]])]
        table = Path("site", "all.txt" if named and chance.random() < 0.5 else "1.Table.1.selections.txt")
        save_raven(table, headings, [[row[heading] for heading in headings] for row in rows])
        assert bores_by_file(Site.read(Path("site"), TimeReader(UTC))) == expected, headings
        table.unlink()


def test_the_work_of_reading_labels_grows_only_as_the_number_of_files(monkeypatch):
    def count_hashes(n_files):
        folder = Path(str(n_files))
        paths = [Path(write(f"{folder}/{number}.wav", noise(0.1))) for number in range(n_files)]
        for path in paths:
            path.with_suffix(".txt").write_text("0\t0.1\tbore")
        hashed = []
        with monkeypatch.context() as patch:
            patch.setattr(Path, "__hash__", lambda path: hashed.append(path) or hash(str(path)))
            label_files = LabelFiles(folder, paths, print)
            label_files.read(paths)
            assert len(label_files.labels) == n_files
        return len(hashed)

    assert count_hashes(80) < 5 * count_hashes(20)


def test_a_selection_that_fits_no_file_is_refused():
    write("site/1.wav", noise(4))
    write("site/2.wav", noise(4))
    save_raven("site/all.txt", ["Begin Time (s)", "End Time (s)", "Begin File"], [[50, 52, "2.wav"]])
    with pytest.raises(MonitorError, match=r"all\.txt.*50 s.*File Offset"):
        Site.read(Path("site"), TimeReader(UTC))


def test_a_stray_table_does_not_add_to_a_files_own_labels():
    write("site/1.wav", noise(4))
    Path("site/1.txt").write_text("")
    save_raven("site/found.txt", ["Begin Time (s)", "End Time (s)", "Begin File"], [[1, 3, "1.wav"]])
    assert bores_by_file(Site.read(Path("site"), TimeReader(UTC))) == {"1.wav": []}


def evaluate(cli):
    result = cli("evaluate", "site", "--task", "bore", "--json")
    report = json.loads(result.out)
    return [report[key] for key in ("bores", "misses", "false_alarms")], result.err


def test_what_may_be_a_bore_is_neither_one_nor_a_false_alarm(cli):
    write("site/a.wav", bore())
    write("site/b.wav", bore())
    Path("site/a.txt").write_text("5\t15\tunknown\n64\t135\tbore")
    Path("site/b.txt").write_text("64\t135\tbig wave")
    counts, messages = evaluate(cli)
    assert counts == [1, 0, 0]
    assert 'left out: "unknown", "big wave"' in messages


def test_a_bore_across_two_files_goes_out_to_raven_and_comes_back(cli):
    samples = bore()
    write("site/20270321_120000.wav", noise(20))
    write("site/20270321_140000.wav", samples[: 110 * RATE_HZ])
    write("site/20270321_140150.wav", samples[110 * RATE_HZ :])
    table = cli("analyze", "site", "--task", "bore", "--continuous", "--format", "raven").out
    header, cells = [line.split("\t") for line in table.splitlines()]
    row = dict(zip(header, cells, strict=True))
    assert float(row["Begin Time (s)"]) == pytest.approx(20 + float(row["File Offset (s)"]))
    assert float(row["End Time (s)"]) > 20 + 110
    Path("site/found.txt").write_text(table)
    assert evaluate(cli)[0] == [1, 0, 0]


def test_a_log_may_give_a_range_in_the_column_of_a_place(cli):
    write("site/20270321_140000.wav", bore())
    Path("site/log.csv").write_text("Date,Here,There\n2027-03-21,13:50-14:12,15:00")
    Path("config.toml").write_text('[site]\nname = "Here"')
    assert evaluate(cli)[0] == [1, 0, 0]
