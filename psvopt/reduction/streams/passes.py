"""`aggregate` on rows that can be read again, but not held: aggregate, solve, disaggregate.

The SVM of a sample is the first iterate. Each pass keeps a band of rows near the margins of the
iterates so far, and merges the others by their sides of all those margins. The SVM of what is left
is the next iterate, and the same pass checks the last one on all rows. The groups only ever get
finer, so the lower bound rises until it meets the objective.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import distinct
from psvopt._base.pickles import forward
from psvopt.data.chunks import MADE_UP, Gather, joined
from psvopt.errors import UnprovedError
from psvopt.proofs.streams.aggregates import Aggregate, Optima
from psvopt.proofs.streams.ellipsoids import Ellipsoid, Region
from psvopt.proofs.streams.passes import require_same_sums, scan
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.batches import Solution
from psvopt.reduction.streams.confidence import Window, model_of
from psvopt.reduction.streams.sampling import Sample, band_size

forward(__name__)

_MAX_PASSES = 30
_ON_THE_MARGIN = 1e-7
_NEAR_SHARE = 0.4  # of the sample: the rows that may cross a margin before the next iterate


@dataclass(frozen=True, eq=False)
class Bands:
    """Regions, each with radii. The band has the rows within that many reaches of a margin.

    The radii have a row for each class, and a column for each of its rivals.
    """

    origin: Floats
    classes: tuple[Any, ...]
    class_weights: dict[Any, float]
    regions: tuple[tuple[Region, Floats], ...] = ()

    def grouping(self, X: Floats, codes: Ints) -> tuple[Mask, Mask]:
        is_loose, marks = np.ones(len(X), bool), []
        for region, radii in self.regions:
            excess, reach = region.clearances(X, codes)
            is_loose &= (abs(excess) / reach >= radii[codes]).all(axis=1)
            marks += [excess < -_ON_THE_MARGIN, excess > _ON_THE_MARGIN]
        return is_loose, np.hstack(marks)

    def adding(self, optima: Optima, sample: Sample, room: int) -> "Bands":
        """With these models too, and a band around them of about `room` distinct rows."""
        ellipsoids = {}
        for pair, weights in Aggregate.of(sample.rows, self.origin).pairs(1.0):
            window = Window.of(pair, weights, weights > 0, model_of(optima.machines[pair.codes]))
            ellipsoids[pair.codes] = Ellipsoid(window.model, window.axes)
        region = Region(self.origin, self.classes, ellipsoids)
        radii = _radii_of_band(region, sample, room)
        regions = [(region, radii)]
        # Where the intercept is an interval, no centroid may hide the rows that bound it.
        for codes, normal, level in optima.models:
            if level != ellipsoids[codes].centre[-1]:
                end = replace(ellipsoids[codes], centre=np.append(normal, level))
                moved = replace(region, ellipsoids=ellipsoids | {codes: end})
                regions.append((moved, np.zeros_like(radii)))
        return replace(self, regions=(*self.regions, *regions))

    def with_sample(self, rows: Aggregate, sample: Sample) -> Aggregate:
        """The same rows, with a sample of those just beyond the band taken out of their groups.

        A centroid gives its group's slope exactly, but hides the rows that would cross the margin,
        so the SVM overshoots. The sample puts that curvature back. It gives no bound.
        """
        drawn = Aggregate.of(sample.rows, self.origin).centred()
        codes = drawn.codes(self.classes)
        distances = _distances(self.regions[-1][0], drawn.X, codes)
        radii = _radii(distances, codes, np.ones(len(codes)), _NEAR_SHARE * len(codes))
        is_near = (distances < radii[codes]).any(axis=1)
        near = drawn[is_near & self.grouping(drawn.X, codes)[0]]
        near = replace(near, numbers=np.full(len(near), MADE_UP))
        less = joined([rows.centroids, replace(near, weights=-near.every_weight)])
        with np.errstate(all="ignore"):
            rest = Aggregate(rows.band[:0], self.origin, less).merged(self.grouping, self.classes)
        groups = rest.centroids[rest.centroids.every_weight > 0]
        return replace(rows, centroids=joined([groups, near]))


def _distances(region: Region, X: Floats, codes: Ints) -> Floats:
    excess, reach = region.clearances(X, codes)
    return np.asarray(abs(excess) / reach)


def _radii_of_band(region: Region, sample: Sample, room: int) -> Floats:
    codes = sample.rows.codes(region.classes)
    first, copies = distinct(sample.rows.X, codes)
    distances = _distances(region, sample.rows.X[first] - region.origin, codes[first])
    # A row that was drawn once stands for other rows, and one drawn often for its own copies.
    counts = np.where(np.bincount(copies) == 1, sample.counts[first], 1)
    return _radii(distances, codes[first], counts, room)


def _radii(distances: Floats, codes: Ints, counts: Floats, room: float) -> Floats:
    """One radius that fills the room, widened for each pair that gets less than its share.

    Otherwise a pair with ``w = 0``, where a whole class lies on the margin, would take all of it.
    """
    rivals = distances.shape[1]
    radii = np.full((rivals + 1, rivals), _radius(distances.min(axis=1), counts, room))
    for low, high in combinations(range(rivals + 1), 2) if rivals > 1 else ():
        rows = np.flatnonzero((codes == low) | (codes == high))
        share = room * counts[rows].sum() / (rivals * counts.sum())
        own = distances[rows, np.where(codes[rows] == low, high - 1, low)]
        radius = max(radii[high, low], _radius(own, counts[rows], share))
        radii[low, high - 1] = radii[high, low] = radius
    return radii


def _radius(distances: Floats, counts: Floats, room: float) -> float:
    order = np.argsort(distances)
    beyond = order[np.cumsum(counts[order]) > room]
    return float(distances[beyond[0]]) if len(beyond) else np.inf


def can_take_passes(settings: Settings) -> bool:
    """One C, in floats. A range, or a proof in rationals, needs all rows in memory."""
    low, high = settings.C_range
    is_linear = settings.method == "aggregate" and settings.kernel == "linear"
    return is_linear and low == high and not settings.exact


def solve_in_passes(gather: Gather, sample: Sample, settings: Settings) -> tuple[Solution, Bands]:
    """The optimum of all rows, and the bands by which its rows were aggregated."""
    class_weights = sample.class_weights(settings.class_weight)
    sample = sample.weighted(class_weights)
    drawn = Aggregate.of(sample.rows)
    room = band_size(sample.n_rows, len(drawn.origin))
    bands = Bands(drawn.origin, drawn.classes(), class_weights)
    bands = bands.adding(Solution.of(drawn, settings).optima, sample, room)
    rows = scan(gather, bands, None)[0]
    for _ in range(_MAX_PASSES):
        solution = Solution.of(rows, settings)
        further = bands.adding(solution.optima, sample, room // 8)
        with suppress(UnprovedError):  # it only saves passes
            further = further.adding(
                Solution.of(bands.with_sample(rows, sample), settings).optima, sample, room
            )
        rows, losses = scan(gather, further, solution.optima)
        require_same_sums(solution.rows, rows, bands.classes)
        if verdict := solution.optima.verdict(solution.rows, losses):
            return solution, bands
        bands = further
        del solution  # it holds the last band twice
    raise UnprovedError(
        f"no optimum was proved in {_MAX_PASSES} passes over the rows: {verdict.reason}"
    )
