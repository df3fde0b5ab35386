"""Where a new model is saved: in place of the one at --out, which is kept, or beside it if the new one is worse."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from monitor.bore.classifier import Classifier
from monitor.bore.training.examples import Example
from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import atomic_write
from monitor.learn import modelfile
from monitor.learn.modelfile import Model

_LEARNT = "learnt_from"  # in a model's settings: the `_fingerprint` of each of its examples


class EarlierModel(NamedTuple):
    """The bore model that is at --out already."""

    classifier: Classifier
    fingerprints: set[int] | None  # None if it does not say what it learnt from

    def has_not_seen(self, example: Example) -> bool:
        """Whether this example is a fair test of it."""
        return self.fingerprints is not None and _fingerprint(example) not in self.fingerprints


class Destination:
    """The file that --out names, and the two beside it."""

    def __init__(self, path: Path) -> None:
        """Raises `UsageError` if a file that is not a model is in the way."""
        self.path = path
        self.previous_path = path.with_stem(f"{path.stem}.previous")
        self.rejected_path = path.with_stem(f"{path.stem}.rejected")
        for beside in (self.previous_path, self.rejected_path):
            if beside.exists() and not (beside.is_file() and modelfile.is_model(beside)):
                raise UsageError(f'"{beside}" exists and is not a model, so it is left alone. Give --out another name.')

    def earlier_model(self) -> EarlierModel | None:
        """The model that is there already, or None if there is none that this version can run."""
        try:
            model = modelfile.load(self.path)
            classifier = Classifier.from_model(model)
        except MonitorError:
            return None
        fingerprints = model.settings.get(_LEARNT)
        return EarlierModel(classifier, set(fingerprints) if isinstance(fingerprints, list) else None)

    def save(self, model: Model) -> bool:
        """Write the model, and return whether a file was there before. That file is now at `previous_path`."""
        is_replacing = self.path.is_file() and self.path.stat().st_size > 0
        if is_replacing:
            atomic_write(self.previous_path, self.path.read_bytes())
        modelfile.save(model, self.path)
        return is_replacing


def with_fingerprints(model: Model, examples: Sequence[Example]) -> Model:
    """The model with a note of what it learnt from, so that it is never tested on that."""
    fingerprints = sorted({_fingerprint(example) for example in examples})
    return replace(model, settings=model.settings | {_LEARNT: fingerprints})


def _fingerprint(example: Example) -> int:
    """A checksum of the file's name and size. It stays when a recording is moved or relabelled, and reveals no name."""
    path = example.files[0].path
    return zlib.crc32(ascii((path.name, path.stat().st_size)).encode())
