"""Reducing numbered rows that are in memory: one step of a reduction in parts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.chunks import MADE_UP, Rows
from psvopt.data.samples import as_labels, as_rows, encode
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.streams.aggregates import Aggregate, Optima
from psvopt.reduction import forecast
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.methods.aggregate import machines_of
from psvopt.reduction.methods.hull import on_boundaries
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.svm.intercepts import optimal_intercepts

_SAME_INTERCEPT = 1e-9


def reduce_rows(rows: Rows, settings: Settings) -> Reduction:
    """`reduce`, but a clash names rows by their numbers, and its proof is on those rows alone."""
    try:
        with forecast.silenced():
            return reduce_in_memory(rows.X, rows.y, rows.weights, settings)
    except NotSeparableError as error:
        if isinstance(proof := error.certificate, Optimal):
            proof = Optimal(proof.x, proof.duals[proof.duals != 0])
        raise error._restated(rows=rows.numbers[error.rows], certificate=proof) from None


def kept_by(reduction: Reduction, numbers: Ints | None = None) -> Rows:
    """The rows of a reduction. `numbers` are those of all the rows that it was given."""
    real = reduction.indices if numbers is None else numbers[reduction.indices]
    made_up, weights = np.full(reduction.n_synthetic, MADE_UP), reduction.weights
    return Rows(
        np.array(as_rows(reduction.X, "the kept rows")),
        np.array(as_labels(reduction.y)),
        np.append(real, made_up),
        None if (weights == 1).all() else weights,
    )


def with_weights_of(rows: Rows, reduction: Reduction) -> Rows:
    """What a reduction that saw no weights has kept. A centroid gets those of its nearest rows."""
    kept = kept_by(reduction, rows.numbers)
    if rows.weights is None:
        return kept
    real, dropped = len(reduction.indices), np.delete(np.arange(len(rows)), reduction.indices)
    weights = rows.weights[reduction.indices]
    if reduction.n_synthetic:
        from sklearn.metrics import pairwise_distances_argmin

        nearest = pairwise_distances_argmin(
            rows.X[dropped] - kept.X[-1], kept.X[real:] - kept.X[-1]
        )
        weights = np.append(weights, np.bincount(nearest, rows.weights[dropped], len(kept) - real))
    return replace(kept, weights=weights)


def on_hulls(rows: Rows, settings: Settings) -> Rows:
    """The rows without the interior of each class's hull, which no rival can ever need.

    The proof is in floats and on the user's own features, so it serves no other reduction.
    """
    if settings.kernel != "linear" or settings.exact or not len(rows):
        return rows
    return rows[on_boundaries(rows.X, encode(rows.y)[0], settings)]


@dataclass(frozen=True, eq=False)
class Solution:
    """What the method `aggregate` makes of aggregated rows."""

    rows: Aggregate
    reduction: Reduction
    C: float

    @classmethod
    def of(cls, rows: Aggregate, settings: Settings) -> "Solution":
        """The rows' weights already include those of their classes."""
        plain = replace(settings.quiet(), method="aggregate", class_weight=None)
        return cls(rows, reduce_rows(rows.centred(), plain), settings.middle_C)

    def kept(self) -> Rows:
        """In the user's own numbers."""
        band, indices = self.rows.band, self.reduction.indices
        kept = kept_by(self.reduction, np.append(band.numbers, self.rows.centroids.numbers))
        X, real = kept.X + self.rows.origin, indices[indices < len(band)]
        X[: len(real)] = band.X[real]
        return replace(kept, X=X, weights=kept.every_weight)

    @cached_property
    def optima(self) -> Optima:
        machines, models = machines_of(self.reduction), []
        for pair, penalties in self.rows.pairs(self.C):
            machine = machines[pair.codes]
            assert machine.normal is not None
            low, high = optimal_intercepts(pair.X @ machine.normal, Dual(pair.signs, penalties))
            slack = _SAME_INTERCEPT * (1 + abs(machine.intercept))
            ends = [low + slack, high - slack] if high - low > 2 * slack else []
            models += [(pair.codes, machine.normal, it) for it in (machine.intercept, *ends)]
        return Optima(self.C, machines, models)


@dataclass(frozen=True)
class Moments:
    """Of all values in the rows so far, for ``gamma="scale"``. They add up by Chan's formula."""

    count: int = 0
    mean: float = 0.0
    variance: float = 0.0

    @classmethod
    def of(cls, X: Floats, settings: Settings) -> "Moments":
        """Empty if gamma does not depend on them."""
        if not X.size or settings.gamma != "scale" or "gamma" not in settings.svm_params(0):
            return cls()
        return cls(X.size, float(X.mean()), float(X.var()))

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share, step = other.count / max(count, 1), other.mean - self.mean
        within = (1 - share) * self.variance + share * other.variance
        return Moments(count, self.mean + share * step, within + share * (1 - share) * step * step)

    def gamma(self, settings: Settings, width: int) -> float:
        if settings.gamma == "scale":
            return 1 / (width * self.variance) if self.variance else 1.0
        return 1 / width if settings.gamma == "auto" else float(settings.gamma)
