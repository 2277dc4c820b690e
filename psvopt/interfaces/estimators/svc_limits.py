"""Fitting `SVC` so that it neither hangs nor errs in silence.

It keeps kernel values in single precision. Where their rounding is as large as a margin, it goes
round in circles or stops at a wrong model.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from psvopt._base.arrays import EPSILON, Floats, dense
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.interfaces.estimators.svm import SVM

_SINGLE = float(np.finfo(np.float32).eps) / 2
_HOPELESS = 10.0  # margins' worth of rounding
_MOST_STEPS = 10**8
_HOPELESS_VISITS = 2 * 10**8  # of rows, by all steps together: about a second
_SAMPLE = 32
_HARMLESS = 0.01  # rounding as a share of the scores, and wrong predictions as one of the rows
_ADVICE = "Centre and scale the features, lower C, or use psvopt.SVM"


def fit_within_limits(
    svc: SVC, kernel: Kernel, X: Any, y: NDArray[Any], weights: Floats, n_jobs: int | None
) -> SVC:
    """The kernel is that of `svc`, fitted. A `max_iter` of the user's own is respected."""
    if svc.max_iter != -1:
        return svc.fit(X, y, weights)
    lengths = np.sqrt(abs(X.diagonal() if kernel.name == "precomputed" else kernel.diagonal(X)))
    svm = SVM(svc.C, **kernel.parameters, decision_function_shape="ovo", n_jobs=n_jobs)
    steps = _MOST_STEPS
    could_hang = _size(svc.C * weights, lengths, lengths) * _SINGLE > _HOPELESS
    if could_hang and _size_of(svm.fit(X, y, weights), lengths) * _SINGLE > _HOPELESS:
        steps = max(_HOPELESS_VISITS // max(len(y), 100), 10 * len(y))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        svc.set_params(max_iter=steps).fit(X, y, weights).set_params(max_iter=-1)
    if svc.fit_status_:
        raise InputError(
            f"SVC does not converge in {steps:,} steps, since C times the kernel's values reaches "
            f"{(svc.C * weights * lengths**2).max():.1g}. {_ADVICE}"
        )
    size, sample = _size_of(svc, lengths), X[:: len(y) // _SAMPLE + 1]
    if size * _SINGLE > _HARMLESS * np.median(abs(_pair_scores(svc, sample))):
        exact = (svm if could_hang else svm.fit(X, y, weights)).decision_function(X)
        is_wrong = (exact * _pair_scores(svc, X) <= 0) & (abs(exact) > 1e3 * EPSILON * size)
        if is_wrong.mean(axis=0).max() > _HARMLESS:
            raise InputError(
                f"SVC rounds the values of {kernel.title} to single precision, which gives a "
                f"wrong model on these rows. {_ADVICE}"
            )
    return svc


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
