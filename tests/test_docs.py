import re
import shlex
from pathlib import Path

import pytest

from monitor.cli import build_parser
from monitor.config import loading
from monitor.config.loading import from_table
from tests.support import ROOT, bore, pcm, piped, wav_header

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/**/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.is_file(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_settings_are_valid_and_commands_parse(page):
    text = page.read_text(encoding="utf-8")
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        Path("example.toml").write_text(example, encoding="utf-8")
        assert loading.load(Path("example.toml")) != from_table({})
    for example in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"(?m)^monitor ([^>\n]*)", example):
            assert build_parser().parse_args(shlex.split(line, comments=True)).command


def test_the_stores_examples_run(cli):
    assert piped(wav_header() + pcm(bore()), "--task", "bore").status == 0
    (event,) = cli("events").records()
    text = (ROOT / "docs" / "store.md").read_text(encoding="utf-8").replace("3f9c21ab07d4", event["id"])
    lines = re.findall(r"(?m)^monitor ((?:events|train|review [-\w])[^>\n]*)", text.replace("2027-03-21", "2026-03-21"))
    assert [cli(*shlex.split(line, comments=True)).status for line in lines] == [0] * 6
