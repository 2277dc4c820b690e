"""The compiled passes over the rows, or over those from `first` to `end`.

A row's distance from its margin is in units of how far an error of the model would move it, so
that a row far from the others counts as near.
"""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.compiled import compiled, inlined
from psvopt._base.rows import column, entry, extent

GROUPS = 512  # a row's group is twice its last eight sides, plus one if its sign is positive
_ON_THE_MARGIN = 1e-11


@compiled
def score(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    signs: Ints,
    costs: Floats,
    origin: Floats,
    first: int,
    end: int,
    precisions: Floats,
    model: Floats,
    smoothing: float,
    distances: np.ndarray,
    total: Floats,
) -> float:
    """The rows' distances. With `smoothing`, also their loss, and its downhill slope in `total`.

    The smoothed hinge is a parabola for the rows within that distance of their margins.
    """
    loss = 0.0
    for i in range(first, end):
        start, stop = extent(starts, width, i)
        row, value, leverage = values[start:stop], model[width], 1.0
        for k in range(len(row)):
            j = column(columns, start, k)
            centred = row[k] - origin[j]
            value += centred * model[j]
            leverage += centred * centred * precisions[j]
        unit = np.sqrt(leverage)
        distances[i] = distance = (signs[i] * value - 1) / unit
        if distance < smoothing and smoothing > 0:
            share, cost = min(0.5 - distance * (0.5 / smoothing), 1.0), entry(costs, i)
            loss += cost * unit * (smoothing * share * share + max(-distance - smoothing, 0.0))
            _add_row(total, cost * share * signs[i], row, columns, start, origin)
    return loss


@compiled
def weigh(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    signs: Ints,
    costs: Floats,
    origin: Floats,
    rows: Ints,
    precisions: Floats,
    block: Floats,
) -> float:
    """Fills `block` with the rows ``(x - origin, 1)``, each times ``sqrt(cost / unit)``.

    Returns the sum of ``cost * unit``.
    """
    total = 0.0
    for place in range(len(rows)):
        start, stop = extent(starts, width, rows[place])
        row, weighted, leverage = values[start:stop], block[place], 1.0
        for k in range(len(row)):
            j = column(columns, start, k)
            leverage += (row[k] - origin[j]) ** 2 * precisions[j]
        cost, unit = entry(costs, rows[place]), np.sqrt(leverage)
        _add_row(weighted, np.sqrt(cost / unit), row, columns, start, origin)
        total += cost * unit
    return total


@compiled
def add_up(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    signs: Ints,
    costs: Floats,
    origin: Floats,
    first: int,
    end: int,
    sides: Ints,
    in_band: Mask,
    totals: Floats,
) -> None:
    """Each group's sum of ``cost * (x - origin, 1)``, without the rows of the band."""
    for i in range(first, end):
        if not in_band[i]:
            start, stop = extent(starts, width, i)
            total = totals[_group(sides, signs, i)]
            _add_row(total, entry(costs, i), values[start:stop], columns, start, origin)


@compiled
def judge(
    signs: Ints, sides: Ints, distances: np.ndarray, shares: Floats, violates: Mask, supports: Mask
) -> None:
    """Whether the share of its cost that a row has from its group is at odds with its side."""
    for i in range(len(signs)):
        share = shares[_group(sides, signs, i)]
        is_inside, is_outside = distances[i] < -_ON_THE_MARGIN, distances[i] > _ON_THE_MARGIN
        violates[i] = (is_inside & (share < 1)) | (is_outside & (share > 0))
        supports[i] = share > 0


@inlined
def _group(sides: Ints, signs: Ints, i: int) -> int:
    return 2 * int(sides[i]) + int(signs[i] > 0)


@inlined
def _add_row(
    total: Floats, factor: float, row: Floats, columns: Any, start: int, origin: Floats
) -> None:
    for k in range(len(row)):
        j = column(columns, start, k)
        total[j] += factor * (row[k] - origin[j])
    total[len(origin)] += factor
