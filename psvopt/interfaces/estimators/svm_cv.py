"""`SVMCV`: an `SVM` that chooses its C, and its gamma."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from inspect import signature
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from psvopt._base.arrays import Floats, as_floats, column_names
from psvopt._base.blas import threads_for
from psvopt._base.progress import Meter, showing_progress
from psvopt.backends import Backend
from psvopt.data.containers import feature_names
from psvopt.data.kernels import Kernel
from psvopt.data.samples import along_rows
from psvopt.data.weights import row_weights
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.estimators.svm import SVM
from psvopt.proofs.margins.models import Model
from psvopt.solving.caller import Deadline
from psvopt.svm.calibration import calibrated
from psvopt.svm.cross_validation import Fold, Path, Scaler, folds_of

_POWERS = (-3, 3)  # of ten, between which a number of Cs is spread
_SEARCH = 0.9  # of the bar; the rest is the last fit's
_DIGITS = 12  # of a mean score, so that rounding breaks no tie


@dataclass(eq=False, repr=False)
class _Positional:
    """The parameters of `SVMCV` that go by position, which must come before those of `SVM`.

    A dataclass puts the fields of its last base first, and its own last.
    """

    Cs: Any = 10
    kernel: str | Callable[[Any, Any], Any] = "linear"
    cv: Any = 5


@dataclass(eq=False, repr=False)
class SVMCV(SVM, _Positional):
    """An `SVM` whose `C`, and on request `gamma`, are chosen by cross-validation.

    Where a kernel matrix fits in memory, it serves all folds and penalties. Elsewhere each fit
    starts from that of the penalty before. The best choice is then trained on all rows. Every
    fit's gap is checked.

    Parameters
    ----------
    Cs : int or array-like of float, default 10
        The penalties to try, or how many to spread evenly on a log scale from 1e-3 to 1e3.
    kernel : {"linear", "rbf", "poly", "sigmoid", "precomputed"} or callable, default "linear"
        As in `SVM`.
    cv : int, splitter or iterable of splits, default 5
        As in `GridSearchCV`. A number means so many stratified folds, without shuffling.
    gammas : array-like of float, optional
        The values to try with each penalty, in the place of `gamma`.
    scoring : str or callable, optional
        A scorer of scikit-learn, or its name. By default the accuracy, with the rows' weights.
        One that takes no weights gets none, with a warning.
    backend, gamma, degree, coef0, class_weight, probability, multi_class
        As in `SVM`.
    decision_function_shape, tol, n_jobs
        As in `SVM`.
    time_limit : float, optional
        Seconds for all the fits together.

    Attributes
    ----------
    C_ : float
        The penalty with the best mean score; of several, the least.
    gamma_ : float or None
        That of the last fit, if the kernel has one. Of several best with `C_`, the least.
    Cs_, gammas_ : ndarray
        The values that were tried. Without `gammas`, the second is None.
    scores_ : ndarray of shape (n_folds, n_Cs), or with `gammas` (n_folds, n_gammas, n_Cs)
        The test scores. One is NaN, with a warning, where no optimum was proved or the scorer
        failed.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 60)[:, None]
    >>> svm = psvopt.SVMCV([0.001, 100], kernel="rbf", cv=3).fit(X, abs(X[:, 0]) < 0.4)
    >>> svm.C_, svm.scores_.shape
    (100.0, (3, 2))
    >>> svm.set_params(gammas=[1e-6, 10]).fit(X, abs(X[:, 0]) < 0.4).gamma_
    10.0
    """

    _: KW_ONLY
    gammas: Any = None
    scoring: Any = None
    backend: str | Backend = "auto"
    C: ClassVar[None]  # type: ignore[misc]  # so that these two of `SVM` are no parameters here
    warm_start: ClassVar[bool]  # type: ignore[misc]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose `C_` and `gamma_`, and train on all rows with them.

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
            If time runs out, or no choice has a proved optimum in every fold.
        """
        with showing_progress("training", in_logs=False) as progress:
            return self._fit(X, y, sample_weight, progress, groups)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        progress: Meter,
        groups: Any = None,
        scaler: Scaler | None = None,
    ) -> Self:
        """With a `scaler`, each fit scales its own rows, and the model is one of scaled rows."""
        y, sample_weight, groups = along_rows(X, y=y, sample_weight=sample_weight, groups=groups)
        kernel, Cs = self._checked_kernel(), _penalties(self.Cs)
        gammas = None if self.gammas is None else _gammas(self.gammas, kernel)
        kernels = (
            [kernel] if gammas is None else [replace(kernel, gamma=float(it)) for it in gammas]
        )
        deadline = Deadline.after(self.time_limit)
        data, labels = self._training_set(X, y, sample_weight)
        weights = row_weights(data.samples, sample_weight, None)
        given = X if hasattr(X, "iloc") else data.samples.X  # a splitter may read the index
        splits = list(check_cv(self.cv, labels, classifier=True).split(given, labels, groups))
        if not splits:
            raise InputError("cv gives no split of the rows")
        score = partial(_accuracy, labels, weights)
        if self.scoring is not None:
            score = self._scorer(X, y if hasattr(y, "iloc") else labels, weights)
        order, fits = np.argsort(Cs), len(splits) * len(Cs)

        def report_search(before: int, done: float) -> None:
            progress(_SEARCH * (before + done / fits) / len(kernels), 1)

        def report(share: float) -> None:
            progress(_SEARCH + (1 - _SEARCH) * share, 1)

        with threads_for(self.n_jobs) as threads:
            paths, found, trainer_for = [], [], partial(self._trainer, deadline=deadline)
            for k, own in enumerate(kernels):
                own.require_valid_on(data.samples.X)
                paths.append(
                    path := Path(Cs[order], self._loss(), score, partial(report_search, k))
                )
                folds = folds_of(data, labels, weights, splits, own, trainer_for, scaler, path)
                found.append(path.scores(folds, threads)[:, np.argsort(order)])
            scores = np.stack(found, axis=1)
            C, k = _best(Cs, gammas, scores, paths)
            if scaler:
                rows = scaler(data.samples.X, weights).of(data.samples.X)
                data = replace(data, samples=replace(data.samples, X=rows))
            self._train(data, labels, C, kernels[k], deadline, report, paths[k].starts[C])
        self.C_, self.gamma_ = C, float(self._fitted.kernel.gamma) if kernel.has_gamma else None
        self.Cs_, self.gammas_, self.scores_ = Cs, gammas, found[0] if gammas is None else scores
        return self

    def _scorer(self, X: Any, y: Any, weights: Floats | None) -> Any:
        """As in a grid search, it gets an `SVM` with these options, and a frame's own rows."""
        scorer = get_scorer(self.scoring)
        if not callable(scorer):
            raise InputError(f"scoring must be one scorer, or its name, not {self.scoring!r}")
        takes = signature(getattr(scorer, "_score_func", scorer)).parameters
        if weights is not None and "sample_weight" not in takes:
            warnings.warn(
                "the scorer takes no sample_weight, so the scores ignore it", stacklevel=4
            )
            weights = None
        options = {name: getattr(self, name) for name in SVM().get_params() if name in vars(self)}

        def score(model: Model, fold: Fold, threads: int) -> float:
            if self.probability:
                trainer = replace(fold.trainer, threads=threads, memory=None)
                model = calibrated(model, fold.data, fold.train_X, trainer, lambda fits: None)
            svm = SVM._of(replace(model, feature_names=feature_names(X)))
            rows = _safe_indexing(X, fold.test) if column_names(X) else fold.test_X
            if self.kernel == "precomputed":
                svm, rows = SVM._of(model), fold.test_X
            svm.set_params(**options | {"n_jobs": threads})
            if self.gammas is not None:
                svm.gamma = model.kernel.gamma
            named = {} if weights is None else {"sample_weight": weights[fold.test]}
            return float(scorer(svm, rows, _safe_indexing(y, fold.test), **named))

        return score


