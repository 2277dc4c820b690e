"""How far printing may have moved the values in a file."""

import re

import numpy as np

from psvopt._base.arrays import Floats, Ints

_MIN_DIGITS = 6  # printf gives six unless told otherwise, so a file of shorter values is exact
_MIN_DECIMALS = 4
_MANY = 10  # values that are cut to one length show the format, where one or two may be prices


def printed_digits(numeral: str) -> int:
    """The significant ones, with trailing zeros, whatever marks stand between them."""
    return len(re.sub(r"[eEdD][+-]?\d+$|\D", "", numeral).lstrip("0"))


def rounding_errors(x: Floats, printed: Ints, known_digits: int) -> tuple[Floats, int]:
    """The most by which each value was moved, and the digits that were kept: 0 if all of them.

    Writers drop trailing zeros, so the last place is the finest that the file shows anywhere. No
    value is coarser than it is printed, and one with no printed digits is exact.
    """
    is_rounded = (printed > 0) & (x != 0)
    first = np.floor(np.log10(abs(x), where=is_rounded, out=np.zeros(len(x)))) + 1
    digits = known_digits or int(printed.max(initial=0))
    last = first - digits
    if not known_digits:
        is_whole = x == np.rint(x)
        shown = printed[is_rounded & (~is_whole | (printed < first))].max(initial=0)
        if shown < _MIN_DIGITS:
            return np.zeros(len(x)), 0
        # A whole number is meant as it stands if it is round, as 1e6 is, or longer than any other.
        is_round = np.fmod(x, 10.0 ** np.clip(first - _MIN_DIGITS // 2, 0, None)) == 0
        is_round &= (printed < first) | (np.count_nonzero(printed == shown) < _MANY)
        is_rounded &= ~(is_whole & (is_round | (printed > shown)))
        if (decimals := (printed - first)[is_rounded].max(initial=0)) >= _MIN_DECIMALS:
            last = np.maximum(last, -decimals)
    return is_rounded * 10.0 ** np.minimum(last, first - printed) / 2, digits
