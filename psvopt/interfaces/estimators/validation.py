"""Input to a classifier, checked as scikit-learn's conventions ask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from psvopt.data.samples import Samples, describe, encode, for_validation
from psvopt.errors import InputError


def training_data(estimator: Any, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
    """`X` as floats, still sparse if it was, and `y` as a vector."""
    # NumPy would drop a mask, and round or merge the labels of a list.
    given = encode(y)[1] if isinstance(y, list | tuple | np.ma.MaskedArray) and len(y) else None
    X, y = validate_data(
        estimator, for_validation(X), y, accept_sparse="csr", dtype=np.float64, order="C"
    )
    if given is not None:
        found = encode(y)[1]
        if len(found) != len(given) or (y.dtype.kind == "f" and found != given):
            raise InputError(
                f"an array of {y.dtype} would change the labels, which are {describe(given)}. "
                "Give them as text, or number them"
            )
    return X, y


def require_classes(samples: Samples, y: NDArray[Any]) -> None:
    """The classes show the kind of target as well as all labels do, and need no sorting."""
    check_classification_targets(np.repeat(np.array(samples.classes, y.dtype), 2))


def rows_to_score(estimator: Any, X: Any) -> Any:
    check_is_fitted(estimator)
    return validate_data(
        estimator, for_validation(X), accept_sparse="csr", dtype=np.float64, reset=False
    )
