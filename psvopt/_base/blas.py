"""Keeping BLAS's threads out of the way of our own."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

from psvopt._base.threads import thread_count

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each small product, BLAS's idle threads spin on the cores that our own need.

    The limit is the whole process's, so it is lifted only when its last user leaves.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@contextmanager
def threads_for(n_jobs: int | None) -> Iterator[int]:
    """Their number. If it is one, BLAS gets no more either."""
    threads = thread_count(n_jobs)
    with one_blas_thread() if threads == 1 else nullcontext():
        yield threads


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
