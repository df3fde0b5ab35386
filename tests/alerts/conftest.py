import pytest

from tests.alerts.rig import Rig


@pytest.fixture
def station(monkeypatch):
    """Makes a `Rig` of the given hooks, and stops it after the test."""
    rigs = []

    def make(*hooks, **options):
        rigs.append(Rig(monkeypatch, hooks, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.stop()
