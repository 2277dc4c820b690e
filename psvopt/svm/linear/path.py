"""Optima for so many values of C that few rows' sides are in doubt between them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, dense
from psvopt._base.blas import one_blas_thread
from psvopt.data.containers import with_points
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.margins.knots import INSIDE, Knot, Optimum, Weighted, checked
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.ranges import unsettled

_FIRST_RATIO = 4
_MAX_KNOTS = 128
_SPARE_SHARE = 0.25  # rows in doubt that are put up with, for each that does change side
_SPARE_ROWS = 20
_NEAR_INSIDE = 5e-5
_SHARES_TO_KEEP = 2**23


class _Stretch(NamedTuple):
    low: float
    high: float
    unsettled: Ints
    doubtful: Ints  # those of them that have not been seen to change side


def knot_of(machine: Machine, pair: Weighted, C: float) -> Knot:
    margins = pair.signs * machine.scores(pair.X)
    alpha, remainders = np.zeros((2, len(margins)))
    alpha[machine.support] = abs(machine.coefficients)
    is_listed = (alpha != pair.penalties(C) * (margins < INSIDE)) | (
        abs(margins - INSIDE) < _NEAR_INSIDE
    )
    if machine.remainders is not None:
        remainders[machine.support] = machine.remainders * pair.signs[machine.support]
        is_listed |= remainders != 0
    rows = np.flatnonzero(is_listed)
    return Knot(C, machine.hyperplane, rows, alpha[rows], remainders[rows])


def _merged(pair: Weighted, band: Ints, shares: Floats) -> Weighted:
    """The band's rows, and for each sign the centroid of the other rows inside the margin."""
    weights = np.ones(len(shares)) if pair.weights is None else pair.weights
    inside = np.array([weights * shares * (pair.signs == sign) for sign in (-1, 1)])
    inside[:, band] = 0
    used = np.flatnonzero(totals := inside.sum(axis=1))
    means = dense(sparse.csr_array(inside[used] / totals[used, None]) @ pair.X)
    signs = np.append(pair.signs[band], 2 * used - 1)
    return Weighted(with_points(pair.X[band], means), signs, np.append(weights[band], totals[used]))


def knots_between(
    pair: Weighted,
    low: float,
    high: float,
    train: Callable[[Weighted, float, Machine | None], Machine],
    threads: int,
) -> tuple[tuple[Knot, ...], Optimum, Mask]:
    """The knots, the optimum at `low`, and the rows that may change side.

    The stretch that leaves the most rows in doubt is halved, again and again.
    """
    knots: dict[float, Knot] = {}
    changes = np.zeros(len(pair.signs), bool)

    @lru_cache(_SHARES_TO_KEEP // len(changes) + 1)
    def optimum_at(C: float) -> Optimum:
        return checked(knots[C], pair, threads)

    def solved(C: float, near: Optimum | None, band: Ints | None = None) -> Optimum:
        """Rows outside `band` keep their sides, so it will do unless rounding spoils a centroid."""
        start, optimum = None if near is None else knots[near.C].machine(pair), None
        if near is not None and band is not None and 0 < 4 * len(band) < len(changes):
            few = _merged(pair, band, near.shares)
            with suppress(UnprovedError, Refusal, IndexError):  # the last if a centroid is listed
                knot = knot_of(train(few, C, start), few, C)
                knots[C] = replace(knot, rows=band[knot.rows])
                optimum = optimum_at(C)
        if optimum is None:
            knots[C] = knot_of(train(pair, C, start), pair, C)
            optimum = optimum_at(C)
        changes[(optimum.shares % 1 != 0) | (optimum.shares != (near or optimum).shares)] = True
        return optimum

    def stretch(left: Optimum, right: Optimum) -> _Stretch:
        with one_blas_thread():  # its products are small
            rows = np.flatnonzero(unsettled(pair, left, right))
        return _Stretch(left.C, right.C, rows, rows)

    count = min(
        math.ceil((math.log(high) - math.log(low)) / math.log(_FIRST_RATIO)), _MAX_KNOTS // 2
    )
    first = last = solved(low, None)
    stretches = []
    for C in [*np.geomspace(low, high, count + 1)[1:-1].tolist(), high]:
        before, last = last, solved(C, last)
        stretches.append(stretch(before, last))
    while True:
        stretches = [it._replace(doubtful=it.doubtful[~changes[it.doubtful]]) for it in stretches]
        needed = changes.copy()
        for it in stretches:
            needed[it.doubtful] = True
        worst = max(stretches, key=lambda it: (len(it.doubtful), it.high / it.low))
        middle = math.sqrt(worst.low) * math.sqrt(worst.high)
        is_enough = needed.sum() <= (1 + _SPARE_SHARE) * changes.sum() + _SPARE_ROWS
        if is_enough or len(knots) >= _MAX_KNOTS or not worst.low < middle < worst.high:
            return tuple(knots[C] for C in sorted(knots)), first, needed
        left, right = optimum_at(worst.low), optimum_at(worst.high)
        between = solved(middle, left, worst.unsettled)
        stretches = [it for it in stretches if it is not worst]
        stretches += [stretch(left, between), stretch(between, right)]
