import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from monitor.audio.file import read_mono
from monitor.dsp.levels import Meter
from monitor.dsp.mono import Downmix
from monitor.pipeline.deafness.detector import DeafnessDetector
from monitor.simulate import faults
from monitor.simulate.recorder import through_codec
from tests.support import RATE_HZ, bore, noise, speech

LENGTH = 45 * RATE_HZ
TELEPHONE = signal.butter(4, [300, 3800], "band", fs=RATE_HZ, output="sos")


def rng():
    return np.random.default_rng(0)


def river(seconds, start_s=0):
    """The demo's river before its bore, at about -44 dBFS."""
    return bore()[start_s * RATE_HZ : (start_s + seconds) * RATE_HZ]


def silence(seconds):
    return np.zeros(seconds * RATE_HZ, np.float32)


def hiss(seconds, level_db, exponent=0):
    return faults.hiss(rng(), seconds * RATE_HZ, RATE_HZ, level_db, exponent)


def hum(seconds, level_db, mains_hz=50, harmonics=5):
    return faults.hum(rng(), seconds * RATE_HZ, RATE_HZ, level_db, mains_hz, harmonics)


def waterfall(seconds, level_db):
    """As steady as hiss, but with the spectrum of a sound."""
    band = signal.butter(1, [400, 1500], "band", fs=RATE_HZ, output="sos")
    return faults.at_level(signal.sosfilt(band, noise(seconds)), level_db)


def for_bores(**options):
    return DeafnessDetector(silence_is_fault=True, **options)


def for_speech():
    return DeafnessDetector(silence_is_fault=False)


def listen(detector, *parts, rate_hz=RATE_HZ, block=8000):
    """The changes during one connection. Each part is (samples,) or (samples, channels)."""
    samples = np.concatenate(parts).astype(np.float32)
    samples = samples.reshape(len(samples), -1)
    downmix = Downmix(rate_hz, samples.shape[1])
    meter = Meter(rate_hz)
    changes = []
    for at in range(0, len(samples), block):
        mono = downmix.push(samples[at : at + block])
        audio = [] if mono.lost.all() else [mono]
        changes += detector.push(audio, meter.push(mono), min(at + block, len(samples)) / rate_hz)
    return changes


