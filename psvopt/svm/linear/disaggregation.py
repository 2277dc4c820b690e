"""Aggregate and disaggregate: solve for a band of rows near the margin, and merge the others.

Merging rows of one class into their centroid lowers the objective, unless they all lie on one side
of the margin. So a merged optimum that leaves each group on one side is an optimum of all rows.
See Portnoy and Koenker, "The Gaussian Hare and the Laplacian Tortoise", and Park and Klabjan, "An
Aggregate and Iterative Disaggregate Algorithm with Proven Optimality in Machine Learning".

A band is stated by cuts, and not by its rows. So the one loop here serves rows in memory, and also
the chunks of files or of Dask, which are read again in each round and remember nothing.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.svm.linear.table import Table

ROWS_FOR_QUANTILES = 20_000
# Shares of a band's room.
_MANY_VIOLATORS = 1 / 4
_AROUND_A_GOOD_ITERATE = 1 / 2
_AROUND_A_POOR_ITERATE = 1 / 8


class Iterate(NamedTuple):
    model: Floats
    distances: np.ndarray  # of a band's table from its margin


class Cut(NamedTuple):
    """The margin of a model, which splits every group. Rows within `radius` join the band.

    So does every so-manyth of the rows that tie at the radius, and of the violators. A step of 0
    takes none.
    """

    model: Floats
    radius: float = 0.0
    tie_step: int = 0
    violator_step: int = 0


class Band:
    """Which rows of a table some cuts put in the band, and on which side of each cut a row lies.

    `room` is the most rows that a further cut should add.
    """

    def __init__(self, table: Table, cuts: Iterable[Cut] = (), room: float = 0.0) -> None:
        self.table, self.room = table, room
        self.holds = np.zeros(table.count, bool)
        self.cuts: list[Cut] = []
        self.sides: list[Mask] = []
        for cut in cuts:
            self.add(cut)

    def scored(self, model: Floats) -> Iterate:
        return Iterate(model, self.table.score(model)[0])

    def add(self, cut: Cut, distances: np.ndarray | None = None) -> None:
        distances = self.scored(cut.model).distances if distances is None else distances
        sizes = abs(distances)
        if cut.violator_step:
            self.holds[self.violators(distances)[:: cut.violator_step]] = True
        if cut.tie_step:
            self.holds[np.flatnonzero(sizes == cut.radius)[:: cut.tie_step]] = True
        self.holds |= sizes < cut.radius
        self.cuts.append(cut)
        self.sides.append(distances < 0)

    def violators(self, distances: np.ndarray) -> Ints:
        """The merged rows that are no longer on the side where the last cut left them."""
        return np.flatnonzero((self.sides[-1] != (distances < 0)) & ~self.holds)

    def widen(self, around: Iterate, share: float = 1.0, violator_step: int = 0) -> None:
        """Cut along this margin, with the radius that fills a share of the room."""
        sizes = abs(around.distances[:: math.ceil(self.table.count / ROWS_FOR_QUANTILES)])
        rank = int(share * self.room * len(sizes) / self.table.count)
        radius = float(np.partition(sizes, rank)[rank]) if rank < len(sizes) else np.inf
        left = max(rank - int(np.count_nonzero(sizes < radius)), 1)
        tie_step = math.ceil(np.count_nonzero(sizes == radius) / left)
        self.add(Cut(around.model, radius, tie_step, violator_step), around.distances)


class Source(Protocol):
    """The rows of one problem, or of several that share each pass. Lists have an entry for each."""

    @property
    def bands(self) -> Sequence[Band]:
        """On the rows at hand: all of them, or a sample."""

    def guesses(self) -> Sequence[Iterate]:
        """The best models that can be had without a pass."""

    def solve(self) -> Sequence[Iterate]:
        """Merge all rows as the bands' cuts say, and return the optima of what is left.

        Once it has found the optima of all rows, it keeps those and returns none.
        """


def disaggregate(source: Source) -> None:
    """Widen the bands and split the groups, until the source has the optima of all rows."""
    for band, guess in zip(source.bands, source.guesses(), strict=True):
        band.widen(guess)
    while iterates := source.solve():
        are_poor = list(map(_add_violators, source.bands, iterates))
        if any(are_poor):
            for band, guess, is_poor in zip(source.bands, source.guesses(), are_poor, strict=True):
                if is_poor:
                    band.widen(guess)


def _add_violators(band: Band, iterate: Iterate) -> bool:
    """Return whether they are many: the band did not hold the iterate, which then says little."""
    share = len(band.violators(iterate.distances)) / band.room
    if is_poor := share > _MANY_VIOLATORS:
        band.widen(iterate, _AROUND_A_POOR_ITERATE, int(share / _AROUND_A_POOR_ITERATE) + 1)
    else:
        band.widen(iterate, _AROUND_A_GOOD_ITERATE, 1)
    return is_poor
