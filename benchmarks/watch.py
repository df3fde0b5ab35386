"""What lies around the bore model: the figures for tide tables and masking in docs/accuracy.md.

    python -m benchmarks.watch DATA [--only tides|masking] [--fold 3] [--scenes 20]

DATA holds outdoor/ and talk/. The sounds are real recordings, but every scene, bore and device is simulated.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from models.recipes.data import outdoor_folds
from monitor.audio.file import read_mono
from monitor.bore.processor import BoreTask
from monitor.core.arrays import Doubles, Floats
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.learn import modelfile
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.windows import Windows, windows_of
from monitor.simulate import loops, motion
from monitor.simulate.library import Library, Sampler
from monitor.simulate.loops import RATE_HZ, Spectrum
from monitor.simulate.mixer import Mixer

BACKGROUNDS = {"quiet": 1.0, "stream": 2.0, "birds": 1.0, "wind": 1.0, "insects": 1.0}
ROARS = {"surf": 1.0, "waterfall": 1.0}
CONFUSERS = dict.fromkeys(("rain", "wind", "train", "traffic", "aircraft", "engine"), 1.0)
NOISES = {"rain": 3.0, "wind": 3.0, "machinery": 1.0, "engine": 1.0, "crowd": 1.0}
NOISES_DB = (0, 10, 15, 20, 30)
ORDINARY_DB = 22.0
BACKGROUND_DBFS = -55.0
PASSAGE_S = 200.0
EARLY_S = 240.0  # an alert before this is not about the bore, unless its event passes within NEAR_S of it
NEAR_S = 30.0
LATE_S = 10.0  # an alert after this is a miss
TOLERANCE_S = 1800.0
TALKERS = 3

Treatment = Callable[[Floats], Floats]


class Scenes:
    """Makes (samples,) at RATE_HZ. Levels are in dB over the background."""

    def __init__(self, library: Library, rng: Generator) -> None:
        self._rng = rng
        self._sampler = Sampler(library, rng, wildness=0)

    def flood(self) -> Floats:
        """A bore, and a flood that swells to within 3 to 10 dB of it, 4 to 7 minutes later."""
        rng = self._rng
        mixer = self._background(720)
        peak_db = rng.uniform(13, 32)
        front = self._add_bore(mixer, PASSAGE_S, peak_db)
        swollen_s = PASSAGE_S + rng.uniform(240, 420)
        swollen_db = peak_db - rng.uniform(3, 10)
        low_db = swollen_db - rng.uniform(8, 15)
        times_s = [PASSAGE_S, PASSAGE_S + 20, swollen_s - rng.uniform(40, 120), swollen_s]
        level_db = np.interp(mixer.times_s, times_s, [-60, low_db, low_db, swollen_db])
        water = front if rng.random() < 1 / 3 else self._sampler.loop({**ROARS, "stream": 2})
        self._add(mixer, water, level_db[:, None])
        return mixer.samples

    def confuser(self) -> Floats:
        """Another sound that passes or sets in, as loud as a bore."""
        rng = self._rng
        mixer = self._background(PASSAGE_S + 40)
        level_db = motion.setting_in(rng, mixer.times_s, PASSAGE_S, rng.uniform(40, 160), depth_db=40)
        if rng.random() < 0.5:
            level_db = self._passing(mixer, PASSAGE_S)
        self._add(mixer, self._sampler.loop(CONFUSERS), rng.uniform(13, 32) + level_db)
        return mixer.samples

    def noisy(self, passage_s: float) -> tuple[Floats, Floats]:
        """An ordinary bore over its background, and apart from it noise at 0 dB that sets in after a minute."""
        river = self._background(passage_s + 20)
        self._add_bore(river, passage_s, ORDINARY_DB)
        noise = Mixer(passage_s + 20, loops.high_pass(30, 2))
        level_db = np.interp(noise.times_s, [60, 90], [-60, 0])
        self._add(noise, self._sampler.loop(NOISES), level_db[:, None])
        return river.samples, noise.samples

    def _background(self, duration_s: float) -> Mixer:
        mixer = Mixer(duration_s, loops.high_pass(30, 2))
        hiss = loops.at_level(loops.noise(self._rng, loops.tilt(-3)), -20)
        self._add(mixer, self._sampler.layered(BACKGROUNDS, 2, 6) + hiss, np.zeros((len(mixer.times_s), 1)))
        return mixer

    def _add_bore(self, mixer: Mixer, passage_s: float, peak_db: float) -> Spectrum:
        rng = self._rng
        rumble = loops.noise(rng, loops.rumble_shape(rng, rng.uniform(60, 130)))
        front = self._sampler.layered(ROARS, 2, 6) + loops.at_level(rumble, rng.uniform(-6, 6))
        self._add(mixer, front, peak_db + self._passing(mixer, passage_s))
        return front

    def _passing(self, mixer: Mixer, passage_s: float) -> Doubles:
        rng = self._rng
        path = motion.Path(passage_s, rng.uniform(3, 7), rng.uniform(30, 150), rng.uniform(15, 22), absorption=1)
        return motion.passing(mixer.times_s, path)

    def _add(self, mixer: Mixer, sound: Spectrum, level_db: Doubles) -> None:
        mixer.add(sound, BACKGROUND_DBFS + level_db)


def gain_controlled(samples: Floats) -> Floats:
    """All of each change of level is taken out, within about 2 s."""
    steps = samples.reshape(-1, RATE_HZ // 50)
    powers = np.square(steps).mean(axis=1)
    smoothed, _ = signal.lfilter([0.01], [1, -0.99], powers, zi=[powers[:50].mean()])
    return np.asarray(steps * (0.05 / np.sqrt(smoothed[:, None])), np.float32).ravel()


def through_camera(samples: Floats) -> Floats:
    sections = signal.butter(4, [300, 3400], "band", fs=RATE_HZ, output="sos").astype(np.float32)
    return np.asarray(np.rint(signal.sosfilt(sections, samples) * 32768) / 32768, np.float32)


def treatments(data: Path, rng: Generator) -> dict[str, Treatment]:
    paths = sorted((data / "talk" / "librispeech").glob("*.opus"))[:24]
    talk = np.concatenate([read_mono(path, RATE_HZ) for path in paths])
    talk *= loops.amplitude(BACKGROUND_DBFS + 12) / (talk.std() * np.sqrt(TALKERS))

    def beside_talkers(samples: Floats) -> Floats:
        voices = np.sum([np.roll(talk, shift) for shift in rng.integers(len(talk), size=TALKERS)], axis=0)
        return np.asarray(samples + np.resize(voices, len(samples)), np.float32)

    return {
        "a good microphone": lambda samples: samples,
        "three talkers, 12 dB over the background": beside_talkers,
        "automatic gain control": gain_controlled,
        "300 to 3,400 Hz": through_camera,
    }


def hear(task: BoreTask, batches: Sequence[Windows], *, is_due: bool = False) -> list[Record]:
    pipeline = Pipeline("scene", task, Clock(0.0))
    if is_due:
        pipeline.expectations.expect("bore", PASSAGE_S - TOLERANCE_S, PASSAGE_S + TOLERANCE_S)
    records = [record for windows in batches for record in pipeline.processor.process(windows).records]
    return records + pipeline.processor.finish(float(batches[-1].times_s[-1, 1]))


def of_type(records: Sequence[Record], name: str) -> list[Record]:
    return [record for record in records if record["type"] == name]


def found_bore(records: Sequence[Record], passage_s: float) -> Record | None:
    """The first that was announced in time."""
    for bore in of_type(records, "bore"):
        is_about_it = bore["alert_s"] >= passage_s - EARLY_S or abs(bore["passage_s"] - passage_s) <= NEAR_S
        if is_about_it and bore["alert_s"] <= passage_s + LATE_S:
            return bore
    return None


def describe_tides(floods: Sequence[list[Record]], confusers: Sequence[list[Record]]) -> str:
    """The cells of one row. Each scene is given by its records."""
    found = [(bore, records) for records in floods if (bore := found_bore(records, PASSAGE_S))]
    warnings_s = [PASSAGE_S - bore["alert_s"] for bore, _ in found] or [np.nan]
    errors_s = [abs(bore["passage_s"] - PASSAGE_S) for bore, _ in found] or [np.nan]
    repeats = sum(of_type(records, "bore")[-1]["alert_s"] > PASSAGE_S + LATE_S for _, records in found)
    alarms = sum(bool(of_type(records, "bore")) for records in confusers)
    masked = sum(bool(of_type(records, "bore_masked")) for _, records in found)
    return (
        f"{len(found)} | {np.median(warnings_s):.0f} s | {alarms} | {repeats} | {masked} | {np.median(errors_s):.0f} s"
    )


def print_tides(task: BoreTask, scenes: Scenes, conditions: dict[str, Treatment], count: int) -> None:
    results: dict[tuple[str, bool, str], list[list[Record]]] = defaultdict(list)
    for kind in ["flood", "confuser", "confuser"] * count:
        samples = scenes.flood() if kind == "flood" else scenes.confuser()
        for name, treat in conditions.items():
            batches = list(windows_of(treat(samples), RATE_HZ, task.classifier.method.features.front))
            for is_due in (False, True):
                results[name, is_due, kind].append(hear(task, batches, is_due=is_due))
    print(f"Of {count} bores and {2 * count} confusers:")
    print("| condition | due | found | warning | false alarms | second alerts | masked | passage off by |")
    for name in conditions:
        for is_due in (False, True):
            cells = describe_tides(results[name, is_due, "flood"], results[name, is_due, "confuser"])
            print(f"| {name} | {'yes' if is_due else 'no'} | {cells} |")


def print_masking(task: BoreTask, scenes: Scenes, count: int) -> None:
    passage_s = 480.0
    counts: Counter[tuple[int, str]] = Counter()
    for index in range(count):
        river, noise = scenes.noisy(passage_s)
        for noise_db in NOISES_DB:
            samples = river + noise * loops.amplitude(noise_db)
            if index % 2:
                samples = through_camera(samples)
            records = hear(task, list(windows_of(samples, RATE_HZ, task.classifier.method.features.front)))
            is_masked = bool(of_type(records, "bore_masked"))
            is_found = found_bore(records, passage_s) is not None
            counts[noise_db, "masked"] += is_masked
            counts[noise_db, "missed"] += not is_found
            counts[noise_db, "untold"] += not is_found and not is_masked
    print(f"| noise over the background | masked, of {count} | bores missed | missed and not masked |")
    for noise_db in NOISES_DB:
        cells = " | ".join(str(counts[noise_db, name]) for name in ("masked", "missed", "untold"))
        print(f"| {noise_db} dB | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("tides", "masking"))
    parser.add_argument("--fold", type=int, default=3, help="of the recordings. Settings were chosen on fold 0")
    parser.add_argument("--scenes", type=int, default=20)
    options = parser.parse_args()

    task = BoreTask(modelfile.load(modelfile.shipped_path("bore")))
    library = outdoor_folds(options.data)[options.fold]
    if options.only != "masking":
        rng = np.random.default_rng([options.fold, 0])
        print_tides(task, Scenes(library, rng), treatments(options.data, rng), options.scenes)
    if options.only != "tides":
        print_masking(task, Scenes(library, np.random.default_rng([options.fold, 1])), options.scenes)


if __name__ == "__main__":
    main()
