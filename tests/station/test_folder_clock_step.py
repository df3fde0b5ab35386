"""A step of the station's own clock, while it follows a folder."""

import pytest

from tests.station.followed import Rig
from tests.station.test_folder import cut
from tests.support import bore, detect, of_type


@pytest.mark.parametrize(("behind_s", "step_s"), [(0, 20 * 86400), (0, -3600), (7200, -90), (3600, -3600)])
def test_the_recorder_stays_live_and_its_audio_keeps_its_age(monkeypatch, behind_s, step_s):
    rig = Rig(monkeypatch)
    (expected,) = of_type(detect("bore", bore()), "bore_alert")
    file_s = 5
    step_at_s = round(expected["alert_s"] - 1) // file_s * file_s
    with rig.following():
        rig.record(cut(bore(), 0, step_at_s), file_s, behind_s=behind_s)
        losses = rig.records("source_lost")
        rig.clock_error_s = step_s
        rig.record(cut(bore(), step_at_s, step_at_s + 3 * file_s), file_s, behind_s=behind_s)
        assert rig.records("source_lost") == losses
    (alert,) = rig.alerts()
    assert alert.provenance == "live"
    assert alert.age_s == pytest.approx(step_at_s + file_s - expected["alert_s"], abs=1.5)
