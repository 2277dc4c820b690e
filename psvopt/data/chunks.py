"""Chunks of a larger data set, whose rows keep their numbers there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import distinct
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, first_rounded, require_exact
from psvopt.data.samples import Samples, along_rows, as_labels, as_rows, encode
from psvopt.data.weights import row_weights
from psvopt.errors import InputError

_T = TypeVar("_T")
Combine: TypeAlias = Callable[[Sequence[_T]], _T]

FAN_IN = 8  # results that are combined at once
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

    @classmethod
    def empty(cls, width: int) -> "Rows":
        return cls.of(np.zeros((0, width)), [])

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Any) -> "Rows":
        weights = None if self.weights is None else self.weights[chosen]
        return Rows(self.X[chosen], self.y[chosen], self.numbers[chosen], weights)

    @property
    def every_weight(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def indices(self) -> Ints:
        """The numbers of the rows that are not made up."""
        return self.numbers[self.numbers != MADE_UP]

    def samples(self) -> Samples:
        return Samples(self.X, *encode(self.y))

    def codes(self, classes: tuple[Any, ...]) -> Ints:
        """Each row's place among these classes."""
        codes, present = encode(self.y)
        if any(label not in classes for label in present):
            raise ChangedError
        return np.array([classes.index(label) for label in present], np.int32)[codes]

    def without_copies(self) -> "Rows":
        """The first copy of each row has the weight of all."""
        # Rows that differ in a random projection are no copies, and numbers sort faster than rows.
        direction = np.random.default_rng(0).random(self.X.shape[1])
        if len(np.unique(np.einsum("ij,j->i", self.X, direction))) == len(self):
            return self
        first, copies = distinct(self.X, encode(self.y)[0])
        return replace(self[first], weights=np.bincount(copies, self.every_weight).astype(float))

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
    """The classes of several parts. 1 in one part and "1" in another is taken for a mistake."""
    parts = [labels for labels in map(list, groups) if labels]
    numeric = [part[0] for part in parts if all(isinstance(it, Number) for it in part)]
    textual = [part[0] for part in parts if all(isinstance(it, str) for it in part)]
    if numeric and textual:
        raise InputError(
            f"one part of the data has numbers for labels, such as {numeric[0]!r}, and another "
            f"has text, such as {textual[0]!r}"
        )
    return encode([label for part in parts for label in part])[1]


class Gather(Protocol):
    def __call__(self, work: Callable[[Rows], _T], combine: Combine[_T]) -> list[_T]:
        """One pass: `work` on each chunk, and `combine` on neighbours until a few are left."""


def folded(results: Iterable[_T], combine: Combine[_T]) -> list[_T]:
    """Combine neighbours in a tree as they come, so that few are held at a time."""
    held: list[_T] = []
    for count, result in enumerate(results, 1):
        held.append(result)
        while count % FAN_IN == 0:
            held[-FAN_IN:], count = [combine(held[-FAN_IN:])], count // FAN_IN
    return held


def subset(samples: Samples, rows: Ints) -> Samples:
    """Some of the rows, among the classes that they have."""
    present, codes = np.unique(samples.codes[rows], return_inverse=True)
    classes = tuple(samples.classes[code] for code in present)
    return replace(samples, X=samples.X[rows], codes=codes, classes=classes)


def _joined_labels(parts: list[NDArray[Any]]) -> NDArray[Any]:
    kinds = {part.dtype.kind for part in parts}
    is_safe = len(kinds) == 1 or (kinds <= set("bif") and all(map(_fits_a_float, parts)))
    # Otherwise NumPy would round them, or turn them into text.
    return np.concatenate(parts if is_safe else [part.astype(object) for part in parts])


def _fits_a_float(labels: NDArray[Any]) -> bool:
    return bool((abs(labels.astype(float)) < FLOATS_HOLD_WHOLES_BELOW).all())
