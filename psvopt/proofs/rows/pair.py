"""The rows of two classes, as the compiled checks read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints


class Pair(NamedTuple):
    X: Floats
    signs: NDArray[np.int8]
    columns: NDArray[np.int64]  # those that count: the others depend on them

    @classmethod
    def of(cls, X: Floats, signs: Ints, columns: Ints) -> "Pair":
        # One type for every input, or each kind of array would be compiled for anew.
        rows = np.ascontiguousarray(X).view()
        rows.flags.writeable = False
        return cls(rows, np.array(signs, np.int8), np.array(columns, np.int64))

    def features(self, rows: Ints) -> Floats:
        block = self.X[rows]
        return block if len(self.columns) == block.shape[1] else block[:, self.columns]
