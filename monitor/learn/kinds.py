"""What a stage of a model must be able to do, and the registry of the kinds that a model file can hold."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Self, TypeVar

from monitor.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Machine(ABC):
    """The fitted function of one stage: rows of inputs to rows of outputs, defined by float32 arrays.

    A new kind is a frozen dataclass of such arrays, decorated with `register`. It should raise `ValueError`
    if its arrays do not fit together, and its model file is then refused as damaged.
    """

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""

    @abstractmethod
    def __call__(self, inputs: Floats, /) -> Floats:
        """(rows, inputs) to (rows, outputs). How the rows are split among calls must change no result."""

    def stored_kind(self) -> str:
        """Its kind's name in a model file. A class that has several kinds overrides this."""
        for kind, machine_type in _KINDS.items():
            if machine_type is type(self):
                return kind
        raise TypeError(f"{type(self).__name__} cannot be saved. Decorate it with monitor.learn.kinds.register.")

    def to_arrays(self) -> dict[str, Floats]:
        """What a model file stores of it, by name. An array of float16 stays so, and any other becomes float32."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, kind: str, arrays: dict[str, Floats]) -> Self:
        """The inverse of `to_arrays`."""
        return cls(**arrays)

    def for_new_stream(self) -> Self:
        """The machine with nothing remembered. Only one that keeps state between calls needs to override this."""
        return self


M = TypeVar("M", bound=Machine)

_KINDS: dict[str, type[Machine]] = {}


def register(*kinds: str) -> Callable[[type[M]], type[M]]:
    """A class decorator that lets model files hold a machine under these names."""

    def decorate(machine_type: type[M]) -> type[M]:
        for kind in kinds:
            if kind in _KINDS:
                raise ValueError(f'The kind "{kind}" already belongs to {_KINDS[kind].__name__}. Choose another name.')
            _KINDS[kind] = machine_type
        return machine_type

    return decorate


def find(kind: str) -> type[Machine] | None:
    """The class that is registered for a kind, if there is one."""
    return _KINDS.get(kind)
