"""Dask arrays and data frames, as delayed pieces of X and y that match row for row."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints
from psvopt.data.samples import as_labels
from psvopt.errors import InputError
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.candidates import SAMPLE_ROWS, candidates, changed, sample_of
from psvopt.reduction.streams.cluster import for_tasks, merged, shared
from psvopt.reduction.streams.pieces import Piece, pieces_of
from psvopt.reduction.streams.rows import Rows, all_classes, joined


@dataclass(frozen=True, eq=False)
class Partitions:
    pieces: list[Piece]
    starts: Ints  # the number of each piece's first row, and then the number of rows
    sample: Rows

    @classmethod
    def of(cls, X: Any, y: Any, exact: bool = False) -> "Partitions":
        """One pass counts the rows of each piece, and draws the sample."""
        pieces = _matching_pieces(X, y, exact)
        look = partial(_count_and_sample, most=SAMPLE_ROWS // len(pieces), exact=exact)
        found = dask.compute(*(it.task("psvopt-sample", look, k) for k, it in enumerate(pieces)))
        starts = np.cumsum([0, *(count for _, count in found)])
        if not starts[-1]:
            raise InputError("X has no rows")
        samples = [rows.after(start) for (rows, _), start in zip(found, starts, strict=False)]
        all_classes(rows.classes() for rows in samples)
        return cls(pieces, starts, joined(samples))

    @property
    def n_rows(self) -> int:
        return int(self.starts[-1])

    def candidates(self, pilot: Rows, settings: Settings) -> Rows:
        sift = partial(_sift, settings=for_tasks(settings))
        ends, common = self.starts.tolist(), shared(pilot)
        leaves = [
            piece.task("psvopt-candidates", sift, common, start, end)
            for piece, start, end in zip(self.pieces, ends, ends[1:], strict=False)
            if start < end
        ]
        return merged(leaves, settings)[0]

    def row(self, i: int) -> Rows:
        k = int(np.searchsorted(self.starts, i, side="right")) - 1
        start = int(self.starts[k])
        row: Rows = self.pieces[k].task("psvopt-row", _row, i - start).compute()
        return row.after(start)

    def labels(self) -> NDArray[Any]:
        parts = dask.compute(*(dask.delayed(as_labels)(piece.y) for piece in self.pieces))
        return np.concatenate([part for part in parts if len(part)])


def _count_and_sample(X: Any, y: Any, partition: int, most: int, exact: bool) -> tuple[Rows, int]:
    try:
        rows = Rows.of(X, y, exact)
        return sample_of(rows, most), len(rows)
    except InputError as error:
        raise InputError(f"in partition {partition}, {error}") from None


def _sift(
    X: Any, y: Any, pilot: Rows, start: int, end: int, settings: Settings
) -> tuple[Rows, int]:
    rows = Rows.of(X, y)
    if len(rows) != end - start:
        raise changed()
    return candidates([rows.after(start)], pilot, settings), len(rows)


def _row(X: Any, y: Any, position: int) -> Rows:
    return Rows.of(X, y)[[position]]


def _matching_pieces(X: Any, y: Any, exact: bool) -> list[Piece]:
    X = X if dask.is_dask_collection(X) else da.from_array(Rows.of(X, np.zeros(len(X)), exact).X)
    if X.ndim != 2:
        raise InputError(f"X must have two dimensions, rows by features, but it has {X.ndim}")
    features, sizes = _pieces(X), _known_sizes(X)
    if not dask.is_dask_collection(y):
        return pieces_of(features, _cut(as_labels(y), sizes or _counted(features)))
    labels, label_sizes = _pieces(y), _known_sizes(y)
    if len(features) != len(labels) or (sizes and label_sizes and sizes != label_sizes):
        sizes, label_sizes = sizes or _counted(features), label_sizes or _counted(labels)
        labels = _cut_anew(labels, label_sizes, sizes)
    return pieces_of(features, labels)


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


def _cut(labels: NDArray[Any], sizes: tuple[int, ...]) -> list[Any]:
    _require_as_many(sum(sizes), len(labels))
    return [dask.delayed(part, traverse=False) for part in np.split(labels, np.cumsum(sizes)[:-1])]


def _require_as_many(rows: int, labels: int) -> None:
    if rows != labels:
        raise InputError(f"X has {rows:,} rows, but y has {labels:,} labels")


def _cut_anew(labels: list[Any], old: tuple[int, ...], new: tuple[int, ...]) -> list[Any]:
    _require_as_many(sum(new), sum(old))
    blocks = [
        da.from_delayed(dask.delayed(as_labels)(piece), (size,), dtype=object)
        for piece, size in zip(labels, old, strict=True)
        if size
    ]
    return _pieces(da.concatenate(blocks).rechunk((new,))) if blocks else labels[:1] * len(new)
