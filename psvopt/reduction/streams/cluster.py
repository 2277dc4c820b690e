"""Running the steps of a reduction in parts on Dask, whichever scheduler is in force."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from psvopt._base.arrays import slices
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.candidates import survivors
from psvopt.reduction.streams.rows import Rows, joined

_FAN_IN = 8
_SECONDS_TO_CONNECT = 10


def for_tasks(settings: Settings) -> Settings:
    """Dask already runs a task on each core."""
    return replace(settings.quiet(), n_jobs=settings.n_jobs or 1)


def merged(leaves: Sequence[Any], settings: Settings) -> tuple[Rows, int]:
    """Compute delayed pairs of candidates and a count of rows, and merge them in a tree."""
    import dask

    merge = dask.delayed(partial(_merge, settings=for_tasks(settings)), name="psvopt-merge")
    while len(leaves) > _FAN_IN:
        leaves = [merge(*leaves[part]) for part in slices(len(leaves), _FAN_IN)]
    found = dask.compute(*leaves)
    return joined(rows for rows, _ in found), sum(count for _, count in found)


def shared(rows: Rows) -> Any:
    """One entry of the graph, however many tasks use it."""
    import dask

    return dask.delayed(rows, traverse=False)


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


def _merge(*found: tuple[Rows, int], settings: Settings) -> tuple[Rows, int]:
    return survivors([rows for rows, _ in found], settings), sum(count for _, count in found)
