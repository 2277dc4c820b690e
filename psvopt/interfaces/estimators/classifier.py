"""What every classifier offers, in scikit-learn's words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from psvopt._base.arrays import Floats
from psvopt.interfaces.estimators.validation import AlignedScore


def _has_probability(estimator: Any) -> bool:
    if not estimator.probability or estimator.probability == "deprecated":  # the default of `SVC`
        raise AttributeError("probabilities need probability=True")
    return True


class Classifier(AlignedScore, ClassifierMixin, BaseEstimator):
    _decisions: Callable[[Any], Floats]
    _classes_of: Callable[[Any], NDArray[Any]]
    _log_probabilities: Callable[[Any], Floats]

    def decision_function(self, X: Any) -> Floats:
        """Score rows, as `SVC` does.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            For a precomputed kernel, each row's values with all training rows.

        Returns
        -------
        ndarray
            For two classes a vector, which is positive for the second. Otherwise a column for each
            class or each pair, by `decision_function_shape`.
        """
        return self._decisions(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify rows. Tied votes go by the scores, but in `ReducedSVC` only with `break_ties`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels.
        """
        return self._classes_of(X)

    @available_if(_has_probability)
    def predict_proba(self, X: Any) -> Floats:
        """Estimate each class's probability. Near a boundary, `predict` may pick another class.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        return np.exp(self.predict_log_proba(X))

    @available_if(_has_probability)
    def predict_log_proba(self, X: Any) -> Floats:
        """Estimate the logarithms of the probabilities.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        return self._log_probabilities(X)
