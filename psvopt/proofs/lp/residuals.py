"""How far ``low <= M v <= high`` is from holding, in terms that no rescaling changes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix
from psvopt.proofs.certificates import Refusal

TOLERANCE = 1e-9
MARGIN = 1e6  # what a claim rests on must be this many times its violations
SMALLEST_PRODUCT = 1e-300
NO_BOUND = 1e20  # solvers and MPS files take a bound of this size for none
_NEARLY_TIGHT = 1e-6
_FEW_ENTRIES = 50_000  # up to here, picking rows out of a matrix costs more than it saves


class Inequalities(NamedTuple):
    """``low <= matrix @ v <= high``. `side_terms` is the size of the sum that made the sides."""

    matrix: Matrix
    low: Floats
    high: Floats
    describe: Callable[[int], str]
    side_terms: Floats | None = None


class Rows(NamedTuple):
    """Some rows of a system at a point. `size` is the sum of the sizes of each row's terms."""

    numbers: Ints
    activity: Floats
    size: Floats
    residual: float  # the largest violation, relative to `size`


def require_within(system: Inequalities, v: Floats, trust: Floats) -> Rows:
    """Refuse `v` unless it meets `system`. Return rows among which are all the nearly tight.

    `trust` is 1 for an entry of `v` that the claim rests on directly, and 0 for one whose size
    nothing supports.
    """
    matrix, activity, lengths = system.matrix, system.matrix @ v, abs(v)
    numbers, near = np.arange(len(activity)), _near_a_side(system, activity, lengths)
    if not isinstance(near, slice):
        matrix = matrix[near]
    numbers, activity = numbers[near], activity[near]
    low, high, magnitudes = system.low[near], system.high[near], abs(matrix)
    _require_no_underflow(magnitudes, lengths)

    below, above = low - activity, activity - high
    excess = np.maximum(below, above)
    if system.side_terms is None:
        constants = abs(finite_or_zero(np.where(below > above, low, high)))
    else:
        constants = system.side_terms[near]
    size = magnitudes @ lengths + constants
    if not size.max(initial=0) < np.inf:
        raise Refusal("the numbers are too large to check in floats", doubtful=True)
    relative = np.where(size > 0, excess / size, -np.inf)
    residual = float(relative.max(initial=0))
    if residual > TOLERANCE:
        worst = relative.argmax()
        raise Refusal(f"{system.describe(int(numbers[worst]))} by {excess[worst]:.3g}", residual)

    # The mean of a row's trusted terms is at most the largest, so this bounds its share from below.
    needed = (relative + EPSILON) * MARGIN
    if (needed * (len(v) + 1) * size > magnitudes @ (trust * lengths) + constants).any():
        tight = np.flatnonzero(relative > -_NEARLY_TIGHT)
        short = needed[tight] > _trusted_shares(magnitudes[tight], lengths, constants[tight], trust)
        if short.any():
            fault = system.describe(int(numbers[tight[short.argmax()]]))
            reason = f"{fault}, or may be, by as much as the claim rests on"
            raise Refusal(reason, residual, doubtful=True)
    return Rows(numbers, activity, size, residual)


def finite_or_zero(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def rows_of(matrix: Matrix, weights: Floats) -> tuple[Matrix, Floats]:
    """A matrix and weights with the same weighted sum of rows, less many rows of weight zero."""
    if matrix.size <= _FEW_ENTRIES or 2 * np.count_nonzero(weights) > len(weights):
        return matrix, weights
    used = np.flatnonzero(weights)
    return matrix[used], weights[used]


def _near_a_side(system: Inequalities, activity: Floats, lengths: Floats) -> Ints | slice:
    """Leaves out rows that are slack even for the largest terms that any row can have."""
    if system.matrix.size <= _FEW_ENTRIES or system.side_terms is not None:
        return slice(None)
    entries = _entries(system.matrix).ravel("K")
    terms = np.sqrt(entries @ entries + SMALLEST_PRODUCT) * lengths.sum()
    slack = np.minimum(activity - system.low, system.high - activity)
    # A side is at most the terms plus the slack, which the factor of 3 allows for.
    near = np.flatnonzero(~(slack > 3 * _NEARLY_TIGHT * terms + SMALLEST_PRODUCT))
    return near if 2 * len(near) < len(slack) else slice(None)


def _require_no_underflow(magnitudes: Matrix, lengths: Floats) -> None:
    """A product that rounds to zero would hide its violation."""
    least = SMALLEST_PRODUCT / lengths[lengths > 0].min(initial=1.0)
    entries = _entries(magnitudes)
    if entries.min(initial=1.0) < least and (
        least > 1 or ((entries < least) & (entries > 0)).any()
    ):
        raise Refusal("the numbers are too small to check in floats", doubtful=True)


def _entries(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def _trusted_shares(
    magnitudes: Matrix, lengths: Floats, constants: Floats, trust: Floats
) -> Floats:
    """For each tight row, the share of its largest term that the claim supports.

    Huge entries that cancel make any violation look small. So trust starts at the constants and
    the trusted entries, and shrinks wherever it enters a row through one of the smaller terms.
    The best route to each row is a shortest path in logarithms. A row that no route reaches has
    no bearing on the claim.
    """
    from scipy.sparse.csgraph import dijkstra  # slow to import, and most checks do without

    rows, columns, terms = _terms(magnitudes, lengths)
    largest = constants.copy()
    np.maximum.at(largest, rows, terms)
    anchored, trusted = np.flatnonzero(constants), np.flatnonzero(trust)
    first_column, source = len(constants), len(constants) + len(lengths)
    tails = [first_column + columns, rows, np.full(len(anchored) + len(trusted), source)]
    heads = [rows, first_column + columns, anchored, first_column + trusted]
    losses = [
        np.log(largest[rows]) - np.log(terms),
        np.zeros(len(rows)),
        np.log(largest[anchored]) - np.log(constants[anchored]),
        -np.log(trust[trusted]),
    ]
    edges = np.concatenate(tails, dtype=np.int32), np.concatenate(heads, dtype=np.int32)
    graph = sparse.csr_array((np.concatenate(losses) + EPSILON, edges), (source + 1, source + 1))
    distance = dijkstra(graph, indices=source)[:first_column]
    return np.where(np.isfinite(distance), np.exp(-distance), 1.0)


def _terms(magnitudes: Matrix, lengths: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The row, column and size of each nonzero product in ``magnitudes @ lengths``."""
    if sparse.issparse(magnitudes):
        entries = magnitudes.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = np.nonzero(magnitudes)
        values = magnitudes[rows, columns]
    terms = values * lengths[columns]
    present = terms > 0
    return rows[present], columns[present], terms[present]
