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
from models.recipes.emotion import CLASSES, Corpora, Results, as_recorded, score_recorded
from models.recipes.speech_windows import CORPORA
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training import fitting
from monitor.emotion.training.augment import Variant
from monitor.emotion.training.evaluation import measure
from monitor.emotion.training.methods import METHODS, WHISPER_SETS
from monitor.learn import modelfile, stages


class Study:
    """The card's experiments. Every model has the shipped gate, which learnt from all the speakers but no label."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.variants = [variant for fold in range(FOLDS) for variant in whisper_states.variants(data, fold)]
        self.corpora = Corpora(data, self.variants)
        self.shipped = fitting.shipped_scorer()
        self.gate = stages.subnetwork(self.shipped.network, "gate")

    def _fit(self, variants: Sequence[Variant]) -> Scorer:
        return Scorer(self.gate | self.corpora.fit(variants, inputs=WHISPER_SETS), CLASSES)

    def ship(self) -> None:
        """Fit on everything, and save the shipped model."""
        about = "Vocal expression through whisper-small, learnt from acted speech: EMO-DB, CREMA-D and BanglaSER."
        modelfile.save(self._fit(self.variants).to_model(about), modelfile.shipped_path("whisper"))

    def hold_out_speakers(self) -> None:
        results: Results = {}
        for fold in range(FOLDS):
            rest, held_out = self.corpora.split(self.variants, "fold", str(fold))
            results |= score_recorded(self._fit(rest), held_out)
        self.corpora.report("new speakers", results)

    def hold_out_corpora(self) -> None:
        """Also as a teacher of the default model: its scores of a clip are soft labels for all the clip's variants."""
        every_variant = [variant for fold in range(FOLDS) for variant in speech_windows.speech(self.data, fold)]
        teacher_results: Results = {}
        student_results: Results = {}
        for corpus in CORPORA:
            rest, held_out = self.corpora.split(self.variants, "corpus", corpus)
            teacher = self._fit(rest)
            teacher_results |= score_recorded(teacher, held_out)

            soft_labels = np.zeros((len(self.corpora.clips), len(DIMENSIONS) + len(CLASSES)))
            for variant in as_recorded(rest):
                soft_labels[variant.clip] = teacher.score(variant.tables).mean(axis=0)
            for_student, _ = self.corpora.split(every_variant, "corpus", corpus)
            student = Scorer(self.gate | self.corpora.fit(for_student, teacher=soft_labels), CLASSES)
            student_results |= score_recorded(student, held_out)
        self.corpora.report("a new corpus", teacher_results)
        self.corpora.report("its student", student_results)

    def each_corpus_alone(self) -> None:
        """`monitor evaluate --method whisper` on one corpus with all its classes, from the features at hand."""
        method = METHODS["whisper"]
        for corpus, folds in (("emodb", 10), ("cremad", 5)):
            _, of_corpus = self.corpora.split(self.variants, "corpus", corpus)
            by_clip = defaultdict(list)
            for variant in of_corpus:
                if variant.number <= method.augmentations:
                    by_clip[variant.clip].append(variant)
            clips = [self.corpora.clips[clip] for clip in by_clip]
            results = fitting.cross_validate(clips, list(by_clip.values()), method, self.shipped, folds, lambda _: None)
            metrics = measure(clips, list(results.values()))
            print(corpus, {key: metrics[key] for key in ("uar", "accuracy", *DIMENSIONS) if key in metrics}, flush=True)


STEPS = {
    "ship": Study.ship,
    "corpora": Study.hold_out_corpora,
    "speakers": Study.hold_out_speakers,
    "alone": Study.each_corpus_alone,
}


def main(data: Path, steps: Sequence[str]) -> None:
    study = Study(data)
    for step in steps or STEPS:
        STEPS[step](study)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
