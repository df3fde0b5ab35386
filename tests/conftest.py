import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import Processes, Receiver
from tests.support import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))  # before the tests move the cache
os.environ["NO_PROXY"] = os.environ["no_proxy"] = ",".join(
    ["127.0.0.1,localhost", os.environ.get("no_proxy", "")]
).strip(",")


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
    from tests.support import Result

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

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
        server.shutdown()
