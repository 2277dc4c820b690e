"""Dask arrays and data frames as a source, in partitions of X and y that match row for row."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.optimization import cull
from dask.sizeof import sizeof
from numpy.typing import NDArray

from psvopt._base.arrays import Ints, as_floats, column_names, slices
from psvopt._base.labels import is_pandas
from psvopt._base.pickles import migrated
from psvopt.data.chunks import FAN_IN, ChangedError, Combine, Rows, all_classes, joined
from psvopt.data.samples import along_rows, as_labels
from psvopt.errors import InputError
from psvopt.reduction.streams.sampling import PILOT_ROWS, Sample, pilot_of

_T = TypeVar("_T")
_MAX_BYTES_TO_COPY = 2**16


@dataclass(frozen=True, eq=False)
class Partition:
    """Delayed rows, labels and weights, and all that makes them if that is theirs alone.

    With that `recipe` a task makes its own partition. Left to itself, Dask makes a block of X in
    one task and may hand it to another worker for the next.
    """

    X: Any
    y: Any
    recipe: dict[Any, Any] | None
    weights: Any = None

    def task(self, name: str, function: Callable[..., Any], *args: Any) -> Any:
        """``function([X, y, weights], *args)``, delayed. The weights may be absent."""
        parts = [it for it in (self.X, self.y, self.weights) if it is not None]
        if self.recipe is None:
            return dask.delayed(function, name)(parts, *args)
        keys = [it.key for it in parts]
        return dask.delayed(partial(_make_and_call, self.recipe, keys, function), name)(*args)


def _fused(*columns: list[Any]) -> list[Partition]:
    """From the delayed parts of X, of y and, if there are any, of the weights."""
    parts, delayed = list(zip(*columns, strict=True)), [it for column in columns for it in column]
    graphs = {id(graph): graph for graph in (it.dask for it in delayed)}.values()
    layers = (layer for graph in graphs for layer in getattr(graph, "layers", {}).values())
    if any(layer.annotations for layer in layers):  # the user has said where tasks are to run
        return [Partition(X, y, None, *weights) for X, y, *weights in parts]
    whole = {key: node for graph in graphs for key, node in graph.items()}
    nodes, needs = cull(whole, [it.key for it in delayed])
    users: Counter[Any] = Counter()
    recipes = [_ancestry(nodes, needs, [it.key for it in part], users) for part in parts]
    # Work that partitions have in common, such as a shuffle, must be done once.
    reused = (key for key, count in users.items() if count > 1)
    common = {key for key in reused if needs[key] or not _is_cheap(nodes[key])}
    return [
        Partition(X, y, recipe if recipe and common.isdisjoint(recipe) else None, *weights)
        for (X, y, *weights), recipe in zip(parts, recipes, strict=True)
    ]


def _ancestry(
    nodes: dict[Any, Any], needs: dict[Any, Any], keys: list[Any], users: Counter[Any]
) -> dict[Any, Any] | None:
    """None if some of it needs the scheduler, as persisted data does."""
    found, is_whole = {}, True
    while keys:
        key = keys.pop()
        if key in found:
            continue
        found[key] = nodes[key]
        users[key] += 1
        if key in needs[key] or "distributed" in type(nodes[key]).__module__:
            is_whole = False
        elif users[key] == 1:  # else it is common, and so is all that comes before it
            keys.extend(needs[key])
    return found if is_whole else None


def _is_cheap(node: Any) -> bool:
    """A small constant, such as the handle of a stored array."""
    return not dask.istask(node) and sizeof(node) <= _MAX_BYTES_TO_COPY


def _make_and_call(
    recipe: dict[Any, Any], keys: list[Any], function: Callable[..., Any], *args: Any
) -> Any:
    return function(dask.get(recipe, keys, callbacks=[]), *args)


@migrated("reduction:partitions")
@dataclass(eq=False)
class Partitions:
    """`pilot` or `sample` comes first: that pass also finds the number of each first row."""

    parts: list[Partition]
    exact: bool = False
    columns: tuple[Any, ...] = ()  # if X is a frame
    starts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # and then the end

    is_distributed, size = True, np.inf

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any, exact: bool) -> "Partitions":
        columns = column_names(X) if dask.is_dask_collection(X) else ()
        return cls(_matching(X, y, weights, exact), exact, columns)

    def pilot(self) -> Rows:
        samples = self._first_pass(partial(pilot_of, most=PILOT_ROWS // len(self.parts)))
        all_classes(rows.classes() for rows in samples)
        return joined(map(Rows.after, samples, self.starts))

    def sample(self) -> Sample:
        count = len(self.parts)
        samples = self._first_pass(lambda rows: Sample.of(rows, len(rows) * count))
        numbered = zip(samples, self.starts, strict=False)
        return Sample.joined([replace(it, rows=it.rows.after(start)) for it, start in numbered])

    def gather(
        self, work: Callable[[Rows], _T], combine: Combine[_T], min_cells: int = 0
    ) -> list[_T]:
        return gathered(self._tasks(work, repeat(())), combine)

    def whole(self) -> Rows:
        return joined(self.gather(Rows.copy, joined))

    def each(self, work: Callable[[Rows, Any], _T], arguments: Iterable[Any]) -> Sequence[_T]:
        """``work(rows, argument)`` for each partition that has rows."""
        return list(dask.compute(*self._tasks(work, ((shared(it),) for it in arguments))))

    def row(self, i: int) -> Rows:
        k = int(np.searchsorted(self.starts, i, side="right")) - 1
        one = replace(self, parts=self.parts[k : k + 1], starts=self.starts[k : k + 2])
        return one.gather(itemgetter([i - self.starts[k]]), joined)[0]

    def labels(self) -> NDArray[Any]:
        return np.concatenate(self.gather(attrgetter("y"), np.concatenate))

    def _first_pass(self, draw: Callable[[Rows], _T]) -> list[_T]:
        look = partial(_count_and_draw, draw, self.exact, self.columns)
        found = dask.compute(
            *(it.task("psvopt-sample", look, k) for k, it in enumerate(self.parts))
        )
        self.starts = np.cumsum([0, *(count for count, _ in found)])
        if not self.starts[-1]:
            raise InputError("X has no rows")
        return [drawn for _, drawn in found]

    def _tasks(self, work: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]) -> list[Any]:
        ends, once = self.starts.tolist(), shared(work)  # so that it goes to each worker once
        spans = [it for it in zip(self.parts, ends, ends[1:], strict=False) if it[1] < it[2]]
        return [
            part.task("psvopt-pass", partial(_on_rows, self.exact), start, end, once, *own)
            for (part, start, end), own in zip(spans, arguments, strict=False)
        ]


def gathered(leaves: Sequence[Any], combine: Combine[_T]) -> list[_T]:
    """Compute delayed values, and combine them on the workers until a few are left, in order."""
    merge = dask.delayed(lambda *parts: combine(parts), name="psvopt-merge")
    while len(leaves) > FAN_IN:
        leaves = [merge(*leaves[part]) for part in slices(len(leaves), FAN_IN)]
    return list(dask.compute(*leaves))


def shared(value: Any) -> Any:
    """One entry of the graph, however many tasks use it."""
    return dask.delayed(value, traverse=False)


def _count_and_draw(
    draw: Callable[[Rows], _T], exact: bool, columns: tuple[Any, ...], data: Sequence[Any], k: int
) -> tuple[int, _T]:
    X, y, *weights = data
    try:
        if columns and (own := column_names(X)) != columns:
            raise InputError(f"the columns are {list(own)}, but those of X are {list(columns)}")
        rows = Rows.of(X, y, exact, *weights)
        return len(rows), draw(rows)
    except InputError as error:
        raise InputError(f"in partition {k}, {error}") from None


def _on_rows(
    exact: bool, data: Sequence[Any], start: int, end: int, work: Callable[..., _T], *args: Any
) -> _T:
    X, y, *weights = data
    rows = Rows.of(X, y, exact, *weights)
    if len(rows) != end - start:
        raise ChangedError
    return work(rows.after(start), *args)


def _matching(X: Any, y: Any, weights: Any, exact: bool) -> list[Partition]:
    frame = X if hasattr(X, "iloc") else None
    X = X if dask.is_dask_collection(X) else da.from_array(Rows.of(X, np.zeros(len(X)), exact).X)
    if X.ndim != 2:
        raise InputError(f"X must have two dimensions, rows by features, but it has {X.ndim}")
    features, known = _delayed(X), _known_sizes(X)
    sizes = cache(lambda: known or tuple(dask.compute(*map(dask.delayed(len), features))))

    def matching(column: Any, name: str, convert: Callable[[Any], Any], unit: str) -> list[Any]:
        if dask.is_dask_collection(column):
            own, own_sizes = _delayed(column), _known_sizes(column)
            is_cut_alike = len(own) == len(features) and (not known or own_sizes in ((), known))
            if is_cut_alike and not is_pandas(frame):
                return own
            if own_sizes and sum(own_sizes) == sum(sizes()):
                return _delayed(column.rechunk({0: sizes()}))
            column = column.compute()
        if is_pandas(column) and frame is not None:
            (index,) = dask.compute(frame.index)
            (column,) = along_rows(index.to_frame()[[]], **{name: column})
        column = convert(column)
        column = column if column.ndim else np.broadcast_to(column, sum(sizes()))
        if len(column) != sum(sizes()):
            raise InputError(f"X has {sum(sizes()):,} rows, but {name} has {len(column):,} {unit}")
        return list(map(shared, np.split(column, np.cumsum(sizes())[:-1])))

    columns = [features, matching(y, "y", as_labels, "labels")]
    if weights is not None:
        convert = partial(as_floats, what="sample_weight")
        columns.append(matching(weights, "sample_weight", convert, "numbers"))
    return _fused(*columns)


def _delayed(data: Any) -> list[Any]:
    """Unoptimised, so that X and y share the tasks that they have in common."""
    if not isinstance(data, da.Array):
        return list(data.to_delayed(optimize_graph=False))
    whole_rows = data.rechunk(dict.fromkeys(range(1, data.ndim), -1)) if data.ndim > 1 else data
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _known_sizes(data: Any) -> tuple[int, ...]:
    is_known = isinstance(data, da.Array) and not np.isnan(data.shape[0])
    return tuple(data.chunks[0]) if is_known else ()
