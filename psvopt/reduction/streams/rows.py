"""Some rows of a larger data set, each with its number there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, as_floats
from psvopt.data.samples import as_labels, as_rows, encode
from psvopt.errors import InputError
from psvopt.proofs.certificates import Optimal
from psvopt.reduction import forecast
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings

Options: TypeAlias = Mapping[str, Any]  # keyword arguments of `reduce`

MADE_UP = -1  # the number of a row that is not in the data, such as a centroid


@dataclass(frozen=True, eq=False)
class Rows:
    """In the order of their numbers, with made-up rows last."""

    X: Floats
    y: NDArray[Any]
    numbers: Ints

    @classmethod
    def of(cls, X: Any, y: Any) -> "Rows":
        """A user's chunk, which may be empty or hold one class."""
        labels = as_labels(y)
        shape: Any = getattr(X, "shape", ())
        is_empty = len(shape) == 2 and not shape[0]
        rows = np.zeros(shape) if is_empty else as_rows(X)
        if len(labels) != len(rows):
            raise InputError(f"X has {len(rows):,} rows, but y has {len(labels):,} labels")
        return cls(rows, labels, np.arange(len(rows)))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(self.X[chosen], self.y[chosen], self.numbers[chosen])

    def copy(self) -> "Rows":
        return self[np.arange(len(self))]

    def classes(self) -> tuple[Any, ...]:
        return encode(self.y)[1]

    def after(self, count: int) -> "Rows":
        """The same rows, where `count` others come before them."""
        return replace(self, numbers=self.numbers + count * (self.numbers != MADE_UP))


def joined(parts: Iterable[Rows]) -> Rows:
    """The rows of all parts. One that is in several parts is taken once."""
    given = list(parts)
    full = [part for part in given if len(part)] or given[:1]
    if len(full) == 1:
        return full[0]
    rows = Rows(
        np.concatenate([part.X for part in full]),
        _joined_labels([part.y for part in full]),
        np.concatenate([part.numbers for part in full]),
    )
    if rows.numbers[0] != MADE_UP and (np.diff(rows.numbers) > 0).all():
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


def reduce_rows(rows: Rows, options: Options) -> Reduction:
    """`reduce`, but a clash names rows by their numbers, and its proof is on those rows alone."""
    try:
        with forecast.silenced():
            return reduce_in_memory(rows.X, rows.y, Settings(**options))
    except NotSeparableError as error:
        if isinstance(proof := error.certificate, Optimal):
            error.certificate = Optimal(proof.x, proof.duals[proof.duals != 0])
        raise error._renumbered(rows.numbers) from None


def kept_by(reduction: Reduction, numbers: Ints) -> Rows:
    """The rows of a reduction, where `numbers` are those of the rows that it kept."""
    made_up = np.full(reduction.n_synthetic, MADE_UP)
    X = np.array(as_floats(reduction.X, "X"))
    return Rows(X, np.array(as_labels(reduction.y)), np.append(numbers, made_up))


def _joined_labels(parts: list[NDArray[Any]]) -> NDArray[Any]:
    kinds = {part.dtype.kind for part in parts}
    is_safe = len(kinds) == 1 or kinds <= set("bif")  # else NumPy would round, or make text
    return np.concatenate(parts if is_safe else [part.astype(object) for part in parts])
