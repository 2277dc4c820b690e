"""The LPs and QPs of the reduction, each stated once.

Numbers in brackets are equations of Varagnolo et al., "Finding Potential Support Vectors in
Separable Classification Problems". Labels are any two values; the larger one is +1.
"""

from numbers import Real
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Matrix, as_floats, require_row
from psvopt._base.decimals import differences
from psvopt._base.labels import aligned
from psvopt.data.samples import along_rows, as_samples
from psvopt.errors import InputError
from psvopt.modeling.functions import sum_squares
from psvopt.modeling.model import Model
from psvopt.modeling.problem import Problem

__all__ = [
    "discardability",
    "hard_margin",
    "kernel_discardability",
    "separability",
    "soft_margin",
    "version_space",
]


class _Model(Model):
    _meets_pandas = False  # so training an SVM leaves pandas as it is


def hard_margin(X: Any, y: Any) -> Problem:
    """The hard-margin problem, (8): the separating hyperplane with the widest margin.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.

    Returns
    -------
    Problem
        In the variables ``w`` and ``b``, with a constraint ``margin`` for each row.

    Raises
    ------
    InputError
        If a value is not a finite number, or there are not two classes.

    Examples
    --------
    >>> result = psvopt.solve(psvopt.formulations.hard_margin([[0], [1], [5]], [0, 0, 1]))
    >>> result["w"].round(9).tolist(), round(result["b"], 9)
    ([0.5], -1.5)
    """
    X, y = _signed(X, y, keep_sparse=True)
    model = _Model("hard_margin")
    w, b = model.variable("w", X.shape[1]), model.variable("b")
    model.require(y * (X @ w + b) >= 1, name="margin")
    model.minimize(sum_squares(w) / 2)
    return model.build()


def version_space(X: Any, y: Any) -> Problem:
    """The region (12) of all separating hyperplanes, with no objective.

    Row i is a PSV exactly when the least value of its own constraint over the region is 1.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.

    Returns
    -------
    Problem
        In the variables ``w`` and ``b``, with a constraint ``margin`` for each row.

    Raises
    ------
    InputError
        If a value is not a finite number, or there are not two classes.

    Examples
    --------
    >>> region = psvopt.formulations.version_space([[0], [1], [2]], [0, 1, 0])
    >>> print(psvopt.solve(region).status)
    infeasible
    """
    X, y = _signed(X, y)
    model = _Model("version_space")
    w, b = model.variable("w", X.shape[1]), model.variable("b")
    model.require(y * (X @ w + b) >= 1, name="margin")
    return model.build()


def discardability(X: Any, y: Any, i: int) -> Problem:
    """LP (18), and (24) on mapped rows: unbounded if row i is a PSV, and 0 at best if not.

    The constraints are the other rows, in their order.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.
    i : int
        The row in question.

    Returns
    -------
    Problem
        In the variables ``w`` and ``omega``, with the constraints ``side``.

    Raises
    ------
    InputError
        If there is no row `i`, a value is not a finite number, or there are not two classes.

    Examples
    --------
    >>> X, y = [[0], [1], [5]], [0, 0, 1]
    >>> [str(psvopt.solve(psvopt.formulations.discardability(X, y, i)).status) for i in (0, 1)]
    ['optimal', 'unbounded']
    """
    return _discardability("discardability", "w", *_signed(X, y), i)


def kernel_discardability(K: Any, y: Any, i: int) -> Problem:
    """LP (25): (18) with the rows of the Gram matrix in the place of the features.

    Parameters
    ----------
    K : array-like of shape (n_rows, n_rows)
        The kernel's value for each pair of rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.
    i : int
        The row in question.

    Returns
    -------
    Problem
        In the variables ``c`` and ``omega``, with the constraints ``side``.

    Raises
    ------
    InputError
        If `K` is not square or not finite, there is no row `i`, or there are not two classes.

    Examples
    --------
    >>> X = np.array([[0], [1], [5]])
    >>> problem = psvopt.formulations.kernel_discardability(X @ X.T, [0, 0, 1], 1)
    >>> print(psvopt.solve(problem).status)
    unbounded
    """
    K, y = _signed(*aligned({"K": (K, "mm"), "y": (y, "m")})[0])
    if K.shape[0] != K.shape[1]:
        raise InputError(f"a Gram matrix is square, but K has shape {K.shape}")
    return _discardability("kernel_discardability", "c", K, y, i)


