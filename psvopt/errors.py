"""The errors that every part may raise."""


class InputError(ValueError):
    """Bad input. The message names the cause and where it lies.

    Examples
    --------
    >>> psvopt.reduce([[0.0], [np.nan]], [0, 1])
    Traceback (most recent call last):
    psvopt.errors.InputError: X has NaN at row 1, column 0
    """


class BackendError(InputError):
    """A backend is unknown, is not installed, or cannot take this problem.

    Examples
    --------
    >>> psvopt.solve(psvopt.Problem(c=[1], lower=0), backend="acme")
    Traceback (most recent call last):
    psvopt.errors.BackendError: unknown backend 'acme'; choose from auto, simplex, ...
    """


class UnprovedError(RuntimeError):
    """An answer was asked for that has no proof.

    Examples
    --------
    >>> psvopt.solve(psvopt.Problem(c=[1], A=[[1]], row_lower=[2], upper=1)).dual("row")
    Traceback (most recent call last):
    psvopt.errors.UnprovedError: there are no duals: the status is infeasible
    """
