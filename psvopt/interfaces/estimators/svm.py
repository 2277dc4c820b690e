"""`SVM`: a classifier whose optimum comes with a checked proof."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import dense
from psvopt._base.files.atomic import FilePath
from psvopt._base.threads import thread_count
from psvopt.backends import Backend, get_backend
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet, training_set
from psvopt.errors import InputError, UnprovedError
from psvopt.formats.model_files import read_model
from psvopt.interfaces.estimators import hard_margins
from psvopt.interfaces.estimators.fitted_svm import FittedSVM
from psvopt.interfaces.estimators.progress import STEPS, bar_on_terminal
from psvopt.interfaces.estimators.validation import require_classes, training_data
from psvopt.proofs.margins.models import Model
from psvopt.reduction.settings import Progress
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.svm.one_against_one import train_model
from psvopt.svm.prediction import constant_pairs
from psvopt.svm.results import QpRows
from psvopt.svm.training import KERNEL_TOL, LINEAR_TOL, Trainer, threads_for


class SVM(FittedSVM):
    """A support vector machine whose duality gap is checked on all training rows.

    It has a hard margin if `C` is None, and else a soft one. Several classes are trained one
    against one.

    Parameters
    ----------
    C : float, optional
        The penalty on slack. None or infinity asks for the hard margin.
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
        The number of threads; 1 also holds BLAS to one. None means all cores.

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
        with bar_on_terminal() as progress:
            return self._fit(X, y, sample_weight, progress)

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    @staticmethod
    def _of(model: Model) -> "SVM":
        svm = SVM(model.C, **model.kernel.parameters, class_weight=model.class_weight)
        if model.tol != (KERNEL_TOL if model.normals is None else LINEAR_TOL):
            svm.tol = model.tol
        svm.n_features_in_ = model.n_features
        if model.feature_names is not None:
            svm.feature_names_in_ = np.array(model.feature_names, object)
        svm._show(model)
        return svm

    def _fit(self, X: Any, y: Any, sample_weight: Any, progress: Progress) -> Self:
        if self.C is not None and not (isinstance(self.C, Real) and self.C > 0):
            raise InputError(f"C must be a positive number, or None for a hard margin: {self.C!r}")
        kernel, deadline = self._checked_kernel(), Deadline.after(self.time_limit)
        data, y = self._training_set(X, y, sample_weight)
        with threads_for(self.n_jobs):
            if self.C in (None, np.inf):
                self._fit_hard(data, y, kernel, deadline, progress)
            else:
                self._train(data, y, float(self.C), kernel, deadline, progress, self._start(data))
        return self

    def _fit_hard(
        self, data: TrainingSet, y: Any, kernel: Kernel, deadline: Deadline, progress: Progress
    ) -> None:
        if kernel.name == "rbf":  # the test is quick, and the trainer would be slow to give up
            hard_margins.require_no_clash(data, y, kernel, self.n_jobs)
        try:
            self._train(data, y, None, kernel, deadline, progress)
        except UnprovedError as error:
            if deadline.passed():
                raise
            hard_margins.require_no_clash(data, y, kernel, self.n_jobs)
            raise UnprovedError(f"{error}; {hard_margins.ADVICE}") from None

    def _train(
        self,
        data: TrainingSet,
        y: NDArray[Any],
        C: float | None,
        kernel: Kernel,
        deadline: Deadline,
        progress: Progress,
        start: Model | None = None,
    ) -> None:
        fitted, ready = data.ready_for(kernel)
        trainer, classes = self._trainer(fitted, ready, deadline), data.labels(y.dtype)
        start = start if start and np.array_equal(start.classes, classes) else None
        model = train_model(
            ready, classes, C, trainer, start, lambda share: progress(int(STEPS * share), STEPS)
        )
        for first, second in constant_pairs(model, data.samples.X)[:1]:
            warnings.warn(
                f"the optimum for the classes {first!r} and {second!r} has w = 0, or nearly, so it "
                "gives all their rows one class. If one is rare, set class_weight, as to "
                "'balanced'; else raise C or try another kernel",
                stacklevel=4,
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
        X, y, sample_weight = training_data(self, X, y, sample_weight)
        data = training_set(X, y, sample_weight, copy(self.class_weight))
        require_classes(data.samples, y)
        return data, y

    def _trainer(self, kernel: Kernel, data: TrainingSet, deadline: Deadline) -> Trainer:
        trainer = Trainer.suited_to(kernel, data.samples.X, self.tol)
        threads = thread_count(self.n_jobs)
        return replace(trainer, backend=self.backend, deadline=deadline, threads=threads)

    def _start(self, data: TrainingSet) -> Model | None:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        last, width = self._model(), data.samples.X.shape[1]
        is_alike = last.kernel.name == self.kernel and last.kernel.degree == self.degree
        return last if is_alike and last.n_features == width else None
