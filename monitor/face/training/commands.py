"""`train` and `evaluate` for the face task."""

import argparse
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from monitor import assemble
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.parallel import Workers
from monitor.emotion.training import splits
from monitor.emotion.training.corpus.search import PREDICTIONS
from monitor.emotion.training.hints import hints_of
from monitor.face.scorer import TASK, FaceModel
from monitor.face.training import evaluation, extraction, report, validation
from monitor.face.training.evaluation import Metrics, Scored
from monitor.face.training.examples import Example, clips_of, read_examples
from monitor.face.training.extraction import FoundFaces, Subject
from monitor.face.training.fitting import Plan
from monitor.face.training.flags import ALL_HEADS
from monitor.face.training.media import PICTURES
from monitor.face.training.validation import Fold
from monitor.learn import modelfile
from monitor.learn.modelfile import Model
from monitor.learn.neural import HEADS
from monitor.terminal.messages import say
from monitor.terminal.progress import progress

ENOUGH_PEOPLE = 20
_TRAINING_OPTIONS = ("trunk", "weights", "head_only", "epochs", "seed", "folds")


class _Trial(NamedTuple):
    """A plan, and how its models did on examples that they had not learnt."""

    plan: Plan
    scored: list[Scored]
    metrics: Metrics
    model: Model  # of the last fold


class _Study(NamedTuple):
    """The validation of one or more plans on the same folds."""

    faces: dict[Subject, FoundFaces]
    is_given_split: bool
    trials: dict[str, _Trial]  # by head

    @property
    def best(self) -> _Trial:
        return max(self.trials.values(), key=lambda trial: evaluation.mean_concordance(trial.metrics))

    @property
    def metrics(self) -> dict[str, Metrics]:
        return {head: trial.metrics for head, trial in self.trials.items()}


def train(options: argparse.Namespace, config: Config) -> None:
    """Validate a plan, fit it on all of the examples but those of a given test split, and save the model."""
    shipped = _shipped()
    plans = _plans(options, shipped)
    examples = _read(options)
    study = _study(options, examples, plans)
    best = study.best
    if len(plans) > 1:
        say(f"Keeping {best.plan.head}. It was chosen on the held-out clips, which flatters its figures a little.")
    model = best.model
    if not study.is_given_split:
        say("Fitting on all of the clips.")
        model = validation.fit(examples, study.faces, best.plan)
    modelfile.save(model, options.out)

    tested = [one.example for one in best.scored]
    old = evaluation.measure(evaluation.score(shipped, tested, study.faces))
    if options.json:
        print(json.dumps({"new": best.metrics, "shipped": old, "head": best.plan.head, "heads": study.metrics}))
    else:
        held_out = {f"new {head}, held out": metrics for head, metrics in study.metrics.items()}
        report.print_metrics({**held_out, "shipped": old})
    if len({example.clip.speaker for example in examples}) < ENOUGH_PEOPLE:
        say(f"Warning: too little data for strangers. Aim for {ENOUGH_PEOPLE} people.")


def evaluate(options: argparse.Namespace, config: Config) -> None:
    """Score a model, or validate one head or all of them."""
    if options.out.is_file():
        raise UsageError(f'"{options.out}" is a file. Give --out a folder.')
    if options.head or (options.trunk and not options.model):
        plans = _plans(options, _shipped())
        study = _study(options, _read(options), plans)
        scored = study.best.scored
        by_title = study.metrics
        metrics = study.best.metrics | {"head": study.best.plan.head, "heads": study.metrics}
    else:
        scored = _score_model(options, config)
        metrics = evaluation.measure(scored)
        by_title = {"all": metrics}

    if options.json:
        print(json.dumps(metrics))
    else:
        report.print_metrics(by_title)
        report.print_emotions(metrics)
    options.out.mkdir(parents=True, exist_ok=True)
    report.write_predictions(options.out / PREDICTIONS, scored)
    say(f"Wrote {options.out / PREDICTIONS}.")