FAULTS = {
    "silence": (lambda: silence(45), "digital silence"),
    "stuck": (lambda: silence(45) + 0.3, "stuck"),
    "clipping": (lambda: noise(45, level=3).clip(-1, 1), "clipping"),
    "1 step": (lambda: faults.converter_noise(rng(), LENGTH, 1), "faint noise"),
    "8 steps and DC": (lambda: faults.converter_noise(rng(), LENGTH, 8) + 0.001, "faint noise"),
    "2 steps of 8 bits": (lambda: faults.converter_noise(rng(), LENGTH, 2, bits=8), "faint noise"),
    "4 steps by codec": (lambda: through_codec(rng(), faults.converter_noise(rng(), LENGTH, 4)), "faint noise"),
    "white hiss": (lambda: hiss(45, -80), "faint noise"),
    "hiss by telephone": (lambda: signal.sosfilt(TELEPHONE, hiss(45, -78)), "faint noise"),
    "pink hiss": (lambda: hiss(45, -72, exponent=1), "faint noise"),
    "bare 50 Hz": (lambda: hum(45, -40, harmonics=1), "mains hum"),
    "60 Hz over hiss": (lambda: hum(45, -50, 60) + hiss(45, -58), "mains hum"),
    "buzz by codec": (lambda: through_codec(rng(), hum(45, -26, harmonics=40)), "mains hum"),
    "4 ms buffer": (lambda: faults.repeating(river(9), LENGTH, 67), "repeating buffer"),
    "256 ms buffer": (lambda: faults.repeating(river(9), LENGTH, 4096), "repeating buffer"),
    "buffer by codec": (lambda: through_codec(rng(), faults.repeating(river(9), LENGTH, 20_001)), "repeating buffer"),
    "ticks of sound": (lambda: faults.dropouts(river(45), RATE_HZ, 0.9, 1), "mostly digital silence"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_told_once_and_so_is_its_end(name):
    make, words = FAULTS[name]
    deaf, well = listen(for_bores(), river(20), make(), river(8, 20))
    assert words in deaf.fault
    assert 20 + 29 < deaf.at_s < 20 + 44
    assert well.fault is None
    assert 65 + 2 < well.at_s < 65 + 5


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_suspected_within_seconds_of_a_cold_start(name):
    make, words = FAULTS[name]
    detector = for_bores()
    assert listen(detector, make()[: 5 * RATE_HZ]) == []
    assert words in detector.suspicion


@pytest.mark.parametrize("rate_hz", [8000, 8050, 22050, 44100, 96000])
def test_faults_are_found_at_any_rate(rate_hz):
    length = 5 * rate_hz
    sounds = {
        "faint noise": faults.converter_noise(rng(), length, 3),
        "mains hum": faults.hum(rng(), length, rate_hz, -40) + faults.hiss(rng(), length, rate_hz, -70),
        "repeating buffer": faults.repeating(noise(1), length, 1023),
    }
    for words, samples in sounds.items():
        detector = for_bores()
        listen(detector, samples, rate_hz=rate_hz)
        assert words in detector.suspicion


def test_samples_that_are_not_numbers_are_deaf_but_an_outage_is_not():
    deaf, well = listen(for_bores(), river(5), silence(45) * np.nan, river(5))
    assert "not numbers" in deaf.fault
    assert (deaf.at_s, well.at_s) == (35, 53)

    detector = for_bores()
    listen(detector, river(5))
    assert detector.push([], [], 5000) == []


def test_padding_at_the_end_of_a_stream_raises_no_suspicion():
    mono = Downmix(RATE_HZ, 1).push(np.pad(river(4), (0, 300))[:, None], last=True)
    detector = for_bores()
    detector.push([mono], Meter(RATE_HZ).push(mono, last=True), 4.02)
    assert detector.suspicion is None


def test_a_buffer_of_several_seconds_is_deaf():
    (deaf,) = listen(for_bores(), river(20), faults.repeating(river(20), 70 * RATE_HZ, 7 * RATE_HZ + 5))
    assert "repeating buffer" in deaf.fault


@pytest.mark.parametrize("floor", [0, 1])
def test_silence_for_25_seconds_in_28_is_one_spell_of_deafness(floor):
    broken = faults.dropouts(np.tile(river(28), 6), RATE_HZ, 25, 28)
    broken += faults.converter_noise(rng(), len(broken), floor)
    deaf, well = listen(for_bores(), river(20), broken, river(10))
    assert deaf.at_s < 20 + 75
    assert 188 < well.at_s < 188 + 8


def test_clicks_do_not_end_deafness():
    dead = faults.converter_noise(rng(), 90 * RATE_HZ, 2)
    dead[:: 13 * RATE_HZ + 1000] = 0.05
    (deaf,) = listen(for_bores(), dead)
    assert "faint noise" in deaf.fault


@pytest.mark.parametrize("level_db", [-26, -62])
def test_hiss_in_place_of_the_usual_sound_is_deaf_and_never_becomes_usual(level_db):
    detector = for_bores()
    listen(detector, river(20))
    (deaf,) = listen(detector, hiss(200, level_db))
    assert "electrical hiss" in deaf.fault
    assert 60 <= deaf.at_s < 70
    assert detector.snapshot()["background"]["learnt_s"] <= 20


def test_a_deep_sudden_fall_to_steady_noise_of_any_colour_is_deaf():
    (deaf,) = listen(for_bores(), river(10), waterfall(40, -80))
    assert "faint noise" in deaf.fault


HEALTHY = {
    "the demo's bore": lambda: bore(),
    "low gain": lambda: np.rint(bore() * 32768 / 100) / 32768,
    "a storm that stops": lambda: np.append(noise(20, level=0.2), river(45) / 20),
    "a storm that dies away": lambda: waterfall(120, -20) * np.geomspace(1, 1e-3, 120 * RATE_HZ),
    "a waterfall": lambda: np.append(river(10), waterfall(80, -20)),
    "a faint waterfall": lambda: waterfall(45, -80),
    "white noise": lambda: np.concatenate([noise(10, level=0.001), noise(80, level=0.1)]),
    "white noise after a bore": lambda: noise(290, level=0.003) + np.pad(bore() * 3, (20 * RATE_HZ, 80 * RATE_HZ)),
    "a calibrator": lambda: np.rint(16000 * np.sin(np.arange(LENGTH) * np.pi / 8)) / 32768,
    "a pistonphone": lambda: np.sin(np.arange(LENGTH) * np.pi / 32) / 2 + noise(45, level=1e-4),
    "a loop of 10 s": lambda: np.tile(river(10), 7),
    "a river under hum": lambda: river(45) + hum(45, -36),
    "dropouts now and then": lambda: faults.dropouts(bore(), RATE_HZ, 10, 25),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_what_is_not_deaf(name):
    assert listen(for_bores(), HEALTHY[name]()) == []


def test_a_room_for_speech_may_be_quiet_hum_and_have_a_gate():
    detector = for_speech()
    words = speech()[20_000:80_000]
    assert listen(detector, words, silence(400), words, silence(400), words, block=1 << 20) == []
    for room in (hiss(9, -80), hiss(9, -70) + hum(9, -55)):
        listen(detector, words, room)
        assert detector.suspicion is None


def test_speech_is_deaf_after_ten_minutes_of_converter_noise_or_half_a_minute_of_repeats():
    (deaf,) = listen(for_speech(), faults.converter_noise(rng(), 620 * 8000, 1), rate_hz=8000)
    assert 600 <= deaf.at_s < 615
    (deaf,) = listen(for_speech(), faults.repeating(speech()[:40_000], LENGTH, 4096))
    assert deaf.at_s < 35


@pytest.mark.parametrize(("setting_s", "silent_s", "stuck_s"), [(5, 5, 5), (40, 40, 30)])
def test_the_setting_can_lengthen_only_the_wait_for_quiet(setting_s, silent_s, stuck_s):
    assert listen(for_bores(deaf_after_s=setting_s), silence(45))[0].at_s == silent_s
    assert listen(for_bores(deaf_after_s=setting_s), silence(45) + 0.3)[0].at_s == stuck_s


@pytest.mark.parametrize(
    "make",
    [lambda: hiss(70, -26), lambda: faults.repeating(river(9), 70 * RATE_HZ, 5 * RATE_HZ)],
    ids=["hiss", "buffer"],
)
def test_deafness_outlasts_a_restart(make):
    before = for_bores()
    listen(before, river(20), make())
    after = for_bores()
    after.restore(json.loads(json.dumps(before.snapshot())))
    assert after.fault == before.fault is not None
    (well,) = listen(after, make()[: 20 * RATE_HZ], river(8, 20))
    assert well.at_s > 20


@pytest.mark.parametrize("snapshot", [{}, {"fault": "NEW"}, {"background": {"levels_db": [1]}}, {"left_out": [9]}])
def test_a_strange_snapshot_is_a_fresh_start(snapshot):
    detector = for_bores()
    detector.restore(snapshot)
    assert listen(detector, river(8)) == []
    assert (detector.fault, detector.left_out) == (None, ())


def test_deafness_outlasts_a_change_of_format():
    detector = for_bores()
    listen(detector, faults.converter_noise(rng(), LENGTH, 2))
    stereo = faults.converter_noise(rng(), 10 * 48_000, 2).reshape(-1, 2)
    assert listen(detector, stereo, rate_hz=48_000) == []
    assert "faint noise" in detector.fault


@pytest.mark.parametrize(
    ("make", "told_s"), [(lambda: hiss(45, -26), 15), (lambda: hiss(45, -90), 40)], ids=["noisy", "dead"]
)
def test_a_faulty_channel_is_named_while_the_source_hears(make, told_s):
    good = np.tile(river(13), 5)
    bad = np.concatenate([good[: 10 * RATE_HZ], make(), good[55 * RATE_HZ :]])
    out, back = listen(for_bores(), np.column_stack([good, bad]))
    assert (out.fault, out.left_out) == (None, (2,))
    assert out.at_s == pytest.approx(told_s, abs=3)
    assert (back.fault, back.left_out) == (None, ())


@pytest.mark.parametrize("steps", [0, 3])
def test_a_spare_channel_is_no_fault(steps):
    assert listen(for_bores(), np.column_stack([river(45), faults.converter_noise(rng(), LENGTH, steps)])) == []


def test_a_source_is_deaf_when_its_last_good_channel_dies():
    changes = listen(for_bores(), np.column_stack([hiss(55, -26), np.append(river(15), silence(40))]))
    assert "digital silence" in changes[-1].fault
    assert changes[-1].left_out == (1,)


@settings(max_examples=8)
@given(st.integers(100, 200_000))
def test_block_size_changes_nothing(block):
    parts = (river(6), hum(16, -40), river(5))
    expected = listen(for_bores(deaf_after_s=5), *parts)
    assert len(expected) == 2
    assert listen(for_bores(deaf_after_s=5), *parts, block=block) == expected


def test_real_ambience_is_not_deaf_even_when_faint(data):
    with (data / "outdoor" / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["class"] in ("quiet", "waterfall", "rain")]
    names = [row["file"] for row in rows if 20 < float(row["seconds"]) < 61]
    assert names
    for name in names:
        night = faults.at_level(read_mono(data / "outdoor" / name, RATE_HZ), -70)
        assert listen(for_bores(deaf_after_s=15), river(5) * 10, night, block=1 << 20) == [], name
