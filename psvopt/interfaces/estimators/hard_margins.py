"""Naming the rows that keep two classes from having a hard margin."""

from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.duplicates import first_copies
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction import forecast
from psvopt.reduction.reduce import reduce_by
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings

ADVICE = "give C, for a soft margin: C=1 is the usual start"


def require_no_clash(data: TrainingSet, y: Any, kernel: Kernel, n_jobs: int | None) -> None:
    """Raise `NotSeparableError`, if it can be proved. The RBF kernel parts any rows that differ."""
    X, codes = data.samples.X, data.samples.codes
    rows = np.arange(len(y)) if data.weights is None else np.flatnonzero(data.weights)
    if kernel.name == "rbf" and kernel.gamma:
        # Equal sparse rows have equal products with any vector; the reduction tells if they are.
        keys = X @ np.random.default_rng(0).random(X.shape[1]) if sparse.issparse(X) else X
        firsts = rows[first_copies(keys[rows])]
        clashes = np.flatnonzero(codes[firsts] != codes[rows])[:1]
        rows = np.append(firsts[clashes], rows[clashes])
    if not len(rows):
        return
    own = X if len(rows) == len(y) else X[rows]
    if kernel.name == "precomputed":
        own = own[:, rows]
    try:
        with forecast.silenced():
            reduce_by(own, y[rows], Settings(**kernel.parameters, n_jobs=n_jobs), None)
    except NotSeparableError as error:
        raise error._restated(rows=rows[error.rows])._restated(_advice=ADVICE) from None
    except (InputError, UnprovedError):
        return
