"""The problem as the solvers of this folder take it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Matrix
from psvopt.proofs.margins.dual import Dual


class Hinges(NamedTuple):
    """`Z` has a column ``y (x, 1)`` for each row, so ``u = (w, b)`` has the margins ``u @ Z``."""

    Z: Matrix
    costs: Floats
    targets: Floats

    def objective(self, u: Floats, margins: Floats) -> float:
        return float(u[:-1] @ u[:-1] / 2 + self.costs @ np.maximum(self.targets - margins, 0))

    def residual(self, u: Floats, alpha: Floats) -> Floats:
        """The multipliers' ``(w, b)`` less the model's ``(w, 0)``. It is zero at the optimum."""
        residual = self.Z @ alpha
        residual[:-1] -= u[:-1]
        return residual


# From rows, their problem and perhaps a guess at (w, b), to (w, b) and the multipliers.
Solver: TypeAlias = Callable[[Matrix, Dual, Floats | None], tuple[Floats, Floats]]
