"""`aggregate` on rows that can be read again, but not held: chunks as a source for the band method.

A pass is dear, so all pairs of classes share it, and the pass that merges the rows for the next
iterate also checks the last one. The groups only ever get finer, so the lower bound rises until it
meets the objective.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import distinct
from psvopt._base.pickles import forward
from psvopt.data.chunks import MADE_UP, Gather, joined
from psvopt.data.class_pairs import ClassPair, class_pair, class_pairs
from psvopt.data.samples import Samples
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.streams.aggregates import Aggregate, Optima
from psvopt.proofs.streams.passes import require_same_sums, scan
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.batches import Solution
from psvopt.reduction.streams.sampling import Sample, band_size
from psvopt.svm.linear.disaggregation import ROWS_FOR_QUANTILES, Band, Cut, Iterate, disaggregate
from psvopt.svm.linear.table import Table

forward(__name__)

_Pair: TypeAlias = tuple[int, int]

_MAX_PASSES = 30
_NEAR_SHARE = 0.4  # of the sample: the rows that may cross a margin before the next iterate


@dataclass(frozen=True, eq=False)
class Plan:
    """How a pass merges rows. Each pair of classes has cuts, and the units of their distances."""

    origin: Floats
    classes: tuple[Any, ...]
    class_weights: dict[Any, float]
    precisions: dict[_Pair, Floats]
    cuts: dict[_Pair, list[Cut]]

    def grouping(self, X: Floats, codes: Ints) -> tuple[Mask, Mask]:
        """A row is merged if no pair's band holds it, with those that share all its sides."""
        rivals, depth = len(self.classes) - 1, max(map(len, self.cuts.values()))
        is_loose, marks = np.ones(len(X), bool), np.zeros((len(X), rivals, depth), bool)
        for (low, high), cuts in self.cuts.items():
            pair = class_pair(Samples(X, codes, self.classes), (low, high))
            table = _table_of(pair)
            table.precisions = self.precisions[low, high]
            band, rival = Band(table, cuts), np.where(pair.signs > 0, low, high - 1)
            is_loose[pair.numbers[band.holds]] = False
            marks[pair.numbers, rival, : len(cuts)] = np.column_stack(band.sides)
        return is_loose, marks.reshape(len(X), rivals * depth)


def can_take_passes(settings: Settings) -> bool:
    """One C, in floats. A range, or a proof in rationals, needs all rows in memory."""
    low, high = settings.C_range
    return settings.method == "aggregate" and low == high and not settings.exact


def solve_in_passes(gather: Gather, sample: Sample, settings: Settings) -> tuple[Solution, Plan]:
    """The optimum of all rows, and the plan by which its rows were merged."""
    disaggregate(source := _InChunks(gather, sample, settings))
    assert source.solution is not None
    return source.solution, source.plan


