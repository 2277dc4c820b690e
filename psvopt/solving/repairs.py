"""The smallest change to the limits that makes an infeasible problem feasible."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.backends import Backend
from psvopt.backends.interface import region_of
from psvopt.backends.residuals import NO_BOUND
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Optimal, Verdict
from psvopt.proofs.lp.checking import check_strictly
from psvopt.solving.caller import Deadline
from psvopt.solving.iis import Limit, Sides
from psvopt.solving.proving import prove

# A step below such a share of its row's terms may be rounding. It is listed only if it is needed.
_NOISE_LEVELS = (1e-9, 1e-14, 0.0)
_LEAST_SIZE = 1e-300  # so that a share of it is finite


class Change(NamedTuple):
    """One limit, and the value that it must have.

    Attributes
    ----------
    limit : Limit
        As it is in the model. Both sides of an equality move together.
    value : float
        Its new value, rounded so that it is enough.
    """

    limit: Limit
    value: float

    def __str__(self) -> str:
        return f"{self.limit} becomes {self.value + 0.0:.15g}"


@dataclass(frozen=True, eq=False)
class Repair:
    """The smallest change to the limits that makes a problem feasible, from `Result.repair`.

    Each change counts as a share of its limit, so units do not matter, and a limit that is far too
    large is the first to give. Limits of 0, as in a balance or ``x >= 0``, move only if they must.

    Attributes
    ----------
    changes : tuple of Change
        The largest share first.
    problem : Problem
        With the new limits. An equality whose value no decimal holds, such as a third, is a
        narrow range around it.
    x : ndarray
        A point that meets them, with an entry for each column of `problem`.
    elastic : Problem
        The LP that minimises the sum of the shares.
    certificate : Optimal
        The proof for `elastic`: no smaller change would do.
    """

    changes: tuple[Change, ...]
    problem: Problem
    x: Floats
    elastic: Problem
    certificate: Optimal
    _feasible: Optimal | None = None  # with the exact point, where `x` does not determine it

    def verify(self) -> Verdict:
        """Check again, with no solver, that the change is enough and that none is smaller.

        Returns
        -------
        Verdict
        """
        point = self._feasible or Optimal(self.x, np.zeros(self.problem.shape[0]))
        is_enough = check_strictly(region_of(self.problem), point)
        return is_enough and check_strictly(self.elastic, self.certificate)


@np.errstate(all="ignore")
def find_repair(problem: Problem, backend: str | Backend, deadline: Deadline) -> Repair | None:
    """None if no repair could be proved in time."""
    sides, solve = Sides(problem), partial(_optimum, backend, deadline)
    sizes = abs(sides.values)
    movable = ~sides.of_helpers & (sizes < NO_BOUND)
    nonzero = movable & (sizes > 0)
    sizes = np.where(nonzero, sizes, sizes[nonzero].min(initial=1.0)).clip(_LEAST_SIZE)
    for moving in map(np.flatnonzero, (nonzero, ~sides.of_helpers & np.isfinite(sides.values))):
        elastic = _elastic(sides, moving, sizes[moving])
        if optimum := solve(elastic):
            return _repair(sides, moving, elastic, optimum, solve)
    return None


def _elastic(sides: Sides, moving: Ints, sizes: Floats) -> Problem:
    """Each side that may move gets a column for how far it does.

    A variable is then its part within its bounds plus its steps beyond them, so a bound needs no
    row. Only an upper side that crosses its lower one becomes a row of its own.
    """
    m, count, (low, high) = sides.problem.shape[0], len(moving), np.split(sides.values, 2)
    crossed = np.flatnonzero(low > high)
    rows, rest = np.append(np.arange(m), crossed), np.where(low > high, np.inf, high)
    places = np.append(np.arange(sides.count), np.arange(sides.count))
    places[sides.count + crossed] = sides.count + np.arange(len(crossed))
    signs = np.where(moving < sides.count, 1.0, -1.0)
    steps = sparse.csr_array(
        (signs, (places[moving], np.arange(count))), (sides.count + len(crossed), count)
    )
    A, of_rows = _lines(sides)[rows], np.r_[:m, sides.count : steps.shape[0]]
    return Problem(
        c=np.append(np.zeros(A.shape[1]), 1 / sizes),
        A=sparse.hstack([A, steps[of_rows] - A @ steps[m : sides.count]]),
        row_lower=np.append(low[:m], np.full(len(crossed), -np.inf)),
        row_upper=np.append(rest[:m], high[crossed]),
        lower=np.append(low[m:], np.zeros(count)),
        upper=np.append(rest[m:], np.full(count, np.inf)),
    )


def _repair(
    sides: Sides,
    moving: Ints,
    elastic: Problem,
    optimum: Optimal,
    solve: Callable[[Problem], Optimal | None],
) -> Repair | None:
    """The fewest of the elastic LP's steps, in the plainest numbers, that are proved enough."""
    (m, n), point = sides.problem.shape, optimum.x.astype(float)
    steps, beyond = point[n:], np.zeros(2 * sides.count)
    beyond[moving] = steps
    below, above = np.split(beyond, 2)
    x = point[:n] - below[m:] + np.where(sides.problem.lower > sides.problem.upper, 0, above[m:])
    terms = (abs(_lines(sides)) @ abs(x))[moving % sides.count] + steps
    order = np.argsort(-steps * elastic.c[n:], kind="stable")
    choices = dict.fromkeys(tuple(order[(steps > it * terms)[order]]) for it in _NOISE_LEVELS)
    for chosen, as_ranges in product(filter(None, choices), (False, True)):
        changes, repaired = _moved(sides, {moving[k]: steps[k] for k in chosen}, as_ranges)
        if check_strictly(region_of(repaired), Optimal(x, np.zeros(repaired.shape[0]))):
            return Repair(changes, repaired, x, elastic, optimum)
        if found := solve(region_of(repaired)):
            return Repair(changes, repaired, found.x.astype(float), elastic, optimum, found)
    return None


