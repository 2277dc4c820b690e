"""Rows that a stream has forgotten, and whether its optimum is still that of all rows.

Their centroids have their loss throughout a region of models. While the optimum lies inside every
region so far, it is a local optimum for all rows, and so the global one.
"""

from dataclasses import dataclass, replace

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.data.chunks import MADE_UP, Rows
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.streams.aggregates import Aggregate, Optima, together
from psvopt.proofs.streams.ellipsoids import Region

_LEFT = (
    "the optimum has left the region of models for which earlier rows were forgotten, as it does "
    "when the rows are sorted or drift, or when a class comes late"
)
_UNKNOWN = "earlier rows were reduced as one batch, which left no band to go on from"


@dataclass(frozen=True, eq=False)
class Forgotten:
    """The centroids of a stream, and the regions throughout which they stand for their rows."""

    origin: Floats
    centroids: Rows
    regions: tuple[Region, ...] = ()
    weight: float = 0.0  # of all rows, when the last region was drawn
    squares: float = 0.0  # the sum of all rows' squared weights
    is_covered: bool = True  # no row was dropped without a region
    is_settled: bool = True  # else the centroids stay apart, which makes a better unproved answer

    @classmethod
    def nothing_of(cls, rows: Rows) -> "Forgotten":
        weights = rows.every_weight
        return cls(np.zeros(rows.X.shape[1]), rows[:0].copy(), squares=float(weights @ weights))

    @classmethod
    def without_region(cls, summary: Rows) -> "Forgotten":
        """After a batch of which only the summary is left."""
        centroids = summary[summary.numbers == MADE_UP]
        return replace(cls.nothing_of(summary), centroids=centroids, is_covered=False)

    def __add__(self, later: "Forgotten") -> "Forgotten":
        both = together([it.beside(it.centroids[:0]) for it in (self, later)])
        return Forgotten(
            both.origin,
            both.centroids,
            self.regions + later.regions,
            0.0 if later.regions else self.weight,
            self.squares + later.squares,
            self.is_covered and later.is_covered,
            self.is_settled and later.is_settled,
        )

    def beside(self, band: Rows) -> Aggregate:
        if not len(self.centroids):
            return Aggregate.of(band)
        return Aggregate(band, self.origin, self.centroids)

    def holding(self, rows: Aggregate) -> "Forgotten":
        return replace(self, origin=rows.origin, centroids=rows.centroids)

    def verdict(self, rows: Aggregate, optima: Optima) -> Verdict:
        """Whether the optima of the held rows are those of all rows, held or forgotten."""
        if not self.is_covered:
            return Verdict(False, _UNKNOWN)
        classes = rows.classes()
        for (first, second), normal, level in optima.models:
            labels = classes[first], classes[second]
            if not all(it.contains(labels, normal, level, rows.origin) for it in self.regions):
                return Verdict(False, _LEFT)
        return optima.verdict(rows, optima.losses(rows, classes))
