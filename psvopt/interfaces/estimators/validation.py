"""Input to an estimator, checked as scikit-learn's conventions ask."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from psvopt._base.arrays import column_names, dense
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, require_wholes_unrounded
from psvopt.data.samples import Samples, along_rows, describe, encode, for_validation
from psvopt.data.training_sets import as_targets
from psvopt.errors import InputError

OTHER_COLUMNS = "the columns have other names than in training, or another order"
_HARMLESS = 1e-9  # of a column's range


class AlignedScore:
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure a classifier's accuracy, or a regression's R squared.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The score, with the rows' weights. The best is 1.
        """
        y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))  # type: ignore[misc]


def training_data(
    estimator: Any, X: Any, y: Any, sample_weight: Any
) -> tuple[Any, NDArray[Any], Any]:
    """`X` as floats, still sparse if it was, and any `y` and weights in the order of its rows."""
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    if is_regressor(estimator) and isinstance(y, list | tuple | np.ma.MaskedArray):
        y = as_targets(y)
    # NumPy would drop a mask, and round or merge the labels of a list.
    given = encode(y)[1] if isinstance(y, list | tuple | np.ma.MaskedArray) and len(y) else None
    raw = for_validation(X)
    # `training_set` looks for NaN and infinity, and names their place.
    checked = validate_data(
        estimator, raw, y, accept_sparse="csr", dtype=np.float64, order="C", ensure_all_finite=False
    )
    X, y = (checked, y) if y is None else checked
    _judge_rounding(raw, X)
    estimator._columns = column_names(raw)
    if given is not None:
        found = encode(y)[1]
        if len(found) != len(given) or (y.dtype.kind == "f" and found != given):
            raise InputError(
                f"an array of {y.dtype} would change the labels, which are {describe(given)}. "
                "Give them as text, or number them"
            )
    return X, y, sample_weight


def _judge_rounding(raw: Any, X: Any) -> None:
    """Timestamps in nanoseconds lose digits as floats, which is harmless if they lie far apart."""
    try:
        require_wholes_unrounded(raw, "X")
    except InputError as error:
        low, high = (dense(ends).ravel() for ends in (X.min(axis=0), X.max(axis=0)))
        size = np.maximum(high, -low)
        is_coarse = np.spacing(size) > _HARMLESS * (high - low)
        if (is_coarse & (size >= FLOATS_HOLD_WHOLES_BELOW)).any():
            raise
        warnings.warn(f"{error}. The model is that of the rounded numbers", stacklevel=2)


def require_classes(samples: Samples, y: NDArray[Any]) -> None:
    """The classes show the kind of target as well as all labels do, and need no sorting."""
    check_classification_targets(np.repeat(np.array(samples.classes, y.dtype), 2))


def rows_to_score(estimator: Any, X: Any, has_fill: bool = False) -> Any:
    """scikit-learn compares the names of columns only if they are text."""
    check_is_fitted(estimator)
    options = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan" if has_fill else True}
    rows = validate_data(estimator, for_validation(X), dtype=np.float64, reset=False, **options)
    if has_other_columns(estimator, X):
        raise InputError(OTHER_COLUMNS)
    return rows


def plain_row(estimator: Any, X: Any) -> Any:
    """`X`, if it is one row of numbers in the training's columns: validation would take longest."""
    if getattr(X, "shape", None) != (1, estimator.n_features_in_):
        return None
    if column_names(X) != _known_columns(estimator):
        return None
    rows = X.to_numpy() if hasattr(X, "iloc") else X
    entries = rows.data if isinstance(rows, sparse.csr_array | sparse.csr_matrix) else rows
    is_plain = type(entries) is np.ndarray and entries.dtype.char in "?bBhiIlLfd"
    return rows.astype(float, copy=False) if is_plain and np.isfinite(entries).all() else None


def _known_columns(estimator: Any) -> tuple[Any, ...]:
    return tuple(getattr(estimator, "feature_names_in_", getattr(estimator, "_columns", ())))


def has_other_columns(estimator: Any, X: Any) -> bool:
    """Columns that are only numbered from 0 go by position, unless the numbers are shuffled."""
    known, names = _known_columns(estimator), column_names(X)
    is_numbered = any(it == tuple(range(len(it))) for it in (known, names))
    return names != known and (not is_numbered or set(names) == set(known))
