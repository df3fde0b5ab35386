import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import MONITOR, Result, of_type, speech, wait_for, write

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")
pyte = pytest.importorskip("pyte")


def without_portaudio(*arguments):
    Path("sitecustomize.py").write_text("import ctypes.util\nctypes.util.find_library = lambda name: None")
    environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
    done = subprocess.run([*MONITOR, *arguments], capture_output=True, text=True, env=environment)
    return Result(done.returncode, done.stdout, done.stderr)


def test_files_played_live_give_the_records_of_analyze(cli):
    names = [write(name, speech()[start:][:56_000]) for name, start in (("a.wav", 0), ("b.wav", 150_000))]
    live = cli("run", *names, "--task", "emotion", "--log", "log").records()
    assert (
        sorted(live, key=lambda record: record["source"]) == cli("analyze", *names, "--task", "emotion").records() != []
    )
    assert list(map(json.loads, Path("log").read_text().splitlines())) == live


def test_the_demo_needs_no_portaudio_and_says_that_it_is_synthetic():
    result = without_portaudio("demo", "--headless")
    assert result.status == 0
    assert [len(result.records(kind)) for kind in ("bore_alert", "bore")] == [1, 1]
    assert len({record["emotion"] for record in result.records("pad")}) >= 2
    assert "synthetic" in result.err
    assert "monitor run --task emotion" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="sounddevice brings its own PortAudio here")
def test_missing_portaudio_is_explained():
    for arguments in (["devices"], ["run", "--task", "bore"]):
        assert without_portaudio(*arguments).refused(1, "PortAudio", "libportaudio2")
    doctor = without_portaudio("doctor")
    assert [line.split()[0] for line in doctor.out.splitlines()] == ["ok", "ok", "ok", "ok", "FAIL", "skip", "skip"]
    assert doctor.status == 1


@pytest.mark.parametrize("how", ["q", "q beside a pipe", signal.SIGINT, signal.SIGTERM])
def test_leaving_the_dashboard_restores_the_terminal_and_flushes(how):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    os.set_blocking(ours, False)
    before = termios.tcgetattr(theirs)
    screen = pyte.Screen(80, 24)
    written = bytearray()
    stream = pyte.ByteStream(screen)

    def shows(words):
        try:
            while True:
                chunk = os.read(ours, 1 << 16)
                written.extend(chunk)
                stream.feed(chunk)
        except BlockingIOError:
            return words in "\n".join(screen.display)

    sound = speech()[20_000:100_000]
    command = [*MONITOR, "run", write("a.wav", [*sound] * 12), "--task", "emotion", "--hop", "2", "--log", "log"]
    environment = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES")} | {
        "TERM": "xterm-256color"
    }
    stdin = subprocess.PIPE if how == "q beside a pipe" else theirs
    with subprocess.Popen(command, stdin=stdin, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            wait_for(lambda: any(shows(f" 0:{second:02} ") for second in range(3, 59, 2)))
            assert termios.tcgetattr(theirs) != before
            if isinstance(how, str):
                os.write(ours, b"q")
            else:
                process.send_signal(how)
            wait_for(lambda: shows("") and process.poll() is not None)
        finally:
            process.kill()
    shows("")
    assert (process.returncode, termios.tcgetattr(theirs)) == (0, before)
    assert written.rindex(b"\x1b[?1049l") > written.rindex(b"\x1b[?1049h")  # the main screen is back
    assert not screen.cursor.hidden
    assert b"\x1b[2J" not in written  # clearing between frames is what flickers
    pads = of_type(map(json.loads, Path("log").read_text().splitlines()), "pad")
    assert pads[-1]["end_s"] >= 3  # the last window, which was not yet whole


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_completes_commands_flags_and_choices():
    script = """eval "$(monitor completion bash)"
    for line in "monitor ana" "monitor run --ta" "monitor analyze a.wav --format ra"; do
      COMP_LINE=$line COMP_POINT=${#line} COMP_TYPE=9 _python_argcomplete monitor 2>/dev/null; echo ${COMPREPLY[@]}
    done"""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.split() == ["analyze", "--task", "raven"]
