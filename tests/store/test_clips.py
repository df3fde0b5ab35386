"""The clips output, given updates as a station gives them."""

import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.schema import Store
from monitor.core.clock import Clock
from monitor.outputs.clips import Clips
from monitor.pipeline.update import SourceInfo, Update
from monitor.pipeline.windows import AudioChunk
from monitor.store import clipfiles, retention
from monitor.store.clipfiles import RATE_HZ
from monitor.store.history import AudioHistory
from tests.store import rows
from tests.store.rows import NOON, STORE

TONE_HZ = 440


def tone(start_s, end_s, rate_hz=RATE_HZ):
    """(n,), whose amplitude is a thousandth of the time, so that audio shows where it came from."""
    times_s = np.arange(round(start_s * rate_hz), round(end_s * rate_hz)) / rate_hz
    return (times_s / 1000 * np.sin(2 * np.pi * TONE_HZ * times_s)).astype(np.float32)


def updates(start_s, end_s, *records, rate_hz=RATE_HZ, is_open=False, timeline="t", origin=NOON, **fields):
    """Ten seconds at a time. An alert comes at its `alert_s`, and a closing record at its `end_s`."""
    for at_s in range(start_s + 10, end_s + 1, 10):
        due = [record for record in records if record.get("end_s", record["alert_s"]) == at_s]
        for record in due:
            is_open = record["type"] == "bore_alert"
        chunk = AudioChunk(None, None, tone(at_s - 10, at_s, rate_hz), at_s - 10.0, rate_hz)
        yield Update(
            source=SourceInfo("bank", "bore"),
            timeline=timeline,
            clock=Clock(origin),
            position_s=float(at_s),
            records=due,
            audio=[chunk],
            onset_s=100.0 if is_open else None,
            open_event="bore" if is_open else None,
            **fields,
        )


def run(its_updates, **settings):
    """Returns what the output published."""
    published = []
    clips = Clips(Store(**{"free_mb": 0} | settings), published.append)
    for update in its_updates:
        clips.write(update)
    clips.close()
    return published


def only_clip():
    (clip,) = clipfiles.listed(STORE)
    samples, rate_hz = soundfile.read(clip.path, dtype="float32")
    assert rate_hz == RATE_HZ
    return clip, samples


def assert_is_tone(samples, start_s, end_s):
    assert len(samples) == pytest.approx((end_s - start_s) * RATE_HZ, abs=1)
    seconds = samples[: (end_s - start_s - 1) * RATE_HZ].reshape(-1, RATE_HZ)
    spectra = np.abs(np.fft.rfft(seconds)) / (RATE_HZ / 2)
    assert set(spectra.argmax(axis=1)) == {TONE_HZ}
    assert 1000 * spectra[:, TONE_HZ] == pytest.approx(np.arange(start_s, end_s - 1) + 0.5, abs=0.4)


@pytest.mark.parametrize("rate_hz", [8000, 16_000, 44_100, 48_000])
def test_clips_and_recent_audio_are_right_for_a_model_of_any_rate(rate_hz):
    run(updates(0, 140, rows.bore_alert(), rows.bore(end_s=130), rate_hz=rate_hz), recent_hours=1)
    clip, samples = only_clip()
    assert clip.began == NOON + 40
    assert_is_tone(samples, 40, 130)
    (recent,) = clipfiles.listed(STORE, "recent")
    assert_is_tone(soundfile.read(recent.path)[0], 0, 140)


@given(st.sampled_from([8000, 22_050, 48_000]), st.lists(st.integers(0, 8000), max_size=6))
def test_block_size_does_not_change_the_history(rate_hz, cuts):
    samples = tone(500, 501, rate_hz)
    whole = AudioHistory()
    whole.add(500.0, samples, rate_hz)
    in_blocks = AudioHistory()
    for first, block in zip([0, *sorted(cuts)], np.split(samples, sorted(cuts)), strict=True):
        in_blocks.add(500 + first / rate_hz, block, rate_hz)
    np.testing.assert_allclose(in_blocks.cut(0, 600).samples, whole.cut(0, 600).samples, atol=1e-6)


@pytest.mark.parametrize("clock_step_s", [0, -5000])
def test_restarts_keep_the_earlier_audio_and_the_outages_as_silence(clock_step_s):
    later = {"is_open": True, "origin": NOON + clock_step_s}
    run(updates(0, 120, rows.bore_alert(), rows.bore(end_s=120)))
    first_part = only_clip()[1]
    run(updates(130, 150, **later))  # it never gets a record
    run(updates(170, 210, rows.bore(end_s=200), **later))
    clip, samples = only_clip()

    def part(start_s, end_s):
        return samples[(start_s - 40) * RATE_HZ : (end_s - 40) * RATE_HZ]

    assert clip.began == NOON + 40
    np.testing.assert_array_equal(part(40, 120), first_part)
    assert not part(120, 130).any()
    assert_is_tone(part(130, 150), 130, 150)
    assert not part(150, 170).any()
    assert_is_tone(part(170, 999), 170, 200)