class _InChunks:
    """A `Source`, whose bands are drawn on a sample. `solution` is of the rows merged by `plan`."""

    def __init__(self, gather: Gather, sample: Sample, settings: Settings) -> None:
        class_weights = sample.class_weights(settings.class_weight)
        sample = sample.weighted(class_weights)
        drawn = Aggregate.of(sample.rows)
        self.gather, self.settings, self.drawn, self.passes = gather, settings, drawn, 0
        self.guess = Solution.of(drawn, settings).optima
        self.by_pair = _bands_on(replace(sample, rows=drawn.centred()), self.guess)
        self.bands = list(self.by_pair.values())
        precisions = {codes: band.table.precisions for codes, band in self.by_pair.items()}
        self.plan = Plan(drawn.origin, drawn.classes(), class_weights, precisions, {})
        self.solution: Solution | None = None

    def guesses(self) -> list[Iterate]:
        if self.solution:
            with suppress(UnprovedError):  # it only saves passes
                self.guess = Solution.of(
                    self._with_sample(self.solution.rows), self.settings
                ).optima
        return self._iterates(self.guess)

    def solve(self) -> list[Iterate]:
        last = self.solution
        self._cut_at_ends(last.optima if last else self.guess)
        plan = replace(self.plan, cuts={pair: list(it.cuts) for pair, it in self.by_pair.items()})
        rows, losses = scan(self.gather, plan, last.optima if last else None)
        if last:
            require_same_sums(last.rows, rows, plan.classes)
            if verdict := last.optima.verdict(last.rows, losses):
                return []
            if self.passes == _MAX_PASSES:
                raise UnprovedError(
                    f"no optimum was proved in {_MAX_PASSES} passes over the rows: {verdict.reason}"
                )
        last = self.solution = None  # it holds the last band twice
        self.solution, self.plan = Solution.of(rows, self.settings), plan
        self.passes += 1
        return self._iterates(self.solution.optima)

    def _iterates(self, optima: Optima) -> list[Iterate]:
        return [band.scored(optima.machines[it].hyperplane) for it, band in self.by_pair.items()]

    def _cut_at_ends(self, optima: Optima) -> None:
        """Where the intercept is an interval, no centroid may hide the rows that bound it."""
        for codes, normal, level in optima.models:
            if level != optima.machines[codes].intercept:
                self.by_pair[codes].add(Cut(np.append(normal, level)))

    def _with_sample(self, rows: Aggregate) -> Aggregate:
        """The same rows, with a sample of those just beyond the band taken out of their groups.

        A centroid gives its group's slope exactly, but hides the rows that would cross the margin,
        so the SVM overshoots. The sample puts that curvature back. It gives no bound.
        """
        plan, drawn = self.plan, self.drawn.centred()
        X, codes = drawn.X, drawn.codes(plan.classes)
        share = _NEAR_SHARE / (len(plan.classes) - 1)
        wide = {
            pair: [Cut(model, float(np.quantile(abs(distances), share)))]
            for pair, (model, distances) in zip(plan.cuts, self._iterates(self.guess), strict=True)
        }
        is_far = replace(plan, cuts=wide).grouping(X, codes)[0]
        near = drawn[plan.grouping(X, codes)[0] & ~is_far]
        near = replace(near, numbers=np.full(len(near), MADE_UP))
        less = joined([rows.centroids, replace(near, weights=-near.every_weight)])
        with np.errstate(all="ignore"):
            rest = Aggregate(rows.band[:0], plan.origin, less).merged(plan.grouping, plan.classes)
        groups = rest.centroids[rest.centroids.every_weight > 0]
        return replace(rows, centroids=joined([groups, near]))


def _bands_on(sample: Sample, optima: Optima) -> dict[_Pair, Band]:
    """A pair's share of the room is that of its rows, or of its support vectors if that is more.

    Its table is drawn anew from the sample, so that each row stands for as many distinct rows.
    """
    samples, bands = sample.rows.samples(), {}
    first, copies = distinct(samples.X, samples.codes)
    # A row that was drawn once stands for other rows, and one drawn often for its own copies.
    counts = np.zeros(len(copies))
    counts[first] = np.where(np.bincount(copies) == 1, sample.counts[first], 1)
    room, rivals = band_size(sample.n_rows, samples.X.shape[1]), len(samples.classes) - 1
    supports = {codes: len(machine.support) for codes, machine in optima.machines.items()}
    for pair in class_pairs(samples):
        ends = np.cumsum(counts[pair.numbers])
        share = max(
            ends[-1] / (rivals * counts.sum()), supports[pair.codes] / sum(supports.values())
        )
        places = np.linspace(0, ends[-1], min(len(ends), ROWS_FOR_QUANTILES), endpoint=False)
        rows = np.searchsorted(ends, places, "right")
        table = _table_of(replace(pair, X=pair.X[rows], signs=pair.signs[rows]))
        bands[pair.codes] = Band(table, room=share * room * len(rows) / ends[-1])
    return bands


def _table_of(pair: ClassPair) -> Table:
    """Only for distances, in which the costs play no part."""
    return Table(pair.X, Dual(pair.signs, 1.0), np.zeros(pair.X.shape[1]), 1)
