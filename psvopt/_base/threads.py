"""Spreading work over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count

from psvopt.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_cores = cache(cpu_count)  # each count reads the limits of the container anew


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, int(_cores()) + 1 + (n_jobs or -1))


def in_threads(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    threads: int,
    cancel: Callable[[], None] = lambda: None,
) -> list[_Result]:
    """The results in order. On Ctrl-C, `cancel` tells the items under way to stop."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    waiting, results = deque(enumerate(items)), {}

    def take_turns() -> None:
        while True:
            try:
                position, item = waiting.popleft()
            except IndexError:
                return
            results[position] = work(item)

    # The caller works too, and waits for no helper that has not begun, so calls may be nested.
    pool = _pool(max(threads, _cores()) - 1)
    helpers = [pool.submit(take_turns) for _ in range(min(threads, len(items)) - 1)]
    try:
        take_turns()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        waiting.clear()
        cancel()
        wait([helper for helper in helpers if not helper.cancel()])
    return [results[position] for position in range(len(items))]


def ahead(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Iterator[_Result]:
    """As `map`, but threads work on the next items while a result is in use."""
    # The threads end with the pool, unjoined. After an error it is the garbage collector that
    # closes a generator, in any thread and under any lock, so a join could wait for ever.
    pool, waiting = ThreadPoolExecutor(threads), deque[Future[_Result]]()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) > threads:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    """Its threads start on demand and then stay, so that a short call need not start any."""
    return ThreadPoolExecutor(size, "psvopt")


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
