import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import Processes, Receiver
from tests.support import DATA, MONITOR, ROOT, Result

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """Set the environment of the workers, and of the processes that tests start."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))  # before the tests move the cache
    if not os.environ.get("MONITOR_TEST_WHISPER"):
        os.environ["HF_HUB_OFFLINE"] = "1"
    direct_hosts = ["127.0.0.1", "localhost", os.environ.get("no_proxy", "")]
    for name in ("NO_PROXY", "no_proxy"):
        os.environ[name] = ",".join(filter(None, direct_hosts))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Compile the common kernels while xdist's workers collect. Otherwise each would compile them all, at once."""
    if not session.config.pluginmanager.has_plugin("dsession"):
        return
    clip = ROOT / "monitor" / "demo" / "2-lively.opus"
    with tempfile.TemporaryDirectory() as folder:
        for task in ("bore", "emotion"):
            command = [*MONITOR, "analyze", clip, "--task", task, "--levels"]
            subprocess.run(command, cwd=folder, capture_output=True, check=False)  # a fault is the tests' to report


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """No test sees the checkout's config.toml, or writes outside its own folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    if not (DATA / "outdoor" / "labels.csv").is_file():
        pytest.skip("the real recordings are absent; set MONITOR_DATA to their folder")
    return DATA


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""
    from monitor.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return Result(status, printed.out, printed.err)

    return run


@pytest.fixture
def processes():
    started = Processes()
    yield started
    started.close()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
