"""Differences of numbers as their user typed them.

In floats 0.3 - 0.2 is not 0.2 - 0.1, and next to a large offset such errors break ties.
"""

import numpy as np

from psvopt._base.arrays import Floats, Mask, middle

_MOST_DIGITS = 1e15  # every decimal of 15 digits has a float of its own
_LARGEST_WHOLE = 2.0**53
_GLANCE = 64
_LARGE_OFFSET = 100


def differences(X: Floats, origin: Floats) -> Floats:
    """``X - origin``, taken in decimals in each column where all values are short decimals."""
    result = X - origin
    typed, exact = _typed_differences(X, origin)
    result[:, typed] = exact
    return result


def without_offsets(X: Floats) -> Floats:
    """`X`, with each column of short decimals that lies far from zero moved near it."""
    glance = X[:: max(len(X) // _GLANCE, 1)]
    origin = middle(glance)
    spread = abs(glance - origin).max(axis=0)
    far = np.flatnonzero((spread > 0) & (abs(origin) / _LARGE_OFFSET > spread))
    if not len(far):
        return X
    typed, exact = _typed_differences(X[:, far], origin[far])
    if typed.any():
        X = X.copy()
        X[:, far[typed]] = exact
    return X


def _typed_differences(X: Floats, origin: Floats) -> tuple[Mask, Floats]:
    largest = np.maximum(abs(X).max(axis=0, initial=1), abs(origin))
    units = np.maximum(10.0 ** np.floor(np.log10(_MOST_DIGITS / largest)), 1)
    typed = (largest <= _LARGEST_WHOLE) & _are_multiples(np.vstack([origin, X[:_GLANCE]]), units)
    typed[typed] = _are_multiples(X[:, typed], units[typed])
    units = units[typed]
    return typed, (np.rint(X[:, typed] * units) - np.rint(origin[typed] * units)) / units


def _are_multiples(X: Floats, units: Floats) -> Mask:
    multiples: Mask = (np.rint(X * units) / units == X).all(axis=0)
    return multiples
