"""What ten times the input costs, through the command line, and what more cores gain."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import sounds
from benchmarks.support import Cost, command, scratch, sized, table
from monitor.core.records import Record
from monitor.demo import sounds as demo
from monitor.dsp.levels import THIRDS_HZ
from monitor.pipeline.levels import MEASURES
from monitor.river.rhythm import TIDE_S
from monitor.store import clipfiles, database, events

MINUTES_PER_DAY = 1440
FIRST_POSIX = 1.8e9
CLIP_S = 3
CLASSES = ("angry", "happy", "neutral", "sad")
SPEAKERS = 5
STATIONS_KM = (0, 4, 9)
BORE_S_PER_KM = 220
SCENES_S = 200  # that a station records before each bore


def compare(run: Callable[[int], Cost], size: int) -> str:
    """The cells of a row: the cost at this size, that at ten times it, and the ratio of their times."""
    small = run(size)
    large = run(10 * size)
    costs = [f"{cost.seconds:.1f} s, {cost.peak_mb:.0f} MB" for cost in (small, large)]
    return " | ".join([*costs, f"{large.seconds / small.seconds:.1f}x"])


def analyze(task: str, minutes: int, *, all_cores: bool = False) -> Cost:
    path = Path(f"{task}-{minutes}.wav")
    if not path.exists():
        sounds.for_task(task).write(path, 60 * minutes)
    jobs = () if all_cores else ("--jobs", 1)
    return command("analyze", path, "--task", task, *jobs)


def train_emotion(clips: int) -> Cost:
    """The clips are parts of the conversations. Their labels are arbitrary, which is the hardest case to fit."""
    folder = Path(f"clips-{clips}")
    for number in range(clips):
        clip = sounds.conversation().part(0.59 * number, CLIP_S)
        clip.write(folder / f"speaker{number % SPEAKERS}" / CLASSES[number % len(CLASSES)] / f"{number}.wav", CLIP_S)
    return _train("emotion", folder, "--layout", "speaker/emotion")


def train_bore(bores: int) -> Cost:
    """Each bore is the simulated one under another scene. As many recordings have a scene alone."""
    folder = Path(f"site-{bores}")
    seconds = round(demo.DURATION_S)
    for number in range(bores):
        scene = sounds.outdoors().part(37 * number, seconds)
        scene.write(folder / "other" / f"{number}.wav", seconds)
        mixed = scene._replace(pcm=scene.pcm // 32 + sounds.bore().pcm[: len(scene.pcm)])
        mixed.write(folder / "bore" / f"{number}.wav", seconds)
    return _train("bore", folder)


def _train(task: str, folder: Path, *flags: str) -> Cost:
    return command("train", folder, "--task", task, "--out", f"{folder}.safetensors", "--jobs", 1, *flags)


def replay(tides: int) -> Cost:
    """On each tide, each station records the outdoor scenes, and later the simulated bore."""
    scenes = sounds.outdoors().write(Path("scenes.wav"), SCENES_S)
    bore = sounds.bore().write(Path("bore.wav"), round(demo.DURATION_S))
    lines = ['[site]\ntimezone = "UTC"']
    for km in STATIONS_KM:
        folder = Path(f"river-{tides}", f"km{km}")
        folder.mkdir(parents=True)
        lines.append(f'[[sources]]\nname = "km {km}"\nsource = "{folder}/"\nkm = {km}')
        for tide in range(tides):
            posix = FIRST_POSIX + tide * TIDE_S + km * BORE_S_PER_KM
            _dated(folder, posix - 6 * 3600).hardlink_to(scenes)
            _dated(folder, posix).hardlink_to(bore)
    Path("river.toml").write_text("\n".join(lines))
    return command("replay", "--config", "river.toml")


def _dated(folder: Path, posix: float) -> Path:
    return folder / f"{datetime.fromtimestamp(posix, UTC):%Y%m%d_%H%M%S}.wav"


def list_levels(days: int) -> Cost:
    return command("events", "--type", "level", "--config", settings_with_store(days))


def report(days: int) -> Cost:
    return command("report", "--config", settings_with_store(days))


def settings_with_store(days: int) -> Path:
    """Settings for a store with so many days of levels, and two bores a day."""
    settings = Path(f"{days}.toml")
    if not settings.exists():
        store = Path(f"store-{days}")
        settings.write_text(f'[store]\nfolder = "{store}"\n')
        fill_store(store, days)
    return settings


def fill_store(store: Path, days: int) -> None:
    clip = np.tile(next(demo.bore().blocks()).samples[:, 0], 4)
    level: Record = {"type": "level", "source": "bank", "start_s": 0, "end_s": 60, "heard_s": 60, "unit": "dB"}
    level |= dict.fromkeys(MEASURES, 50.0)
    level["thirds"] = dict.fromkeys(map(str, THIRDS_HZ), 40.0)
    bore = {"type": "bore", "source": "bank", "start_s": 0, "alert_s": 9, "passage_s": 70, "end_s": 90, "score": 1}
    with database.opened(store, create=True) as connection:
        for minute in range(days * MINUTES_PER_DAY):
            identity = str(minute)
            posix = FIRST_POSIX + 60 * minute
            connection.execute(*events.statement(identity, posix, level))
            if minute % (MINUTES_PER_DAY // 2) == 0:
                connection.execute(*events.statement(identity, posix, bore))
                clipfiles.write(clipfiles.path_for(store, posix, identity), clip)


def main() -> None:
    with scratch():
        for task in ("bore", "emotion"):
            analyze(task, 1)  # or the first row would include compiling
        rows = {
            "`analyze`, bore, 30 minutes": compare(partial(analyze, "bore"), sized(30)),
            "`analyze`, emotion, 12 minutes": compare(partial(analyze, "emotion"), sized(12)),
            "`train`, emotion, 100 clips": compare(train_emotion, max(sized(100), 20)),
            "`train`, bore, 2 bores and 2 other recordings": compare(train_bore, 2),
            "`replay`, 3 stations for one tide": compare(replay, 1),
            "`events --type level`, 3 days": compare(list_levels, sized(3)),
            "`report`, 3 days": compare(report, sized(3)),
        }
        heading = f"on {sounds.outdoors().name} and {sounds.conversation().name}"
        table(f"{heading} | cost | of ten times as much | ratio", rows)
        minute_mb = analyze("bore", 1).peak_mb
        serial_s = analyze("emotion", 10 * sized(12)).seconds
        parallel_s = analyze("emotion", 10 * sized(12), all_cores=True).seconds
        print(f"One minute of bore audio takes {minute_mb:.0f} MB.")
        print(f"Two hours of speech in one file take {serial_s:.1f} s on one core, and {parallel_s:.1f} s on all.\n")


if __name__ == "__main__":
    main()
