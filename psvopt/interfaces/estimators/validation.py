"""Input to a classifier, checked as scikit-learn's conventions ask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from psvopt._base.arrays import Floats, Ints
from psvopt.data.samples import Samples, as_samples
from psvopt.data.weights import row_weights
from psvopt.errors import InputError


def training_data(estimator: Any, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
    """`X` as floats, still sparse if it was, and `y` as a vector."""
    X, y = validate_data(estimator, X, y, accept_sparse="csr", dtype=np.float64, order="C")
    return X, y


def classified(X: Any, y: NDArray[Any]) -> Samples:
    samples = as_samples(X, y)
    # The classes show the kind of target as well as all labels do, and need no sorting.
    check_classification_targets(np.repeat(np.array(samples.classes, y.dtype), 2))
    return samples


def rows_to_score(estimator: Any, X: Any) -> Any:
    check_is_fitted(estimator)
    return validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=False)


def weighted_rows(samples: Samples, sample_weight: Any, class_weight: Any) -> tuple[Floats, Ints]:
    """What multiplies C in each row, and the codes of the classes that have any weight."""
    weights = row_weights(samples, sample_weight, class_weight)
    if weights is None:
        return np.ones(len(samples.X)), np.arange(len(samples.classes))
    present = np.unique(samples.codes[weights > 0])
    if len(present) < 2:
        raise InputError("the weights are zero in all classes, or in all but one; two are needed")
    return weights, present
