"""Fitting an emotion model on a user's clips, and scoring each clip by a model that was fitted on other speakers."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from monitor.core.arrays import Flags
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import TRAITS, Scorer
from monitor.emotion.training.augment import MIN_SPEECH_S, Variant
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.evaluation import score_clip
from monitor.emotion.training.extraction import Advance
from monitor.emotion.training.methods import Method, TrainingSet
from monitor.emotion.training.targets import pad_targets
from monitor.learn import modelfile, stages
from monitor.learn.folds import group_folds
from monitor.learn.stages import Network, Stage

MIN_CLIPS = 12
MAX_WINDOWS = 120_000  # that are learnt from. With the LSSVM's centres, this bounds memory

ClipVariants = Sequence[Sequence[Variant]]  # each clip's, of which the first is as it was recorded


def shipped_scorer() -> Scorer:
    return Scorer.from_model(modelfile.load(modelfile.shipped_path("emotion")))


def fit(clips: Sequence[Clip], variants: ClipVariants, method: Method, shipped: Scorer) -> Scorer:
    """Fit the method. The shipped model supplies the gates, and any classes or dimension that the labels lack."""
    training_set = _training_set(clips, variants, shipped)
    network = stages.subnetwork(shipped.network, *shipped.gates) | method.fit(training_set)
    if "logits" not in network:
        return Scorer(network | _borrowed_logits(shipped), shipped.classes)
    classes = sorted(set(training_set.emotions.tolist()) - {""})
    return Scorer(network, classes)


def _training_set(clips: Sequence[Clip], variants: ClipVariants, shipped: Scorer) -> TrainingSet:
    every_variant = [variant for of_clip in variants for variant in of_clip]
    kept = _choose_windows(every_variant)
    clip_of_variant = np.repeat(np.arange(len(clips)), [len(of_clip) for of_clip in variants])
    variant_of_row = np.repeat(np.arange(len(every_variant)), [int(mask.sum()) for mask in kept])
    clip_of_row = clip_of_variant[variant_of_row]
    if len(set(clip_of_row)) < MIN_CLIPS // 2:
        raise MonitorError(
            f"Too few of these clips hold sound to learn from. Give at least {MIN_CLIPS} clips of speech."
        )

    tables = {}
    for name in every_variant[0].tables:
        parts = [variant.tables[name][mask] for variant, mask in zip(every_variant, kept, strict=True)]
        tables[name] = np.concatenate(parts)

    pad = pad_targets(clips)[clip_of_row]
    if np.isnan(pad).any():
        strangers = [shipped.new_speaker() for _ in clip_of_row]
        shipped_pad = shipped.score_speakers(shipped.condense(tables), strangers)[:, : len(DIMENSIONS)]
        pad = np.where(np.isnan(pad), shipped_pad, pad)
    emotions = np.array([clip.emotion for clip in clips])
    speakers = np.array([clip.speaker for clip in clips])
    return TrainingSet(tables, emotions[clip_of_row], pad, speakers[clip_of_row], variant_of_row)


def _choose_windows(variants: Sequence[Variant]) -> list[Flags]:
    """A (windows,) mask for each variant: those with speech, thinned at random to about MAX_WINDOWS in all."""
    has_speech = [variant.speech_s >= MIN_SPEECH_S for variant in variants]
    total = sum(int(mask.sum()) for mask in has_speech)
    rng = np.random.default_rng(0)
    return [mask & (rng.random(len(mask)) * total < MAX_WINDOWS) for mask in has_speech]


def _borrowed_logits(shipped: Scorer) -> Network:
    """The shipped model's classifier, with its inner stages renamed so that they clash with no new one."""
    borrowed = stages.subnetwork(shipped.network, "logits")
    new_names = {name: f"shipped {name}" for name in borrowed if name not in (TRAITS, "logits")}
    network = {}
    for name, stage in borrowed.items():
        inputs = tuple(new_names.get(source, source) for source in stage.inputs)
        network[new_names.get(name, name)] = Stage(stage.machine, inputs)
    return network


def score_held_out(
    clips: Sequence[Clip], variants: ClipVariants, method: Method, shipped: Scorer, held_out: Flags
) -> tuple[Scorer, dict[int, Record | None]]:
    """A model that is fitted without the (clips,) that are held out, and their results by index."""
    rest = np.flatnonzero(~held_out).tolist()
    scorer = fit([clips[index] for index in rest], [variants[index] for index in rest], method, shipped)
    results = {index: score_clip(scorer, variants[index][0].windows) for index in np.flatnonzero(held_out).tolist()}
    return scorer, results


def cross_validate(
    clips: Sequence[Clip],
    variants: ClipVariants,
    method: Method,
    shipped: Scorer,
    folds: int,
    advance: Advance,
    max_folds: int | None = None,
) -> dict[int, Record | None]:
    """Each held-out clip's result by index, from folds of speakers: all of them, or only the first `max_folds`."""
    fold_of_clip = group_folds([clip.speaker for clip in clips], len(clips), folds)
    results: dict[int, Record | None] = {}
    for fold in np.unique(fold_of_clip)[:max_folds]:
        _, of_fold = score_held_out(clips, variants, method, shipped, fold_of_clip == fold)
        results |= of_fold
        advance(1)
    return dict(sorted(results.items()))


def temperature_scale(scorer: Scorer, clips: Sequence[Clip], results: Sequence[Record | None]) -> Scorer:
    """Scale the logits so that the probabilities of these held-out results are as sure as they are right."""
    truths = []
    probabilities = []
    for clip, result in zip(clips, results, strict=True):
        if result and clip.emotion in scorer.classes:
            truths.append(scorer.classes.index(clip.emotion))
            probabilities.append([result["probabilities"].get(name, 0) for name in scorer.classes])
    if not truths:
        return scorer
    logits = np.log(np.array(probabilities) + 1e-4)

    def cross_entropy(factor: float) -> float:
        log_probabilities = special.log_softmax(factor * logits, axis=1)
        return -float(log_probabilities[np.arange(len(truths)), truths].mean())

    factor = optimize.minimize_scalar(cross_entropy, bounds=(0.3, 4), method="bounded").x
    network = {("raw logits" if name == "logits" else name): stage for name, stage in scorer.network.items()}
    network["logits"] = Stage(stages.linear(factor * np.eye(len(scorer.classes))), ("raw logits",))
    return Scorer(network, scorer.classes)
