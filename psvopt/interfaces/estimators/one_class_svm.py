"""`OneClassSVM`: a detector of outliers whose optimum comes with a checked proof."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from psvopt._base.arrays import Floats, Ints
from psvopt._base.progress import showing_progress
from psvopt.interfaces.estimators.base_svm import BaseSVM
from psvopt.svm.prediction import decisions


@dataclass(eq=False, repr=False)
class OneClassSVM(OutlierMixin, BaseSVM):
    """A one-class SVM whose duality gap is checked on all training rows.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"} or callable, default "rbf"
        As in `SVM`. The linear kernel parts the rows from the origin, so do not centre them.
    nu : float, default 0.5
        By weight, at most this share of the training rows lie beyond the boundary, and at least
        this share are support vectors.
    gamma, degree, coef0, time_limit, tol, n_jobs
        As in `SVM`.

    Attributes
    ----------
    objective_, gap_ : ndarray of shape (1,)
        As in `SVM`. The objective is at most zero.
    support_, n_support_, support_vectors_, dual_coef_, intercept_ : ndarray
        As in scikit-learn's `OneClassSVM`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> detector = psvopt.OneClassSVM(nu=0.1).fit(X)
    >>> detector.predict([[0, 1], [9, 9]]).tolist(), bool(detector.verify(X))
    ([1, -1], True)
    """

    kernel: str | Callable[[Any, Any], Any] = "rbf"
    nu: float = 0.5

    _task = "outliers"

    @property
    def offset_(self) -> Floats:
        """What `score_samples` exceeds `decision_function` by."""
        return -self._fitted.intercepts

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train until the gap is proved, or raise `UnprovedError`.

        Parameters
        ----------
        X, y, sample_weight
            As for `SVM.fit`, but `y` is ignored.

        Returns
        -------
        OneClassSVM
            The estimator itself.
        """
        with showing_progress("training", in_logs=False) as progress:
            return self._fit(X, None, sample_weight, progress)

    def decision_function(self, X: Any) -> Floats:
        """Score rows.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `SVM.decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Negative for an outlier, and 0 on the boundary.
        """
        return decisions(self._fitted, self._scores(X))

    def score_samples(self, X: Any) -> Floats:
        """Score rows without the intercept.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Below `offset_` for an outlier.
        """
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Ints:
        """Find the outliers.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            -1 for an outlier, and else 1.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)
