"""`ReducedSVC`: scikit-learn's `SVC`, trained on the rows that a reduction keeps."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from psvopt._base.arrays import Floats, Ints, as_floats, dense
from psvopt.backends import Backend
from psvopt.data.chunks import MADE_UP
from psvopt.data.kernels import Kernel
from psvopt.data.samples import MAX_DENSE_BYTES
from psvopt.data.training_sets import TrainingSet, training_set
from psvopt.errors import UnprovedError
from psvopt.interfaces.estimators.classifier import Classifier
from psvopt.interfaces.estimators.svc_limits import fit_within_limits
from psvopt.interfaces.estimators.validation import require_classes, rows_to_score, training_data
from psvopt.reduction import forecast
from psvopt.reduction.reduce import reduce_by
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings

_FOR_BOTH = ("C", "kernel", "degree", "coef0")
_FOR_REDUCE = (*_FOR_BOTH, "method", "backend", "n_jobs", "rho", "theta", "k", "sample_size")
_FOR_SVC = (
    *_FOR_BOTH, "shrinking", "tol", "cache_size", "verbose", "max_iter",
    "decision_function_shape", "break_ties", "random_state",
)  # fmt: skip
_FEW_CELLS, _CELLS_AN_ENTRY = 2**25, 20
_MANY_ROWS = 3000


def _of_svc(name: str) -> property:
    def get(self: "ReducedSVC") -> Any:
        check_is_fitted(self)
        return getattr(self._svc, name)

    return property(get, doc=f"`{name}` of the fitted `SVC`.")


@dataclass(eq=False, repr=False)
class ReducedSVC(Classifier):
    """scikit-learn's `SVC`, trained on the rows that a reduction keeps.

    With the default method it gives the model of `SVC` on all rows, or says why it cannot.
    `gamma` and `class_weight` are worked out from all rows, before any is dropped.

    Parameters
    ----------
    method : str, default "working-set"
        The method of `reduce`.
    C, kernel, degree, gamma, coef0, class_weight, decision_function_shape, break_ties
        As in `SVC`. The kernel must be positive semidefinite on the rows.
    shrinking, tol, cache_size, verbose, max_iter
        As in `SVC`. They apply to the last fit only.
    probability : bool, default False
        Calibrate probabilities, on all rows.
    random_state : int or generator, optional
        For the reduction. None means the seed 0, so that a fit is repeatable.
    backend, n_jobs, rho, theta, k, sample_size
        As in `reduce`.

    Attributes
    ----------
    sample_indices_ : ndarray
        The rows that the method kept. The model is that of `SVC` on them.
    support_ : ndarray
        Positions among the rows given to `fit`, with -1 for a centroid.
    classes_, class_weight_, shape_fit_
        As in `SVC`.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 1000)[:, None]
    >>> svc = psvopt.ReducedSVC(C=100).fit(X, abs(X[:, 0]) < 0.5)
    >>> svc.predict([[0], [0.9]]).tolist(), len(svc.sample_indices_) < 100
    ([True, False], True)
    """

    method: str = "working-set"
    C: float = 1.0
    kernel: str | Callable[[Any, Any], Any] = "rbf"
    _: KW_ONLY
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    probability: bool = False
    tol: float = 1e-3
    cache_size: float = 200
    class_weight: Any = None
    verbose: bool = False
    max_iter: int = -1
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None
    backend: str | Backend = "simplex"
    n_jobs: int | None = None
    rho: float = 0.5
    theta: float = 0.0
    k: int = 10
    sample_size: int = 5000

    coef_ = _of_svc("coef_")
    dual_coef_ = _of_svc("dual_coef_")
    fit_status_ = _of_svc("fit_status_")
    intercept_ = _of_svc("intercept_")
    n_iter_ = _of_svc("n_iter_")
    n_support_ = _of_svc("n_support_")
    support_vectors_ = _of_svc("support_vectors_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Reduce the rows, and train `SVC` on those that are kept.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The rows, or their Gram matrix for a precomputed kernel.
        y : array-like of shape (n_rows,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_rows,), optional
            Multiplies `C` for each row. Rows and classes of zero weight are left out.

        Returns
        -------
        ReducedSVC
            The estimator itself.

        Raises
        ------
        InputError
            If `SVC` would not end on these rows, or its rounding spoils the model.
        UnprovedError
            If the reduction cannot prove the optimum that it needs.
        """
        kernel = Kernel(self.kernel, self.gamma, self.degree, self.coef0)
        for name in ("_svc", "_calibrated"):
            self.__dict__.pop(name, None)
        X, y, sample_weight = training_data(self, X, y, sample_weight)
        self._is_sparse = sparse.issparse(X) and self.kernel != "precomputed"
        data = training_set(X, y, sample_weight, self.class_weight)
        require_classes(data.samples, y)
        kernel = kernel.fitted(data.samples.X)
        # Any other kernel must be tested, and that takes dense rows.
        may_stay_sparse = self.method == "working-set" and kernel.is_always_semidefinite
        if self._is_sparse and may_stay_sparse and _is_very_sparse(X):
            self._fit_all_rows(data, y, kernel)
        else:
            self._fit_kept_rows(data, y, kernel)
        self.classes_, self.shape_fit_ = self._svc.classes_, X.shape
        self.class_weight_ = compute_class_weight(self.class_weight, classes=np.unique(y), y=y)
        if hasattr(self, "predict_proba"):
            self._calibrate(X, y, sample_weight)
        return self

    def _decisions(self, X: Any) -> Floats:
        rows = self._for_svc(X)
        return np.asarray(self._voting_svc().decision_function(rows))

    def _classes_of(self, X: Any) -> NDArray[Any]:
        rows = self._for_svc(X)
        return np.asarray(self._voting_svc().predict(rows))

    def _log_probabilities(self, X: Any) -> Floats:
        rows = rows_to_score(self, X)
        check_is_fitted(self, "_calibrated", msg="%(name)s was fitted with probability=False")
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._calibrated.predict_proba(self._for_calibrated(rows))))

    def __sklearn_is_fitted__(self) -> bool:
        return "_svc" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def _named(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _fit_all_rows(self, data: TrainingSet, y: NDArray[Any], kernel: Kernel) -> None:
        """The same model as from a working set, where dense rows would cost more than they save."""
        weights = np.ones(len(y)) if data.weights is None else data.weights
        self.sample_indices_: Ints = np.flatnonzero(weights)
        rows, labels, weights = (it[self.sample_indices_] for it in (data.samples.X, y, weights))
        self._svc = self._trained_svc(kernel, _compact(rows), labels, weights)
        self.support_ = self.sample_indices_[self._svc.support_]

    def _fit_kept_rows(self, data: TrainingSet, y: NDArray[Any], kernel: Kernel) -> None:
        seed = 0 if self.random_state is None else self.random_state  # `SVC` is not random either
        settings = Settings(**self._named(_FOR_REDUCE), gamma=kernel.gamma, random_state=seed)
        reduction = reduce_by(data.samples.X, y, settings, data.weights)
        weights = _weights_in(reduction, y, data.weights)
        numbers = np.append(reduction.indices, np.full(reduction.n_synthetic, MADE_UP))
        used = _rows_for_svc(reduction, settings, weights)
        rows, weights, numbers = reduction.X[used], weights[used], numbers[used]
        rows = _compact(rows) if self._is_sparse else dense(rows)
        self._svc = svc = self._trained_svc(kernel, rows, reduction.y[used], weights)
        self.sample_indices_, self.support_ = reduction.indices, numbers[svc.support_]
        is_soft = (abs(dense(svc.dual_coef_)) >= self.C * weights[svc.support_]).any()
        if is_soft and reduction.lossless and len(reduction.indices) < len(y):
            forecast.warn(
                f"the method {self.method} is lossless for the hard margin, but with C={self.C:g} "
                "the margin is soft, so the model may be far from that of all rows. Raise C, or "
                "use the method working-set"
            )

    def _trained_svc(self, kernel: Kernel, X: Any, y: NDArray[Any], weights: Floats) -> SVC:
        svc = SVC(gamma=kernel.gamma, **self._named(_FOR_SVC))
        return fit_within_limits(svc, kernel, X, y, weights, self.n_jobs)

    def _voting_svc(self) -> SVC:
        """As in `SVC`, these parameters may change after the fit."""
        svc = copy(self._svc)
        vars(svc).update(self._named(("decision_function_shape", "break_ties")))
        return svc

    def _calibrate(self, X: Any, y: NDArray[Any], sample_weight: Any) -> None:
        """On all rows: the kept ones lie near the boundary, and would give biased odds."""
        given = 1.0 if sample_weight is None else as_floats(sample_weight, "sample_weight")
        weights = np.broadcast_to(given, len(y))
        self._weighted = used = np.flatnonzero((weights > 0) & np.isin(y, self.classes_))
        X, y = self._for_calibrated(X[used]), y[used]
        rarest = int(np.unique(y, return_counts=True)[1].min())
        # A class of one row cannot be held out, and then the odds come from the training rows.
        folds = min(rarest, 5) if rarest > 1 else [(np.arange(len(y)), np.arange(len(y)))]
        plain = clone(self).set_params(probability=False, decision_function_shape="ovr")
        calibrated = CalibratedClassifierCV(plain, cv=folds, ensemble=rarest == 1)
        with forecast.silenced(), config_context(enable_metadata_routing=False):
            self._calibrated = calibrated.fit(
                X, y, None if sample_weight is None else weights[used]
            )

    def _for_calibrated(self, X: Any) -> Any:
        return X[:, self._weighted] if self.kernel == "precomputed" else X

    def _for_svc(self, X: Any) -> Any:
        X = rows_to_score(self, X)
        if self._svc.kernel == "precomputed":
            return dense(X[:, self.sample_indices_])
        # Through the parts, so that the indices get the 32 bits that `SVC` demands.
        return _compact(X) if self._is_sparse else dense(X)


def _is_very_sparse(X: Any) -> bool:
    cells = math.prod(X.shape)
    return bool(8 * cells > MAX_DENSE_BYTES or cells > max(_FEW_CELLS, _CELLS_AN_ENTRY * X.nnz))


def _compact(X: Any) -> Any:
    rows = sparse.csr_matrix(X)
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)


def _rows_for_svc(reduction: Reduction, settings: Settings, weights: Floats) -> Ints | slice:
    """`relabel` keeps a wide band, whose working set gives `SVC` the same model much sooner."""
    if settings.method == "relabel" and settings.kernel == "rbf" and len(weights) > _MANY_ROWS:
        exact = replace(settings, method="working-set")
        with suppress(UnprovedError):
            return reduce_by(reduction.X, reduction.y, exact, weights).indices
    return slice(None)


def _weights_in(reduction: Reduction, y: NDArray[Any], weights: Floats | None) -> Floats:
    """As in its paper, a centroid of km counts as one row: it has the mean weight of its class."""
    if reduction.method != "km":
        return reduction.weights
    weights = np.ones(len(y)) if weights is None else weights
    made_up = reduction.y[len(reduction.indices) :].tolist()
    means = {label: weights[(y == label) & (weights > 0)].mean() for label in set(made_up)}
    return np.append(weights[reduction.indices], [means[label] for label in made_up])