def separability(X: Any, y: Any) -> Problem:
    """LP (20): unbounded if a hyperplane separates the classes, and 0 at best if none does.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.

    Returns
    -------
    Problem
        In the variables ``w``, ``b`` and ``omega``, with a constraint ``margin`` for each row.

    Raises
    ------
    InputError
        If a value is not a finite number, or there are not two classes.

    Examples
    --------
    >>> print(psvopt.solve(psvopt.formulations.separability([[0], [1], [5]], [0, 0, 1])).status)
    unbounded
    """
    X, y = _signed(X, y)
    model = _Model("separability")
    w, b = model.variable("w", X.shape[1]), model.variable("b")
    omega = model.variable("omega", lower=0)
    model.require(y * (X @ w + b) - omega >= 0, name="margin")
    model.maximize(omega)
    return model.build()


def soft_margin(X: Any, y: Any, C: Any) -> Problem:
    """The soft-margin problem, (26): the margin traded against slack.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Labels of two classes. The larger is +1.
    C : float or array-like of shape (n_rows,)
        The cost of a unit of slack.

    Returns
    -------
    Problem
        In the variables ``w``, ``b`` and ``slack``, with a constraint ``margin`` for each row.

    Raises
    ------
    InputError
        If `C` is not positive, a value is not a finite number, or there are not two classes.

    Examples
    --------
    >>> result = psvopt.solve(psvopt.formulations.soft_margin([[-1], [1]], [0, 1], C=0.25))
    >>> result["w"].round(9).tolist(), round(result.objective, 9)
    ([0.5], 0.375)
    """
    y, C = along_rows(X, y=y, C=C)
    X, y = _signed(X, y, keep_sparse=True)
    model = _Model("soft_margin")
    w, b = model.variable("w", X.shape[1]), model.variable("b")
    slack = model.variable("slack", len(y), lower=0)
    model.require(y * (X @ w + b) >= 1 - slack, name="margin")
    model.minimize(sum_squares(w) / 2 + _penalties(C, len(y)) @ slack)
    return model.build()


def hull_membership(X: Floats, point: Floats) -> Problem:
    """Feasible exactly when the point is a convex combination of the rows."""
    model = _Model("hull_membership")
    weights = model.variable("weights", len(X), lower=0)
    model.require(X.T @ weights == point, name="mean")
    model.require(np.ones(len(X)) @ weights == 1, name="total")
    return model.build()


def enclosing_ball(X: Floats) -> Problem:
    """The smallest ball around the rows. The objective is its squared radius.

    The duals are the weights that make the centre a mean of the rows.
    """
    model = _Model("enclosing_ball")
    centre, excess = model.variable("centre", X.shape[1]), model.variable("excess")
    model.require(2 * X @ centre + excess >= (X**2).sum(axis=1), name="inside")
    model.minimize(sum_squares(centre) + excess)
    return model.build()


def _discardability(name: str, normal: str, X: Floats, y: Floats, i: int) -> Problem:
    require_row(i, len(y))
    j = np.arange(len(y)) != i
    delta = (y[i] * y[j])[:, None] * -differences(X[j], X[i])  # (16)
    opposite = y[j] != y[i]
    model = _Model(name)
    w, omega = model.variable(normal, X.shape[1]), model.variable("omega", lower=0)
    model.require(delta @ w + opposite * omega <= 0, name="side")
    model.maximize(omega)
    return model.build()


def _signed(X: Any, y: Any, keep_sparse: bool = False) -> tuple[Matrix, Floats]:
    samples = as_samples(X, y, keep_sparse=keep_sparse)
    return samples.X, samples.signs()


def _penalties(C: Any, rows: int) -> Floats:
    penalties = as_floats(C, "C")
    if penalties.shape not in ((), (rows,)) or not (np.isfinite(penalties) & (penalties > 0)).all():
        shown = f", not {C}" if isinstance(C, Real) else ""
        raise InputError(f"C must be a positive number, or one for each of {rows:,} rows{shown}")
    return np.full(rows, penalties)
