"""Differences of numbers as their user typed them.

In floats 0.3 - 0.2 is not 0.2 - 0.1, and next to a large offset such errors break ties.
"""

import numpy as np

from psvopt._base.arrays import Floats, Mask, middle

_MAX_SIGNIFICAND = 1e15  # every decimal of 15 digits has a float of its own
_MAX_WHOLE = 2.0**53
_MAX_PLACES = 15
_EXACT_POWERS = 22  # of ten, in floats
_FEW_ROWS = 64
_LARGE_OFFSET = 100


def differences(X: Floats, origin: Floats) -> Floats:
    """``X - origin``, taken in decimals in each column where all values are short decimals."""
    result = X - origin
    typed, exact = _typed_differences(X, origin)
    result[:, typed] = exact
    return result


def without_offsets(X: Floats) -> Floats:
    """`X`, with each column of short decimals that lies far from zero moved near it."""
    sample = X[:: max(len(X) // _FEW_ROWS, 1)]
    origin = middle(sample)
    spread = abs(sample - origin).max(axis=0)
    far = np.flatnonzero((spread > 0) & (abs(origin) / _LARGE_OFFSET > spread))
    if not len(far):
        return X
    typed, exact = _typed_differences(X[:, far], origin[far])
    # A difference across zero may have a digit more than a float holds.
    fits = abs(exact).max(axis=0, initial=0) <= abs(X[:, far[typed]]).max(axis=0, initial=0)
    typed[typed], exact = fits, exact[:, fits]
    if typed.any():
        X = X.copy()
        X[:, far[typed]] = exact
    return X


def as_wholes(X: Floats) -> tuple[Floats, Floats]:
    """Each column's digits and its number of decimal places, which is infinite if they are many."""
    wholes, places = X.copy(), np.full(X.shape[1], np.inf)
    for k, column in enumerate(X.T):
        few, largest = column[:_FEW_ROWS], abs(column).max(initial=0)
        for count in range(_MAX_PLACES + 1):
            unit = 10.0**count
            if largest >= (_MAX_SIGNIFICAND / unit if count else _MAX_WHOLE):
                break
            if _are_multiples(few, unit) and _are_multiples(column, unit):
                wholes[:, k], places[k] = np.rint(column * unit), count
                break
    return wholes, places


def are_short(values: Floats, digits: int = 15) -> bool:
    """Whether each of the values, in one dimension, is a decimal of at most so many digits."""
    for part in (values[:_FEW_ROWS], values):
        part = abs(part[part != 0])
        powers = np.clip(digits - 1 - np.floor(np.log10(part)), -_EXACT_POWERS, _EXACT_POWERS)
        up, down = 10.0 ** np.maximum(powers, 0), 10.0 ** np.maximum(-powers, 0)
        is_whole = (digits >= _MAX_PLACES) & (part <= _MAX_WHOLE) & (part == np.rint(part))
        if not (is_whole | (np.rint(part * up / down) * down / up == part)).all():
            return False
    return True


def _typed_differences(X: Floats, origin: Floats) -> tuple[Mask, Floats]:
    largest = np.maximum(abs(X).max(axis=0, initial=1), abs(origin))
    units = np.maximum(10.0 ** np.floor(np.log10(_MAX_SIGNIFICAND / largest)), 1)
    typed = (largest <= _MAX_WHOLE) & _are_multiples(np.vstack([origin, X[:_FEW_ROWS]]), units)
    typed[typed] = _are_multiples(X[:, typed], units[typed])
    units = units[typed]
    return typed, (np.rint(X[:, typed] * units) - np.rint(origin[typed] * units)) / units


def _are_multiples(X: Floats, units: Floats | float) -> Mask:
    multiples: Mask = (np.rint(X * units) / units == X).all(axis=0)
    return multiples
