"""Naming the rows that keep two classes from having a hard margin."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Matrix
from psvopt._base.duplicates import first_copies
from psvopt.data.class_pairs import class_pairs
from psvopt.data.kernels import Kernel
from psvopt.data.samples import as_samples
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction import forecast
from psvopt.reduction.methods.psv import psvs_in
from psvopt.reduction.separability import NotSeparableError, Separator
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import monomials_for, space_of
from psvopt.reduction.task import Task
from psvopt.solving.caller import Deadline

ADVICE = "give C, for a soft margin: C=1 is the usual start"
_MONOMIALS_A_SECOND = 1e7
_CUBED_ROWS_A_SECOND = 1e9  # of a Gram matrix that is factored


def require_no_clash(
    data: TrainingSet, y: Any, kernel: Kernel, n_jobs: int | None, deadline: Deadline
) -> None:
    """Raise `NotSeparableError`, if it is proved in time. The RBF kernel parts unequal rows."""
    X, codes = data.samples.X, data.samples.codes
    rows = np.arange(len(y)) if data.weights is None else np.flatnonzero(data.weights)
    if kernel.name == "rbf" and kernel.gamma:
        # Equal sparse rows have equal products with any vector; `_search` tells if they are.
        keys = X @ np.random.default_rng(0).random(X.shape[1]) if sparse.issparse(X) else X
        firsts = rows[first_copies(keys[rows])]
        clashes = np.flatnonzero(codes[firsts] != codes[rows])[:1]
        rows = np.append(firsts[clashes], rows[clashes])
    elif kernel.name != "linear" and (seconds := deadline.remaining()):
        rows = rows[:: int(len(rows) / _affordable_rows(kernel, X, seconds)) + 1]
    if not len(rows) or deadline.passed():
        return
    own = X if len(rows) == len(y) else X[rows]
    if kernel.name == "precomputed":
        own = own[:, rows]
    try:
        _search(own, y[rows], kernel.fitted(X), Settings(n_jobs=n_jobs), deadline)
    except NotSeparableError as error:
        raise error._restated(rows=rows[error.rows])._restated(_advice=ADVICE) from None
    except InputError:
        return


def _affordable_rows(kernel: Kernel, X: Matrix, seconds: float) -> float:
    """Mapping rows into the feature space cannot be broken off. A clash in some is one in all."""
    if monomials := monomials_for(kernel, X):
        return seconds * _MONOMIALS_A_SECOND / monomials.count(X.shape[1])
    return float(np.cbrt(seconds * _CUBED_ROWS_A_SECOND))


def _search(X: Matrix, y: Any, kernel: Kernel, settings: Settings, deadline: Deadline) -> None:
    kernel, samples = kernel.ready_for(as_samples(X, y))
    space = space_of(task := Task(samples, None, kernel, settings))
    if space.is_independent or not space.has_clear_rank:
        with forecast.silenced():
            psvs_in(space, task)  # which then only looks for equal rows
        return
    rank = f"That is so at the numerical rank of the Gram matrix, {space.samples.X.shape[1]}. "
    for pair in class_pairs(space.samples):
        try:
            with suppress(UnprovedError):
                Separator(pair, settings, deadline=deadline).require()
        except NotSeparableError as error:
            raise error._restated(_remark=rank if space.is_factor else "") from None
