"""Refusing rows of too high a rank for the backend, before the long search for their span."""

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import distinct
from psvopt.backends import Backend
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem

_WIDE = 1000  # with fewer features, the backend's own refusal comes soon enough


def require_capacity(X: Floats, sample: Ints, backend: Backend) -> None:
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
