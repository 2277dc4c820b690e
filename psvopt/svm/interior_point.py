"""Mehrotra's predictor-corrector method, whose number of steps hardly depends on C or on scales.

A row's multiplier is its cost times its share, and ``rest = 1 - share``. Its margin is its target
plus its surplus, less its slack. A point holds the four as its rows. They stay positive, while
``share * surplus`` and ``rest * slack`` are led to zero in proportion to the row's weight.
"""

from collections.abc import Iterator
from typing import Protocol

from psvopt._base.arrays import Floats
from psvopt._native import central_path

SHARE, REST, SURPLUS, SLACK = range(4)


class System(Protocol):
    """Newton's equations, of the size of the features or of the rows."""

    def factor(self, point: Floats, rates: Floats) -> Floats | None:
        """Returns what the margins lack of their targets, or None beyond the range of floats."""

    def solve(self, lacks: Floats) -> Floats:
        """Changes of the multipliers that equal `rates` times what the margins then still lack."""

    def advance(self, length: float) -> None:
        """Move the model along the last solution."""


def iterates(
    system: System, point: Floats, costs: Floats, weights: Floats
) -> Iterator[tuple[Floats, float]]:
    """The points that follow, each with its duality gap."""
    while True:
        share, rest, surplus, slack = point
        lacks = system.factor(point, costs / (surplus / share + slack / rest))
        if lacks is None:
            return
        point, length, gap = central_path.step(point, costs, weights, lacks, system.solve)
        system.advance(length)
        yield point, gap
