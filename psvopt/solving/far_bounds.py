"""Huge finite bounds, which people write for infinity and which swamp a solver's arithmetic.

A solver is first given the problem without them. Its claim stands if they have no bearing on it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status

_FAR = 1e9
_MODERATE = 2.0**20  # far beyond the other bounds of a scaled problem, yet no harm to a solver
_UNMOVED = 1e-4


def without_far_bounds(problem: Problem) -> Problem:
    """The problem itself if it has none."""
    return _moved(problem, np.inf) if _is_far(_reaches(problem)).any() else problem


def meets_a_far_bound(problem: Problem, claim: Claim) -> bool:
    """Whether a claim that was made without the far bounds passes one, or heads for one."""
    reaches = _reaches(problem)
    far = _is_far(reaches)
    has_ray = claim.status == Status.UNBOUNDED
    if has_ray and (claim.ray is None or (_towards(problem, claim.ray)[far] > 0).any()):
        return True
    if claim.x is None or not (has_ray or claim.status == Status.OPTIMAL):
        return False
    return bool((_towards(problem, claim.x) > reaches)[far].any())


def extrapolated(problem: Problem, ask: Callable[[Problem], Claim]) -> Claim | None:
    """The optimum of a scaled LP on which far bounds bind, from two with those bounds nearer.

    Once they are far enough the basis stays, and the optimum moves with them in a straight line.
    """
    reaches = _reaches(problem)
    if not _is_far(reaches).any():
        return None
    share = _MODERATE / reaches[_is_far(reaches)].min()
    first, second = (ask(_moved(problem, times * share)) for times in (1, 2))
    if first.x is None or second.x is None or second.status != Status.OPTIMAL:
        return None
    step = np.where(abs(second.x - first.x) > _UNMOVED, second.x - first.x, 0.0)
    return replace(second, x=first.x + step * (1 / share - 1))


def _reaches(problem: Problem) -> Floats:
    """How far out each bound lies: the upper ones, then the lower."""
    return np.concatenate([problem.upper, problem.row_upper, -problem.lower, -problem.row_lower])


def _towards(problem: Problem, v: Floats) -> Floats:
    values = np.append(v, problem.A @ v)
    return np.append(values, -values)


def _is_far(reaches: Floats) -> np.ndarray:
    return (reaches >= _FAR) & (reaches < np.inf)


def _moved(problem: Problem, factor: float) -> Problem:
    reaches, n = _reaches(problem), problem.shape[1]
    reaches[_is_far(reaches)] *= factor
    up, down = np.split(reaches, 2)
    return altered(problem, upper=up[:n], row_upper=up[n:], lower=-down[:n], row_lower=-down[n:])
