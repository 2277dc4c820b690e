"""`SVMCV`: an `SVM` that chooses its C."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv

from psvopt._base.arrays import Floats, as_floats
from psvopt._base.threads import thread_count
from psvopt.backends import Backend
from psvopt.data.weights import row_weights
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.estimators.progress import STEPS, bar_on_terminal
from psvopt.interfaces.estimators.svm import SVM
from psvopt.proofs.margins.models import Model
from psvopt.reduction.settings import Progress
from psvopt.solving.caller import Deadline
from psvopt.svm.paths import Fold, Path, fold_of
from psvopt.svm.voting import predicted

_POWERS = (-3, 3)  # of ten, between which a number of Cs is spread
_SEARCH = 0.9  # of the bar; the rest is the last fit's
_DIGITS = 12  # of a mean score, so that rounding breaks no tie


class SVMCV(SVM):
    """An `SVM` whose `C` is chosen by cross-validation.

    Each fold goes through the penalties from the least to the greatest, and starts each fit from
    the one before. The best is then trained on all rows. Every fit's gap is checked.

    Parameters
    ----------
    Cs : int or array-like of float, default 10
        The penalties to try, or how many to spread evenly on a log scale from 1e-3 to 1e3.
    kernel : {"linear", "rbf", "poly", "sigmoid", "precomputed"} or callable, default "linear"
        As in `SVM`.
    cv : int, splitter or iterable of splits, default 5
        As in `GridSearchCV`. A number means so many stratified folds, without shuffling.
    scoring : str or callable, optional
        A scorer of scikit-learn, or its name. By default the accuracy, with the rows' weights.
    backend, gamma, degree, coef0, class_weight, decision_function_shape, tol, n_jobs
        As in `SVM`.
    time_limit : float, optional
        Seconds for all the fits together.

    Attributes
    ----------
    C_ : float
        The penalty with the best mean score; of several, the least.
    Cs_ : ndarray of shape (n_Cs,)
        The penalties that were tried.
    scores_ : ndarray of shape (n_folds, n_Cs)
        The test scores. One is NaN, with a warning, where no optimum was proved.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 60)[:, None]
    >>> svm = psvopt.SVMCV([0.001, 100], kernel="rbf", cv=3).fit(X, abs(X[:, 0]) < 0.4)
    >>> svm.C_, svm.scores_.shape
    (100.0, (3, 2))
    """

    def __init__(
        self,
        Cs: Any = 10,
        kernel: str | Callable[[Any, Any], Any] = "linear",
        cv: Any = 5,
        *,
        scoring: Any = None,
        backend: str | Backend = "auto",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        decision_function_shape: str = "ovr",
        time_limit: float | None = None,
        tol: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.Cs = Cs
        self.kernel = kernel
        self.cv = cv
        self.scoring = scoring
        self.backend = backend
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.time_limit = time_limit
        self.tol = tol
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose `C_`, and train on all rows with it.

        Parameters
        ----------
        X, y, sample_weight
            As for `SVM.fit`. The weights count in the scores too.
        groups : array-like of shape (n_rows,), optional
            For a splitter that keeps groups of rows together.

        Returns
        -------
        SVMCV
            The estimator itself.

        Raises
        ------
        UnprovedError
            If time runs out, or no penalty has a proved optimum in every fold.
        """
        with bar_on_terminal() as progress:
            return self._fit(X, y, sample_weight, progress, groups)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, progress: Progress, groups: Any = None
    ) -> Self:
        kernel, Cs = self._checked_kernel(), _penalties(self.Cs)
        deadline, scorer = Deadline.after(self.time_limit), get_scorer(self.scoring)
        data, y = self._training_set(X, y, sample_weight)
        kernel.require_valid_on(data.samples.X)
        weights = row_weights(data.samples, sample_weight, None)
        splits = list(check_cv(self.cv, y, classifier=True).split(data.samples.X, y, groups))
        if not splits:
            raise InputError("cv gives no split of the rows")
        order, fits = np.argsort(Cs), len(splits) * len(Cs)
        path = Path(
            Cs[order],
            partial(_score, scorer),
            lambda done: progress(int(STEPS * _SEARCH * done / fits), STEPS),
        )
        trainer_for = partial(self._trainer, deadline=deadline)
        folds = (fold_of(data, y, weights, split, kernel, trainer_for) for split in splits)
        scores = path.scores(folds, thread_count(self.n_jobs))[:, np.argsort(order)]
        best = _best(Cs, scores, path.failures)

        def report(done: int, total: int) -> None:
            progress(int(STEPS * (_SEARCH + (1 - _SEARCH) * done / total)), STEPS)

        self._train(data, y, best, kernel, deadline, report, path.starts[best])
        self.C_, self.Cs_, self.scores_ = best, Cs, scores
        return self


def _penalties(given: Any) -> Floats:
    if isinstance(given, Integral) and not isinstance(given, bool) and int(given) > 0:
        return np.logspace(*_POWERS, int(given)) if int(given) > 1 else np.ones(1)
    Cs = np.array(as_floats(given, "Cs"))
    if Cs.ndim != 1 or not len(Cs) or not ((Cs > 0) & (Cs < np.inf)).all():
        raise InputError(f"Cs must be a count from 1, or a list of positive numbers, not {given!r}")
    return Cs


def _score(scorer: Any, model: Model, fold: Fold, threads: int) -> float:
    if scorer is None:
        is_right = predicted(model, fold.test_X, threads, rough=True) == fold.test_y
        has_weight = fold.test_weights is not None and fold.test_weights.any()
        return float(np.average(is_right, weights=fold.test_weights if has_weight else None))
    svm = SVM._of(model).set_params(n_jobs=threads)
    weights = {} if fold.test_weights is None else {"sample_weight": fold.test_weights}
    return float(scorer(svm, fold.test_X, fold.test_y, **weights))


def _best(Cs: Floats, scores: Floats, failures: dict[float, UnprovedError]) -> float:
    means = scores.mean(axis=0).round(_DIGITS)
    reason = f"with C={min(failures):g}, {failures[min(failures)]}" if failures else ""
    if np.isnan(means).all():
        raise UnprovedError(reason) if failures else InputError("every mean score is NaN")
    if failures:
        warnings.warn(f"some scores are NaN: {reason}", FitFailedWarning, stacklevel=4)
    return float(Cs[means == np.nanmax(means)].min())
