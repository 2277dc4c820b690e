"""Many rows as a band of them and a few centroids, and the lower bound that those give.

The loss is convex, so merging rows of one class lowers the objective everywhere or leaves it
(Jensen's inequality), however the groups are chosen. A lower bound for the merged rows is thus one
for all rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, middle
from psvopt.data.chunks import MADE_UP, Rows, all_classes, joined
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, gap_of, measure
from psvopt.proofs.margins.kept_rows import Machines
from psvopt.proofs.margins.knots import GAP
from psvopt.proofs.margins.summaries import centroids
from psvopt.proofs.margins.sums import Sums, sums_of

# For rows and their classes' numbers: which may be merged, and marks in which those must agree.
Grouping: TypeAlias = Callable[[Floats, Ints], tuple[Mask, Mask]]

_ROWS_FOR_AN_ORIGIN = 1000
_ULPS_OF_A_CENTROID = 64


@dataclass(frozen=True, eq=False)
class Aggregate:
    """The centroids are measured from `origin`, so that an offset costs them no digits.

    So are the rows that the machines here are trained on. The band holds the user's own numbers.
    """

    band: Rows
    origin: Floats
    centroids: Rows

    @classmethod
    def of(cls, rows: Rows, origin: Floats | None = None) -> "Aggregate":
        """Nothing is merged yet."""
        if origin is None:
            some = rows.X[:: len(rows) // _ROWS_FOR_AN_ORIGIN + 1]
            origin = middle(some) if len(rows) else np.zeros(rows.X.shape[1])
        return cls(rows, origin, rows[:0].copy())

    def __len__(self) -> int:
        return len(self.band) + len(self.centroids)

    @property
    def weight(self) -> float:
        return float(self.band.every_weight.sum() + self.centroids.every_weight.sum())

    def classes(self) -> tuple[Any, ...]:
        return all_classes(part.classes() for part in (self.band, self.centroids))

    def measured_from(self, origin: Floats) -> "Aggregate":
        X = self.centroids.X + (self.origin - origin)
        return Aggregate(self.band, origin, replace(self.centroids, X=X))

    def centred(self) -> Rows:
        return joined([replace(self.band, X=self.band.X - self.origin), self.centroids])

    def pairs(self, C: float) -> Iterator[tuple[ClassPair, Floats]]:
        """The centred rows of each two classes, and their penalties."""
        rows = self.centred()
        for pair in class_pairs(rows.samples()):
            yield pair, C * rows.every_weight[pair.numbers]

    def merged(
        self, grouping: Grouping, classes: tuple[Any, ...], centroids_too: bool = True
    ) -> "Aggregate":
        """With a centroid for each group, and the band's copies of a row as one."""
        rows = self.centred()
        codes = rows.codes(classes)
        is_loose, marks = grouping(rows.X, codes)
        is_loose[len(self.band) :] &= centroids_too
        loose = np.flatnonzero(is_loose)
        X, weights, first = centroids(
            rows.X[loose], rows.every_weight[loose], codes[loose], marks[loose]
        )
        groups = Rows(X, rows.y[loose[first]], np.full(len(X), MADE_UP), weights)
        in_band, is_unmerged = np.split(~is_loose, [len(self.band)])
        band = self.band[in_band].without_copies()
        return Aggregate(band, self.origin, joined([self.centroids[is_unmerged], groups]))


def together(parts: Sequence[Aggregate]) -> Aggregate:
    """From the origin of the first part that has centroids."""
    origin = next((part for part in parts if len(part.centroids)), parts[0]).origin
    moved = joined(part.measured_from(origin).centroids for part in parts)
    return Aggregate(joined(part.band for part in parts), origin, moved)


def merged_together(
    grouping: Grouping, classes: tuple[Any, ...], parts: Sequence[Aggregate]
) -> Aggregate:
    """For parts that were all merged by this grouping, so that their bands stay."""
    rows = together(parts)
    merged = replace(rows, band=rows.band[:0]).merged(grouping, classes).centroids
    return Aggregate(rows.band.without_copies(), rows.origin, merged)


@dataclass(frozen=True, eq=False)
class Optima:
    """The claim that these are optimal for all rows, measured from an aggregate's origin.

    `machines` have multipliers on the aggregate. `models` are each pair's normal and intercept
    and, where the intercept is an interval, its ends.
    """

    C: float
    machines: Machines
    models: list[tuple[tuple[int, int], Floats, float]]

    def losses(self, aggregate: Aggregate, classes: tuple[Any, ...]) -> list[Sums]:
        """What these rows add to the objective of each model."""
        rows, found = aggregate.centred(), []
        codes = rows.codes(classes)
        for (first, second), normal, level in self.models:
            own = slice(None) if len(classes) == 2 else (codes == first) | (codes == second)
            signs = np.where(codes[own] == second, 1, -1)
            penalties = self.C * rows.every_weight[own]
            found.append(sums_of(rows.X[own], Dual(signs, penalties), normal, level))
        return found

    def verdict(self, rows: Aggregate, losses: list[Sums]) -> Verdict:
        """Whether each model's objective, with all rows' losses, meets the aggregate's bound."""
        bounds = {
            pair.codes: self._lower_bound(pair, penalties, pair.numbers >= len(rows.band))
            for pair, penalties in rows.pairs(self.C)
        }
        verdicts = []
        for (codes, normal, _), sums in zip(self.models, losses, strict=True):
            found, lower = gap_of(sums, normal), bounds[codes]
            if found.reason:
                return Verdict(False, found.reason, np.inf)
            relative = float(abs(found.objective - lower) / found.objective)
            verdicts.append(Gap(found.objective, lower, relative).verdict(GAP))
        return max(verdicts, key=lambda verdict: (not verdict, verdict.residual))

    def _lower_bound(self, pair: ClassPair, penalties: Floats, is_centroid: Mask) -> float:
        """The dual's value, less what the rounding of the centroids can do."""
        machine = self.machines[pair.codes]
        assert machine.normal is not None
        lower = measure(machine, pair.X, Dual(pair.signs, penalties)).lower
        if not np.isfinite(lower):
            return -np.inf
        merged = is_centroid[machine.support]
        sizes = abs(pair.X[machine.support[merged]]) @ abs(machine.normal)
        rounding = _ULPS_OF_A_CENTROID * EPSILON * abs(machine.coefficients[merged]) @ sizes
        return float(lower - rounding)
