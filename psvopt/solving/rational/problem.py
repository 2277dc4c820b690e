"""A problem in rationals, as one to minimise. Variable n + i is the activity of row i."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.rationals import ExactMatrix, Rationals, nearest_floats, rationals
from psvopt.modeling.problem import Problem


class Room(NamedTuple):
    """How far some values are above their lower bounds and below their upper, with true signs."""

    down: Floats
    up: Floats

    @property
    def side(self) -> Ints:
        """-1 below the lower bound, 1 above the upper bound, and 0 within them."""
        return (self.up < 0).astype(int) - (self.down < 0)

    def yields_to(self, slopes: Floats) -> Mask:
        """Whether each value could move downhill."""
        return np.where(slopes > 0, self.down > 0, (slopes < 0) & (self.up > 0))


class ExactProblem:
    """An infinite bound is marked as absent, and holds zero. Costs and bounds may be changed."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n = problem, problem.shape[1]
        self.c, self.A = rationals(problem.sign * problem.c), ExactMatrix(problem.A)
        self.Q = None if problem.Q is None else ExactMatrix(problem.sign * problem.Q)
        self.low = np.append(problem.lower, problem.row_lower)
        self.high = np.append(problem.upper, problem.row_upper)
        self.has_lower, self.has_upper = np.isfinite(self.low), np.isfinite(self.high)
        self.lower = rationals(np.where(self.has_lower, self.low, 0.0))
        self.upper = rationals(np.where(self.has_upper, self.high, 0.0))
        self.A.values  # noqa: B018, so that its parts and its transpose share them

    def values(self, x: Rationals) -> Rationals:
        return np.append(x, self.A.times(x))

    def gradient(self, x: Rationals) -> Rationals:
        return self.c if self.Q is None else self.c + self.Q.times(x)

    def slopes(self, gradient: Rationals, y: Rationals) -> Floats:
        """The reduced costs, and then the duals."""
        return nearest_floats(np.append(gradient - self.A.T.times(y), y))

    def room(self, values: Rationals) -> Room:
        down, up = np.full((2, len(values)), np.inf)
        down[self.has_lower] = nearest_floats(values[self.has_lower] - self.lower[self.has_lower])
        up[self.has_upper] = nearest_floats(self.upper[self.has_upper] - values[self.has_upper])
        return Room(down, up)

    def arrivals(self, values: Rationals, change: Rationals, at: Ints, upper: Mask) -> Rationals:
        """The multiples of `change` that take these variables to a bound."""
        return (np.where(upper[at], self.upper[at], self.lower[at]) - values[at]) / change[at]
