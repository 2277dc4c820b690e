"""Where chunks of rows come from, and how a pass over them runs on Dask."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from psvopt._base.arrays import slices
from psvopt.data.chunks import FAN_IN, Combine, Rows
from psvopt.reduction.streams.sampling import Sample

_T = TypeVar("_T")
_MAX_CELLS_WHOLE = 2**23


class Source(Protocol):
    """Numbered rows that can be read any number of times: data files, or Dask data."""

    @property
    def is_distributed(self) -> bool:
        """Whether Dask reads the chunks, several at once."""

    @property
    def size(self) -> float:
        """The number of values, or infinity if that is not known."""

    def pilot(self) -> Rows:
        """A few rows of every class."""

    def sample(self) -> Sample:
        """Rows that stand for all."""

    def gather(
        self, work: Callable[[Rows], _T], combine: Combine[_T], min_cells: int = 0
    ) -> list[_T]:
        """One pass: `work` on each chunk, and `combine` on neighbours until a few are left.

        Where it costs no traffic, smaller chunks are first joined to `min_cells` values.
        """

    def whole(self) -> Rows:
        """All rows, in memory."""


def is_large(source: Source) -> bool:
    """Whether it pays to read the rows several times, and not to hold them."""
    return source.is_distributed or source.size > _MAX_CELLS_WHOLE


def gathered(leaves: Sequence[Any], combine: Combine[_T]) -> list[_T]:
    """Compute delayed values, and combine them on the workers until a few are left, in order."""
    import dask

    merge = dask.delayed(lambda *parts: combine(parts), name="psvopt-merge")
    while len(leaves) > FAN_IN:
        leaves = [merge(*leaves[part]) for part in slices(len(leaves), FAN_IN)]
    return list(dask.compute(*leaves))


def shared(value: Any) -> Any:
    """One entry of the graph, however many tasks use it."""
    import dask

    return dask.delayed(value, traverse=False)
