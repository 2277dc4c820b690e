"""`SVM`: a classifier whose every QP comes with a checked proof."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from math import comb
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from psvopt._base.arrays import Floats, Ints, Mask, dense
from psvopt.backends import Backend, get_backend
from psvopt.data.class_pairs import ClassPair, class_pair, first_rows
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.estimators.validation import (
    classified,
    rows_to_score,
    training_data,
    weighted_rows,
)
from psvopt.reduction import forecast
from psvopt.reduction.reduce import reduce
from psvopt.reduction.separability import NotSeparableError
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.svm.quadratic import Optimum, PairProblem
from psvopt.svm.training import fit, kernel_sums
from psvopt.svm.voting import by_rival, votes

_FEW_ROWS = 200
_FINE = 1e-5  # a tolerance at which `SVC` seldom misses a support vector
_MOST_FEATURES_TO_REDUCE = 10  # with more, so many rows are PSVs that it is quicker to add rows


class SVM(ClassifierMixin, BaseEstimator):
    """The hard-margin SVM (8) if `C` is None, and else the soft-margin SVM (26).

    `backend` solves the QPs, all within `time_limit` seconds. The other parameters, and the
    attributes `coef_`, `intercept_`, `support_`, `support_vectors_`, `n_support_` and `dual_coef_`,
    are those of `SVC`.
    `results_` has the checked `Result` for each pair of classes, and `result_rows_` the rows of
    its QP. No other row lies inside that pair's margin.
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows of zero weight are left out; for the hard margin no other weight matters.

        Raises `NotSeparableError` if `C` is None and two of the classes cannot be separated.
        """
        kernel = self._checked_kernel()
        X, y = training_data(self, X, y)
        samples = classified(X, y)
        weights, present = weighted_rows(samples, sample_weight, self.class_weight)
        X, (kernel, samples) = samples.X, kernel.ready_for(samples)
        likely = self._likely_rows(X, y, weights)
        used = weights > 0
        if likely is not None and self.C is None and self.kernel == "linear":
            used = likely  # the others are proved discardable, and need not even be scored
        pairs = (_pair_among(samples, codes, used) for codes in combinations(present, 2))
        deadline = Deadline.after(self.time_limit)
        try:
            found = [self._solve(pair, kernel, weights, likely, deadline) for pair in pairs]
        except UnprovedError:
            if self.C is None and not self._reduces(X.shape[1]) and not deadline.passed():
                self._reduce(X, y, weights, "psv")  # it names the rows that clash, if any do
            raise
        self.classes_ = np.array(samples.classes, y.dtype)[present]
        self._keep(found, X, samples.codes, present)
        self._kernel = None if self.kernel == "precomputed" else kernel
        return self

    @property
    def coef_(self) -> Floats:
        check_is_fitted(self)
        if self._normals is None:
            raise AttributeError("coef_ exists only for the linear kernel")
        return self._normals

    def decision_function(self, X: Any) -> Floats:
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return scores[:, 0]
        is_by_class = self.decision_function_shape == "ovr"
        return votes(scores, len(self.classes_)) if is_by_class else scores

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return self.classes_[(scores[:, 0] > 0).astype(int)]
        return self.classes_[votes(scores, len(self.classes_)).argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def _checked_kernel(self) -> Kernel:
        if self.C is not None and not (isinstance(self.C, Real) and 0 < self.C < np.inf):
            raise InputError(f"C must be a positive number, or None for a hard margin: {self.C!r}")
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise InputError(
                f"decision_function_shape must be ovr or ovo, not {self.decision_function_shape!r}"
            )
        require_time_limit(self.time_limit)
        if self.backend != "auto":
            get_backend(self.backend)
        return Kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _likely_rows(self, X: Floats, y: NDArray[Any], weights: Floats) -> Mask | None:
        """The rows with which the QPs start, or None for a random few."""
        if self.C is None:
            return self._reduce(X, y, weights, "psv") if self._reduces(X.shape[1]) else None
        if self.kernel == "linear" or len(X) <= _FEW_ROWS:
            return np.ones(len(X), bool)
        return self._reduce(X, y, weights, "working-set")

    def _reduces(self, width: int) -> bool:
        if self.kernel == "poly":
            width = comb(width + self.degree, width) - 1
        return self.kernel in ("linear", "poly") and width <= _MOST_FEATURES_TO_REDUCE

    def _reduce(self, X: Floats, y: NDArray[Any], weights: Floats, method: str) -> Mask:
        options = {name: getattr(self, name) for name in ("kernel", "gamma", "degree", "coef0")}
        kept = np.zeros(len(X), bool)
        try:
            with forecast.silenced():
                reduction = reduce(X, y, method, C=self.C or 1, sample_weight=weights, **options)
        except NotSeparableError as error:
            error._advice = "give C, for a soft margin"
            raise
        kept[reduction.indices] = True
        return kept

    def _solve(
        self,
        pair: ClassPair,
        kernel: Kernel,
        weights: Floats,
        likely: Mask | None,
        deadline: Deadline,
    ) -> tuple[Ints, Optimum]:
        """The optimum, with the numbers of its rows among all rows."""
        start = self._first_rows(pair, kernel, weights, likely)
        penalties = None if self.C is None else self.C * weights[pair.numbers]
        optimum = PairProblem(pair, kernel, penalties, self.backend, deadline).solve(start)
        return pair.numbers[optimum.rows], optimum

    def _first_rows(
        self, pair: ClassPair, kernel: Kernel, weights: Floats, likely: Mask | None
    ) -> Ints:
        if likely is None:
            return first_rows(pair.signs, _FEW_ROWS, np.random.default_rng(0))
        rows = np.flatnonzero(likely[pair.numbers])
        if self.C is None or self.kernel == "linear" or len(rows) <= _FEW_ROWS:
            return rows
        # The rows of other pairs, and those that merely tie, would only enlarge the dense QP.
        shares = weights[pair.numbers[rows]]
        machine = fit(kernel, pair.X[rows], pair.signs[rows], self.C, shares, _FINE)
        return rows[np.sort(machine.support)]

    def _keep(
        self, found: list[tuple[Ints, Optimum]], X: Floats, codes: Ints, present: Ints
    ) -> None:
        # As in `SVC`, a positive score means the second of two classes, but the first of a pair.
        sign = 1 if len(present) == 2 else -1
        support = np.unique(np.concatenate([rows[it.coefficients != 0] for rows, it in found]))
        coefficients = np.zeros((len(support), len(found)))
        for k, (rows, optimum) in enumerate(found):
            used = optimum.coefficients != 0
            coefficients[np.searchsorted(support, rows[used]), k] = optimum.coefficients[used]
        order = np.argsort(codes[support], kind="stable")
        self.support_, self._coefficients = support[order], sign * coefficients[order]
        self.support_vectors_ = X[self.support_ if self.kernel != "precomputed" else support[:0]]
        own = np.searchsorted(present, codes[self.support_])
        self.n_support_ = np.bincount(own, minlength=len(present))
        self.dual_coef_ = by_rival(self._coefficients, own, len(present))
        self.intercept_ = sign * np.array([optimum.intercept for _, optimum in found])
        normals = [optimum.normal for _, optimum in found]
        self._normals = sign * np.array(normals) if self.kernel == "linear" else None
        self.results_ = [optimum.result for _, optimum in found]
        self.result_rows_ = [rows for rows, _ in found]

    def _pair_scores(self, X: Any) -> Floats:
        X = rows_to_score(self, X)
        if self._normals is not None:
            sums = X @ self._normals.T
        elif self._kernel is None:
            sums = X[:, self.support_] @ self._coefficients
        else:
            sums = kernel_sums(self._kernel, dense(X), self.support_vectors_, self._coefficients)
        return np.asarray(sums + self.intercept_)


def _pair_among(samples: Samples, codes: tuple[int, int], used: Mask) -> ClassPair:
    pair = class_pair(samples, codes)
    if used.all():
        return pair
    rows = np.flatnonzero(used[pair.numbers])
    return replace(pair, X=pair.X[rows], signs=pair.signs[rows], numbers=pair.numbers[rows])
