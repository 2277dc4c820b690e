"""Dask arrays and data frames, as delayed pieces of X and y that match row for row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import repeat
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints, as_floats
from psvopt.data.samples import as_labels
from psvopt.errors import InputError
from psvopt.reduction.streams.cluster import gathered, shared
from psvopt.reduction.streams.pieces import Piece, pieces_of
from psvopt.reduction.streams.rows import ChangedError, Rows

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Partitions:
    pieces: list[Piece]
    starts: Ints  # the number of each piece's first row, and then the number of rows

    @classmethod
    def of(
        cls, X: Any, y: Any, weights: Any, exact: bool, sample: Callable[[Rows, int], _T]
    ) -> tuple["Partitions", list[_T]]:
        """One pass counts the rows of each piece, and takes ``sample(rows, number of pieces)``."""
        pieces = _matching_pieces(X, y, weights, exact)
        look = partial(_count_and_sample, sample, len(pieces), exact)
        found = dask.compute(*(it.task("psvopt-sample", look, k) for k, it in enumerate(pieces)))
        starts = np.cumsum([0, *(count for count, _ in found)])
        if not starts[-1]:
            raise InputError("X has no rows")
        return cls(pieces, starts), [drawn for _, drawn in found]

    @property
    def n_rows(self) -> int:
        return int(self.starts[-1])

    def tasks(
        self,
        name: str,
        function: Callable[..., Any],
        arguments: Iterable[tuple[Any, ...]],
        exact: bool = False,
    ) -> list[Any]:
        """``function(rows, *its arguments)`` for each piece that has rows, delayed."""
        ends, call = self.starts.tolist(), partial(_on_rows, function, exact)
        spans = [it for it in zip(self.pieces, ends, ends[1:], strict=False) if it[1] < it[2]]
        return [
            piece.task(name, call, start, end, *own)
            for (piece, start, end), own in zip(spans, arguments, strict=False)
        ]

    def tasks_of(self, name: str, work: Callable[[Rows], Any]) -> list[Any]:
        """The same `work` for each, which is sent to a worker only once."""
        return self.tasks(name, _apply, repeat((shared(work),)))

    def read(self, work: Callable[[Rows], _T], combine: Callable[[Sequence[_T]], _T]) -> _T:
        return combine(gathered(self.tasks_of("psvopt-pass", work), combine))

    def row(self, i: int) -> Rows:
        k = int(np.searchsorted(self.starts, i, side="right")) - 1
        start = int(self.starts[k])
        row: Rows = self.pieces[k].task("psvopt-row", _row, i - start).compute()
        return row.after(start)

    def labels(self) -> NDArray[Any]:
        parts = dask.compute(*(dask.delayed(as_labels)(piece.y) for piece in self.pieces))
        return np.concatenate([part for part in parts if len(part)])


def _rows_of(parts: Sequence[Any], exact: bool = False) -> Rows:
    X, y, *weights = parts
    return Rows.of(X, y, exact, *weights)


def _count_and_sample(
    sample: Callable[[Rows, int], _T], count: int, exact: bool, parts: Sequence[Any], number: int
) -> tuple[int, _T]:
    try:
        rows = _rows_of(parts, exact)
        return len(rows), sample(rows, count)
    except InputError as error:
        raise InputError(f"in partition {number}, {error}") from None


def _on_rows(
    function: Callable[..., _T], exact: bool, parts: Sequence[Any], start: int, end: int, *args: Any
) -> _T:
    rows = _rows_of(parts, exact)
    if len(rows) != end - start:
        raise ChangedError
    return function(rows.after(start), *args)


def _apply(rows: Rows, work: Callable[[Rows], _T]) -> _T:
    return work(rows)


def _row(parts: Sequence[Any], position: int) -> Rows:
    return _rows_of(parts)[[position]]


def _matching_pieces(X: Any, y: Any, weights: Any, exact: bool) -> list[Piece]:
    X = X if dask.is_dask_collection(X) else da.from_array(Rows.of(X, np.zeros(len(X)), exact).X)
    if X.ndim != 2:
        raise InputError(f"X must have two dimensions, rows by features, but it has {X.ndim}")
    features = _pieces(X)
    sizes = cache(lambda: _known_sizes(X) or _counted(features))

    def matching(column: Any, what: str) -> list[Any]:
        if not dask.is_dask_collection(column):
            _require_as_many(sum(sizes()), len(column), what)
            return list(map(shared, np.split(column, np.cumsum(sizes())[:-1])))
        own, own_sizes = _pieces(column), _known_sizes(column)
        if len(own) == len(features) and not (_known_sizes(X) and own_sizes not in ((), sizes())):
            return own
        own_sizes = own_sizes or _counted(own)
        _require_as_many(sum(sizes()), sum(own_sizes), what)
        return _cut_anew(own, own_sizes, sizes())

    labels = matching(y if dask.is_dask_collection(y) else as_labels(y), "y has {:,} labels")
    if weights is None:
        return pieces_of(features, labels)
    if not dask.is_dask_collection(weights):
        weights = as_floats(weights, "sample_weight")
        weights = weights if weights.ndim else np.broadcast_to(weights, sum(sizes()))
    return pieces_of(features, labels, matching(weights, "sample_weight has {:,} numbers"))


def _pieces(data: Any) -> list[Any]:
    """Unoptimised, so that X and y share the tasks that they have in common."""
    if not isinstance(data, da.Array):
        return list(data.to_delayed(optimize_graph=False))
    whole_rows = data.rechunk(dict.fromkeys(range(1, data.ndim), -1)) if data.ndim > 1 else data
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _known_sizes(data: Any) -> tuple[int, ...]:
    is_known = isinstance(data, da.Array) and not np.isnan(data.shape[0])
    return tuple(data.chunks[0]) if is_known else ()


def _counted(pieces: list[Any]) -> tuple[int, ...]:
    return tuple(dask.compute(*map(dask.delayed(len), pieces)))


def _require_as_many(rows: int, count: int, what: str) -> None:
    if rows != count:
        raise InputError(f"X has {rows:,} rows, but {what.format(count)}")


def _cut_anew(labels: list[Any], old: tuple[int, ...], new: tuple[int, ...]) -> list[Any]:
    blocks = [
        da.from_delayed(dask.delayed(as_labels)(piece), (size,), dtype=object)
        for piece, size in zip(labels, old, strict=True)
        if size
    ]
    return _pieces(da.concatenate(blocks).rechunk((new,))) if blocks else labels[:1] * len(new)
