"""The rows of two classes, as the compiled checks read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints


class Pair(NamedTuple):
    X: Floats
    signs: NDArray[np.int8]
    columns: NDArray[np.int64]  # those that count: the others depend on them
    roundings: int = 1  # between a value and its float; the first is the reading of a decimal

    @classmethod
    def of(cls, X: Floats, signs: Ints, columns: Ints, roundings: int = 1) -> "Pair":
        if np.shape(signs) != X.shape[:1]:
            raise ValueError("each row needs a sign")
        X, signs = np.ascontiguousarray(X, float), np.ascontiguousarray(signs, np.int8)
        return cls(X, signs, indices(columns, 0, X.shape[1]), roundings)

    def features(self, rows: Ints) -> Floats:
        block = self.X.take(rows, axis=0)
        return block if len(self.columns) == block.shape[1] else block.take(self.columns, axis=1)


def indices(values: Ints, first: int, end: int) -> NDArray[np.int64]:
    """Compiled loops test no bounds, so each index that they get comes by here."""
    values = np.ascontiguousarray(values, np.int64)
    if values.size and not first <= values.min() <= values.max() < end:
        raise IndexError(f"an index is not from {first} to {end - 1}")
    return values
