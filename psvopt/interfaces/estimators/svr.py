"""`SVR`: a regression whose optimum comes with a checked proof."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any, Self

from sklearn.base import RegressorMixin

from psvopt._base.arrays import Floats
from psvopt._base.progress import showing_progress
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.interfaces.estimators.base_svm import BaseSVM
from psvopt.interfaces.estimators.validation import AlignedScore


@dataclass(eq=False, repr=False)
class SVR(AlignedScore, RegressorMixin, BaseSVM):
    """Support vector regression whose duality gap is checked on all training rows.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"} or callable, default "rbf"
        As in `SVM`.
    C : float, default 1
        The penalty on errors.
    epsilon : float, default 0.1
        Errors up to this size cost nothing.
    quantile : float, default 0.5
        Beyond `epsilon`, a prediction that is too low costs ``2 * quantile * C`` for each unit,
        and one that is too high ``2 * (1 - quantile) * C``. With ``epsilon=0``, this share of the
        targets then lies below the predictions.
    gamma, degree, coef0, time_limit, tol, n_jobs
        As in `SVM`.

    Attributes
    ----------
    objective_, gap_ : ndarray of shape (1,)
        As in `SVM`.
    support_, n_support_, support_vectors_, dual_coef_, intercept_ : ndarray
        As in scikit-learn's `SVR`.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]], [1, 3, 5, 7]
    >>> svr = psvopt.SVR("linear", C=100, epsilon=0).fit(X, y)
    >>> svr.predict([[10]]).round(3).tolist(), bool(svr.verify(X, y))
    ([21.0], True)
    """

    kernel: str | Callable[[Any, Any], Any] = "rbf"
    C: float = 1.0
    epsilon: float = 0.1
    quantile: float = 0.5

    _task = "regress"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train until the gap is proved, or raise `UnprovedError`.

        Parameters
        ----------
        X, y, sample_weight
            As for `SVM.fit`, but `y` holds numbers.

        Returns
        -------
        SVR
            The estimator itself.
        """
        with showing_progress("training", in_logs=False) as progress:
            return self._fit(X, y, sample_weight, progress)

    def predict(self, X: Any) -> Floats:
        """Predict the target.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `SVM.decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            A number for each row.
        """
        return self._scores(X)[:, 0]

    def _checked_kernel(self) -> Kernel:
        if not (isinstance(self.C, Real) and 0 < self.C < inf):
            raise InputError(f"C must be a positive, finite number for a regression: {self.C!r}")
        return super()._checked_kernel()
