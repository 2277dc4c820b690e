"""Solving a problem of many rows on a few of them, to which the violators are added.

An answer for some of the rows is the answer for all, if it suits the others too.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from psvopt._base.arrays import Ints

_Answer = TypeVar("_Answer")
_NO_ROWS = np.zeros(0, np.int64)


class Review(NamedTuple):
    """What a look at all rows says of an answer. ``Review()`` accepts it."""

    violators: Ints = _NO_ROWS  # the worst first; those of the subset itself are ignored
    room: int | None = None  # the most to add, or None for all
    idle: Ints = _NO_ROWS  # rows of the subset that may leave it


def solve_on_subset(
    rows: Ints, solve: Callable[[Ints], _Answer], review: Callable[[_Answer, Ints], Review]
) -> _Answer:
    """The first answer whose review names no violator outside its subset.

    `rows` are the first subset; later ones are sorted. The loop ends, since every round adds a row
    and no row leaves twice.
    """
    have_left: Ints = _NO_ROWS
    while True:
        answer = solve(rows)
        violators, room, idle = review(answer, rows)
        violators = _without(violators, rows)
        if not len(violators):
            return answer
        if len(idle):
            leaving = _without(idle, have_left)
            rows, have_left = _without(rows, leaving), np.append(have_left, leaving)
        rows = np.sort(np.append(rows, _chosen(violators, room)))


def _without(rows: Ints, others: Ints) -> Ints:
    return rows[~np.isin(rows, others, kind="table")] if len(rows) and len(others) else rows


def _chosen(violators: Ints, room: int | None) -> Ints:
    """The worst rows lie together, so half of the room goes to a spread of the others."""
    if room is None or len(violators) <= room:
        return violators
    worst, others = np.split(violators, [room // 2])
    count = max(room - len(worst), 1)
    return np.append(worst, others[np.arange(count) * len(others) // count])
