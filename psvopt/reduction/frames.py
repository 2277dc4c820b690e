"""Coordinates in which the LPs are well conditioned. No verdict depends on the choice."""

from functools import lru_cache

import numpy as np
from scipy.linalg import lapack, solve_triangular

from psvopt._base.arrays import Floats, Ints, middle
from psvopt.errors import InputError
from psvopt.modeling.names import Block, Names
from psvopt.modeling.problem import Problem, altered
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
    origin, size = middle(rows), rows.shape[1]
    scaled, units, weights = _in_typical_units(rows, origin)
    total = weights @ weights
    shift = weights**2 @ scaled / total
    identity = np.eye(size)
    spread = np.concatenate([weights[:, None] * (scaled - shift), 1e-12 * identity])
    # SciPy's and NumPy's own wrappers take longer than a small factorisation does.
    inverse = lapack.dtrtrs(lapack.dgeqrf(spread, lwork=64 * size)[0][:size], identity)[0]
    return origin + shift * units, inverse * (total**0.5 / units[:, None])


def polyhedron(A: Floats, row_lower: Floats) -> Problem:
    """``A x >= row_lower`` for a new, whitened matrix, without the cost of a model."""
    if not np.isfinite(A).all():  # no frame makes rows at the very ends of the range round
        raise InputError("the features are too small or too large to work on in floats: scale them")
    upper, names = np.full(len(A), np.inf), Names([Block("row", len(A))])
    rows = {"row_lower": row_lower, "row_upper": upper, "constraints": names}
    return altered(_free_columns(A.shape[1]), A=A, **rows)


@lru_cache
def _free_columns(count: int) -> Problem:
    return Problem(np.zeros(count))


@np.errstate(all="ignore")
def _in_typical_units(rows: Floats, origin: Floats) -> tuple[Floats, Floats, Floats]:
    """The rows less the origin in those units, the units, and weights that shrink outliers."""
    scaled = np.subtract(rows, origin, order="F")
    units = typical_sizes(scaled)
    units[units == 0] = 1
    scaled /= units
    return scaled, units, 3 / abs(scaled).max(axis=1, initial=3)


def _span_of(X: Floats, sample: Ints, least_rank: int) -> Span:
    rows, width = X.take(sample, axis=0), X.shape[1]
    central = _in_typical_units(rows, middle(rows))[0]
    origin = int(sample[abs(central).max(axis=1).argmin()])
    scaled, units, weights = _in_typical_units(rows, X[origin])
    R, order = lapack.dgeqp3(weights[:, None] * scaled, lwork=64 * (width + 1))[:2]
    sizes = abs(R.diagonal())
    rank = int((sizes > _NULL * sizes[0]).sum())
    if rank == width:
        return Span(np.arange(width), origin, np.zeros((width, 0)))
    order -= 1
    coefficients = np.zeros((max(rank, least_rank), len(order) - max(rank, least_rank)))
    coefficients[:rank] = solve_triangular(R[:rank, :rank], R[:rank, len(coefficients) :])
    coefficients[abs(coefficients) < _NULL / 10] = 0
    columns, dependents = order[: len(coefficients)], order[len(coefficients) :]
    coefficients *= units[dependents] / units[columns, None]
    return Span(
        np.sort(columns), origin, coefficients[np.argsort(columns)][:, np.argsort(dependents)]
    )
