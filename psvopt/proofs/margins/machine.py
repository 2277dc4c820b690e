"""What every trainer returns: a model, and the multipliers that prove it optimal."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt.data.kernels import Kernel

_MOST_FOR_ROUGH = 5000  # larger coefficients would magnify five digits to a tenth of a margin


@dataclass(frozen=True)
class Machine:
    """An SVM for two classes. `support` holds the sorted positions of its support vectors.

    `coefficients` are their multipliers times their signs. A machine scores by its `normal` if it
    has one, and `vectors` then has no rows. The vectors, and so the intercept, are measured from
    `origin`, which is zero where there is a normal.
    """

    kernel: Kernel
    support: Ints
    origin: Floats
    vectors: Matrix
    coefficients: Floats
    intercept: float
    normal: Floats | None = None
    remainders: Floats | None = None  # further digits of the coefficients, if the proof needs them
    objective: float = np.nan  # on all rows; NaN until it is checked
    gap: float = np.nan  # relative to the objective

    def scores(self, X: Matrix, rough: bool = False) -> Floats:
        """The decision function, which is positive for the sign +1."""
        if self.normal is not None:
            return np.asarray(X @ self.normal + self.intercept)
        X = dense(X) - self.origin
        if self.kernel.name == "linear":
            return X @ (self.vectors.T @ self.coefficients) + self.intercept
        rough = rough and bool(np.linalg.norm(self.coefficients) < _MOST_FOR_ROUGH)
        scores = np.full(len(X), self.intercept)
        for part, block in self.kernel.blocks(X, self.vectors, rough):
            scores[part] += block @ self.coefficients.astype(block.dtype, copy=False)
        return scores
