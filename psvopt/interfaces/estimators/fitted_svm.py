"""What a trained `SVM` can do: predict, check itself, and be saved."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from psvopt._base.arrays import Floats, Ints, dense
from psvopt._base.files.atomic import FilePath
from psvopt._base.pickles import migrated
from psvopt.formats.model_files import write_model
from psvopt.interfaces.estimators.validation import (
    OTHER_COLUMNS,
    Classifier,
    has_other_columns,
    rows_to_score,
)
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.models import Model
from psvopt.solving.result import Result
from psvopt.svm.prediction import predicted, scores, votes
from psvopt.svm.results import PerPair, QpRows, result_of_pair, rows_of_pair
from psvopt.svm.training import threads_for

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


@migrated("svm:estimator")
class FittedSVM(Classifier):
    """A model of `proofs`, shown as scikit-learn's conventions ask."""

    classes_: NDArray[Any]
    support_: Ints
    n_support_: Ints
    support_vectors_: Any
    dual_coef_: Floats
    intercept_: Floats
    _qp_rows: QpRows | None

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
        with threads_for(self.n_jobs) as threads:
            found = scores(self._model(), X, threads)
        if len(self.classes_) == 2:
            return found[:, 0]
        return votes(found, len(self.classes_)) if self.decision_function_shape == "ovr" else found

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
        with threads_for(self.n_jobs) as threads:
            return predicted(self._model(), X, threads)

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
        if has_other_columns(self, X):
            return Verdict(False, OTHER_COLUMNS)
        if isinstance(y, list | tuple) and self.classes_.dtype.kind == "U":
            y = np.asarray(y)  # as in `fit`, numbers among texts become text
        with threads_for(self.n_jobs) as threads:
            return self._model().verify(X, y, sample_weight, threads)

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

    @property
    def coef_(self) -> Floats:
        """The normal of each pair of classes, for the linear kernel only."""
        check_is_fitted(self)
        if self._fitted.kernel.name != "linear" or self._fitted.normals is None:
            raise AttributeError("coef_ exists only for the linear kernel")
        return self._fitted.normals

    @cached_property
    def results_(self) -> Sequence[Result]:
        """For each pair of classes, the checked `Result` of its QP on `result_rows_`.

        Each is made on first use. With a kernel the QP is dense, which suits a few hundred rows.
        """
        model, rows = self._model_and_qp_rows()
        return PerPair(partial(result_of_pair, model, rows, self.backend), len(model.pairs))

    @cached_property
    def result_rows_(self) -> Sequence[Ints]:
        """For each of `results_`, the rows of its QP: the pair's support vectors."""
        model, rows = self._model_and_qp_rows()
        return PerPair(partial(rows_of_pair, model, rows), len(model.pairs))

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        return {key: it for key, it in super().__getstate__().items() if type(it) is not PerPair}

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
