"""What every trainer returns: a model, and the multipliers that prove it optimal."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import feature_products
from psvopt.proofs.margins.dual import Multipliers

_MAX_FOR_ROUGH = 5000  # larger coefficients would magnify five digits to a tenth of a margin


@dataclass(frozen=True)
class Machine:
    """An SVM for two classes. `support` holds the sorted positions of its support vectors.

    `coefficients` are their multipliers times their signs. A machine scores by its `normal` if it
    has one, which lies in the space of `features`; `vectors` then has no rows.
    """

    kernel: Kernel
    support: Ints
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

    @property
    def hyperplane(self) -> Floats:
        """``(w, b)``, of a machine that has a normal."""
        assert self.normal is not None
        return np.append(self.normal, self.intercept)

    def scores(self, X: Matrix, rough: bool = False, threads: int = 1) -> Floats:
        """The decision function, which is positive for the sign +1."""
        if self.normal is None:
            rough = rough and bool(np.linalg.norm(self.coefficients) < _MAX_FOR_ROUGH)
            sums = self.kernel.sums(X, self.vectors, self.coefficients, rough, threads)
        else:
            sums = feature_products(self.kernel, X, self.normal)
        return sums + self.intercept
