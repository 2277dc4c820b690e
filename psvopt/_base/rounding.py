"""Finding the numbers that change when they become floats."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import as_floats, column_names, place
from psvopt.errors import InputError

FLOATS_HOLD_WHOLES_BELOW = 2.0**53

_Where = tuple[int, ...]


def first_rounded(given: Any, what: str) -> str | None:
    """Names the first number that exact arithmetic would not get back from its float.

    That arithmetic reads a float as the shortest decimal that prints it, so ``Fraction(1, 10)``
    survives, and ``Fraction(1, 3)`` and ``2**60`` do not. `given` is what `as_floats` has accepted.
    """
    if _is_surely_exact(given):
        return None
    return _first(given, what, lambda value: _exactly(value) != Fraction(repr(float(value))))


def require_exact(rounded: str | None) -> None:
    """Refuse an exact proof where `first_rounded` has found something."""
    if rounded:
        raise InputError(
            f"{rounded}, which a float cannot hold, so an exact proof would be about other "
            "numbers. Scale or shift them to whole numbers below 2**53 or decimals of 15 digits, "
            "or convert them to floats yourself"
        )


def require_wholes_unrounded(given: Any, what: str) -> None:
    """Rounding would merge distinct rows, such as timestamps in nanoseconds."""
    found = _first(given, what, lambda it: isinstance(it, Integral) and int(it) != int(float(it)))
    if found:
        raise InputError(
            f"{found}, which a float cannot hold: "
            "subtract an offset from that column, or convert it to floats yourself"
        )


def _is_surely_exact(given: Any) -> bool:
    """The usual cases, quickly: a model's every constant comes by here."""
    if type(given) is np.ndarray:
        return given.dtype.char in "dfe?"
    if type(given) is int:
        return abs(given) < FLOATS_HOLD_WHOLES_BELOW
    return given is None or isinstance(given, float)


def _first(given: Any, what: str, changes: Callable[[Any], bool]) -> str | None:
    for where, value in _in_doubt(given):
        if not isinstance(value, float | None) and np.isfinite(float(value)) and changes(value):
            return f"{what} has {value}{place(where, column_names(given))}"
    return None


def _in_doubt(given: Any) -> Iterator[tuple[_Where, Any]]:
    """The entries that may not be floats, each in its own type. Usual data has none."""
    if _is_surely_exact(given):
        return
    if sparse.issparse(given):
        if given.dtype != np.float64:
            entries = given.tocoo()
            for (k,), value in _in_doubt(entries.data):
                yield tuple(int(axis[k]) for axis in entries.coords), value
    elif (names := column_names(given)) and not _has_one_type(given):
        # As one array, its whole numbers would be floats already.
        for j, name in enumerate(names):
            column = given.iloc[:, j] if hasattr(given, "iloc") else given[name]
            yield from (((i, j), value) for (i,), value in _in_doubt(np.asarray(column)))
    else:
        array = np.asarray(given)
        is_mixed = isinstance(given, list | tuple)
        if array.dtype.kind in "OUS" or array.dtype.char == "g":  # g is a long double
            yield from np.ndenumerate(np.array(given, object) if is_mixed else array)
        elif (is_mixed or array.dtype.kind in "iu") and _has_large(array):
            own = np.array(given, object) if is_mixed else array
            for where in np.argwhere(abs(as_floats(array, "")) >= FLOATS_HOLD_WHOLES_BELOW):
                yield tuple(where.tolist()), own[tuple(where)]


def _has_one_type(frame: Any) -> bool:
    kinds = set(getattr(frame, "dtypes", ()))
    return len(kinds) == 1 and isinstance(kinds.pop(), np.dtype)


def _has_large(array: np.ndarray) -> bool:
    least, most = float(array.min(initial=0)), float(array.max(initial=0))
    return not max(most, -least) < FLOATS_HOLD_WHOLES_BELOW


def _exactly(value: Any) -> Fraction:
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str | bytes | Decimal):
        return Fraction(Decimal(value.decode() if isinstance(value, bytes) else value))
    if value != float(value):  # a float of more than 64 bits, or another library's number
        ratio = getattr(value, "as_integer_ratio", None)
        return Fraction(*ratio()) if ratio else Fraction(str(value))
    return Fraction(repr(float(value)))
