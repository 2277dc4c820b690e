"""Finding the rows that repeat earlier ones."""

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask


def first_copies(*blocks: Floats | Ints) -> Ints:
    """For each row of the blocks side by side, the first row that equals it."""
    rows = np.ascontiguousarray(np.column_stack(blocks) + 0.0, float)  # which turns -0 into 0
    keys = rows.view(f"V{8 * rows.shape[1]}").ravel()  # bytes sort far faster than rows of numbers
    first, copies = np.unique(keys, return_index=True, return_inverse=True)[1:]
    return first[copies]


def distinct(*blocks: Floats | Ints) -> tuple[Ints, Ints]:
    """The positions of the first copies, in order, and for each row which of those it equals."""
    firsts = first_copies(*blocks)
    is_first = firsts == np.arange(len(firsts))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]


def repeated(keys: Floats | Ints) -> Mask:
    """For each key, whether it has come before."""
    order = np.argsort(keys, kind="stable")
    is_repeat = np.zeros(len(keys), bool)
    is_repeat[order[1:]] = np.diff(keys[order]) == 0
    return is_repeat
