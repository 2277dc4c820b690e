"""From a point near the optimum to the optimum, once it is known which rows lie on the margin."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from psvopt._base.arrays import Floats, Mask
from psvopt.svm.linear.problem import Hinges

SIGMA = 1e9  # how far a multiplier may move for a unit of margin, in its distances from a bound
_FLOOR = 1e-11  # keeps a direction that the rows do not span from magnifying rounding
_AT_A_BOUND = 1e-4
_ROUNDS = 2


class Polished(NamedTuple):
    u: Floats
    alpha: Floats
    error: float  # the relative gap, plus the relative error of the multipliers' normal


def polished(
    hinges: Hinges, u: Floats, alpha: Floats, is_outside: Mask, is_inside: Mask
) -> Polished:
    """The other rows' multipliers make up for those that are put at their bounds."""
    Z, costs, targets = hinges
    alpha = np.where(is_outside, 0, np.where(is_inside, costs, alpha))
    free = np.flatnonzero(~is_outside & ~is_inside)
    if not len(free):
        return _judged(hinges, u, alpha)
    room = np.minimum(alpha[free], costs[free] - alpha[free])
    correction = Correction(Z[:, free].T, room)
    found = []
    for moves_model in (True, False):
        new_u, new_alpha = u, alpha.copy()
        for _ in range(_ROUNDS):
            shortfalls = (targets[free] - new_u @ Z[:, free]) * moves_model
            change, steps = correction.solve(hinges.residual(new_u, new_alpha), shortfalls)
            new_u = new_u + change * moves_model
            new_alpha[free] += steps
        own = new_alpha[free]
        own[own < _AT_A_BOUND * room] = 0
        new_alpha[free] = np.where(costs[free] - own < _AT_A_BOUND * room, costs[free], own)
        found.append(_judged(hinges, new_u, new_alpha))
    return min(found, key=lambda it: it.error)


class Correction:
    """A step of the method of multipliers on some rows, each of which has `room` to move.

    It is solved by a QR factor, whose accuracy does not depend on the scales of the columns.
    """

    def __init__(self, rows: Floats, room: Floats) -> None:
        self.scales = np.sqrt(SIGMA * room)
        matrix = stacked(self.scales[:, None] * rows)
        Q, self.R = linalg.qr(matrix, mode="economic", overwrite_a=True, check_finite=False)
        self.Q = Q[: len(rows)]

    def solve(self, residual: Floats, shortfalls: Floats) -> tuple[Floats, Floats]:
        """The changes of ``(w, b)`` and of the multipliers.

        `residual` is the multipliers' ``(w, b)`` less the model's ``(w, 0)``, and `shortfalls` are
        what the margins lack of their targets.
        """
        wanted = self.scales * shortfalls
        half = linalg.lapack.dtrtrs(self.R, residual, trans=1)[0] + wanted @ self.Q
        return linalg.lapack.dtrtrs(self.R, half)[0], self.scales * (wanted - self.Q @ half)


def stacked(rows: Floats) -> Floats:
    """Weighted rows, on top of the root of the regulariser."""
    diagonal = _FLOOR * np.linalg.norm(rows, axis=0)
    diagonal[:-1] = np.hypot(diagonal[:-1], 1)
    return np.vstack([rows, np.diag(diagonal)])


def _judged(hinges: Hinges, u: Floats, alpha: Floats) -> Polished:
    """A residual is measured against its own terms or the objective, whichever is larger."""
    Z, costs, targets = hinges
    margins, residual = u @ Z, abs(hinges.residual(u, alpha))
    objective = hinges.objective(u, margins)
    gap = (costs * np.maximum(targets - margins, 0) - alpha * (targets - margins)).sum()
    errors = residual / (abs(Z) @ alpha + abs(np.append(u[:-1], 0)))
    errors[:-1] = np.fmin(errors[:-1], residual[:-1] / np.sqrt(objective))
    error = gap / objective + errors.max()
    return Polished(u, alpha, float(error) if error < np.inf else np.inf)
