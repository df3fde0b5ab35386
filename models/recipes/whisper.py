"""Train models/whisper/model.safetensors, and print the figures for its card. It needs the extra `neural`.

python -m models.recipes.whisper DATA [ship | corpora | speakers | alone ...]
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from models.recipes import speech_windows, whisper_states
from models.recipes.data import FOLDS
from models.recipes.emotion import CLASSES, Corpora
from models.recipes.speech_windows import CORPORA
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import fitting
from monitor.emotion.training.augment import Take
from monitor.emotion.training.evaluation import clip_result, summarise
from monitor.emotion.training.methods import METHODS, WHISPER_SETS
from monitor.learn import modelfile, stages

STEPS = ("ship", "corpora", "speakers", "alone")


class Study:
    """Every model here has the shipped gate, which has heard all the speakers but none of their labels."""

    def __init__(self, data: Path) -> None:
        self.data, self.takes = data, [take for fold in range(FOLDS) for take in whisper_states.takes(data, fold)]
        self.corpora = Corpora(data, self.takes)
        self.shipped = Scorer.from_model(modelfile.load(modelfile.shipped_path("emotion")))
        self.gate = stages.needed(self.shipped.network, "gate")

    def _split(self, takes: Sequence[Take], column: str, value: str) -> tuple[list[Take], list[Take]]:
        """The takes to learn from, and the clips as recorded that have this value."""
        out = [self.corpora.rows[take.clip][column] == value for take in takes]
        rest = [take for take, is_out in zip(takes, out, strict=True) if not is_out]
        return rest, [take for take, is_out in zip(takes, out, strict=True) if is_out and not take.copy]

    def _fit(self, takes: Sequence[Take]) -> Scorer:
        return Scorer(self.gate | self.corpora.fit(takes, inputs=WHISPER_SETS), CLASSES)

    def ship(self) -> None:
        about = "Vocal expression through whisper-small, learnt from acted speech: EMO-DB, CREMA-D and BanglaSER."
        modelfile.save(self._fit(self.takes).to_model(about), modelfile.shipped_path("whisper"))

    def speakers(self) -> None:
        results: dict[int, Record | None] = {}
        for fold in range(FOLDS):
            rest, tested = self._split(self.takes, "fold", str(fold))
            scorer = self._fit(rest)
            results |= {take.clip: clip_result(scorer, take.tables) for take in tested}
        self.corpora.report("new speakers", results)

    def corpora_out(self) -> None:
        """Also as a teacher: its verdict on each clip is a soft label for all that clip's altered copies."""
        altered = [take for fold in range(FOLDS) for take in speech_windows.speech(self.data, fold)]
        results: dict[str, dict[int, Record | None]] = defaultdict(dict)
        for corpus in CORPORA:
            rest, tested = self._split(self.takes, "corpus", corpus)
            teacher, soft = self._fit(rest), np.zeros((len(self.corpora.clips), len(DIMENSIONS) + len(CLASSES)))
            for take in (take for take in rest if not take.copy):
                soft[take.clip] = teacher.score(take.tables).mean(axis=0)
            lessons = self._split(altered, "corpus", corpus)[0]
            taught = self.corpora.fit(lessons, teacher=(soft[:, : len(DIMENSIONS)], soft[:, len(DIMENSIONS) :]))
            for title, scorer in {"a new corpus": teacher, "its student": Scorer(self.gate | taught, CLASSES)}.items():
                results[title] |= {take.clip: clip_result(scorer, take.tables) for take in tested}
        for title, found in results.items():
            self.corpora.report(title, found)

    def alone(self) -> None:
        """`monitor evaluate --method whisper` on one corpus with all its classes, from the features at hand."""
        for corpus, folds in (("emodb", 10), ("cremad", 5)):
            by_clip = defaultdict(list)
            for take in self.takes:
                if self.corpora.rows[take.clip]["corpus"] == corpus and take.copy <= METHODS["whisper"].copies:
                    by_clip[take.clip].append(take)
            clips = [self.corpora.clips[clip] for clip in by_clip]
            found = fitting.cross_validate(
                clips, [*by_clip.values()], METHODS["whisper"], self.shipped, folds, lambda _: None
            )
            summary = summarise(clips, list(found.values()))
            print(corpus, {key: summary[key] for key in ("uar", "accuracy", *DIMENSIONS) if key in summary}, flush=True)


def main(data: Path, steps: Sequence[str]) -> None:
    study = Study(data)
    for step in steps or STEPS:
        {"ship": study.ship, "corpora": study.corpora_out, "speakers": study.speakers, "alone": study.alone}[step]()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
