"""Some rows of a larger data set, each with its number there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, first_rounded, require_exact
from psvopt.data.samples import Samples, along_rows, as_labels, as_rows, encode
from psvopt.data.weights import row_weights
from psvopt.errors import InputError
from psvopt.proofs.certificates import Optimal
from psvopt.reduction import forecast
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings

MADE_UP = -1  # the number of a row that is not in the data, such as a centroid


class ChangedError(InputError):
    def __str__(self) -> str:
        return (
            "the data changed between two readings. If its order or its values are random, store "
            "it first, or call persist() on it"
        )


@dataclass(frozen=True, eq=False)
class Rows:
    """In the order of their numbers, with made-up rows last. No weights means that each is 1."""

    X: Floats
    y: NDArray[Any]
    numbers: Ints
    weights: Floats | None = None

    @classmethod
    def of(cls, X: Any, y: Any, exact: bool = False, sample_weight: Any = None) -> "Rows":
        """A user's chunk, converted as by `as_samples`, but it may be empty or hold one class."""
        y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
        labels = as_labels(y)
        shape: Any = getattr(X, "shape", ())
        is_empty = len(shape) == 2 and not shape[0]
        rows = np.zeros(shape) if is_empty else as_rows(X)
        if exact and not is_empty:
            require_exact(first_rounded(X, "X"))
        if len(labels) != len(rows):
            raise InputError(f"X has {len(rows):,} rows, but y has {len(labels):,} labels")
        weights = row_weights(Samples(rows, np.zeros(len(rows), np.int8), ()), sample_weight, None)
        return cls(rows, labels, np.arange(len(rows)), weights)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Any) -> "Rows":
        weights = None if self.weights is None else self.weights[chosen]
        return Rows(self.X[chosen], self.y[chosen], self.numbers[chosen], weights)

    @property
    def every_weight(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def copy(self) -> "Rows":
        return self[np.arange(len(self))]

    def classes(self) -> tuple[Any, ...]:
        return encode(self.y)[1]

    def after(self, count: int) -> "Rows":
        """The same rows, where `count` others come before them."""
        return replace(self, numbers=self.numbers + count * (self.numbers != MADE_UP))

    def weighted(self, factors: Floats | None = None) -> "Rows":
        """With their weights multiplied by these, and without the rows that then have none."""
        rows = self if factors is None else replace(self, weights=self.every_weight * factors)
        return rows if rows.weights is None or rows.weights.all() else rows[rows.weights > 0]

    def weighted_by_class(self, class_weights: Mapping[Any, float] | None) -> "Rows":
        if not class_weights:
            return self.weighted()
        codes, classes = encode(self.y)
        own = {label: class_weights[label] for label in classes if label in class_weights}
        return self.weighted(row_weights(Samples(self.X, codes, classes), None, own or None))


def joined(parts: Iterable[Rows]) -> Rows:
    """The rows of all parts. One that is in several parts is taken once."""
    given = list(parts)
    full = [part for part in given if len(part)] or given[:1]
    if len(full) == 1:
        return full[0]
    has_weights = any(part.weights is not None for part in full)
    rows = Rows(
        np.concatenate([part.X for part in full]),
        _joined_labels([part.y for part in full]),
        np.concatenate([part.numbers for part in full]),
        np.concatenate([part.every_weight for part in full]) if has_weights else None,
    )
    leading = rows.numbers[: np.count_nonzero(rows.numbers != MADE_UP)]
    if (np.diff(leading, prepend=MADE_UP) > 0).all():  # the real rows come first, and in order
        return rows
    order = np.argsort(rows.numbers, kind="stable")
    made_up, real = np.split(order, [np.count_nonzero(rows.numbers == MADE_UP)])
    return rows[np.append(real[np.diff(rows.numbers[real], prepend=MADE_UP) > 0], made_up)]


def all_classes(groups: Iterable[Iterable[Any]]) -> tuple[Any, ...]:
    """The classes of several pieces. 1 in one piece and "1" in another is taken for a mistake."""
    pieces = [labels for labels in map(list, groups) if labels]
    numeric = [piece[0] for piece in pieces if all(isinstance(it, Number) for it in piece)]
    textual = [piece[0] for piece in pieces if all(isinstance(it, str) for it in piece)]
    if numeric and textual:
        raise InputError(
            f"one part of the data has numbers for labels, such as {numeric[0]!r}, and another "
            f"has text, such as {textual[0]!r}"
        )
    return encode([label for piece in pieces for label in piece])[1]


def reduce_rows(rows: Rows, settings: Settings) -> Reduction:
    """`reduce`, but a clash names rows by their numbers, and its proof is on those rows alone."""
    try:
        with forecast.silenced():
            return reduce_in_memory(rows.X, rows.y, settings, rows.weights)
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


def _joined_labels(parts: list[NDArray[Any]]) -> NDArray[Any]:
    kinds = {part.dtype.kind for part in parts}
    is_safe = len(kinds) == 1 or (kinds <= set("bif") and all(map(_fits_a_float, parts)))
    # Otherwise NumPy would round them, or turn them into text.
    return np.concatenate(parts if is_safe else [part.astype(object) for part in parts])


def _fits_a_float(labels: NDArray[Any]) -> bool:
    return bool((abs(labels.astype(float)) < FLOATS_HOLD_WHOLES_BELOW).all())
