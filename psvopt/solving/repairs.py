"""The smallest change to the limits that makes an infeasible problem feasible."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.backends import Backend
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Optimal, Verdict
from psvopt.proofs.lp.checking import check
from psvopt.solving.conflicts import Limit, Sides
from psvopt.solving.proving import prove

_AS_GOOD_AS_INFINITE = 1e20


class Change(NamedTuple):
    """One limit, and the value that it must have.

    Attributes
    ----------
    limit : Limit
        As it is in the model. Both sides of an equality move together.
    value : float
        Its new value.
    """

    limit: Limit
    value: float

    def __str__(self) -> str:
        # Rounded away from the old value, so that the number shown is enough.
        away = Context(10, ROUND_FLOOR if self.value < self.limit.value else ROUND_CEILING)
        shown = float(away.create_decimal(f"{self.value:.13g}"))
        return f"{self.limit} becomes {shown + 0.0:.10g}"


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
        With the new limits.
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

    def verify(self) -> Verdict:
        """Check again, with no solver, that the change is enough and that none is smaller.

        Returns
        -------
        Verdict
        """
        rows, columns = self.problem.shape
        region = altered(self.problem, c=np.zeros(columns), Q=None)
        return check(region, Optimal(self.x, np.zeros(rows))) and check(
            self.elastic, self.certificate
        )


def find_repair(problem: Problem, backend: str | Backend) -> Repair | None:
    """None if no repair could be proved."""
    sides = Sides(problem)
    sizes = abs(sides.values)
    movable = ~sides.of_helpers & (sizes < _AS_GOOD_AS_INFINITE)
    nonzero = movable & (sizes > 0)
    sizes = np.where(nonzero, sizes, sizes[nonzero].min(initial=1.0))
    for moving in (nonzero, ~sides.of_helpers & np.isfinite(sides.values)):
        elastic = _elastic(sides, np.flatnonzero(moving), sizes[moving])
        proof = prove(elastic, backend)[1]
        if proof is not None and isinstance(proof.certificate, Optimal):
            repair = _repair(sides, moving, elastic, proof.certificate)
            return repair if repair.verify() else None
    return None


def _elastic(sides: Sides, moving: Ints, sizes: Floats) -> Problem:
    """Each side that may move is a row of its own, with a column for how far it does."""
    problem, count = sides.problem, len(moving)
    (m, n), is_lower = problem.shape, moving < sides.count
    low, high = sides.keeping(np.setdiff1d(np.arange(2 * sides.count), moving))
    rows = np.flatnonzero(np.isfinite(low[:m]) | np.isfinite(high[:m]))
    lines = sparse.vstack([sparse.csr_array(problem.A), sparse.eye_array(n)], format="csr")
    give = sparse.diags_array(np.where(is_lower, 1.0, -1.0), shape=(count, count))
    return Problem(
        c=np.append(np.zeros(n), 1 / sizes),
        A=sparse.block_array([[lines[moving % sides.count], give], [lines[rows], None]]),
        row_lower=np.append(np.where(is_lower, sides.values[moving], -np.inf), low[rows]),
        row_upper=np.append(np.where(is_lower, np.inf, sides.values[moving]), high[rows]),
        lower=np.append(low[m:], np.zeros(count)),
        upper=np.append(high[m:], np.full(count, np.inf)),
    )


def _repair(sides: Sides, moving: Mask, elastic: Problem, certificate: Optimal) -> Repair:
    problem, (m, n) = sides.problem, sides.problem.shape
    point = certificate.x.astype(float)
    x, shares = point[:n], (point * elastic.c)[n:]
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)]
    reached, values, changes = np.append(problem.A @ x, x), sides.values.copy(), []
    for side in np.flatnonzero(moving)[order].tolist():
        limit, line = sides.limit(side), side % sides.count
        if (reached[line] < limit.value) if limit.relation == ">=" else reached[line] > limit.value:
            values[[line, line + sides.count] if limit.is_equality else side] = reached[line]
            changes.append(Change(limit, float(reached[line])))
    low, high = np.split(values, 2)
    values.flags.writeable = low.flags.writeable = high.flags.writeable = False
    repaired = altered(
        problem, row_lower=low[:m], row_upper=high[:m], lower=low[m:], upper=high[m:]
    )
    return Repair(tuple(changes), repaired, x, elastic, certificate)
