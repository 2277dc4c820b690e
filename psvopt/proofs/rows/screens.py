"""One proof for most rows at once: a region around a centre that no hyperplane of interest enters.

In the screen's coordinates the centre is 0. Scale a hyperplane ``1 + w.q`` that has no row on its
wrong side to be 1 there. Along a probe direction v it descends at most at the rate ``rates[v]``, as
that probe's duals prove. Any point is a sum of a few probes, so its descent is at most the same sum
of theirs. If that is below 1, no such hyperplane passes through the point.

The coordinates are cut into groups, and the probes of a group are all its vectors of -1, 0 and 1.
Groups of one give a box; larger groups follow a round hull closely.

Every residual and rounding error is counted against the proof, the distance from a float to the
decimal that prints it included. So it holds in exact arithmetic. The constants come from this:

1. The duals of a probe give ``-w.v <= rate + error * max|w|``, where `error` bounds the 1-norm of
   what they leave of v. A sum of n terms errs by less than ``n * EPSILON`` of their sizes. A
   coordinate takes a difference, a sum of `size` products, and a sum over at most ``size + 1``
   duals, so twice their number of terms is ample.
2. The probes include both directions of each axis. With their errors below 1/4 and R the largest
   of their rates, ``max|w| <= R + max|w| / 4``. So ``2 * R`` bounds every entry of w, which turns
   each error into a rate.
3. A hyperplane is known to be from 0 at the true centre, and the one in use is off by `shift`. With
   ``2 * R * shift`` below 1/4, the same steps show that no hyperplane is 0 or less there, so each
   can indeed be scaled to 1.
4. A row's coordinates err in proportion to ``|q| @ |inverse of T| @ reach``. With any approximate
   inverse that misses by under a half, twice its own product bounds that. Adding up the descent
   errs by a few epsilons of the largest rate for each coordinate, which all rates are raised by.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from psvopt._base.arrays import EPSILON, Floats, Ints, slices
from psvopt._base.duplicates import distinct
from psvopt._base.threads import in_threads
from psvopt._native.check_screens import apply_screen, proved_rates
from psvopt.proofs.rows.pair import Pair, indices

LARGEST_GROUP = 10
MIN_CLEARANCE = 1e-6  # so that a tie which rounding broke before the data came is not screened
_ROWS_A_THREAD = 50_000


@dataclass(frozen=True)
class Probes:
    transform: Floats  # upper triangular
    group: int
    supports: Ints  # a row for each probe, padded with -1
    duals: Floats


@dataclass(frozen=True)
class Screen(Probes):
    """The coordinates of a row are ``(x - mean of centre_rows) @ transform``."""

    centre_rows: Ints  # all of one class: the one that the screen serves


class CheckedScreen(NamedTuple):
    """What a screen's duals prove. It serves the rows of the class `sign`."""

    sign: int
    centre: Floats
    transform: Floats
    group: int
    rates: Floats  # by group, and by the probe's digits in base 3
    limit: float


class Walls(NamedTuple):
    """What is known of the hyperplanes: ``level + w.(vector @ transform) >= 0`` for each wall."""

    vectors: Floats
    levels: Floats
    sizes: Floats  # of the numbers that each vector was worked out from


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


def check_screen(pair: Pair, screen: Screen) -> CheckedScreen | None:
    """The screen of a class: no quasi-separating hyperplane enters it, so it holds no PSV."""
    signs = pair.signs[screen.centre_rows]
    if not len(signs) or (signs != signs[0]).any():
        return None
    members = np.asfortranarray(pair.features(screen.centre_rows))
    centre = members.sum(axis=0) / len(members)
    moved, largest = members - centre, pair.roundings * abs(members).max(axis=0)
    shift = abs(moved.sum(axis=0)) / len(members) + EPSILON * (abs(moved).sum(axis=0) + 2 * largest)

    def walls(rows: Ints) -> Walls:
        features, sides = pair.features(rows), (pair.signs[rows] * signs[0]).astype(float)
        return Walls(sides[:, None] * (features - centre), sides, abs(features))

    return check_probes(screen, walls, int(signs[0]), centre, shift, pair.roundings)


def check_probes(
    screen: Probes,
    walls_of: Callable[[Ints], Walls],
    sign: int,
    centre: Floats,
    shift: Floats,
    roundings: int = 1,
) -> CheckedScreen | None:
    """The rates that the duals prove, or None if they bound no region."""
    T, size, group = np.ascontiguousarray(screen.transform), len(centre), int(screen.group)
    if T.shape != (size, size) or not 1 <= group <= LARGEST_GROUP:
        return None
    directions, supports = probes(size, group), screen.supports
    if not supports.shape == screen.duals.shape == (len(directions), supports.shape[-1]):
        return None
    named = np.maximum(supports, 0).ravel()
    firsts, places = distinct(named)
    weights = np.where(supports >= 0, np.maximum(screen.duals, 0), 0)
    leads = directions, places.reshape(supports.shape), weights, walls_of(named[firsts])
    if not (proved := proved_rates(T, lapack.dtrtri(T)[0], *leads, shift, group, roundings)):
        return None
    # Only the last group can have fewer probes, and its digits come first.
    table = np.zeros((-(-size // group), 3**group))
    table[:, 1:].flat[: len(directions)] = proved[0]
    return CheckedScreen(sign, centre, T, group, table, 1 - MIN_CLEARANCE - proved[1])


def unscreened(pair: Pair, screens: list[CheckedScreen], rows: Ints, threads: int = 1) -> Ints:
    """The rows that lie in none of the screens."""
    rows = indices(rows, 0, len(pair.X))

    def work(part: slice) -> Ints:
        left = np.ones(part.stop - part.start, bool)
        for screen in screens:
            apply_screen(pair, screen, rows[part], left)
        return rows[part][left]

    return np.concatenate([rows[:0], *in_threads(work, slices(len(rows), _ROWS_A_THREAD), threads)])
