"""Follow each walk-through as a reader would, and compare what happens with what its page shows.

A `console` block holds commands after `$ `, each followed by some of its output, in order. There, `...` stands for any
text, runs of spaces are alike, and a decimal may be rounded. A `toml` block begins `# NAME`, and is saved as NAME.
"""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support import MONITOR, ROOT

WALKTHROUGHS = sorted(ROOT.glob("docs/walkthroughs/*.md"))
DECIMAL = r"-?\d+\.\d+"
TOLERANCE = 0.05


def shows(shown, printed):
    """Whether a line of a page stands for this line of output."""
    pattern = ""
    decimals = []
    for part in re.split(rf"(\.\.\.|{DECIMAL}|\s+)", shown.strip()):
        if part == "...":
            pattern += ".*?"
        elif re.fullmatch(DECIMAL, part):
            pattern += f"({DECIMAL})"
            decimals.append(float(part))
        elif part.isspace():
            pattern += r"\s+"
        else:
            pattern += re.escape(part)
    match = re.fullmatch(pattern, printed.strip())
    if not match:
        return False
    return [float(number) for number in match.groups()] == pytest.approx(decimals, abs=TOLERANCE)


def run_in_shell(command):
    """All that it prints. It must succeed."""
    script = f'set -o pipefail\nmonitor() {{ {shlex.join(MONITOR)} "$@"; }}\nexec 2>&1\n{command}'
    done = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, encoding="utf-8", timeout=300)
    assert done.returncode == 0, f"$ {command}\n{done.stdout}"
    return done.stdout


def check_step(step):
    """Run one command, whose shown output is on the lines after it."""
    command, *shown_lines = step.splitlines()
    output = run_in_shell(command)
    remaining = iter(output.splitlines())
    for shown in shown_lines:
        assert any(shows(shown, printed) for printed in remaining), f"$ {command}\n{output}\nlacks: {shown}"


@pytest.mark.slow
@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.stem)
def test_a_walkthrough_gives_what_it_shows(page):
    blocks = re.findall(r"```(console|toml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for language, block in blocks:
        if language == "toml":
            name = block.splitlines()[0].removeprefix("# ")
            Path(name).write_text(block, encoding="utf-8")
            continue
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            check_step(step)


@pytest.mark.parametrize(
    ("printed", "is_shown"),
    [
        ("bore  at 45.0 s, score 0.6575", True),
        ("bore at 46.0 s, score 0.6575", False),
        ("bore at 45.0 s, score -0.66", False),
        ("no bore at 45.0 s, score 0.66", False),
    ],
)
def test_only_rounding_and_marked_omissions_are_forgiven(printed, is_shown):
    assert shows("bore at 45.0 ... 0.66", printed) == is_shown


def test_the_examples_replace_no_file(cli):
    Path("mine").mkdir()
    Path("mine/conversation.wav").write_text("precious")
    assert cli("demo", "--save", "mine").refused(2, "mine", "new name")
    assert cli("demo", "--save", "mine/conversation.wav").refused(2, "new name")
    assert cli("demo", "--save", "new", "--task", "bore").refused(2, "--task")
    assert Path("mine/conversation.wav").read_text() == "precious"
