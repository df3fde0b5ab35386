"""Every emotion method on the same two splits by speaker: the table in docs/emotion-models.md.

python -m models.recipes.comparison DATA [METHOD...]
"""

import logging
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from models.recipes import speech_windows, whisper_states
from models.recipes.data import FOLDS, cached
from monitor import assemble
from monitor.config.loading import from_table
from monitor.core.parallel import Workers
from monitor.demo import sounds
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import fitting
from monitor.emotion.training.augment import Take
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.evaluation import clip_result, summarise
from monitor.emotion.training.methods import METHODS
from monitor.learn import modelfile
from monitor.learn.neural import CLASSIFIERS, TRACKERS
from monitor.pipeline.pipeline import replay

CLASSES = ("angry", "happy", "neutral", "sad")
MODELS = Path(".cache/comparison")


def _whisper_takes(data: Path) -> dict[tuple[str, str], list[Take]]:
    rows, found = speech_windows.clips(data), defaultdict(list)
    for take in (take for fold in range(FOLDS) for take in whisper_states.takes(data, fold) if take.copy < 2):
        found[rows[take.clip]["corpus"], rows[take.clip]["file"]].append(take)
    return found


@cached
def measure(data: Path, name: str, corpus: str) -> dict[str, Any]:
    """CREMA-D's four classes with a quarter of the speakers held out, or EMO-DB with each quarter in turn."""
    rows = [row for row in speech_windows.clips(data) if row["corpus"] == corpus]
    rows = [row for row in rows if corpus == "emodb" or row["emotion"] in CLASSES]
    clips = [
        Clip(
            data / "speech" / corpus / row["file"], row["speaker"], row["emotion"],
            tuple(float(row[dimension] or "nan") for dimension in DIMENSIONS),
        )
        for row in rows
    ]  # fmt: skip
    method, shipped = METHODS[name], Scorer.from_model(modelfile.load(modelfile.shipped_path("emotion")))
    if name == "whisper":  # its features take long, and the shipped model's recipe has them
        found = _whisper_takes(data)
        takes = [found[corpus, row["file"]] for row in rows]
    else:
        takes = fitting.read_takes(clips, method.sets, method.copies, 0, Workers(1), lambda _: None)
    results, began, folds = dict[int, Any](), time.process_time(), range(FOLDS if corpus == "emodb" else 1)
    for fold in folds:
        rest = [index for index, row in enumerate(rows) if row["fold"] != str(fold)]
        scorer = fitting.fit([clips[index] for index in rest], [takes[index] for index in rest], method, shipped)
        results |= {index: clip_result(scorer, takes[index][0].tables) for index in set(range(len(rows))) - set(rest)}
    MODELS.mkdir(parents=True, exist_ok=True)
    modelfile.save(scorer.to_model(f"{name} on part of {corpus}"), MODELS / f"{name}-{corpus}.safetensors")
    summary = summarise([clips[index] for index in results], list(results.values()))
    for place, dimension in enumerate(DIMENSIONS):
        if dimension in summary:
            errors = [
                (result[dimension] if result else 0) - clips[index].pad[place] for index, result in results.items()
            ]
            summary[dimension]["mse"] = float(np.mean(np.square(errors)))
    return summary | {"training_s": (time.process_time() - began) / len(folds)}


def cost(name: str) -> str:
    """The size of a model that `measure` saved, and the share of a core that it takes on the demo's speech."""
    path = next(path for corpus in ("cremad", "emodb") if (path := MODELS / f"{name}-{corpus}.safetensors").exists())
    detector, times_s = assemble.load_task(from_table({}), path), []
    for source in (sounds.speech(), sounds.speech()):
        began, (*_, last) = time.process_time(), replay(source, detector)
        times_s.append(time.process_time() - began)
    return f"{path.stat().st_size / 1e6:.0f} MB | {min(times_s) / last.position_s:.1%}"


def main(data: Path, names: list[str]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name in names or METHODS:
        cells = [name, "–", "–", "–", "–"]
        if name not in TRACKERS:
            classes = measure(data, "lssvm" if name.endswith("lssvm") else name, "cremad")  # they share one SVM
            cells[1:3] = (f"{100 * classes[key]:.1f}" for key in ("accuracy", "uar"))
        if name not in (*CLASSIFIERS, "fcm", "backprop", "svm-pad", "svm-both"):  # those have another's PAD
            pad = measure(data, name, "emodb")
            cells[3:] = (f"{pad[key]['ccc']:.2f} ({pad[key]['mse']:.3f})" for key in DIMENSIONS[:2])
        with threadpool_limits(1):
            print(f"| {' | '.join(cells)} | {cost(name)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
