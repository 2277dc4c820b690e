"""The region of some sides, over which any sides can be pushed as far as they go."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask
from psvopt.backends import Outcome
from psvopt.modeling.problem import Problem
from psvopt.proofs.redundancy.sides import Sides
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many
from psvopt.solving.scaling import Scaling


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
