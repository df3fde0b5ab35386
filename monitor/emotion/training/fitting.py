"""Fitting an emotion model on a user's clips, with each clip also scored by a model that never heard its speaker."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import optimize, special

from monitor.audio.file import guess_length_s, read_mono
from monitor.core.errors import MonitorError
from monitor.core.parallel import Workers, stamp
from monitor.core.records import Record
from monitor.emotion.features.inputs import INPUTS
from monitor.emotion.scorer import Scorer
from monitor.emotion.training.augment import SPEECH_S, Take, takes_of
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.evaluation import clip_result
from monitor.emotion.training.methods import VOICE_SETS, Method, TrainingSet
from monitor.emotion.training.targets import pad_targets
from monitor.learn import stages
from monitor.learn.folds import group_folds
from monitor.learn.stages import Stage
from monitor.simulate.loops import RATE_HZ

MIN_CLIPS = 12
MAX_WINDOWS = 120_000  # learnt from; with the LSSVM's centres, this bounds memory
MAX_ALTERED_CLIPS = 12_000  # a larger corpus has variety enough without simulated rooms
MAX_WAVEFORM_CLIPS = 25_000

Advance = Callable[[int], None]


def _read(item: tuple[Path, list[str], int, int]) -> list[Take]:
    path, names, copies, channel = item
    samples = read_mono(path, RATE_HZ, channel)
    return list(takes_of(zlib.crc32(samples.tobytes()), samples, names, copies))


def read_takes(
    clips: Sequence[Clip], sets: Iterable[str], copies: int, channel: int, workers: Workers, advance: Advance
) -> list[list[Take]]:
    """Each clip's takes."""
    names = sorted({*VOICE_SETS, *sets})  # the shipped model reads those
    copies = copies if len(clips) <= MAX_ALTERED_CLIPS else 0
    if "waveform" in names and len(clips) > MAX_WAVEFORM_CLIPS:
        raise MonitorError(f"A waveform network takes {MAX_WAVEFORM_CLIPS} clips at most, all in memory. Give fewer.")
    for name in names:
        INPUTS[name].prepare()
    revisions, slowness = (
        [INPUTS[name].features.revision for name in names],
        sum(1 / INPUTS[name].speed for name in names),
    )
    items = [(clip.path.absolute(), names, copies, channel) for clip in clips]
    keys = [ascii((stamp(path), revisions, rest)) for path, *rest in items]
    costs_s = [(0.003 + guess_length_s(clip.path) * slowness) * (1 + copies) for clip in clips]
    takes = []
    for its in workers.map(_read, items, costs_s, keys):
        takes.append(its)
        advance(1)
    return takes


def fit(clips: Sequence[Clip], takes: Sequence[Sequence[Take]], method: Method, shipped: Scorer) -> Scorer:
    """What the labels do not teach comes from the shipped model: the gate, and perhaps classes or a dimension."""
    pairs = [(index, take) for index, its in enumerate(takes) for take in its]
    windows = sum(int(np.sum(take.speech_s >= SPEECH_S)) for _, take in pairs)
    rng = np.random.default_rng(0)
    kept = [(take.speech_s >= SPEECH_S) & (rng.random(len(take.speech_s)) * windows < MAX_WINDOWS) for _, take in pairs]
    take_of = np.repeat(np.arange(len(pairs)), [int(rows.sum()) for rows in kept])
    clip_of = np.array([index for index, _ in pairs])[take_of]
    if len(set(clip_of)) < MIN_CLIPS // 2:
        raise MonitorError(
            f"Too few of these clips hold sound to learn from. Give at least {MIN_CLIPS} clips of speech."
        )
    tables = {
        name: np.concatenate([take.tables[name][rows] for (_, take), rows in zip(pairs, kept, strict=True)])
        for name in pairs[0][1].tables
    }
    pad = pad_targets(clips)[clip_of]
    if np.isnan(pad).any():
        pad = np.where(np.isnan(pad), stages.run(shipped.network, "pad", dict(tables)), pad)
    emotions, speakers = (np.array([getattr(clip, name) for clip in clips])[clip_of] for name in ("emotion", "speaker"))
    lessons = TrainingSet(tables, emotions, pad, speakers, take_of)
    learnt = method.fit(lessons, method.schedule) if method.schedule else method.fit(lessons)
    network = stages.needed(shipped.network, "gate") | learnt
    if "logits" in network:
        return Scorer(network, sorted(set(emotions.tolist()) - {""}))
    borrowed = stages.needed(shipped.network, "logits")
    names = {name: name if name == "logits" else f"shipped {name}" for name in borrowed}
    network |= {
        names[name]: Stage(machine, tuple(names.get(one, one) for one in inputs))
        for name, (machine, inputs) in borrowed.items()
    }
    return Scorer(network, shipped.classes)


def cross_validate(
    clips: Sequence[Clip],
    takes: Sequence[Sequence[Take]],
    method: Method,
    shipped: Scorer,
    folds: int,
    advance: Advance,
    tried: int | None = None,
) -> dict[int, Record | None]:
    """Each clip's result, by speaker, from all the folds or only the first `tried`."""
    places, results = group_folds([clip.speaker for clip in clips], len(clips), folds), dict[int, Record | None]()
    for fold in np.unique(places)[:tried]:
        rest = np.flatnonzero(places != fold).tolist()
        scorer = fit([clips[index] for index in rest], [takes[index] for index in rest], method, shipped)
        results |= {
            index: clip_result(scorer, takes[index][0].tables) for index in np.flatnonzero(places == fold).tolist()
        }
        advance(1)
    return dict(sorted(results.items()))


def temperature_scale(scorer: Scorer, clips: Sequence[Clip], results: Sequence[Record | None]) -> Scorer:
    """Scale the logits so that held-out probabilities are as sure as they are right. Margins are no probabilities."""
    known = [
        (scorer.classes.index(clip.emotion), [result["probabilities"].get(name, 0) for name in scorer.classes])
        for clip, result in zip(clips, results, strict=True)
        if result and clip.emotion in scorer.classes
    ]
    if not known:
        return scorer
    truths, logits = np.array([truth for truth, _ in known]), np.log(np.array([row for _, row in known]) + 1e-4)

    def loss(factor: float) -> float:
        return -float(special.log_softmax(factor * logits, axis=1)[np.arange(len(truths)), truths].mean())

    factor = optimize.minimize_scalar(loss, bounds=(0.3, 4), method="bounded").x
    network = {"raw logits" if name == "logits" else name: stage for name, stage in scorer.network.items()}
    network["logits"] = Stage(stages.linear(factor * np.eye(len(scorer.classes))), ("raw logits",))
    return Scorer(network, scorer.classes)
