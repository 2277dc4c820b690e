"""Many rows as a band of them and a few centroids, and the summary that `aggregate` makes of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, middle
from psvopt._base.duplicates import distinct
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.samples import Samples, encode
from psvopt.proofs.margins import merging
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.summaries import centroids
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.rows import (
    MADE_UP,
    ChangedError,
    Rows,
    all_classes,
    joined,
    kept_by,
    reduce_rows,
)
from psvopt.svm.intercepts import optimal_intercepts

Machines: TypeAlias = dict[tuple[int, int], Machine]  # by the numbers of the two classes
# For rows and their classes' numbers: which may be merged, and marks in which those must agree.
Grouping: TypeAlias = Callable[[Floats, Ints], tuple[Mask, Mask]]

_ROWS_FOR_AN_ORIGIN = 1000
_SAME_INTERCEPT = 1e-9


@dataclass(frozen=True, eq=False)
class Condensed:
    """The centroids are measured from `origin`, so that an offset costs them no digits.

    So are the rows that the machines here are trained on. The band holds the user's own numbers.
    """

    band: Rows
    origin: Floats
    centroids: Rows

    @classmethod
    def of(cls, rows: Rows, origin: Floats | None = None) -> "Condensed":
        """Nothing is merged yet."""
        if origin is None:
            spread = rows.X[:: len(rows) // _ROWS_FOR_AN_ORIGIN + 1]
            origin = middle(spread) if len(rows) else np.zeros(rows.X.shape[1])
        return cls(rows, origin, rows[:0].copy())

    def __len__(self) -> int:
        return len(self.band) + len(self.centroids)

    @property
    def weight(self) -> float:
        return float(self.band.every_weight.sum() + self.centroids.every_weight.sum())

    def classes(self) -> tuple[Any, ...]:
        return all_classes(part.classes() for part in (self.band, self.centroids))

    def measured_from(self, origin: Floats) -> "Condensed":
        X = self.centroids.X + (self.origin - origin)
        return Condensed(self.band, origin, replace(self.centroids, X=X))

    def centred(self) -> Rows:
        return joined([replace(self.band, X=self.band.X - self.origin), self.centroids])

    def pairs(self, C: float) -> Iterator[tuple[ClassPair, Floats]]:
        """The centred rows of each two classes, and their penalties."""
        rows = self.centred()
        for pair in class_pairs(Samples(rows.X, *encode(rows.y))):
            yield pair, C * rows.every_weight[pair.numbers]

    def merged(
        self, grouping: Grouping, classes: tuple[Any, ...], centroids_too: bool = True
    ) -> "Condensed":
        """With a centroid for each group, and the band's copies of a row as one."""
        rows = self.centred()
        codes = codes_among(rows, classes)
        is_loose, marks = grouping(rows.X, codes)
        is_loose[len(self.band) :] &= centroids_too
        loose = np.flatnonzero(is_loose)
        X, weights, first = centroids(
            rows.X[loose], rows.every_weight[loose], codes[loose], marks[loose]
        )
        groups = Rows(X, rows.y[loose[first]], np.full(len(X), MADE_UP), weights)
        in_band, is_unmerged = np.split(~is_loose, [len(self.band)])
        band = without_copies(self.band[in_band])
        return Condensed(band, self.origin, joined([self.centroids[is_unmerged], groups]))


def together(parts: Sequence[Condensed]) -> Condensed:
    """From the origin of the first part that has centroids."""
    origin = next((part for part in parts if len(part.centroids)), parts[0]).origin
    moved = joined(part.measured_from(origin).centroids for part in parts)
    return Condensed(joined(part.band for part in parts), origin, moved)


def merged_together(
    grouping: Grouping, classes: tuple[Any, ...], parts: Sequence[Condensed]
) -> Condensed:
    """For parts that were all merged by this grouping, so that their bands stay."""
    rows = together(parts)
    merged = replace(rows, band=rows.band[:0]).merged(grouping, classes).centroids
    return Condensed(without_copies(rows.band), rows.origin, merged)


@dataclass(frozen=True, eq=False)
class Summary:
    """What `aggregate` makes of condensed rows."""

    rows: Condensed
    reduction: Reduction
    C: float

    @classmethod
    def of(cls, rows: Condensed, settings: Settings) -> "Summary":
        """The rows' weights already include those of their classes."""
        plain = replace(settings.quiet(), method="aggregate", class_weight=None)
        return cls(rows, reduce_rows(rows.centred(), plain), settings.C_range[0])

    @cached_property
    def machines(self) -> Machines:
        return machines_of(self.reduction)

    def kept(self) -> Rows:
        """In the user's own numbers."""
        band, indices = self.rows.band, self.reduction.indices
        kept = kept_by(self.reduction, np.append(band.numbers, self.rows.centroids.numbers))
        X, real = kept.X + self.rows.origin, indices[indices < len(band)]
        X[: len(real)] = band.X[real]
        return replace(kept, X=X, weights=kept.every_weight)

    @cached_property
    def models(self) -> list[tuple[tuple[int, int], Floats, float]]:
        """Each pair's normal and intercept. Where the intercept is an interval, so are its ends."""
        found = []
        for pair, penalties in self.rows.pairs(self.C):
            machine = self.machines[pair.codes]
            assert machine.normal is not None
            low, high = optimal_intercepts(pair.X @ machine.normal, Dual(pair.signs, penalties))
            slack = _SAME_INTERCEPT * (1 + abs(machine.intercept))
            ends = [low + slack, high - slack] if high - low > 2 * slack else []
            found += [(pair.codes, machine.normal, it) for it in (machine.intercept, *ends)]
        return found


def lower_bounds(rows: Condensed, machines: Machines, C: float) -> dict[tuple[int, int], float]:
    """On the objective of each pair of classes, for all the rows that were condensed."""
    return {
        pair.codes: merging.lower_bound(
            machines[pair.codes], pair.X, pair.signs, penalties, pair.numbers >= len(rows.band)
        )
        for pair, penalties in rows.pairs(C)
    }


def machines_of(reduction: Reduction) -> Machines:
    evidence: Any = reduction._evidence
    machines: Machines = evidence.machines
    return machines


def model_of(machine: Machine) -> Floats:
    assert machine.normal is not None
    return np.append(machine.normal, machine.intercept)


def codes_among(rows: Rows, classes: tuple[Any, ...]) -> Ints:
    codes, present = encode(rows.y)
    if any(label not in classes for label in present):
        raise ChangedError
    return np.array([classes.index(label) for label in present], np.int32)[codes]


def without_copies(rows: Rows) -> Rows:
    """The first copy of each row has the weight of all."""
    # Rows that differ in a random projection are no copies, and numbers sort faster than rows.
    shadows = np.einsum("ij,j->i", rows.X, np.random.default_rng(0).random(rows.X.shape[1]))
    if len(np.unique(shadows)) == len(rows):
        return rows
    first, copies = distinct(rows.X, encode(rows.y)[0])
    return replace(rows[first], weights=np.bincount(copies, rows.every_weight).astype(float))