def _shipped() -> FaceModel:
    return FaceModel(modelfile.load(modelfile.shipped_path(TASK)))


def _read(options: argparse.Namespace) -> list[Example]:
    if options.cluster:
        raise UsageError("No picture leaves this computer, so faces cannot be read on a cluster. Leave out --cluster.")
    return read_examples(options.data, hints_of(options, PICTURES, options.videos), say)


def _plans(options: argparse.Namespace, shipped: FaceModel) -> list[Plan]:
    usual = Plan()
    trunk = options.trunk or usual.trunk
    if options.weights and trunk == usual.trunk:
        raise UsageError("--weights is for --trunk vgg19. Add that, or leave it out.")
    if options.head_only and options.epochs:
        raise UsageError("--epochs counts the trunk's passes, and with --head-only it makes none. Leave out one.")
    epochs = 0 if options.head_only else options.epochs or usual.epochs
    heads = HEADS if options.head == ALL_HEADS else [options.head or shipped.network.head]
    return [Plan(head, trunk, epochs, options.seed or 0, options.weights) for head in heads]


def _score_model(options: argparse.Namespace, config: Config) -> list[Scored]:
    given = [name for name in _TRAINING_OPTIONS if getattr(options, name)]
    if given:
        flag = f"--{given[0].replace('_', '-')}"
        raise UsageError(f"{flag} is for training, and a model is only scored. Leave it out, or give --head.")
    model = FaceModel(assemble.load_model(config, options.model))
    examples = _read(options)
    if fold := validation.given_fold(examples, options.split, say):
        examples = fold.tested
        say(f"Scoring the given split {splits.names_of(clips_of(examples))}. For every clip, add --split none.")
    return _checked(evaluation.score(model, examples, _extract(options, examples)))


def _study(options: argparse.Namespace, examples: Sequence[Example], plans: Sequence[Plan]) -> _Study:
    """On the corpus's own split if it has one, and otherwise on people who are held out."""
    given = validation.given_fold(examples, options.split, say)
    if given and options.folds:
        raise UsageError("The data has its own split, so --folds would be ignored. Leave it out, or add --split none.")
    if given:
        validation.check_given(given, say)
    folds = [given] if given else validation.folds_of_people(examples, options.folds, say)
    faces = _extract(options, folds[0].learnt + folds[0].tested)
    trials = {str(plan.head): _try(plan, folds, faces) for plan in plans}
    return _Study(faces, given is not None, trials)


def _try(plan: Plan, folds: Sequence[Fold], faces: Mapping[Subject, FoundFaces]) -> _Trial:
    scored = []
    for number, fold in enumerate(folds, start=1):
        say(f"Fitting {plan.head}, fold {number} of {len(folds)}.")
        model = validation.fit(fold.learnt, faces, plan)
        scored += evaluation.score(FaceModel(model), fold.tested, faces)
    return _Trial(plan, scored, evaluation.measure(_checked(scored)), model)


def _extract(options: argparse.Namespace, examples: Sequence[Example]) -> dict[Subject, FoundFaces]:
    say(f"Finding the faces in {len(examples)} clip(s).")
    with progress("Finding faces", len(examples)) as advance:
        faces = extraction.extract(examples, Workers(options.jobs), advance)
    faceless = [str(subject.path) for subject, seen in faces.items() if not seen.runs]
    if len(faceless) == len(faces):
        raise MonitorError("No face was found in any file. Give videos of faces that are 24 pixels wide or more.")
    if faceless:
        say(f'Warning: no face was found in {len(faceless)} file(s), such as "{faceless[0]}".')
    return faces


def _checked(scored: list[Scored]) -> list[Scored]:
    if all(one.no_face == len(one.times_s) for one in scored):
        raise MonitorError("No picture that is tested on has both a face and a label. Check the labels, and --split.")
    return scored
