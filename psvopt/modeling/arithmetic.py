"""Sums and products of numbers as their user typed them, so that 0.1 + 0.2 is 0.3.

Short decimals are scaled to whole numbers, on which floats make no error. Any other numbers were
computed rather than typed, and get the arithmetic of floats.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base import decimals
from psvopt._base.arrays import Floats, Matrix

_SHORT = 1e15  # every decimal of 15 digits has a float of its own
_MAX_PLACES = 22  # floats hold the powers of ten up to this one
_TYPED_DIGITS = 11
_NOISE = 1e-13  # a few hundred roundings


class _Decimals(NamedTuple):
    """Numbers that `places` digits after the point write. None is above `largest` in size."""

    places: int
    largest: float


def are_short(values: Matrix) -> bool:
    """Whether all are whole numbers or decimals of up to 15 digits."""
    return _decimals(values) is not None


def is_noise(total: Any, size: Any) -> Any:
    """Whether computed terms of this size have cancelled, and left only their rounding errors."""
    return (total != 0) & (abs(total) / _NOISE < size)


def typed_sum(a: Matrix, b: Matrix) -> Matrix:
    places = _common_places(a, b) or 0
    return _shrunk(_whole(a, places) + _whole(b, places), places)


def constant_sum(a: Floats, b: Floats) -> tuple[Floats, str | None]:
    """``a + b`` as they were typed, and the first sum of typed numbers that a float cannot hold."""
    total = a + b
    if not (np.count_nonzero(a) and np.count_nonzero(b)):
        return total, None
    both = (a != 0) & (b != 0) & np.isfinite(total)
    a, b = a[both], b[both]
    if (places := _common_places(a, b)) is not None:
        total[both] = _shrunk(_whole(a, places) + _whole(b, places), places)
    elif are_typed(np.append(a, b)):
        for x, y in zip(a.tolist(), b.tolist(), strict=True):
            if Fraction(repr(x)) + Fraction(repr(y)) != Fraction(repr(x + y)):
                return total, f"the constants {x} and {y} have a sum"
    return total, None


def typed_product(
    multiply: Callable[[Any, Any], Matrix], a: Matrix, b: Matrix, terms: int = 1
) -> Matrix:
    """``multiply(a, b)``, each entry of which is a sum of up to `terms` products."""
    if (first := _decimals(a)) and (second := _decimals(b)):
        places = first.places + second.places
        if (
            0 < places <= _MAX_PLACES
            and first.largest * second.largest * terms * 10**places < _SHORT
        ):
            return _shrunk(multiply(_whole(a, first.places), _whole(b, second.places)), places)
    return multiply(a, b)


def in_whole_units(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    """Both times one power of ten, if that makes them whole. A quotient is then rounded once."""
    places = _common_places(a, b) or 0
    return _whole(a, places), _whole(b, places)


def are_typed(values: Floats) -> bool:
    """Whether none has the many digits that a quotient, or other arithmetic in floats, leaves."""
    return decimals.are_short(values[values % 1 != 0], _TYPED_DIGITS)


def _common_places(a: Matrix, b: Matrix) -> int | None:
    if (first := _decimals(a)) and (second := _decimals(b)):
        places = max(first.places, second.places)
        if (first.largest + second.largest) * 10**places < _SHORT:
            return places
    return None


def _decimals(matrix: Matrix) -> _Decimals | None:
    values, places = matrix if isinstance(matrix, np.ndarray) else matrix.data, 0
    if not values.size:
        return _Decimals(0, 0.0)
    value, largest = float(values.flat[0]), None
    while True:
        if value % 1:  # true of a NaN too
            needed = -int(Decimal(repr(value)).as_tuple().exponent) if math.isfinite(value) else 0
            if not places < needed <= _MAX_PLACES or abs(value) * 10**needed >= _SHORT:
                return None
            places = needed
        largest = largest or max(float(values.max()), -float(values.min()))
        if places and not largest * 10**places < _SHORT:
            return None
        off = (_shrunk(_whole(values, places), places) if places else np.rint(values)) != values
        if not off.any():
            return _Decimals(places, largest)
        value = float(values.flat[off.argmax()])
        if not value % 1:
            return None


def _whole(matrix: Matrix, places: int) -> Matrix:
    return _entrywise(matrix, lambda values: np.rint(values * 10.0**places)) if places else matrix


def _shrunk(matrix: Matrix, places: int) -> Matrix:
    return _entrywise(matrix, lambda values: values / 10.0**places) if places else matrix


def _entrywise(matrix: Matrix, change: Callable[[Floats], Floats]) -> Matrix:
    if not sparse.issparse(matrix):
        return change(matrix)
    return type(matrix)((change(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
