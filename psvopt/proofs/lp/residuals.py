"""How far ``low <= M v <= high`` is from holding, in terms that no rescaling changes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Mask, Matrix
from psvopt.proofs.certificates import Refusal

TOLERANCE = 1e-9
MARGIN = 1e6  # what a claim rests on must be this many times its violations
_NEARLY_TIGHT = 1e-6


@dataclass(frozen=True)
class Inequalities:
    """``low <= matrix @ v <= high``. `side_terms` is the size of the sum that made the sides."""

    matrix: Matrix
    low: Floats
    high: Floats
    describe: Callable[[int], str]
    side_terms: Floats | None = None


def require_within(system: Inequalities, v: Floats, trust: Floats) -> float:
    """Refuse `v` unless it meets `system`. Return its largest relative violation.

    `trust` is 1 for an entry of `v` that the claim rests on directly, and 0 for one whose size
    nothing vouches for.
    """
    activity = system.matrix @ v
    below, above = system.low - activity, activity - system.high
    excess = np.maximum(below, above)
    side = finite_or_zero(np.where(below > above, system.low, system.high))
    constants = abs(side) if system.side_terms is None else system.side_terms
    size = abs(system.matrix) @ abs(v) + constants
    if not np.isfinite(size).all():
        raise Refusal("the numbers are too large to check in floats", doubtful=True)
    relative = np.divide(excess, size, out=np.full(len(size), -np.inf), where=size > 0)
    residual = float(relative.max(initial=0))
    if residual > TOLERANCE:
        worst = int(relative.argmax())
        raise Refusal(f"{system.describe(worst)} by {excess[worst]:.3g}", residual)

    tight: Mask = relative > -_NEARLY_TIGHT
    noise = relative[tight] + EPSILON
    if (noise > 0).any():
        shares = _vouched_shares(system.matrix[tight], v, constants[tight], trust)
        drowned = noise * MARGIN > shares
        if drowned.any():
            worst = int(np.flatnonzero(tight)[drowned.argmax()])
            reason = f"{system.describe(worst)}, or may be, by as much as the claim rests on"
            raise Refusal(reason, residual, doubtful=True)
    return residual


def finite_or_zero(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def _vouched_shares(matrix: Matrix, v: Floats, constants: Floats, trust: Floats) -> Floats:
    """For each tight row, the share of its largest term that the claim vouches for.

    Huge entries that cancel make any violation look small. So trust starts at the constants and
    the trusted entries, and shrinks wherever it enters a row through one of the smaller terms.
    The best route to each row is a shortest path in logarithms. A row that no route reaches has
    no bearing on the claim.
    """
    from scipy.sparse.csgraph import dijkstra

    rows, columns, terms = _terms(matrix, v)
    largest = constants.copy()
    np.maximum.at(largest, rows, terms)
    anchored, trusted = np.flatnonzero(constants), np.flatnonzero(trust)
    first_column, source = len(constants), len(constants) + len(v)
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


def _terms(matrix: Matrix, v: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The row, column and size of each nonzero product in ``matrix @ v``."""
    if sparse.issparse(matrix):
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = np.nonzero(matrix)
        values = matrix[rows, columns]
    terms = abs(values * v[columns])
    present = terms > 0
    return rows[present], columns[present], terms[present]
