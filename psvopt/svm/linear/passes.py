"""The band method's two passes over all rows: scoring them, and adding up their groups."""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.compiled import compiled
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
    sides: Ints,
    shares: Floats,
    origin: Floats,
    model: Floats,
    precisions: Floats,
    first: int,
    end: int,
    distances: np.ndarray,
    is_violator: Mask,
    is_support: Mask,
) -> None:
    """A row's distance from its margin is in units of how far an error of the model moves it.

    It violates if the share of its cost that its group has as multiplier does not suit its side.
    """
    for i in range(first, end):
        start, stop = extent(starts, width, i)
        row, value, leverage = values[start:stop], model[width], 1.0
        for k in range(len(row)):
            j = column(columns, start, k)
            centred = row[k] - origin[j]
            value += centred * model[j]
            leverage += centred * centred * precisions[j]
        excess, share = signs[i] * value - 1, shares[2 * int(sides[i]) + int(signs[i] > 0)]
        distances[i] = excess / np.sqrt(leverage)
        is_violator[i] = ((excess < -_ON_THE_MARGIN) & (share < 1)) | (
            (excess > _ON_THE_MARGIN) & (share > 0)
        )
        is_support[i] = share > 0


@compiled
def add_up(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    signs: Ints,
    sides: Ints,
    costs: Floats,
    origin: Floats,
    in_band: Mask,
    first: int,
    end: int,
    totals: Floats,
) -> None:
    """Each group's sum of ``cost * (x - origin, 1)``, without the rows of the band."""
    for i in range(first, end):
        if in_band[i]:
            continue
        start, stop = extent(starts, width, i)
        row, cost = values[start:stop], entry(costs, i)
        total = totals[2 * int(sides[i]) + int(signs[i] > 0)]
        for k in range(len(row)):
            j = column(columns, start, k)
            total[j] += cost * (row[k] - origin[j])
        total[width] += cost