def _lines(sides: Sides) -> Matrix:
    """The rows, and below them a unit row for each variable."""
    A = sparse.csr_array(sides.problem.A)
    return sparse.vstack([A, sparse.eye_array(A.shape[1])], format="csr")


def _moved(
    sides: Sides, steps: dict[int, float], as_ranges: bool
) -> tuple[tuple[Change, ...], Problem]:
    values, changes = sides.values.copy(), []
    for side, step in steps.items():
        limit = sides.limit(int(side))
        sign = 1 if limit.relation == "<=" else -1
        reached = Decimal(repr(sign * limit.value)) + Decimal(str(step))
        noise = Decimal(step / 1e14)
        # Ten digits of the step or of the new value, whichever is smaller, but none that is noise.
        smaller = min(Decimal(step), abs(reached))
        unit = Decimal(10) ** max(smaller / 10**9, 100 * noise).adjusted()
        values[side] = value = sign * _ceiling(reached + (noise if as_ranges else -noise), unit)
        if limit.is_equality:
            other = (side + sides.count) % len(values)
            values[other] = -sign * _ceiling(noise - reached, unit) if as_ranges else value
            value = sign * float(reached) if as_ranges else value
        changes.append(Change(limit, value + 0.0))
    values.flags.writeable = False
    m, (low, high) = sides.problem.shape[0], np.split(values, 2)
    limits = {"row_lower": low[:m], "row_upper": high[:m], "lower": low[m:], "upper": high[m:]}
    return tuple(changes), altered(sides.problem, **limits)


def _ceiling(value: Decimal, unit: Decimal) -> float:
    """A float that prints as the next multiple of `unit`, or as just more."""
    rounded = (value / unit).to_integral_value(ROUND_CEILING) * unit
    near = float(rounded)
    return near if Decimal(repr(near)) >= rounded else float(np.nextafter(near, np.inf))


def _optimum(backend: str | Backend, deadline: Deadline, problem: Problem) -> Optimal | None:
    """Only one that `Repair.verify` would accept."""
    found = getattr(prove(problem, backend, deadline.remaining())[1], "certificate", None)
    return found if isinstance(found, Optimal) and check_strictly(problem, found) else None
