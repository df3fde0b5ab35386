"""How well deafness is told from quiet, on real outdoor recordings: the figures of docs/accuracy.md.

    python -m benchmarks.deafness DATA [--half tuning] [--only healthy|faults|channels]

DATA holds outdoor/labels.csv. The faults and the bore are simulated.
"""

import argparse
import csv
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from monitor.audio.file import read_mono
from monitor.core.arrays import Floats
from monitor.demo import sounds
from monitor.dsp.levels import Meter
from monitor.dsp.mono import NOISY, SLICES, Downmix
from monitor.pipeline.deafness.detector import DeafnessDetector, Hearing
from monitor.simulate import faults
from monitor.simulate.loops import RATE_HZ
from monitor.simulate.recorder import through_codec

HEALTHY_S = 90
LEAD_S = 20  # of sound before a fault or a change
FAULT_S = 120
TAIL_S = 15  # of sound after a fault
TRIALS = 12  # of each fault from a cold start, and as many after sound
DOCTOR_S = 6
FADE_S = 0.25

Recordings = dict[str, Floats]


def read_half(data: Path, half: str) -> Recordings:
    """Files that were cut from one recording fall in the same half."""
    with (data / "outdoor" / "labels.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    parity = ["tuning", "test"].index(half)
    names = [row["file"] for row in rows if zlib.crc32(row["recording"].encode()) % 2 == parity]
    return {name: read_mono(data / "outdoor" / name, RATE_HZ) for name in names}


def extended(rng: Generator, sound: Floats, seconds: int) -> Floats:
    """The recording, and then random stretches of it, cross-faded, so that it has no period."""
    fade = min(round(FADE_S * RATE_HZ), len(sound) // 8)
    rising = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32))
    out = np.zeros(seconds * RATE_HZ + len(sound), np.float32)
    out[: len(sound)] = sound
    end = len(sound)
    while end < seconds * RATE_HZ:
        length = round(rng.uniform(0.4, 0.8) * len(sound))
        start = rng.integers(len(sound) - length)
        stretch = sound[start : start + length].copy()
        stretch[:fade] *= rising
        out[end - fade : end] *= rising[::-1]
        out[end - fade : end - fade + length] += stretch
        end += length - fade
    return out[: seconds * RATE_HZ]


def in_16_bits(samples: Floats) -> Floats:
    return np.asarray(np.rint(samples * 32768) / 32768, np.float32)


def listen(samples: Floats) -> tuple[list[Hearing], str | None]:
    """The changes, and the suspicion at the end."""
    detector = DeafnessDetector(silence_is_fault=True)
    mono = Downmix(RATE_HZ, 1).push(samples[:, None])
    told = detector.push([], Meter(RATE_HZ).push(mono), len(samples) / RATE_HZ)
    return told, detector.suspicion


def changes(samples: Floats) -> list[Hearing]:
    return listen(samples)[0]


def healthy_scenes(rng: Generator, sound: Floats, loud: Floats) -> Iterator[tuple[str, Floats]]:
    yield "as recorded", sound
    for level_db in (-60, -70, -80):
        yield f"turned down to {level_db} dBFS", in_16_bits(faults.at_level(sound, level_db))
    for level_db in (-60, -70, -80):
        quiet = faults.at_level(sound, level_db)
        yield f"at {level_db} dBFS, straight after another at -20", in_16_bits(np.append(loud, quiet))
    yield "at -20 dBFS, straight after another at -60", np.append(loud / 100, faults.at_level(sound, -20))
    fading = np.geomspace(1, 10 ** (-45 / 20), len(sound), dtype=np.float32)
    yield "dying away from -20 to -65 dBFS", in_16_bits(faults.at_level(sound, -20) * fading)
    hum = faults.hum(rng, len(sound), RATE_HZ, -40)
    yield "at -46 dBFS, under hum at -40", faults.at_level(sound, -46) + hum


def healthy(recordings: Recordings) -> None:
    rng = np.random.default_rng(0)
    deaf: dict[str, list[str]] = {}
    for name, recording in recordings.items():
        loud = faults.at_level(any_of(rng, recordings, LEAD_S), -20)
        for scene, samples in healthy_scenes(rng, extended(rng, recording, HEALTHY_S), loud):
            found = deaf.setdefault(scene, [])
            if told := changes(samples):
                found.append(f"{name} ({str(told[0].fault).partition('.')[0]})")
        _, suspicion = listen(recording[: DOCTOR_S * RATE_HZ])
        suspected = deaf.setdefault(f"by a look at the first {DOCTOR_S} s", [])
        if suspicion:
            suspected.append(f"{name} ({suspicion.partition('.')[0]})")
    for scene, found in deaf.items():
        print(f"{scene}: {len(found)} of {len(recordings)} deaf", *found[:12], sep="\n    ")


def any_of(rng: Generator, recordings: Recordings, seconds: int) -> Floats:
    """One of the longer recordings, which are the ambiences."""
    long = [sound for sound in recordings.values() if len(sound) > 10 * RATE_HZ]
    return extended(rng, long[rng.integers(len(long))], seconds)


