"""Many small claims at once, each a few inequalities in a short vector of its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints, Mask, slices
from psvopt.proofs.lp.checking import MAX_RESIDUAL
from psvopt.proofs.lp.completion import refined, solved
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector

_ENTRIES_AT_ONCE = 200_000


class Batch(NamedTuple):
    """Some claims' inequalities side by side, on their vectors end to end."""

    system: Inequalities
    owners: Ints  # each line's claim
    are_sound: Mask  # in all that is no line


class Grades(NamedTuple):
    hold: Mask
    are_nearby: Mask  # they hold only once rounded numbers have moved


@np.errstate(all="ignore")
def grade(vectors: NDArray[Any], batch_of: Callable[[Ints, Vector], Batch], cost: int) -> Grades:
    """As a certificate is: as given, refined in floats, or completed. Each has `cost` entries."""
    hold, are_nearby = np.zeros((2, len(vectors)), bool)
    finite = np.flatnonzero((abs(vectors) < np.inf).all(axis=1))
    for part in slices(len(finite), 1 + _ENTRIES_AT_ONCE // (1 + cost)):
        claims, v = finite[part], Vector.of(vectors[finite[part]].ravel())
        for is_first, is_last in ((True, False), (False, False), (False, True)):
            system, owners, are_sound = batch_of(claims, v)
            lines, (broken, moved, _) = system.lines, system.outcomes()
            is_broken, is_moved, is_far = (
                np.bincount(owners[lines.numbers[it]], minlength=len(claims)) > 0
                for it in (broken, moved, broken & (lines.excesses > MAX_RESIDUAL * lines.sizes))
            )
            hold[claims], are_nearby[claims] = are_sound & ~is_broken, is_moved
            again = is_broken & ~is_far
            if is_last or not again.any():
                break
            claims, v = claims[again], v[np.repeat(again, vectors.shape[1])]
            system = batch_of(claims, v).system
            if is_first and system.is_soft.any():
                v = refined(system)
            else:
                v = solved(replace(system, tolerance=None))[0]
    return Grades(hold, are_nearby & hold)
