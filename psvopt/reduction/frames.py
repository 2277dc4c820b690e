"""Coordinates in which the LPs are well conditioned. No verdict depends on the choice."""

import numpy as np
from scipy.linalg import qr, solve_triangular

from psvopt._base.arrays import Floats, Ints, middle
from psvopt.errors import InputError
from psvopt.proofs.rows.spans import Span, typical_sizes

_NULL = 1e-13


def find_span(X: Floats, sample: Ints) -> tuple[Span, Ints]:
    """Which columns depend on others in all rows, and the sample with rows that show the rank."""
    least_rank = 0
    while True:
        span = _span_of(X, sample, least_rank)
        strays = span.strays(X)
        if not strays.any():
            return span, sample
        new = np.setdiff1d(strays.argmax(axis=0)[strays.any(axis=0)], sample)
        if len(new):
            sample = np.union1d(sample, new)
        else:
            least_rank = len(span.columns) + 1


def whitening(rows: Floats) -> tuple[Floats, Floats]:
    """A centre and an upper triangular matrix that make the bulk of the rows round."""
    moved = rows - middle(rows)
    scaled, units, weights = _in_typical_units(moved)
    shift = weights**2 @ scaled / (weights @ weights)
    spread = np.vstack([weights[:, None] * (scaled - shift), 1e-12 * np.eye(len(units))])
    R = np.asarray(np.linalg.qr(spread, mode="r")) / np.linalg.norm(weights)
    return rows[0] - moved[0] + shift * units, np.triu(np.linalg.inv(R)) / units[:, None]


def workable(whitened: Floats) -> Floats:
    """Refuse rows at the very ends of the range of floats, which no frame makes round."""
    if not np.isfinite(whitened).all():
        raise InputError("the features are too small or too large to work on in floats: scale them")
    return whitened


def _span_of(X: Floats, sample: Ints, least_rank: int) -> Span:
    rows = X[sample]
    central = _in_typical_units(rows - middle(rows))[0]
    origin = int(sample[abs(central).max(axis=1).argmin()])
    scaled, units, weights = _in_typical_units(rows - X[origin])
    R, order = qr(weights[:, None] * scaled, mode="r", pivoting=True, check_finite=False)
    sizes = abs(R.diagonal())
    rank = int((sizes > _NULL * sizes[0]).sum())
    coefficients = np.zeros((max(rank, least_rank), len(order) - max(rank, least_rank)))
    coefficients[:rank] = solve_triangular(R[:rank, :rank], R[:rank, len(coefficients) :])
    coefficients[abs(coefficients) < _NULL / 10] = 0
    columns, dependents = order[: len(coefficients)], order[len(coefficients) :]
    coefficients *= units[dependents] / units[columns, None]
    return Span(
        np.sort(columns), origin, coefficients[np.argsort(columns)][:, np.argsort(dependents)]
    )


def _in_typical_units(moved: Floats) -> tuple[Floats, Floats, Floats]:
    """The values in units of their columns' typical sizes, and weights that shrink outliers."""
    units = typical_sizes(moved)
    units[units == 0] = 1
    scaled = moved / units
    return scaled, units, 1 / np.maximum(abs(scaled).max(axis=1) / 3, 1)
