import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from monitor.cli import build_parser
from monitor.config import loading
from monitor.config.loading import from_table
from tests.support import ROOT, bore, pcm, piped, wav_header

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/**/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
# For a new process, which knows none of the types that other tests register.
PRINT_RECORD_TYPES = """
import json
from monitor import tasks
from monitor.core import records
tasks.all_specs()
print(json.dumps({row.name: row.alert for row in records.all_types()}))
"""


def examples(page, language):
    """The page's blocks of code in this language."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    """Those that GitHub makes of the page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@every_page
def test_examples_run(page):
    for example in examples(page, "python"):
        exec(example, {})


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            assert anchor in anchors(target)


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    names = [page.relative_to(ROOT).as_posix() for page in [*ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")]]
    assert [name for name in names if f"]({name})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / "config.toml", *ROOT.glob("deploy/*")]
    for folder in ("monitor", "models", "benchmarks", "tests"):
        files += (ROOT / folder).rglob("*.py")
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert "docs/hooks.md" in named
    assert [name for name in named if not (ROOT / name).is_file()] == []


def test_every_record_type_is_listed_and_only_alerts_have_a_star():
    page = (ROOT / "docs" / "records.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"`(\w+)`( ★)?", " ".join(re.findall(r"(?m)^\| (`.*?) \|", page))))
    printed = subprocess.check_output([sys.executable, "-c", PRINT_RECORD_TYPES], text=True)
    is_alert = json.loads(printed)
    assert is_alert["bore_alert"]
    assert {name: bool(listed[name]) for name in is_alert if name in listed} == is_alert


@every_page
def test_settings_are_valid(page):
    for example in examples(page, "toml"):
        Path("example.toml").write_text(example, encoding="utf-8")
        assert loading.load(Path("example.toml")) != from_table({})


@every_page
def test_commands_parse(page):
    for example in examples(page, "sh"):
        for line in re.findall(r"(?m)^monitor ([^>\n]*)", example):
            assert build_parser().parse_args(shlex.split(line, comments=True)).command


def test_the_stores_examples_run(cli):
    assert piped(wav_header() + pcm(bore()), "--task", "bore").status == 0
    (event,) = cli("events").records("bore")
    text = (ROOT / "docs" / "store.md").read_text(encoding="utf-8")
    text = text.replace("3f9c21ab07d4", event["id"])
    text = text.replace("2027-03-21", "2026-03-21")  # a missed bore must be in the past
    lines = re.findall(r"(?m)^monitor ((?:events|train|review [-\w])[^>\n]*)", text)
    assert [cli(*shlex.split(line, comments=True)).status for line in lines] == [0] * 6
