"""What ten times the input costs, through the command line, and what more cores gain."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.support import Cost, command, scratch, table, write_looped
from monitor.core.records import Record
from monitor.demo import sounds
from monitor.dsp.levels import THIRDS_HZ
from monitor.pipeline.levels import MEASURES
from monitor.store import clipfiles, database, events

SOUNDS = {"bore": sounds.bore, "emotion": sounds.speech}
MINUTES_PER_DAY = 1440
FIRST_POSIX = 1.8e9


def compare(run: Callable[[int], Cost], size: int) -> str:
    """The cells of a row: the cost at this size, that at ten times it, and the ratio of their times."""
    small = run(size)
    large = run(10 * size)
    costs = [f"{cost.seconds:.1f} s, {cost.peak_mb:.0f} MB" for cost in (small, large)]
    return " | ".join([*costs, f"{large.seconds / small.seconds:.1f}x"])


def analyze(task: str, minutes: int, *, all_cores: bool = False) -> Cost:
    path = Path(f"{task}-{minutes}.wav")
    if not path.exists():
        write_looped(path, SOUNDS[task](), 60 * minutes)
    jobs = () if all_cores else ("--jobs", 1)
    return command("analyze", path, "--task", task, *jobs)


def features(files: int) -> Cost:
    """`evaluate` extracts them as `train` does, and fits nothing."""
    clip = write_looped(Path("clip.wav"), sounds.speech(), 6)
    folder = Path(f"clips-{files}", "neutral")
    folder.mkdir(parents=True)
    for number in range(files):
        shutil.copy(clip, folder / f"{number}.wav")
    return command("evaluate", folder.parent, "--task", "emotion", "--jobs", 1)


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
    clip = np.tile(next(sounds.bore().blocks()).samples[:, 0], 4)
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
        rows = {
            "`analyze`, bore, 72 minutes": compare(partial(analyze, "bore"), 72),
            "`analyze`, emotion, 12 minutes": compare(partial(analyze, "emotion"), 12),
            "features for training, 100 clips": compare(features, 100),
            "`events --type level`, 3 days": compare(list_levels, 3),
            "`report`, 3 days": compare(report, 3),
        }
        table("input | cost | of ten times as much | ratio", rows)
        minute_mb = analyze("bore", 1).peak_mb
        serial_s = analyze("emotion", 120).seconds
        parallel_s = analyze("emotion", 120, all_cores=True).seconds
        print(f"One minute of bore audio takes {minute_mb:.0f} MB.")
        print(f"Two hours of speech in one file take {serial_s:.1f} s on one core, and {parallel_s:.1f} s on all.\n")


if __name__ == "__main__":
    main()
