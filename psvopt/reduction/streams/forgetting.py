"""`aggregate` in one pass: rows far from the margin are forgotten, and centroids stand for them.

Rows are forgotten for a region of models, which is drawn so that the optimum of a shuffled stream
will hardly ever leave it. While the optimum lies in every region so far, it is that of all rows.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins import merging
from psvopt.proofs.margins.ellipsoids import Region
from psvopt.proofs.margins.sums import shifted_intercept
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.condensed import (
    Condensed,
    Machines,
    Summary,
    lower_bounds,
    machines_of,
    model_of,
    together,
    without_copies,
)
from psvopt.reduction.streams.rows import MADE_UP, Rows
from psvopt.reduction.streams.shapes import LEAST_BAND, ellipsoid_around

_GROWTH = 1.2  # of the rows' weight, between two regions
_WORTHWHILE = 0.95  # of the band, at most, may be left by a new region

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

    def beside(self, band: Rows) -> Condensed:
        if not len(self.centroids):
            return Condensed.of(band)
        return Condensed(band, self.origin, self.centroids)

    def holding(self, rows: Condensed) -> "Forgotten":
        return replace(self, origin=rows.origin, centroids=rows.centroids)

    def latest(self, classes: tuple[Any, ...]) -> Region | None:
        """The last region, if further rows can be forgotten for it."""
        if not self.regions or self.regions[-1].classes != classes:
            return None
        return self.regions[-1] if np.array_equal(self.regions[-1].origin, self.origin) else None

    def verdict(self, summary: Summary) -> Verdict:
        """Whether the summary's models are optimal for all rows, held or forgotten."""
        if not self.is_covered:
            return Verdict(False, _UNKNOWN)
        lower, origin = lower_bounds(summary.rows, summary.machines, summary.C), summary.rows.origin
        for pair, penalties in summary.rows.pairs(summary.C):
            for _, normal, level in (it for it in summary.models if it[0] == pair.codes):
                if not all(it.contains(pair.labels, normal, level, origin) for it in self.regions):
                    return Verdict(False, _LEFT)
                losses = merging.losses(pair.X, pair.signs, penalties, normal, level)
                if not (verdict := merging.near_optimal(losses, normal, lower[pair.codes])):
                    return verdict
        return Verdict(True)


@dataclass(frozen=True, eq=False)
class Step:
    """What a stream holds after some rows have come, and its answer so far."""

    band: Rows
    forgotten: Forgotten
    summary: Summary
    verdict: Verdict


def step(band: Rows, forgotten: Forgotten, settings: Settings, may_forget: bool) -> Step:
    """`band` has the new rows too. There must be two classes or more."""
    rows = forgotten.beside(band)
    latest = forgotten.latest(rows.classes()) if may_forget else None
    if latest:
        rows = rows.merged(latest.sides, latest.classes, forgotten.is_settled)
    else:
        rows = replace(rows, band=without_copies(band))
    summary = Summary.of(rows, settings)
    verdict = forgotten.verdict(summary)
    band, forgotten = rows.band, replace(forgotten.holding(rows), is_settled=bool(verdict))
    if may_forget and (not (latest and verdict) or rows.weight > _GROWTH * forgotten.weight):
        band, forgotten = with_new_region(rows, forgotten, summary.machines, summary.C)
    return Step(band, forgotten, summary, verdict)


def after_batch(batch: Rows, reduction: Reduction, C: float) -> tuple[Rows, Forgotten]:
    """What a stream must hold to go on from rows that have been reduced."""
    rows = Condensed.of(batch)
    machines = {
        codes: replace(it, intercept=shifted_intercept(it.normal, it.intercept, rows.origin))
        for codes, it in machines_of(reduction).items()
        if it.normal is not None
    }
    band, forgotten = with_new_region(rows, Forgotten.nothing_of(batch), machines, C)
    return band.copy(), forgotten


def with_new_region(
    rows: Condensed, forgotten: Forgotten, machines: Machines, C: float
) -> tuple[Rows, Forgotten]:
    """The band that is left by a region around the rows' machines, unless it gains too little."""
    if len(rows.band) > 2 * LEAST_BAND:
        region = region_around(rows, machines, C, forgotten.squares)
        fewer = rows.merged(region.sides, region.classes, forgotten.is_settled)
        if len(fewer) < _WORTHWHILE * len(rows):
            regions = (*forgotten.regions, region)
            return fewer.band, replace(
                forgotten.holding(fewer), regions=regions, weight=rows.weight
            )
    return rows.band, forgotten


def region_around(rows: Condensed, machines: Machines, C: float, squares: float) -> Region:
    """`squares` is the sum of all rows' squared weights."""
    ellipsoids, row_weight = {}, squares / rows.weight
    for pair, weights in rows.pairs(1.0):
        is_real, model = pair.numbers < len(rows.band), model_of(machines[pair.codes])
        ellipsoids[pair.codes] = ellipsoid_around(pair, weights, is_real, model, C, row_weight)
    return Region(rows.origin, rows.classes(), ellipsoids)
