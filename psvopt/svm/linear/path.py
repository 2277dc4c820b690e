"""Optima for so many values of C that few rows' sides are in doubt between them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt.proofs.margins.knots import INSIDE, Knot, Optimum, Weighted, checked
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.ranges import unsettled

_FIRST_RATIO = 4
_MAX_KNOTS = 128
_SPARE_SHARE = 0.25  # rows in doubt that are put up with, for each that does change side
_SPARE_ROWS = 20
_NEAR_INSIDE = 5e-5


class _Stretch(NamedTuple):
    low: float
    high: float
    doubtful: Ints


def knot_of(machine: Machine, pair: Weighted, C: float) -> Knot:
    assert machine.normal is not None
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
    return Knot(
        C, np.append(machine.normal, machine.intercept), rows, alpha[rows], remainders[rows]
    )


def knots_between(
    pair: Weighted,
    low: float,
    high: float,
    train: Callable[[float, Machine | None], Machine],
    threads: int,
) -> tuple[tuple[Knot, ...], Optimum, Mask]:
    """The knots, the optimum at `low`, and the rows that may change side.

    The stretch that leaves the most rows in doubt is halved, again and again.
    """
    knots: dict[float, Knot] = {}
    changes = np.zeros(len(pair.signs), bool)

    def solved(C: float, near: Optimum | None) -> Optimum:
        start = None if near is None else knots[near.C].machine(pair)
        knots[C] = knot_of(train(C, start), pair, C)
        optimum = checked(knots[C], pair, threads)
        changes[(optimum.shares % 1 != 0) | (optimum.shares != (near or optimum).shares)] = True
        return optimum

    def stretch(left: Optimum, right: Optimum) -> _Stretch:
        is_doubtful = unsettled(pair, left, right) & ~changes
        return _Stretch(left.C, right.C, np.flatnonzero(is_doubtful))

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
        left, right = (checked(knots[C], pair, threads) for C in (worst.low, worst.high))
        between = solved(middle, left)
        stretches = [it for it in stretches if it is not worst]
        stretches += [stretch(left, between), stretch(between, right)]
