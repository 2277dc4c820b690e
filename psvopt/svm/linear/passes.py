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
RUN = 240  # rows whose scores stay in the nearest cache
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
    room: Floats,
    places: Ints,
) -> float:
    """The rows' distances. With `smoothing`, also their loss, and its downhill slope in `total`.

    The smoothed hinge is a parabola for the rows within that distance of their margins. A run of
    rows goes through one stage after another, so that no branch has to wait for a square root.
    """
    loss, found, units = 0.0, room[0], room[1]
    for run in range(first, end, RUN):
        count = min(RUN, end - run)
        _measure(values, columns, starts, run, count, origin, precisions, model, found, units)
        own_signs, own_distances, near = signs[run:], distances[run:], 0
        for r in range(count):
            units[r] = np.sqrt(units[r])
            own_distances[r] = found[r] = (own_signs[r] * found[r] - 1) / units[r]
        for r in range(count if smoothing > 0 else 0):
            places[near] = r
            near += int(found[r] < smoothing)
        for place in range(near):
            r = places[place]
            start, stop = extent(starts, width, run + r)
            share, cost = min(0.5 - found[r] * (0.5 / smoothing), 1.0), entry(costs, run + r)
            loss += cost * units[r] * (smoothing * share * share + max(-found[r] - smoothing, 0.0))
            _add_row(total, cost * share * own_signs[r], values[start:stop], columns, start, origin)
    return loss


@inlined
def _measure(
    values: Floats,
    columns: Any,
    starts: Any,
    first: int,
    count: int,
    origin: Floats,
    precisions: Floats,
    model: Floats,
    scores: Floats,
    leverages: Floats,
) -> None:
    """Dense rows go in threes, since starting a loop costs as much as a short row does."""
    width = len(origin)
    grouped = count - count % 3 if starts is None else 0
    for r in range(0, grouped, 3):
        one = values[(first + r) * width :]
        two, three = one[width:], one[2 * width :]
        a = b = c = model[width]
        p = q = s = 1.0
        for j in range(width):
            x, y, z = one[j] - origin[j], two[j] - origin[j], three[j] - origin[j]
            a, b, c = a + x * model[j], b + y * model[j], c + z * model[j]
            p, q, s = (
                p + x * x * precisions[j],
                q + y * y * precisions[j],
                s + z * z * precisions[j],
            )
        scores[r], scores[r + 1], scores[r + 2] = a, b, c
        leverages[r], leverages[r + 1], leverages[r + 2] = p, q, s
    for r in range(grouped, count):
        start, stop = extent(starts, width, first + r)
        row, value, leverage = values[start:stop], model[width], 1.0
        for k in range(len(row)):
            j = column(columns, start, k)
            centred = row[k] - origin[j]
            value += centred * model[j]
            leverage += centred * centred * precisions[j]
        scores[r], leverages[r] = value, leverage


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
