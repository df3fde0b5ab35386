"""Names for the array types that cross module borders, and arrays as text."""

import base64

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def pack_rows(rows: ArrayLike) -> str:
    """A table of floats as text that JSON can hold."""
    return base64.b64encode(np.asarray(rows, "<f4").tobytes()).decode()


def unpack_rows(text: str, columns: int) -> Floats:
    """The (rows, columns) table that `pack_rows` was given."""
    return np.frombuffer(base64.b64decode(text), "<f4").reshape(-1, columns)
