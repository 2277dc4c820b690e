"""The soft margin (26) as the solvers of this folder take it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.errors import UnprovedError
from psvopt.solving.caller import Deadline


class Hinges(NamedTuple):
    """Minimise ``u @ metric @ u / 2 + costs @ maximum(0, 1 - u @ Z)``, where ``u = (w, b)``.

    `Z` has a column ``y (x, 1)`` for each row, and ``metric = root.T @ root``.
    """

    Z: Floats
    costs: Floats
    root: Floats
    metric: Floats

    def objective(self, u: Floats, margins: Floats) -> float:
        return float(u @ self.metric @ u / 2 + self.costs @ np.maximum(1 - margins, 0))


# From rows, their signs, their costs and perhaps a guess at (w, b), to (w, b) and the multipliers.
Solver: TypeAlias = Callable[[Matrix, Ints, Floats, Floats | None], tuple[Floats, Floats]]


def require_time(deadline: Deadline) -> None:
    if deadline.passed():
        raise UnprovedError("time ran out")