@pytest.mark.parametrize("has_tags", [True, False])
def test_audio_that_is_heard_again_never_shortens_a_clip(has_tags):
    run(updates(0, 160, rows.bore_alert(), rows.bore(end_s=160)))
    clip, samples = only_clip()
    if not has_tags:  # as the first release wrote it
        clipfiles.write(clip.path, samples)
    run(updates(80, 120, rows.bore_alert(), rows.bore(end_s=120)))
    np.testing.assert_array_equal(only_clip()[1], samples)
    run(updates(80, 180, rows.bore_alert(), rows.bore(end_s=180)))
    assert_is_tone(only_clip()[1], 40, 180)


def test_a_repeated_alert_corrects_the_time_of_its_clip_and_leaves_its_sound():
    first = updates(0, 130, rows.bore_alert(), rows.bore(end_s=120))
    repeat, *rest = updates(130, 160, origin=NOON + 7200)
    run([*first, replace(repeat, repeats=[rows.bore_alert()]), *rest])
    clip, samples = only_clip()
    assert clip.began == NOON + 7200 + 40
    assert_is_tone(samples, 40, 120)


def test_an_endless_event_keeps_its_beginning(monkeypatch):
    for module in ("outputs.clips", "store.history", "store.clipwriter"):
        monkeypatch.setattr(f"monitor.{module}.LONGEST_S", 100.0)
    run(updates(0, 300, rows.bore_alert(), rows.bore(end_s=290)))
    assert_is_tone(only_clip()[1], 40, 140)


def test_an_event_is_pruned_for_once(monkeypatch):
    prunings = []
    monkeypatch.setattr("monitor.outputs.clips.REWRITE_S", 0.0)
    monkeypatch.setattr(retention, "prune", lambda settings, spared: prunings.append(spared))
    run(updates(0, 160, rows.bore_alert(), rows.bore(end_s=150)))
    assert prunings == [{only_clip()[0].event}]


def test_a_slow_disk_does_not_hold_up_the_audio(monkeypatch):
    is_free = threading.Event()
    write = clipfiles.write

    def slow_write(*arguments):
        assert is_free.wait(60)
        write(*arguments)

    def all_then_free():
        yield from updates(0, 160, rows.bore_alert(), rows.bore(end_s=150))
        is_free.set()

    monkeypatch.setattr(clipfiles, "write", slow_write)
    assert run(all_then_free()) == []
    assert_is_tone(only_clip()[1], 40, 150)


def test_a_clip_that_cannot_be_written_is_told_once():
    STORE.mkdir(parents=True)
    (STORE / "clips").touch()
    (record,) = run(updates(0, 160, rows.bore_alert(), rows.bore(end_s=150)))
    assert record["type"] == "store_failed"
    assert "A clip was not kept" in record["reason"]


def test_on_a_full_disk_a_new_bore_keeps_its_clip_and_people_are_told():
    rows.store("old", rows.bore())
    clipfiles.write(clipfiles.path_for(STORE, 1e9, "old"), tone(0, 1))
    (record,) = run(updates(0, 130, rows.bore(end_s=120), origin=9e8), free_mb=1e12)  # the recorder's clock is wrong
    assert only_clip()[0].event != "old"
    assert "deleted early" in record["reason"]


def test_history_beside_live_audio_is_kept_apart_and_gives_way():
    live = updates(0, 130, rows.bore(end_s=120), origin=1.7e9)
    history = updates(0, 130, rows.bore(end_s=130), timeline="old", origin=1.6e9, provenance="history", rate_hz=8000)
    mixed = [update for pair in zip(live, history, strict=True) for update in pair]
    run(mixed, clips_mb=0, recent_hours=1)
    assert_is_tone(only_clip()[1], 40, 120)
    assert [file.began for file in clipfiles.listed(STORE, "recent")] == [1.7e9]


def test_a_timeline_that_has_ended_is_freed(monkeypatch):
    clips = Clips(Store(), publish=[].append)
    audio = {}
    for name in ("ended", "silent"):
        (update,) = updates(0, 10, timeline=name)
        audio[name] = weakref.ref(update.audio[0].samples)
        clips.write(replace(update, last=name == "ended"))
    del update
    assert audio["ended"]() is None
    assert audio["silent"]() is not None
    monkeypatch.setattr("monitor.outputs.clips.IDLE_S", -1.0)
    clips.tick()
    assert audio["silent"]() is None
    clips.close()
