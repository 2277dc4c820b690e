"""The proof for one pair of classes, in floats, at the numerical rank of their rows."""

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import without_offsets
from psvopt._base.duplicates import distinct
from psvopt.backends import Backend
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import first_count, first_rows
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine import fast
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings

_MIN_RANK = 20  # below it, the LPs take no time
_WIDE = 1000  # with fewer features, the backend's own refusal comes soon enough


def prove_pair(classes: ClassPair, settings: Settings, separator: Separator) -> PairProof:
    """Raises `NotSeparableError` if the two classes are not separable."""
    X = without_offsets(classes.X)
    sample = first_rows(classes.signs, first_count(X.shape[1]), settings.generator())
    _require_capacity(X, sample, settings.backend)
    span, sample = find_span(X, sample)
    ledger = Ledger(Pair.of(X, classes.signs, span.columns), span, settings)
    if settings.algorithm == "paper" or not len(span.columns):
        separator.require()
    if settings.algorithm == "paper":
        kept = _algorithm_one(ledger)
    elif (independent := _keep_if_independent(ledger)) is not None:
        kept = independent
    else:
        kept = fast.find_psvs(ledger, sample, separator)
    if ledger.normals:
        separator.offer(_mean_hyperplane(classes, ledger, kept))
    if separator.hyperplane is None:
        separator.require(np.union1d(kept, sample))
    return ledger.proof(kept, separator.require())


def _algorithm_one(ledger: Ledger) -> Ints:
    """To the letter: LP (18) for each row, against the rows not yet dropped."""
    listed = np.ones(len(ledger.pair.X), bool)
    for i in range(len(listed)):
        listed[i] = not ledger.decide(i, np.flatnonzero(listed))
        ledger.settings.progress(i + 1, len(listed))
    return np.flatnonzero(listed)


def _mean_hyperplane(classes: ClassPair, ledger: Ledger, kept: Ints) -> Floats:
    """Each PSV's normal separates the classes, and so does their mean."""
    w = np.zeros(classes.X.shape[1])
    w[ledger.span.columns] = np.mean(list(ledger.normals.values()), axis=0)
    levels, is_positive = classes.X[kept] @ w, classes.signs[kept] > 0
    lowest = np.min(levels, where=is_positive, initial=np.inf)
    return np.append(w, -(lowest + np.max(levels, where=~is_positive, initial=-np.inf)) / 2)


def _keep_if_independent(ledger: Ledger) -> Ints | None:
    """The distinct rows, if they are affinely independent and so all PSVs, with no LP.

    A linear function can take any values on them: 0 on one row, and its class's sign on each other.
    """
    pair, rank = ledger.pair, len(ledger.pair.columns)
    if rank < _MIN_RANK or len(pair.X) > 10 * rank:
        return None
    everything = np.arange(len(pair.X))
    rows = distinct(pair.features(everything), pair.signs)[0]
    if len(rows) != rank + 1:
        return None
    features, levels = pair.features(rows), pair.signs[rows, None] * (1 - np.eye(len(rows)))
    try:
        normals = np.linalg.solve(features[1:] - features[0], levels[1:] - levels[0]).T
    except np.linalg.LinAlgError:
        return None
    if not ledger.keep(rows, np.ascontiguousarray(normals), rows).all():
        ledger.normals.clear()
        return None
    ledger.settings.progress(len(pair.X), len(pair.X))
    return ledger.without_copies(everything)


def _require_capacity(X: Floats, sample: Ints, backend: Backend) -> None:
    """Refuse rows of too high a rank for the backend, before the long search for their span."""
    if X.shape[1] < _WIDE or not _objection(backend, len(sample), X.shape[1] + 1):
        return
    rows = X[sample]
    rank, count = _least_rank(rows), len(distinct(rows)[0])
    objection = _objection(backend, count, rank + 1)
    if objection and count > rank + 1:  # independent rows need no LP
        raise BackendError(
            f"the backend {backend.name} cannot reduce rows of rank {rank:,}: {objection}. Use the "
            "method working-set, fewer features, or another backend"
        )


def _objection(backend: Backend, rows: int, columns: int) -> str | None:
    return backend.objection(Problem(np.zeros(columns), sparse.csr_array((rows, columns))))


def _least_rank(rows: Floats) -> int:
    """From the smaller Gram matrix, which is quick, but blind to very flat directions."""
    moved = rows - rows[0]
    moved /= np.maximum(abs(moved).max(axis=0), np.finfo(float).tiny)
    gram = moved.T @ moved if len(moved) > moved.shape[1] else moved @ moved.T
    return int(dpstrf(gram)[2])
