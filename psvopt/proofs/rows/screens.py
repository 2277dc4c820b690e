"""One proof for most of a class: a region around its centre that holds no PSV.

In the screen's coordinates the centre is 0. Scale a quasi-separating hyperplane to be 1 there.
Along a probe direction v it falls at most at the rate ``falls[v]``, as that probe's duals prove.
Any point is a sum of a few probes, so its fall is at most the same sum of theirs. If that is below
1, no such hyperplane passes through the point, and it is discardable.

The coordinates are cut into groups, and the probes of a group are all its vectors of -1, 0 and 1.
Groups of one give a box; larger groups follow a round hull closely.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt._base.compiled import compiled, inlined
from psvopt._base.loops import add_multiple, fill
from psvopt._base.threads import in_threads
from psvopt.proofs.rows.pair import Pair

LARGEST_GROUP = 10
LEAST_CLEARANCE = 1e-6
_BLOCK = 256
_ROWS_A_THREAD = 50_000


@dataclass(frozen=True)
class Screen:
    """The coordinates of a row are ``(x - mean of centre_rows) @ transform``."""

    centre_rows: Ints  # all of one class: the one that the screen serves
    transform: Floats  # upper triangular
    group: int
    supports: Ints  # a row for each probe, padded with -1
    duals: Floats


class Sieve(NamedTuple):
    """A screen whose proof has been checked."""

    sign: int
    centre: Floats
    transform: Floats
    group: int
    falls: Floats  # by group, and by the probe's digits in base 3
    limit: float


@cache
def probes(size: int, group: int) -> Floats:
    """Group after group, the directions in the order of their digits: 1 for +1, and 2 for -1."""
    blocks = []
    for part in slices(size, group):
        width = part.stop - part.start
        digits = np.arange(1, 3**width)[:, None] // 3 ** np.arange(width) % 3
        blocks.append(np.zeros((len(digits), size)))
        blocks[-1][:, part] = np.array([0.0, 1.0, -1.0])[digits]
    return np.vstack(blocks)


def probe_count(size: int, group: int) -> int:
    return sum(3 ** (part.stop - part.start) - 1 for part in slices(size, group))


def checked(pair: Pair, screen: Screen) -> Sieve | None:
    """What the screen's duals prove, with every residual and rounding error counted against it."""
    size, T, signs = len(pair.columns), screen.transform, pair.signs[screen.centre_rows]
    if (
        not len(signs)
        or (signs != signs[0]).any()
        or np.tril(T, -1).any()
        or not T.diagonal().all()
    ):
        return None
    members = pair.features(screen.centre_rows)
    centre, directions = members.mean(axis=0), probes(size, screen.group)
    rows, places = np.unique(np.maximum(screen.supports, 0), return_inverse=True)
    moved = pair.features(rows) - centre
    sides = (pair.signs[rows] * signs[0])[places]
    weights = np.where(screen.supports >= 0, np.maximum(screen.duals, 0), 0) * sides
    errors = abs(directions - np.einsum("ps,psk->pk", weights, (moved @ T)[places])).sum(axis=1)
    rounding = 4 * (size + 2) * EPSILON
    reach = abs(T).sum(axis=1)
    errors += rounding * (abs(weights) * (1 + abs(moved) @ reach)[places]).sum(axis=1)
    # The centre is a rounded mean, and the rows to be screened are rounded on their way in too.
    blur = 16 * rounding * abs(members).max(axis=0) @ reach
    errors += rounding * abs(directions) @ (abs(np.linalg.inv(T)) @ reach)
    falls, on_axis = weights.sum(axis=1), abs(directions).sum(axis=1) == 1
    steepest = 2 * max(abs(falls[on_axis]).max(), 1e-3)  # bounds every entry of w
    if not (np.isfinite(errors).all() and errors[on_axis].max() < 0.25 and blur * steepest < 0.25):
        return None
    table = np.zeros((-(-size // screen.group), 3**screen.group))
    padded, first = falls + errors * steepest, 0
    for g, part in enumerate(slices(size, screen.group)):
        count = 3 ** (part.stop - part.start) - 1
        table[g, 1 : count + 1], first = padded[first : first + count], first + count
    limit = 1 - LEAST_CLEARANCE - blur * steepest
    return Sieve(
        int(signs[0]), centre, np.array(T, order="C"), int(screen.group), table, float(limit)
    )


def unscreened(pair: Pair, sieves: list[Sieve], rows: Ints, threads: int = 1) -> Ints:
    """The rows that none of the sieves proves discardable."""
    rows = np.asarray(rows, np.int64)

    def work(part: slice) -> Ints:
        left = np.ones(part.stop - part.start, bool)
        scratch = np.zeros((2, len(pair.columns), _BLOCK)), np.zeros((2, _BLOCK))
        for sieve in sieves:
            _sift(pair, sieve, rows[part], left, np.zeros(_BLOCK + 1, np.int64), *scratch)
        return rows[part][left]

    return np.concatenate([rows[:0], *in_threads(work, slices(len(rows), _ROWS_A_THREAD), threads)])


@compiled
def _sift(
    pair: Pair, sieve: Sieve, rows: Ints, left: Mask, block: Ints, planes: Floats, sums: Floats
) -> None:
    """Rows are gathered in blocks, a line for each coordinate, so that the loops are vectorised."""
    position = 0
    while position < len(rows):
        count = 0
        while position < len(rows) and count < _BLOCK:
            block[count] = position
            count += left[position] & (pair.signs[rows[position]] == sieve.sign)
            position += 1
        for b in range(count):
            row = pair.X[rows[block[b]]]
            for k in range(len(pair.columns)):
                planes[0, k, b] = row[pair.columns[k]] - sieve.centre[k]
        _transform(sieve, planes[0], planes[1])
        _total_fall(sieve, planes[1], planes[0], sums[0], sums[1])
        for b in range(count):
            left[block[b]] = not -np.inf < sums[1, b] < sieve.limit


@inlined
def _transform(sieve: Sieve, moved: Floats, coordinates: Floats) -> None:
    for j in range(len(moved)):
        fill(coordinates[j], 0.0)
        for k in range(j + 1):
            add_multiple(coordinates[j], sieve.transform[k, j], moved[k])


@inlined
def _total_fall(sieve: Sieve, point: Floats, digits: Floats, codes: Floats, total: Floats) -> None:
    """From the largest coordinate down, each adds its size times the fall that it adds."""
    fill(total, 0.0)
    for g in range(len(sieve.falls)):
        first, end = g * sieve.group, min((g + 1) * sieve.group, len(point))
        for j in range(first, end):
            unit = 3.0 ** (j - first)
            for b in range(_BLOCK):
                digits[j, b] = 2 * unit if point[j, b] < 0 else unit
                point[j, b] = abs(point[j, b])
        for j in range(first, end):
            fill(codes, 0.0)
            for k in range(first, j):
                for b in range(_BLOCK):
                    codes[b] += digits[k, b] * (point[k, b] >= point[j, b])
            for k in range(j + 1, end):
                for b in range(_BLOCK):
                    codes[b] += digits[k, b] * (point[k, b] > point[j, b])
            falls = sieve.falls[g]
            for b in range(_BLOCK):
                added = falls[np.uint32(codes[b] + digits[j, b])] - falls[np.uint32(codes[b])]
                total[b] += point[j, b] * added
