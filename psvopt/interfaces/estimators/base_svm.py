"""What the SVMs of every task share: their kernel, their model, its check and its file."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from psvopt._base.arrays import Floats, dense
from psvopt._base.blas import threads_for
from psvopt._base.files.atomic import FilePath
from psvopt._base.pickles import migrated
from psvopt._base.progress import Meter
from psvopt._base.threads import thread_count
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet, without_classes
from psvopt.errors import InputError
from psvopt.formats.model_files import read_model, write_model
from psvopt.interfaces.estimators.validation import (
    OTHER_COLUMNS,
    has_other_columns,
    plain_row,
    rows_to_score,
    training_data,
)
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.models import Model
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.svm.fitting import train_model
from psvopt.svm.prediction import Predictor
from psvopt.svm.training import KERNEL_TOL, LINEAR_TOL, Trainer

_ESTIMATORS = {"classify": "SVM", "regress": "SVR", "outliers": "OneClassSVM"}
_FEW_CELLS = 2**22  # sparse support vectors up to this size are shown as an array


def shown(field: str) -> Any:
    """An attribute that is a field of the model, so that it is what predicts and is checked."""

    def get(svm: "BaseSVM") -> Any:
        model = svm._fitted
        if field == "vectors" and model.lacks_vectors:
            raise AttributeError("a linear model's pickle holds no training rows: take X[support_]")
        return getattr(model, field)

    def put(svm: "BaseSVM", value: Any) -> None:
        svm._show(replace(svm._fitted, **{field: value}))

    return property(get, put, doc=f"The fitted model's {field}.")


@migrated("svm:estimator")
@dataclass(eq=False, repr=False, kw_only=True)
class BaseSVM(BaseEstimator):
    """A model of `proofs`, shown as scikit-learn's conventions ask."""

    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    time_limit: float | None = None
    tol: float | None = None
    n_jobs: int | None = None

    _task: ClassVar[str]

    support_ = shown("support")
    n_support_ = shown("counts")
    support_vectors_ = shown("vectors")
    dual_coef_ = shown("coefficients")
    intercept_ = shown("intercepts")
    objective_ = shown("objectives")
    gap_ = shown("gaps")

    @property
    def coef_(self) -> Floats:
        """The normal of each machine, for the linear kernel only."""
        if self._fitted.kernel.name != "linear" or self._fitted.normals is None:
            raise AttributeError("coef_ exists only for the linear kernel")
        return self._fitted.normals

    def verify(self, X: Any, y: Any = None, sample_weight: Any = None) -> Verdict:
        """Check the gap again, with no solver.

        Parameters
        ----------
        X, y, sample_weight
            As they were given to `fit`, in the same order.

        Returns
        -------
        Verdict
            True if every gap is within the fit's `tol`, and `objective_` is right to that
            accuracy. Its `residual` is the largest gap, and if it is false, its `reason` says why.
        """
        model = self._fitted
        if has_other_columns(self, X):
            return Verdict(False, OTHER_COLUMNS)
        if isinstance(y, list | tuple) and model.classes.dtype.kind == "U":
            y = np.asarray(y)  # as in `fit`, numbers among texts become text
        with threads_for(self.n_jobs) as threads:
            return model.verify(X, y, sample_weight, threads)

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
        write_model(self._model(), path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a model that `save` or ``psvopt train`` wrote. No code in the file is run.

        A model from ``psvopt train`` fills and scales rows as the command did. Its `coef_` and
        `support_vectors_` are those of the scaled rows.

        Parameters
        ----------
        path : str or path
            The model file.

        Returns
        -------
        estimator
            A fitted one, whose `gamma` is the number that the fit used.

        Raises
        ------
        InputError
            If the file is damaged, of a later version, or holds the model of another task.
        """
        model = read_model(path)
        if model.loss.task != cls._task:
            name = _ESTIMATORS[model.loss.task]
            raise InputError(f"{path} holds a model of {name}: read it with psvopt.{name}.load")
        return cls._of(model)

    def __sklearn_is_fitted__(self) -> bool:
        return "_predictor" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    @property
    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._predictor.model

    @classmethod
    def _of(cls, model: Model) -> Self:
        svm, is_default = cls(), model.tol == (KERNEL_TOL if model.normals is None else LINEAR_TOL)
        options = model.kernel.parameters | vars(model.loss)
        options |= {"C": model.C, "class_weight": model.class_weight}
        options |= {"tol": None if is_default else model.tol}
        options |= {"probability": model.sigmoids is not None}
        svm.set_params(**{name: options[name] for name in svm.get_params().keys() & options})
        svm.n_features_in_ = model.n_features
        if model.feature_names is not None:
            svm.feature_names_in_ = np.array(model.feature_names, object)
        svm._show(model)
        return svm

    def _show(self, model: Model) -> None:
        if sparse.issparse(model.vectors) and np.prod(model.vectors.shape) <= _FEW_CELLS:
            model = replace(model, vectors=dense(model.vectors))
        self._predictor = Predictor(model)

    def _model(self) -> Model:
        names = getattr(self, "feature_names_in_", None)
        return replace(self._fitted, feature_names=None if names is None else tuple(names))

    def _scores(self, X: Any) -> Floats:
        """A column for each machine."""
        has_fill = self._fitted.fill is not None
        if (rows := plain_row(self, X)) is None:
            rows = rows_to_score(self, X, has_fill)
        return self._predictor.scores(rows, self.n_jobs)

    def _checked_kernel(self) -> Kernel:
        if self.tol is not None and not (isinstance(self.tol, Real) and 0 < float(self.tol) < 1):
            raise InputError(f"tol must be None, or a relative gap between 0 and 1: {self.tol!r}")
        require_time_limit(self.time_limit)
        self._loss()
        return Kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _loss(self) -> Loss:
        own = {name: it for name, it in vars(self).items() if name in Loss.__dataclass_fields__}
        return Loss(self._task, **own)

    def _trainer(self, kernel: Kernel, data: TrainingSet, deadline: Deadline) -> Trainer:
        trainer = Trainer.suited_to(kernel, data.samples.X, self.tol)
        if self._task == "outliers" and kernel.name == "poly" and kernel.coef0:
            # The monomials leave the constant out, which matters where the sum of b is not zero.
            trainer = replace(trainer, has_normals=False, tol=self.tol or KERNEL_TOL)
        return replace(trainer, deadline=deadline, threads=thread_count(self.n_jobs))

    def _fit(self, X: Any, y: Any, sample_weight: Any, progress: Meter) -> Self:
        """For a task without classes."""
        kernel, deadline = self._checked_kernel(), Deadline.after(self.time_limit)
        data = without_classes(*training_data(self, X, y, sample_weight))
        C = float(self.C) if self._task == "regress" else None
        with threads_for(self.n_jobs):
            kernel, data = data.ready_for(kernel)
            trainer = self._trainer(kernel, data, deadline)
            report = partial(progress, total=1)
            self._show(train_model(self._loss(), data, np.zeros(0), C, trainer, None, report))
        return self
