"""Running a pass over the rows on Dask, whichever scheduler is in force."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from psvopt._base.arrays import slices
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction.settings import Settings

_T = TypeVar("_T")
_FAN_IN = 8
_SECONDS_TO_CONNECT = 10


def for_tasks(settings: Settings) -> Settings:
    """Dask already runs a task on each core."""
    return replace(settings.quiet(), n_jobs=settings.n_jobs or 1)


def gathered(leaves: Sequence[Any], combine: Callable[[Sequence[_T]], _T]) -> list[_T]:
    """Compute delayed values, and combine them on the workers until a few are left, in order."""
    import dask

    merge = dask.delayed(partial(_call_on_all, combine), name="psvopt-merge")
    while len(leaves) > _FAN_IN:
        leaves = [merge(*leaves[part]) for part in slices(len(leaves), _FAN_IN)]
    return list(dask.compute(*leaves))


def shared(value: Any) -> Any:
    """One entry of the graph, however many tasks use it."""
    import dask

    return dask.delayed(value, traverse=False)


@contextmanager
def connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: install psvopt with the extra `dask`") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            yield
        except (KilledWorker, CancelledError) as error:
            raise UnprovedError(f"the cluster did not finish: {error}") from None


def _call_on_all(combine: Callable[[Sequence[_T]], _T], *parts: _T) -> _T:
    return combine(parts)
