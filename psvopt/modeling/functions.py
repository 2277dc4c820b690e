"""Functions of expressions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import as_matrix
from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError
from psvopt.modeling import joining
from psvopt.modeling.affine import Affine, aliased, largest
from psvopt.modeling.axes import Axes
from psvopt.modeling.convexity import nearest_semidefinite
from psvopt.modeling.expressions import Expression, as_expression, broadcast
from psvopt.modeling.matching import match_axis, unmatched_among
from psvopt.modeling.operands import labelled_axes, require_order


def sum_squares(expression: Expression) -> Expression:
    """The sum of the squares of an expression's entries, for the objective of a QP.

    A few long entries, as in ``F.T @ w``, get a helper variable each, so that `Q` stays sparse.
    The helpers stay out of the results.

    Parameters
    ----------
    expression : Expression
        Of any shape.

    Returns
    -------
    Expression
        A convex scalar.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> x = model.variable("x", 2, upper=2)
    >>> model.minimize(psvopt.sum_squares(x - [1, 5]))
    >>> round(psvopt.solve(model).objective, 9)
    9.0
    """
    return (as_expression(expression) ** 2).sum()


def quad_form(x: Expression, matrix: Any) -> Expression:
    """``x' matrix x``, such as the variance of a portfolio.

    Parameters
    ----------
    x : Expression of shape (n,)
        The vector.
    matrix : array_like, sparse matrix or DataFrame of shape (n, n)
        A DataFrame is aligned with the labels of `x` along both axes. Building the model checks
        that the objective is convex, and otherwise gives the eigenvalue that is at fault.

    Returns
    -------
    Expression
        A scalar.

    Raises
    ------
    InputError
        If the shapes or the labels do not match.

    Warns
    -----
    UserWarning
        If `matrix` misses being semidefinite by at most 1e-6 of its norm, as a covariance does
        that was rounded. The nearest semidefinite matrix then takes its place.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> held = model.variable("held", 2, lower=0)
    >>> _ = model.require(held.sum() == 1)
    >>> model.minimize(psvopt.quad_form(held, [[1, 0], [0, 3]]))
    >>> psvopt.solve(model)[held].round(6)
    array([0.75, 0.25])
    """
    x = as_expression(x)
    if x.ndim > 1 or np.ndim(matrix) != 2 or len(set(np.shape(matrix))) > 1:
        raise InputError(
            f"quad_form takes a vector and a square matrix, not {x.shape} and {np.shape(matrix)}"
        )
    numbers, own = as_matrix(matrix, "the matrix"), x._axes[0] if x.ndim else 1
    for k, axis in enumerate(labelled_axes(matrix, "the matrix", [x])):
        require_order(unmatched_among(own, axis), [x])
        if (order := match_axis(own, axis).right) is not None:
            numbers = numbers.take(order, axis=k)
    rounded = x._flat.rounded or first_rounded(matrix, "the matrix")
    row = Expression(aliased(replace(x._flat, rounded=rounded), x._axes), (len(x),))
    return row @ (row @ nearest_semidefinite(numbers, "the matrix of quad_form"))


def absolute(expression: Expression) -> Expression:
    """The size of each entry. The built-in `abs` does the same.

    It is convex: it may be minimised, and limited from above. The helper variables that state it
    stay out of the results.

    Parameters
    ----------
    expression : Expression
        Affine, of any shape.

    Returns
    -------
    Expression
        With the same shape and labels.

    Raises
    ------
    InputError
        If `expression` holds `absolute` or `maximum` itself. `Model` refuses other uses that are
        not convex.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> median = model.variable("median")
    >>> model.minimize(psvopt.absolute(median - [1, 2, 9]).sum())
    >>> psvopt.solve(model).x
    array([2.])
    """
    return abs(as_expression(expression))


def maximum(*expressions: Any) -> Expression:
    """The largest of several expressions or constants, entry by entry.

    It is convex: it may be minimised, and limited from above. The helper variables that state it
    stay out of the results.

    Parameters
    ----------
    *expressions : Expression, float, array_like, Series or DataFrame
        Two or more, each affine or convex. They are broadcast and aligned as for ``+``.

    Returns
    -------
    Expression

    Raises
    ------
    InputError
        If one of them is not convex. `Model` refuses other uses that are not convex.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> x = model.variable("x")
    >>> model.minimize(psvopt.maximum(x, 6 - 2 * x))
    >>> psvopt.solve(model).objective
    2.0
    """
    pieces, axes = _pieces(expressions, "maximum")
    return Expression(largest(pieces, "maximum", axes), axes)


def minimum(*expressions: Any) -> Expression:
    """The smallest of several expressions or constants, entry by entry.

    It is concave: it may be maximised, and limited from below.

    Parameters
    ----------
    *expressions : Expression, float, array_like, Series or DataFrame
        Two or more, each affine or concave. They are broadcast and aligned as for ``+``.

    Returns
    -------
    Expression

    Raises
    ------
    InputError
        If one of them is not concave. `Model` refuses other uses that are not convex.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> stock = model.variable("stock", lower=0)
    >>> model.maximize(3 * psvopt.minimum(stock, 40) - stock)
    >>> psvopt.solve(model)[stock]
    40.0
    """
    pieces, axes = _pieces(expressions, "minimum")
    return -Expression(largest([piece.negated() for piece in pieces], "minimum", axes), axes)


def concatenate(expressions: Iterable[Any], axis: int | str = 0) -> Expression:
    """Join expressions and constants along an axis. `numpy.concatenate` does the same.

    Parameters
    ----------
    expressions : iterable of Expression, float, array_like, Series or DataFrame
        Their other axes must match. One that lacks just that axis counts as one entry along it.
    axis : int or str, default 0
        By number or by name. It keeps its labels if every part has them and none repeats.

    Returns
    -------
    Expression

    Raises
    ------
    InputError
        If the shapes or the labels do not match.

    Examples
    --------
    >>> stock = psvopt.Model().variable("stock", 3)
    >>> print(psvopt.concatenate([5, stock[:-1]]))
    Expression of shape (3,) in stock
      [0]  5
      [1]  stock[0]
      [2]  stock[1]
    """
    return Expression(*joining.concatenated(expressions, axis))


def stack(expressions: Iterable[Any], axis: int = 0) -> Expression:
    """Join expressions and constants along a new axis. `numpy.stack` does the same.

    Parameters
    ----------
    expressions : iterable of Expression, float, array_like, Series or DataFrame
        All of one shape.
    axis : int, default 0
        Where the new axis goes. It has no labels.

    Returns
    -------
    Expression

    Raises
    ------
    InputError
        If the shapes or the labels do not match.

    Examples
    --------
    >>> x = psvopt.Model().variable("x", 3)
    >>> psvopt.stack([x, 2 * x]).shape
    (2, 3)
    """
    return Expression(*joining.stacked_along(expressions, axis))


def _pieces(given: tuple[Any, ...], name: str) -> tuple[list[Affine], Axes]:
    if len(given) < 2:
        raise InputError(
            f"{name} compares two or more things entry by entry: for the entries of one vector, "
            f"write {name}(*x)"
        )
    widest_first = sorted(given, key=lambda it: -np.ndim(it))
    frame = as_expression(next((it for it in widest_first if isinstance(it, Expression)), given[0]))
    return broadcast(frame, given)
