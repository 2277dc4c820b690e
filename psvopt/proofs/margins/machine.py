"""What every trainer returns: a model, and the multipliers that prove it optimal."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix, dense, slices
from psvopt.data.kernels import Kernel
from psvopt.data.polynomials import features
from psvopt.proofs.margins.dual import Multipliers

_MAX_FOR_ROUGH = 5000  # larger coefficients would magnify five digits to a tenth of a margin
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Machine:
    """An SVM for two classes. `support` holds the sorted positions of its support vectors.

    `coefficients` are their multipliers times their signs. A machine scores by its `normal` if it
    has one, which lies in the space of `features`; `vectors` then has no rows, and `origin` is
    zero. Otherwise the vectors, and so the intercept, are measured from `origin`.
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

    @property
    def multipliers(self) -> Multipliers:
        return self.support, self.coefficients, self.remainders

    def scores(self, X: Matrix, rough: bool = False, threads: int = 1) -> Floats:
        """The decision function, which is positive for the sign +1."""
        if self.normal is None:
            rough = rough and bool(np.linalg.norm(self.coefficients) < _MAX_FOR_ROUGH)
            sums = self.kernel.sums(
                self.centred(X), self.vectors, self.coefficients, rough, threads
            )
        elif self.kernel.name == "linear":
            sums = X @ self.normal
        else:
            sums = np.empty(X.shape[0])
            for part in slices(len(sums), _CELLS_AT_ONCE // len(self.normal) + 1):
                sums[part] = features(self.kernel, X[part]) @ self.normal
        return sums + self.intercept

    def centred(self, X: Matrix) -> Matrix:
        return dense(X) - self.origin if self.origin.any() else X
