"""Video that falls behind, from its capture to its records, on a simulated clock and without threads."""

import math

import pytest

from monitor.audio.live import capture as audio_capture
from monitor.audio.live import reconnecting
from monitor.core.clock import Clock
from monitor.core.pictures import Picture
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.pipeline.levels import Scale
from monitor.pipeline.picture_faults import PictureWatch
from monitor.pipeline.pictures import PicturePipeline
from monitor.station.health import CameraHealth
from monitor.station.source_worker import SourceWorker
from monitor.video.live import capture
from tests.support import of_type
from tests.video.videos import ReportingTask, noisy, scene

END_S = 100
FRAMES = noisy(scene(8, 8), 20)


class SimulatedTime:
    """It also stands in for the event that stops the source, which is set at END_S."""

    now_s = 0.0

    def wait(self, seconds):
        self.now_s += seconds

    def is_set(self):
        return self.now_s >= END_S


class Paced(capture.VideoCapture):
    """Sends `pace` seconds of video a second, while it is being read."""

    def __init__(self, time, pace):
        super().__init__("door", with_sound=False)
        self._time = time
        self._pace = pace
        self._began_s = time.now_s
        self._sent = 0

    def start(self):
        """It has no thread."""

    def read(self, timeout_s):
        if self._time.is_set():
            raise EOFError
        start_s = self._sent / 5
        self._time.now_s = max(self._time.now_s, self._began_s + start_s / self._pace)
        self._deliver(Picture(start_s, FRAMES[self._sent % len(FRAMES)]), wait=False)
        self._sent += 1
        return super().read(0)


@pytest.fixture
def records_at(monkeypatch):
    """The records of a station whose connections have these paces in turn. The last is repeated."""
    time = SimulatedTime()
    for module in (audio_capture, capture, reconnecting):
        monkeypatch.setattr(module, "steady_clock", lambda: time.now_s)

    def run(*paces):
        coming = iter(paces)
        source = reconnecting.ReconnectingSource(lambda: Paced(time, next(coming, paces[-1])))
        source._stopped = time
        source.start()
        watch = PictureWatch()
        pipeline = PicturePipeline("door", ReportingTask(), Clock(0.0), watch=watch)
        health = CameraHealth(DeafnessDetector(silence_is_fault=False), watch)
        records = []
        SourceWorker(source, pipeline, health, Scale()).run(lambda update: records.extend(update.records))
        return records

    return run


def test_video_that_keeps_pace_never_lags(records_at):
    records = records_at(1.0)
    assert not of_type(records, "source_lost")
    assert math.isclose(len(of_type(records, "seen")), 5 * END_S, abs_tol=1)


def test_video_that_lags_is_opened_again_and_what_was_skipped_is_a_gap(records_at):
    records = records_at(0.5, 1.0)
    (lost,) = of_type(records, "source_lost")
    (gap,) = of_type(records, "gap")
    (restored,) = of_type(records, "source_restored")
    assert lost["state"] == "lagging"
    assert lost["camera"]
    assert gap["start_s"] == pytest.approx(23, abs=1)
    assert gap["end_s"] == pytest.approx(47, abs=1)
    assert restored["start_s"] == pytest.approx(gap["end_s"] + reconnecting.PROBATION_S, abs=1)
    assert of_type(records, "seen")[-1]["start_s"] == pytest.approx(END_S, abs=1)


def test_video_that_stays_slow_is_still_watched_and_never_looks_well(records_at):
    records = records_at(0.5)
    assert [lost["state"] for lost in of_type(records, "source_lost")] == ["lagging"]
    assert not of_type(records, "source_restored")
    assert len(of_type(records, "seen")) > 2 * END_S
