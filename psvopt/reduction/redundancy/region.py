"""The region of some sides, over which any sides can be pushed as far as they go."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt.backends import Outcome
from psvopt.modeling.problem import Problem
from psvopt.proofs.redundancy.sides import Sides
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many
from psvopt.solving.scaling import Scaling

_TIGHT = 1e-9  # in the region's own units
_RIDGE = 1e-13
_ENTRIES_AT_ONCE = 2_000_000


class Maxima(NamedTuple):
    """For each direction, unchecked: where it is largest, and the sides that add up to it."""

    are_found: Mask
    points: Floats
    supports: Ints
    multipliers: Floats
    seems_empty: bool


class Region:
    """The sides `members`, moved to `origin` and scaled for the solver."""

    def __init__(self, sides: Sides, members: Ints, origin: Floats, settings: Settings) -> None:
        self.members, self.origin, self.settings = members, origin, settings
        lines, limits = sides.block(members), sides.h[members]
        room = limits - lines @ origin
        room[abs(room) < 8 * EPSILON * (abs(lines) @ abs(origin))] = 0
        problem = Problem(np.zeros(sides.width), lines, row_upper=room)
        self.scaling = Scaling.of(problem)
        self.problem = self.scaling.apply(problem)

    def maximise(self, directions: Floats) -> Maxima:
        scaling, settings = self.scaling, self.settings
        directions = directions * scaling.columns
        sizes = np.maximum(abs(directions).sum(axis=1, keepdims=True), 1e-300)
        claims = solve_many(
            self.problem, -directions / sizes, settings.backend, -np.inf, settings.threads
        )
        return Maxima(
            claims.outcomes == Outcome.OPTIMAL,
            self.origin + claims.points * scaling.columns,
            np.where(claims.supports >= 0, self.members[claims.supports], -1),
            -claims.duals * scaling.rows[claims.supports] * sizes,
            bool((claims.outcomes == Outcome.INFEASIBLE).any()),
        )


def beyond_facets(region: Region, owners: Ints, chosen: Ints, vertices: Floats) -> Floats:
    """For each of the members `chosen`, a point that is likely to break only its own row.

    `owners` are the members' rows, and `vertices` hold one on each chosen member. From the mean of
    those on a facet, a short step leads out through it, and away from the other tight members.
    """
    lines, limits, units = region.problem.A, region.problem.row_upper, region.scaling.columns
    vertices, points = (vertices - region.origin) / units, np.zeros(vertices.shape)
    for part in slices(len(chosen), 1 + _ENTRIES_AT_ONCE // (len(lines) + lines.shape[1] ** 2)):
        own = chosen[part]
        is_on = abs(limits[own, None] - lines[own] @ vertices.T) < _TIGHT
        is_on[np.arange(len(own)), np.arange(part.start, part.stop)] = True
        starts = is_on @ vertices / is_on.sum(axis=1, keepdims=True)
        room, is_other = limits - starts @ lines.T, owners != owners[own, None]
        is_tight = is_other & (room < _TIGHT)
        directions = _outwards(lines, own, is_tight)
        rates = directions @ lines.T
        pace = (rates / room).max(axis=1, where=is_other & ~is_tight, initial=1, keepdims=True)
        points[part] = starts + directions / (2 * pace)
    return region.origin + points * units


def _outwards(lines: Floats, own: Ints, is_tight: Mask) -> Floats:
    """By least squares, a rate of 1 on the own line and -1 on the tight ones.

    The two sides of an equality pull against each other, so their rate is 0.
    """
    order = np.argsort(~is_tight, axis=1, kind="stable")[:, : is_tight.sum(axis=1).max()]
    tight = -lines[order] * np.take_along_axis(is_tight, order, axis=1)[:, :, None]
    system = np.concatenate([lines[own, None], tight], axis=1)
    normal = system.swapaxes(1, 2) @ system + _RIDGE * np.eye(lines.shape[1])
    directions = np.zeros((len(own), lines.shape[1], 1))
    for _ in range(2):
        directions += np.linalg.solve(normal, system.swapaxes(1, 2) @ (1 - system @ directions))
    return directions[:, :, 0]
