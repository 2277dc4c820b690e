"""Threads that take turns at their Python, and work side by side only in long compiled calls.

Each small NumPy operation hands the GIL to a waiting thread, and waking one costs more than the
operation. A turn guards no data, so a thread that has waited long goes on without it.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE = 0.005  # seconds


class _Own(threading.local):
    turn: threading.Lock | None = None


_own = _Own()


@contextmanager
def in_turn(turn: threading.Lock | None) -> Iterator[None]:
    """Without a lock, nothing waits."""
    _take(turn)
    try:
        yield
    finally:
        _give_up()


@contextmanager
def out_of_turn() -> Iterator[None]:
    turn = _give_up()
    yield
    _take(turn)


def _take(turn: threading.Lock | None) -> None:
    if turn and turn.acquire(timeout=_PATIENCE):
        _own.turn = turn


def _give_up() -> threading.Lock | None:
    turn, _own.turn = _own.turn, None
    if turn:
        turn.release()
    return turn
