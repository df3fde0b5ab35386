"""What ten times the input costs, through the command line, and what more cores gain."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.support import command, scratch, table, write_looped
from monitor.demo import sounds
from monitor.dsp.levels import THIRDS_HZ
from monitor.pipeline.levels import MEASURES
from monitor.store import clipfiles, database, events


def compare(run: Callable[[int], tuple[float, float]], size: int) -> str:
    (small_s, small_mb), (large_s, large_mb) = run(size), run(10 * size)
    return f"{small_s:.1f} s, {small_mb:.0f} MB | {large_s:.1f} s, {large_mb:.0f} MB | {large_s / small_s:.1f}x"


def analyze(task: str, minutes: int, *flags: object) -> tuple[float, float]:
    path = Path(f"{task}-{minutes}.wav")
    if not path.exists():
        write_looped(path, sounds.bore() if task == "bore" else sounds.speech(), 60 * minutes)
    return command("analyze", path, "--task", task, *(flags or ("--jobs", 1)))


def features(files: int) -> tuple[float, float]:
    """`evaluate` extracts them as `train` does, and fits nothing."""
    (folder := Path(f"clips-{files}", "neutral")).mkdir(parents=True)
    for number in range(files):
        shutil.copy(
            write_looped(Path("clip.wav"), sounds.speech(), 6) if not number else "clip.wav", folder / f"{number}.wav"
        )
    return command("evaluate", folder.parent, "--task", "emotion", "--jobs", 1)


def stored(days: int) -> str:
    """Settings for a store with so many days of levels, and two bores a day."""
    store, settings, sound = Path(f"store-{days}"), Path(f"{days}.toml"), next(sounds.bore().blocks()).samples[:, 0]
    if not settings.exists():
        settings.write_text(f'[store]\nfolder = "{store}"\n')
        level = {"type": "level", "source": "bank", "start_s": 0, "end_s": 60, "heard_s": 60, "unit": "dB"}
        level |= dict.fromkeys(MEASURES, 50.0) | {"thirds": dict.fromkeys(map(str, THIRDS_HZ), 40.0)}
        bore = {"type": "bore", "source": "bank", "start_s": 0, "alert_s": 9, "passage_s": 70, "end_s": 90, "score": 1}
        with database.opened(store, create=True) as connection:
            for minute in range(days * 1440):
                connection.execute(*events.statement(f"{minute}", 1.8e9 + 60 * minute, level))
                if minute % 720 == 0:
                    connection.execute(*events.statement(f"{minute}", 1.8e9 + 60 * minute, bore))
                    clipfiles.write(clipfiles.path_for(store, 1.8e9 + 60 * minute, f"{minute}"), np.tile(sound, 4))
    return str(settings)


def main() -> None:
    with scratch():
        rows = {
            "`analyze`, bore, 72 minutes": compare(lambda minutes: analyze("bore", minutes), 72),
            "`analyze`, emotion, 12 minutes": compare(lambda minutes: analyze("emotion", minutes), 12),
            "features for training, 100 clips": compare(features, 100),
            "`events --type level`, 3 days": compare(
                lambda days: command("events", "--type", "level", "--config", stored(days)), 3
            ),
            "`report`, 3 days": compare(lambda days: command("report", "--config", stored(days)), 3),
        }
        table("input | cost | of ten times as much | ratio", rows)
        minute_mb, serial_s, parallel_s = (
            analyze("bore", 1)[1],
            analyze("emotion", 120)[0],
            analyze("emotion", 120, "--hop", 1)[0],
        )
        print(f"One minute of bore audio takes {minute_mb:.0f} MB.")
        print(f"Two hours of speech in one file take {serial_s:.1f} s on one core, and {parallel_s:.1f} s on all.\n")


if __name__ == "__main__":
    main()