def fault_makers(rng: Generator) -> dict[str, Callable[[Floats], Floats]]:
    """Each takes the sound that the fault replaces."""

    def hiss(sound: Floats, low_db: float, high_db: float) -> Floats:
        return faults.hiss(rng, len(sound), RATE_HZ, rng.uniform(low_db, high_db), rng.choice([0, 0, 1]))

    def hum(sound: Floats) -> Floats:
        level_db = rng.uniform(-65, -20)
        mains_hz = rng.choice([50, 60]) + rng.uniform(-0.1, 0.1)
        lines = faults.hum(rng, len(sound), RATE_HZ, level_db, mains_hz, rng.choice([1, 3, 8, 40]))
        return lines + hiss(sound, -95, level_db - 5)

    def repeat(sound: Floats) -> Floats:
        period = round(RATE_HZ * np.exp(rng.uniform(np.log(0.003), np.log(8))))
        return faults.repeating(sound, len(sound), period)

    def dropouts(sound: Floats) -> Floats:
        cycle_s = rng.uniform(10, 32)
        return faults.dropouts(sound, RATE_HZ, cycle_s * rng.uniform(0.85, 0.95), cycle_s)

    return {
        "converter noise, 1 to 8 steps": lambda sound: faults.converter_noise(rng, len(sound), int(rng.integers(1, 9))),
        "hiss at -90 to -70 dBFS": lambda sound: hiss(sound, -90, -70),
        "hiss at -30 to -15 dBFS": lambda sound: hiss(sound, -30, -15),
        "hum at -65 to -20 dBFS": hum,
        "a buffer of 3 ms to 8 s": repeat,
        "silence for 85 to 95% of the time": dropouts,
    }


def faulty(recordings: Recordings) -> None:
    rng = np.random.default_rng(0)
    paths: dict[str, Callable[[Floats], Floats]] = {
        "16 bits": in_16_bits,
        "resampled": lambda samples: soxr.resample(samples, RATE_HZ, RATE_HZ * 1.0884)[: len(samples)],
        "codec": lambda samples: through_codec(rng, samples),
    }
    for fault, make in fault_makers(rng).items():
        for path, carry in paths.items():
            for lead_s in (LEAD_S, 0):
                delays_s = []
                recoveries_s = []
                flaps = 0
                for _ in range(TRIALS):
                    samples = faults.at_level(any_of(rng, recordings, lead_s + FAULT_S + TAIL_S), -46)
                    broken = slice(lead_s * RATE_HZ, (lead_s + FAULT_S) * RATE_HZ)
                    samples[broken] = carry(make(samples[broken]))
                    told = changes(samples)
                    delays_s += [hearing.at_s - lead_s for hearing in told[:1]]
                    recoveries_s += [hearing.at_s - lead_s - FAULT_S for hearing in told[1:2]]
                    flaps += len(told[2:])
                start = "after sound" if lead_s else "cold"
                print(
                    f"{fault}, {path}, {start}: {len(delays_s)} of {TRIALS} deaf, after {span(delays_s)};",
                    f"{len(recoveries_s)} well after {span(recoveries_s)}; {flaps} further changes",
                )


def span(seconds: list[float]) -> str:
    return f"{min(seconds):.0f} to {max(seconds):.0f} s" if seconds else "-"


def noisy_seconds(first: Floats, second: Floats) -> list[int]:
    """The seconds for which any channel is left out of the mix."""
    mono = Downmix(RATE_HZ, 2).push(np.column_stack([first, second]))
    return [int(at) for at in np.flatnonzero(mono.channels[::SLICES, NOISY].any(axis=1))]


def channels(recordings: Recordings) -> None:
    rng = np.random.default_rng(0)
    bore = np.concatenate([block.samples[:, 0] for block in sounds.bore().blocks()])
    wronged = []
    for name, sound in {**recordings, "the demo's bore": bore}.items():
        seconds = max(len(sound) // RATE_HZ, 30)
        quiet = faults.at_level(any_of(rng, recordings, seconds), -46)
        if out := noisy_seconds(quiet, faults.at_level(extended(rng, sound, seconds), -26)):
            wronged.append(f"{name} ({len(out)} of {seconds} s)")
    count = f"{len(wronged)} of {len(recordings) + 1}"
    print(f"sound on one channel alone, 20 dB up: {count} left out", *wronged, sep="\n    ")

    length = 20 * RATE_HZ
    noises: dict[str, Callable[[], Floats]] = {
        "white hiss": lambda: faults.hiss(rng, length, RATE_HZ, -26),
        "pink hiss": lambda: faults.hiss(rng, length, RATE_HZ, -26, 1),
        "hum": lambda: faults.hum(rng, length, RATE_HZ, -26, 60, 3),
        "buzz": lambda: faults.hum(rng, length, RATE_HZ, -26, 50, 40),
        "buzz at 217 Hz": lambda: faults.hum(rng, length, RATE_HZ, -26, 217, 12),
        "white hiss through a codec": lambda: through_codec(rng, faults.hiss(rng, length, RATE_HZ, -26)),
        "buzz through a codec": lambda: through_codec(rng, faults.hum(rng, length, RATE_HZ, -26, 50, 40)),
    }
    for name, make in noises.items():
        found = []
        for trial in range(4 * TRIALS):
            good = faults.at_level(any_of(rng, recordings, 40), -46)
            bad = np.roll(good, 40)
            span_of_fault = slice(10 * RATE_HZ, 10 * RATE_HZ + length)
            if trial % 2:  # half of the time the noise replaces the sound, and half of the time it is added
                bad[span_of_fault] = 0
            bad[span_of_fault] += make()
            if out := noisy_seconds(good, bad):
                found.append(out)
        print(
            f"{name} on one channel: {len(found)} of {4 * TRIALS} left out,",
            f"after {span([out[0] - 10 for out in found])}; back after {span([out[-1] + 1 - 30 for out in found])};",
            f"{sum(len(out) != out[-1] + 1 - out[0] for out in found)} flapped",
        )


def main() -> None:
    parts = {"healthy": healthy, "faults": faulty, "channels": channels}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["tuning", "test"], default="test")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    recordings = read_half(arguments.data, arguments.half)
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(recordings)


if __name__ == "__main__":
    main()