def _penalties(given: Any) -> Floats:
    if isinstance(given, Integral) and not isinstance(given, bool) and int(given) > 0:
        return np.logspace(*_POWERS, int(given)) if int(given) > 1 else np.ones(1)
    Cs = np.array(as_floats(given, "Cs"))
    if Cs.ndim != 1 or not len(Cs) or not ((Cs > 0) & (Cs < np.inf)).all():
        raise InputError(f"Cs must be a count from 1, or a list of positive numbers, not {given!r}")
    return Cs


def _gammas(given: Any, kernel: Kernel) -> Floats:
    if not kernel.has_gamma:
        raise InputError(f"{kernel.title} has no gamma to choose: set kernel, as to 'rbf'")
    gammas = np.array(as_floats(given, "gammas"))
    if gammas.ndim != 1 or not len(gammas) or not ((gammas >= 0) & (gammas < np.inf)).all():
        raise InputError(f"gammas must be a list of numbers from 0, not {given!r}")
    return gammas


def _accuracy(y: Any, weights: Floats | None, model: Model, fold: Fold, threads: int) -> float:
    is_right = fold.predictions(model, threads) == y[fold.test]
    own = None if weights is None or not weights[fold.test].any() else weights[fold.test]
    return float(np.average(is_right, weights=own))


def _best(
    Cs: Floats, gammas: Floats | None, scores: Floats, paths: list[Path]
) -> tuple[float, int]:
    """The penalty, and the place of its gamma."""
    means, reason = scores.mean(axis=0).round(_DIGITS), ""
    failures = {(C, k): it for k, path in enumerate(paths) for C, it in path.failures.items()}
    if failures:
        C, k = min(failures)
        shape = "" if gammas is None else f" and gamma={gammas[k]:g}"
        reason = f"with C={C:g}{shape}, {failures[C, k]}"
    if np.isnan(means).all():
        is_unproved = any(isinstance(it, UnprovedError) for it in failures.values())
        raise (UnprovedError if is_unproved else InputError)(reason or "every mean score is NaN")
    if failures:
        warnings.warn(f"some scores are NaN: {reason}", FitFailedWarning, stacklevel=4)
    places, columns = np.nonzero(means == np.nanmax(means))
    best = np.lexsort([places if gammas is None else gammas[places], Cs[columns]])[0]
    return float(Cs[columns[best]]), int(places[best])
