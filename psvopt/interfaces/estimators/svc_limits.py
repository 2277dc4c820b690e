"""Fitting `SVC` so that it neither hangs nor errs in silence.

It keeps kernel values in single precision. Where their rounding is as large as a margin, it goes
round in circles or stops at a wrong model.
"""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from psvopt._base.arrays import EPSILON, Floats, dense
from psvopt.data.kernel_blocks import squared_lengths
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.interfaces.estimators.svm import SVM
from psvopt.reduction import forecast

_SINGLE = float(np.finfo(np.float32).eps) / 2
_HOPELESS = 10.0  # margins' worth of rounding
_MAX_STEPS = 10**8
_HOPELESS_VISITS = 2 * 10**8  # of rows, by all steps together: about a second
_SAMPLE = 32
_HARMLESS = 0.01  # rounding as a share of the scores, and wrong predictions as one of the rows
_SPOILT = 0.25  # of the kept rows, which lie near the border; a constant model errs on half
_ADVICE = "Centre and scale the features, lower C, or use psvopt.SVM"


def fit_within_limits(
    svc: SVC, kernel: Kernel, X: Any, y: NDArray[Any], weights: Floats, n_jobs: int | None
) -> SVC:
    """The kernel is that of `svc`, fitted. A `max_iter` of the user's own is respected."""
    if svc.max_iter != -1:
        return svc.fit(X, y, weights)
    lengths = np.sqrt(abs(X.diagonal() if kernel.name == "precomputed" else kernel.diagonal(X)))
    precision = _precision(kernel, X)

    @cache
    def optimum() -> SVM:
        svm = SVM(svc.C, **kernel.parameters, decision_function_shape="ovo", n_jobs=n_jobs)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of a model that is not the user's
            return svm.fit(X, y, weights)

    steps = _MAX_STEPS
    could_hang = _size(svc.C * weights, lengths, lengths) * precision > _HOPELESS
    if could_hang and _size_of(optimum(), lengths) * precision > _HOPELESS:
        steps = max(_HOPELESS_VISITS // max(len(y), 100), 10 * len(y))
    cause = f"SVC rounds the values of {kernel.title} to single precision or worse"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            svc.set_params(max_iter=steps).fit(X, y, weights).set_params(max_iter=-1)
    except ValueError as error:
        if not hasattr(svc, "dual_coef_"):  # it refused its arguments, not its own answer
            raise
        raise InputError(f"{cause}, and its model is not finite. {_ADVICE}") from error
    if svc.fit_status_:
        raise InputError(f"{cause}, and does not converge in {steps:,} steps. {_ADVICE}")
    size, sample = _size_of(svc, lengths), X[:: len(y) // _SAMPLE + 1]
    if size * precision > _HARMLESS * np.fmin(np.median(abs(_pair_scores(svc, sample))), 1):
        exact = optimum().decision_function(X)
        is_wrong = (exact * _pair_scores(svc, X) <= 0) & (abs(exact) > 1e3 * EPSILON * size)
        share = float(is_wrong.mean(axis=0).max())
        message = f"{cause}, which puts {share:.0%} of the kept rows on the other side. {_ADVICE}"
        # Where no digit of the kernel is right, the share is chance, and differs by processor.
        if share > (_SPOILT if precision < 1 else _HARMLESS):
            raise InputError(message)
        if share > _HARMLESS:
            forecast.warn(message)
    return svc


def _precision(kernel: Kernel, X: Any) -> float:
    """`SVC` gets distances from products, so an offset costs its RBF kernel more digits."""
    if kernel.name != "rbf":
        return _SINGLE
    return max(_SINGLE, EPSILON * float(kernel.gamma) * float(np.median(squared_lengths(X))))


def _size_of(model: Any, lengths: Floats) -> float:
    return _size(abs(dense(model.dual_coef_)).max(axis=0), lengths[model.support_], lengths)


def _size(multipliers: Floats, own_lengths: Floats, lengths: Floats) -> float:
    """That of the terms of a usual row's score, as their rounding errors add up."""
    return float(np.linalg.norm(multipliers * own_lengths) * lengths.mean())


def _pair_scores(svc: SVC, X: Any) -> Floats:
    shape = svc.decision_function_shape
    scores = svc.set_params(decision_function_shape="ovo").decision_function(X)
    svc.set_params(decision_function_shape=shape)
    return np.asarray(scores)
