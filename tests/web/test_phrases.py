"""The pages' own words, and what their files may not hold."""

import json
import re

from monitor import tasks
from monitor.core.records import all_types
from monitor.core.words import LANGUAGES, phrases
from monitor.emotion.norms import WORD_PAD
from monitor.web.app import STATIC

PHRASES = json.loads((STATIC / "phrases.json").read_text(encoding="utf-8"))
CODE = "\n".join(path.read_text(encoding="utf-8") for path in STATIC.rglob("*") if path.suffix in (".js", ".html"))


def test_each_phrase_has_the_same_fields_in_every_language_and_calls_nothing_safe():
    for name, translations in PHRASES.items():
        assert tuple(translations) == LANGUAGES, name
        fields = {frozenset(re.findall(r"\{\w+\}", text)) for text in translations.values()}
        assert len(fields) == 1, name
        assert not re.search(r"(?i)safe|all clear|安全|\bsûre?\b|sécurité|sans danger", str(translations)), name


def test_every_phrase_that_the_pages_name_is_there():
    groups = "|".join({name.partition(".")[0] for name in PHRASES})
    named = set(re.findall(rf'"((?:{groups})\.\w+)"', CODE))
    named |= set(re.findall(r'(?:say\(|data-say=|data-label=)"([\w.]+)"', CODE))
    named |= {f"emotion.{name}" for name in WORD_PAD}
    shipped = {row.name for task in ("bore", "emotion", "face") for row in tasks.get(task).record_types}
    of_tasks = {row.name for spec in tasks.all_specs() for row in spec.record_types}
    others_own = of_tasks - shipped  # such as those of a task that another test has registered
    named |= {f"type.{row.name}" for row in all_types() if not row.frequent and row.name not in others_own}
    assert len(named) > 150
    assert named - set(PHRASES) - set(phrases("en")) == set()


def test_no_script_can_turn_text_into_markup_or_load_from_elsewhere():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(", CODE)
    assert set(re.findall(r"https?://[^\s\"]+", CODE)) == {"http://www.w3.org/2000/svg"}
