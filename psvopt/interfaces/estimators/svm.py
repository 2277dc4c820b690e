"""`SVM`: a classifier whose optimum comes with a checked proof."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from psvopt._base.arrays import Floats, Ints, dense
from psvopt._base.files.atomic import FilePath
from psvopt._base.threads import thread_count
from psvopt.backends import Backend, get_backend
from psvopt.data.containers import feature_names
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet, training_set
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.estimators import hard_margins
from psvopt.interfaces.estimators.progress import STEPS, bar_on_terminal
from psvopt.interfaces.estimators.validation import require_classes, rows_to_score, training_data
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.model_files import read_model, write_model
from psvopt.proofs.margins.models import Model, Scaling
from psvopt.reduction.settings import Progress
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.solving.result import Result
from psvopt.svm.one_against_one import train_model
from psvopt.svm.results import QpRows, result_of_pair, rows_of_pair
from psvopt.svm.training import KERNEL_TOL, LINEAR_TOL, Trainer
from psvopt.svm.voting import predicted, votes

# The attributes that show the model's fields. They are what predicts, and what is checked.
_SHOWN = {
    "classes_": "classes",
    "support_": "support",
    "n_support_": "counts",
    "support_vectors_": "vectors",
    "dual_coef_": "coefficients",
    "intercept_": "intercepts",
    "objective_": "objectives",
    "gap_": "gaps",
}
_FEW_CELLS = 2**22  # sparse support vectors up to this size are shown as an array


class SVM(ClassifierMixin, BaseEstimator):
    """A support vector machine whose duality gap is checked on all training rows.

    It solves the hard margin (8) if `C` is None, and else the soft margin (26). Several classes are
    trained one against one.

    Parameters
    ----------
    C : float, optional
        The penalty on slack. None asks for the hard margin.
    kernel : {"linear", "rbf", "poly", "sigmoid", "precomputed"} or callable, default "linear"
        As in `SVC`. It must be positive semidefinite on the rows.
    backend : str or Backend, default "auto"
        ``auto`` means psvopt's own trainers. Any other backend solves the QPs in their place.
    gamma : float, "scale" or "auto", default "scale"
        The kernel's coefficient, as in `SVC`.
    degree : int, default 3
        Of the polynomial kernel.
    coef0 : float, default 0
        The constant in the polynomial and sigmoid kernels.
    class_weight : dict or "balanced", optional
        Multiplies `C` for each class.
    decision_function_shape : {"ovr", "ovo"}, default "ovr"
        With several classes, a score for each class or for each pair.
    time_limit : float, optional
        Seconds for the whole fit.
    tol : float, optional
        The relative gap to reach. By default it is 1e-8 for the linear kernel and for a polynomial
        one of few monomials, and otherwise 1e-4.
    warm_start : bool, default False
        Start each fit from the last one's solution, as when only `C` has changed.
    n_jobs : int, optional
        The number of threads. None means all cores.

    Attributes
    ----------
    objective_ : ndarray of shape (n_pairs,)
        For each pair of classes, the objective on all of its rows.
    gap_ : ndarray of shape (n_pairs,)
        The checked relative gap: the optimum is at least ``objective_ * (1 - gap_)``.
    classes_, support_, n_support_, dual_coef_, intercept_ : ndarray
        As in `SVC`, signs and order included.
    support_vectors_ : ndarray or sparse array
        As in `SVC`. They are sparse only if the rows were, and an array of them would be large.

    See Also
    --------
    SVMCV : Chooses `C` by cross-validation.

    Examples
    --------
    >>> X, y = [[0], [1], [3], [4]], ["a", "a", "b", "b"]
    >>> svm = psvopt.SVM(C=1, kernel="rbf").fit(X, y)
    >>> svm.predict([[0.5], [3.5]]).tolist()
    ['a', 'b']
    >>> bool(svm.gap_[0] < 1e-4), bool(svm.verify(X, y))
    (True, True)
    """

    classes_: NDArray[Any]
    support_: Ints
    n_support_: Ints
    support_vectors_: Any
    dual_coef_: Floats
    intercept_: Floats
    _qp_rows: QpRows | None

    def __init__(
        self,
        C: float | None = None,
        kernel: str | Callable[[Any, Any], Any] = "linear",
        backend: str | Backend = "auto",
        *,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        decision_function_shape: str = "ovr",
        time_limit: float | None = None,
        tol: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.backend = backend
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.time_limit = time_limit
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train until the gap is proved. A long fit shows a bar on a terminal.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The rows, or their Gram matrix for a precomputed kernel.
        y : array-like of shape (n_rows,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_rows,), optional
            Multiplies `C` for each row. Rows of zero weight are left out; for the hard margin no
            other weight matters.

        Returns
        -------
        SVM
            The estimator itself.

        Raises
        ------
        NotSeparableError
            If `C` is None and two of the classes cannot be separated.
        UnprovedError
            If time runs out, or rounding keeps the gap above `tol`.
        """
        with bar_on_terminal() as progress:
            return self._fit(X, y, sample_weight, progress)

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
        X = rows_to_score(self, X)
        scores = self._model().scores(X, thread_count(self.n_jobs))
        if len(self.classes_) == 2:
            return scores[:, 0]
        is_by_class = self.decision_function_shape == "ovr"
        return votes(scores, len(self.classes_)) if is_by_class else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify rows. Tied votes go to the class with the highest scores.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels.
        """
        X = rows_to_score(self, X)
        return predicted(self._model(), X, thread_count(self.n_jobs))

    def verify(self, X: Any, y: Any, sample_weight: Any = None) -> Verdict:
        """Check the gap again, with no solver.

        Parameters
        ----------
        X, y, sample_weight
            As they were given to `fit`, in the same order.

        Returns
        -------
        Verdict
            True if the gap of every pair is within the fit's `tol`. Its `residual` is the largest
            gap, and if it is false, its `reason` says why.
        """
        check_is_fitted(self)
        model, names = self._model(), feature_names(X)
        if names and model.feature_names and names != model.feature_names:
            return Verdict(False, "the columns have other names than in training, or another order")
        return model.verify(X, y, sample_weight, thread_count(self.n_jobs))

    def save(self, path: FilePath) -> None:
        """Write the model to a versioned file that holds no pickle, whole or not at all.

        Parameters
        ----------
        path : str or path
            The file to write.

        Raises
        ------
        InputError
            If the kernel is a function, or the classes are neither numbers nor text.
        """
        check_is_fitted(self)
        write_model(self._model(), path)

    @staticmethod
    def load(path: FilePath) -> "SVM":
        """Read a model that `save` or ``psvopt train`` wrote. No code in the file is run.

        A model from ``psvopt train --scale`` scales the rows that it is given. Its `coef_` and
        `support_vectors_` are those of the scaled rows.

        Parameters
        ----------
        path : str or path
            The model file.

        Returns
        -------
        SVM
            A fitted estimator, whose `gamma` is the number that the fit used.

        Raises
        ------
        InputError
            If the file is damaged, or of a later version.
        """
        return SVM._of(read_model(path))

    @property
    def coef_(self) -> Floats:
        """The normal of each pair of classes, for the linear kernel only."""
        check_is_fitted(self)
        if self._fitted.kernel.name != "linear" or self._fitted.normals is None:
            raise AttributeError("coef_ exists only for the linear kernel")
        return self._fitted.normals

    @cached_property
    def results_(self) -> list[Result]:
        """For each pair of classes, the checked `Result` of its QP on `result_rows_`.

        It is made on first use. With a kernel the QP is dense, which suits a few hundred rows.
        """
        model, rows = self._model_and_qp_rows()
        return [result_of_pair(model, rows, k, self.backend) for k in range(len(model.pairs))]

    @cached_property
    def result_rows_(self) -> list[Ints]:
        """For each of `results_`, the rows of its QP. They include the pair's support vectors."""
        model, rows = self._model_and_qp_rows()
        return [rows.numbers[rows_of_pair(model, rows, k)] for k in range(len(model.pairs))]

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release had fewer parameters, and kept the model in other attributes."""
        state = state | (
            {} if "tol" in state else {"tol": None, "warm_start": False, "n_jobs": None}
        )
        super().__setstate__(state)
        if "_coefficients" in state:
            self._show(_released_model(self))
            self.results_, self.result_rows_ = state["results_"], state["result_rows_"]

    @staticmethod
    def _of(model: Model) -> "SVM":
        kernel, options = model.kernel, {"class_weight": model.class_weight}
        shape = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
        svm = SVM(model.C, kernel.name, **shape, **options)  # type: ignore[arg-type]
        svm.tol = None if model.tol == _default_tol(model.normals) else model.tol
        svm.n_features_in_ = model.n_features
        if model.feature_names is not None:
            svm.feature_names_in_ = np.array(model.feature_names, object)
        svm._show(model)
        return svm

    def _fit(self, X: Any, y: Any, sample_weight: Any, progress: Progress) -> Self:
        if self.C is not None and not (isinstance(self.C, Real) and 0 < self.C < np.inf):
            raise InputError(f"C must be a positive number, or None for a hard margin: {self.C!r}")
        kernel, deadline = self._checked_kernel(), Deadline.after(self.time_limit)
        data, y = self._training_set(X, y, sample_weight)
        if self.C is None:
            self._fit_hard(data, y, kernel, deadline, progress)
        else:
            self._train(data, data.labels(y.dtype), float(self.C), kernel, deadline, progress)
        return self

    def _fit_hard(
        self, data: TrainingSet, y: Any, kernel: Kernel, deadline: Deadline, progress: Progress
    ) -> None:
        X, codes = data.samples.X, data.samples.codes
        is_quick = hard_margins.psvs_come_quickly(kernel, X.shape[1])
        psvs = hard_margins.psvs(data, y, kernel, self.n_jobs) if is_quick else None
        try:
            self._train(data, data.labels(y.dtype), None, kernel, deadline, progress)
        except UnprovedError:
            if not is_quick and not deadline.passed():
                hard_margins.psvs(data, y, kernel, self.n_jobs)  # it names any rows that clash
            raise
        if psvs is not None:
            rows = np.union1d(psvs, self.support_)
            self._qp_rows = QpRows(rows, X[rows], np.searchsorted(data.present, codes[rows]))

    def _train(
        self,
        data: TrainingSet,
        classes: NDArray[Any],
        C: float | None,
        kernel: Kernel,
        deadline: Deadline,
        progress: Progress,
    ) -> None:
        fitted, ready = data.ready_for(kernel)
        trainer, start = self._trainer(fitted, ready, deadline), self._start(data, classes)
        model = train_model(
            ready, classes, C, trainer, start, lambda share: progress(int(STEPS * share), STEPS)
        )
        self._show(model)
        if kernel.name == "precomputed":
            among_support = dense(data.samples.X[np.ix_(model.support, model.support)])
            self._qp_rows = QpRows.of_support(model, among_support)

    def _checked_kernel(self) -> Kernel:
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise InputError(
                f"decision_function_shape must be ovr or ovo, not {self.decision_function_shape!r}"
            )
        if self.tol is not None and not (isinstance(self.tol, Real) and 0 < self.tol < 1):
            raise InputError(f"tol must be None, or a relative gap between 0 and 1: {self.tol!r}")
        require_time_limit(self.time_limit)
        if self.backend != "auto":
            get_backend(self.backend)
        return Kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> tuple[TrainingSet, NDArray[Any]]:
        X, y = training_data(self, X, y)
        data = training_set(X, y, sample_weight, copy(self.class_weight))
        require_classes(data.samples, y)
        return data, y

    def _trainer(self, kernel: Kernel, data: TrainingSet, deadline: Deadline) -> Trainer:
        trainer, threads = (
            Trainer.suited_to(kernel, data.samples.X, self.tol),
            thread_count(self.n_jobs),
        )
        return replace(trainer, backend=self.backend, deadline=deadline, threads=threads)

    def _start(self, data: TrainingSet, classes: NDArray[Any]) -> Model | None:
        if not (getattr(self, "warm_start", False) and self.__sklearn_is_fitted__()):
            return None
        last, width = self._model(), data.samples.X.shape[1]
        is_alike = last.kernel.name == self.kernel and last.kernel.degree == self.degree
        suits = is_alike and last.n_features == width and np.array_equal(last.classes, classes)
        return last if suits else None

    def _show(self, model: Model) -> None:
        if sparse.issparse(model.vectors) and np.prod(model.vectors.shape) <= _FEW_CELLS:
            model = replace(model, vectors=dense(model.vectors))
        for name in ("results_", "result_rows_"):
            self.__dict__.pop(name, None)
        self.__dict__.update({name: getattr(model, field) for name, field in _SHOWN.items()})
        self._fitted, self._qp_rows = model, None

    def _model(self) -> Model:
        names = getattr(self, "feature_names_in_", None)
        shown = {field: getattr(self, name) for name, field in _SHOWN.items()}
        return replace(self._fitted, **shown, feature_names=None if names is None else tuple(names))

    def _model_and_qp_rows(self) -> tuple[Model, QpRows]:
        check_is_fitted(self)
        model = self._model()
        if self._qp_rows is None and model.kernel.name == "precomputed":
            raise AttributeError("a model file does not hold the values of a precomputed kernel")
        return model, self._qp_rows or QpRows.of_support(model, model.vectors)

    def _save(
        self, path: FilePath, scaling: Scaling | None = None, table: dict[str, Any] | None = None
    ) -> None:
        """For a command, which has scaled the rows itself, and knows how it read them."""
        write_model(replace(self._model(), scaling=scaling, table=table), path)


def _default_tol(normals: Floats | None) -> float:
    return KERNEL_TOL if normals is None else LINEAR_TOL


def _released_model(svm: SVM) -> Model:
    """Its gaps were never measured, and its QPs were solved to about seven digits."""
    state = svm.__dict__
    del state["_coefficients"]
    return Model(
        state.pop("_kernel") or Kernel("precomputed"),
        svm.C,
        svm.class_weight,
        KERNEL_TOL,
        svm.classes_,
        svm.n_features_in_,
        svm.support_,
        svm.n_support_,
        svm.support_vectors_,
        svm.dual_coef_,
        svm.intercept_,
        np.array([result.objective for result in svm.results_]),
        np.full(len(svm.intercept_), np.nan),
        state.pop("_normals"),
    )
