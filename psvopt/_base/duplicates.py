"""Finding the rows that repeat earlier ones."""

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._native import duplicates


def distinct(*blocks: Floats | Ints) -> tuple[Ints, Ints]:
    """The first copies among the blocks' rows side by side, and which of those each row equals."""
    rows = np.add(np.column_stack(blocks), 0.0, order="C", dtype=float)  # which turns -0 into 0
    return duplicates.distinct(rows.view(np.uint64))


def first_copies(*blocks: Floats | Ints) -> Ints:
    """For each row, the first row that equals it."""
    firsts, copies = distinct(*blocks)
    return firsts[copies]


def repeated(keys: Floats | Ints) -> Mask:
    """For each key, whether it has come before."""
    order = np.argsort(keys, kind="stable")
    is_repeat = np.zeros(len(keys), bool)
    is_repeat[order[1:]] = np.diff(keys[order]) == 0
    return is_repeat
