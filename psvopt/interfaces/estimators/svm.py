"""`SVM`: a classifier whose optimum comes with a checked proof."""

import warnings
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from psvopt._base.arrays import Floats, Ints, dense
from psvopt._base.blas import threads_for
from psvopt._base.progress import Meter, showing_progress
from psvopt.backends import Backend, get_backend
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet, training_set
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.estimators import hard_margins
from psvopt.interfaces.estimators.base_svm import BaseSVM, shown
from psvopt.interfaces.estimators.classifier import Classifier
from psvopt.interfaces.estimators.validation import require_classes, training_data
from psvopt.proofs.margins.models import Model
from psvopt.solving.caller import Deadline
from psvopt.solving.result import Result
from psvopt.svm.calibration import FOLDS, calibrated
from psvopt.svm.fitting import sharing, train_model
from psvopt.svm.prediction import constant_pairs, decisions, winners
from psvopt.svm.probabilities import log_probabilities
from psvopt.svm.results import PerPair, QpRows, result_of_pair, rows_of_pair
from psvopt.svm.training import Trainer

_Progress = Callable[[float], object]  # it is given the share that is done


@dataclass(eq=False, repr=False)
class SVM(Classifier, BaseSVM):
    """A support vector machine whose duality gap is checked on all training rows.

    It has a hard margin if `C` is None, and else a soft one.

    Parameters
    ----------
    C : float, optional
        The penalty on slack. None or infinity asks for the hard margin.
    kernel : {"linear", "rbf", "poly", "sigmoid", "precomputed"} or callable, default "linear"
        As in `SVC`. It must be positive semidefinite on the rows. A function is called from one
        thread at a time.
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
    probability : bool, default False
        Also calibrate `predict_proba`, which takes five further fits.
    multi_class : {"ovo", "ovr"}, default "ovo"
        With several classes, train a machine for each pair, or for each class against the rest.
    time_limit : float, optional
        Seconds for the whole fit.
    tol : float, optional
        The relative gap to reach. By default it is 1e-8 for the linear kernel and for a polynomial
        one of few monomials, and otherwise 1e-4.
    warm_start : bool, default False
        Start each fit from the last one's solution, as when only `C` has changed.
    n_jobs : int, optional
        The number of threads; 1 also holds BLAS to one. None means all cores.

    Attributes
    ----------
    objective_ : ndarray of shape (n_machines,)
        For each machine, the objective on all of its rows.
    gap_ : ndarray of shape (n_machines,)
        The checked relative gap: the optimum is at least ``objective_ * (1 - gap_)``.
    classes_, support_, n_support_, dual_coef_, intercept_ : ndarray
        As in `SVC`, signs and order included. With ``ovr``, `dual_coef_` has a row for each class.
    support_vectors_ : ndarray or sparse array
        As in `SVC`. They are sparse only if the rows were, and an array of them would be large.
        A linear model's pickle leaves them out.

    See Also
    --------
    SVMCV : Chooses `C` and `gamma` by cross-validation.
    SVR, OneClassSVM : Regression and outliers.

    Examples
    --------
    >>> X, y = [[0], [1], [3], [4]], ["a", "a", "b", "b"]
    >>> svm = psvopt.SVM(C=1, kernel="rbf").fit(X, y)
    >>> svm.predict([[0.5], [3.5]]).tolist()
    ['a', 'b']
    >>> bool(svm.gap_[0] < 1e-4), bool(svm.verify(X, y))
    (True, True)
    """

    C: float | None = None
    kernel: str | Callable[[Any, Any], Any] = "linear"
    backend: str | Backend = "auto"
    _: KW_ONLY
    class_weight: Any = None
    decision_function_shape: str = "ovr"
    probability: bool = False
    multi_class: str = "ovo"
    warm_start: bool = False

    _task = "classify"
    classes_ = shown("classes")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train until the gap is proved. A long fit shows a bar on a terminal.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The rows, or their Gram matrix for a precomputed kernel. Sparse rows stay sparse if they
            are wide and under a tenth filled, or would take over 8 GiB. Whole numbers that a float
            would round get a warning, or are refused if they move by 1e-9 of their column's range.
        y : array-like of shape (n_rows,)
            Labels of two or more classes. A Series is matched with a frame's rows by its index.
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
        with showing_progress("training", in_logs=False) as progress:
            return self._fit(X, y, sample_weight, progress)

    def _decisions(self, X: Any) -> Floats:
        found = self._scores(X)
        is_wanted = self.decision_function_shape == "ovo" and len(self.classes_) > 2
        return found if is_wanted else decisions(self._fitted, found)

    def _classes_of(self, X: Any) -> NDArray[Any]:
        model = self._fitted
        return model.classes[winners(model, self._scores(X))]

    def _log_probabilities(self, X: Any) -> Floats:
        if self._fitted.sigmoids is None:
            raise NotFittedError("the model was fitted with probability=False: fit it again")
        return log_probabilities(self._fitted, self._scores(X))

    @cached_property
    def results_(self) -> Sequence[Result]:
        """For each pair of classes, the checked `Result` of its QP on `result_rows_`.

        Each is made on first use. With a kernel the QP is dense, which suits a few hundred rows.
        It may be stated on centred rows or on a factor of their Gram matrix, so its `w` and `b`
        need not be `coef_` and `intercept_`.
        """
        model, rows = self._model_and_qp_rows()
        return PerPair(partial(result_of_pair, model, rows, self.backend), len(model.pairs))

    @cached_property
    def result_rows_(self) -> Sequence[Ints]:
        """For each of `results_`, the rows of its QP: the pair's support vectors."""
        model, rows = self._model_and_qp_rows()
        return PerPair(partial(rows_of_pair, model, rows), len(model.pairs))

    def __getstate__(self) -> dict[str, Any]:
        return {key: it for key, it in super().__getstate__().items() if type(it) is not PerPair}

    @classmethod
    def _of(cls, model: Model) -> Any:
        """A file holds no search, so `SVMCV` loads an `SVM` too."""
        return super()._of(model) if "C" in cls._get_param_names() else SVM._of(model)

    def _show(self, model: Model) -> None:
        super()._show(model)
        for name in ("results_", "result_rows_"):
            self.__dict__.pop(name, None)
        self._qp_rows: QpRows | None = None

    def _model_and_qp_rows(self) -> tuple[Model, QpRows]:
        model = self._fitted
        if not model.is_pairwise:
            raise AttributeError("the QPs are stated only for multi_class='ovo'")
        if self._qp_rows is None and model.kernel.name == "precomputed":
            raise AttributeError("a model file does not hold the values of a precomputed kernel")
        return model, self._qp_rows or QpRows.of_support(model, self.support_vectors_)

    def _fit(self, X: Any, y: Any, sample_weight: Any, progress: Meter) -> Self:
        if self.C is not None and not (isinstance(self.C, Real) and self.C > 0):
            raise InputError(f"C must be a positive number, or None for a hard margin: {self.C!r}")
        kernel, deadline = self._checked_kernel(), Deadline.after(self.time_limit)
        data, y = self._training_set(X, y, sample_weight)
        report = partial(progress, total=1)
        with threads_for(self.n_jobs):
            if self.C in (None, np.inf):
                self._fit_hard(data, y, kernel, deadline, report)
            else:
                self._train(data, y, float(self.C), kernel, deadline, report, self._start(data))
        return self

    def _fit_hard(
        self, data: TrainingSet, y: Any, kernel: Kernel, deadline: Deadline, progress: _Progress
    ) -> None:
        if kernel.name == "rbf":  # the test is quick, and the trainer would be slow to give up
            hard_margins.require_no_clash(data, y, kernel, self.n_jobs, deadline)
        try:
            self._train(data, y, None, kernel, deadline, progress)
        except UnprovedError as error:
            if deadline.passed():
                raise
            hard_margins.require_no_clash(data, y, kernel, self.n_jobs, deadline)
            raise UnprovedError(f"{error}; {hard_margins.ADVICE}") from None

    def _train(
        self,
        data: TrainingSet,
        y: NDArray[Any],
        C: float | None,
        kernel: Kernel,
        deadline: Deadline,
        progress: _Progress,
        start: Model | None = None,
    ) -> None:
        fitted, ready = data.ready_for(kernel)
        trainer, classes = self._trainer(fitted, ready, deadline), data.labels(y.dtype)
        loss, X, fits = self._loss(), data.samples.X, 1 + FOLDS * self.probability
        trainer = sharing(trainer, ready, loss, fits)
        if start and not (start.loss == loss and np.array_equal(start.classes, classes)):
            start = None
        model = train_model(loss, ready, classes, C, trainer, start, lambda it: progress(it / fits))
        for first, second in constant_pairs(model, X)[:1]:
            warnings.warn(
                f"the optimum for the classes {first!r} and {second!r} has w = 0, or nearly, so it "
                "gives all their rows one class. If one is rare, set class_weight, as to "
                "'balanced'; else raise C or try another kernel",
                stacklevel=4,
            )
        if self.probability:
            model = calibrated(model, ready, X, trainer, lambda done: progress((1 + done) / fits))
        self._show(model)
        if kernel.name == "precomputed":
            among_support = dense(X[np.ix_(model.support, model.support)])
            self._qp_rows = QpRows.of_support(model, among_support)

    def _checked_kernel(self) -> Kernel:
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise InputError(
                f"decision_function_shape must be ovr or ovo, not {self.decision_function_shape!r}"
            )
        if (self.multi_class, self.decision_function_shape) == ("ovr", "ovo"):
            raise InputError("multi_class='ovr' trains no pairs, so their scores cannot be shown")
        if not isinstance(self.probability, bool | np.bool_):
            raise InputError(f"probability must be True or False, not {self.probability!r}")
        if self.backend != "auto":
            get_backend(self.backend)
        return super()._checked_kernel()

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> tuple[TrainingSet, NDArray[Any]]:
        X, y, sample_weight = training_data(self, X, y, sample_weight)
        data = training_set(X, y, sample_weight, copy(self.class_weight))
        require_classes(data.samples, y)
        return data, y

    def _trainer(self, kernel: Kernel, data: TrainingSet, deadline: Deadline) -> Trainer:
        return replace(super()._trainer(kernel, data, deadline), backend=self.backend)

    def _start(self, data: TrainingSet) -> Model | None:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        last, width = self._fitted, data.samples.X.shape[1]
        is_alike = last.kernel.name == self.kernel and last.kernel.degree == self.degree
        return last if is_alike and last.n_features == width else None
