"""Saying early that a method will drop few rows, if any.

The share of rows that are PSVs rises steeply once the rank passes a few times the logarithm of
their number, unless the gap between the classes is narrow: then only a few times the rank are.
The work is quadratic in the kept rows, so it takes longest when it gains least. The
forecast comes from a sample, which for a stream is its first chunk.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.settings import Settings

_RANK_A_LOGARITHM = 4
_MIN_CELLS = 10_000  # fewer are reduced at once
_ROWS_A_RANK = 5
_SAMPLED_COLUMNS = 300
_is_silenced = ContextVar("is_silenced", default=False)


@contextmanager
def silenced() -> Iterator[None]:
    """For a step in what the user asked for."""
    token = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(token)


def warn(message: str) -> None:
    """In the name of the user's own line."""
    if not _is_silenced.get():
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        ours = takewhile(lambda name: name.startswith("psvopt."), modules)
        warnings.warn(message, stacklevel=1 + len(list(ours)))


def is_wide(count: int, width: int) -> bool:
    """Whether the shape alone leaves room for a warning."""
    return count * width >= _MIN_CELLS and width >= _RANK_A_LOGARITHM * math.log(count)


def warn_if_most_stay(X: Floats, y: NDArray[Any], count: int, settings: Settings) -> None:
    """`X` and `y` are all `count` rows, or a sample of them."""
    method = settings.method
    if method not in PROVED_METHODS or settings.kernel != "linear" or _is_silenced.get():
        return
    width = X.shape[1]
    if not is_wide(count, width) or not _most_stay(X, y, count):
        return
    warn(
        f"with {width:,} features and only {count:,} rows, the method {method} will probably keep "
        "most rows or all, and proving that may take long. To train on fewer rows, use the method "
        "working-set; or reduce the number of features first"
    )


def _most_stay(X: Floats, y: NDArray[Any], count: int) -> bool:
    least_rank = _RANK_A_LOGARITHM * math.log(count)
    if min(X.shape) < least_rank:
        return False
    step = X.shape[1] // _SAMPLED_COLUMNS + 1
    size = min(len(X), 2 * _ROWS_A_RANK * (X.shape[1] // step))
    rows = np.random.default_rng(0).choice(len(X), size, replace=False)
    sample, is_first = X[rows, ::step], y[rows] == y[rows[0]]
    sample /= np.maximum(abs(sample).max(axis=0), np.finfo(float).tiny)
    sample -= sample.mean(axis=0)
    normal, _, rank, _ = np.linalg.lstsq(sample, is_first.astype(float))
    if rank < least_rank or is_first.all():
        return False
    # If so rough a fit separates a class from the rest, the gap between them is wide.
    levels = sample @ normal
    lie_apart = levels[is_first].min() > levels[~is_first].max()
    return bool(lie_apart or count <= _ROWS_A_RANK * rank * step)
