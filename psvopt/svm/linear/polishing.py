"""From a point near the optimum to the optimum, once it is known which rows lie on the margin."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Mask
from psvopt.svm.linear.newton import SIGMA, newton
from psvopt.svm.linear.problem import Hinges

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
    solve = newton(Z[:, free].T, SIGMA * room, is_exact=True)
    found = []
    for moves_model in (True, False):
        new_u, new_alpha = u, alpha.copy()
        for _ in range(_ROUNDS):
            shortfalls = (targets[free] - new_u @ Z[:, free]) * moves_model
            change, steps = solve(hinges.residual(new_u, new_alpha), shortfalls)
            new_u = new_u + change * moves_model
            new_alpha[free] += steps
        own = new_alpha[free]
        own[own < _AT_A_BOUND * room] = 0
        new_alpha[free] = np.where(costs[free] - own < _AT_A_BOUND * room, costs[free], own)
        found.append(_judged(hinges, new_u, new_alpha))
    return min(found, key=lambda it: it.error)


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
