"""The frozen, validated arrays of an LP, a convex QP or an integer problem."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from psvopt._base.arrays import (
    Floats,
    Mask,
    Matrix,
    are_equal,
    as_floats,
    as_matrix,
    first_non_finite,
)
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt._base.labels import aligned
from psvopt._base.pickles import migrated
from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError
from psvopt.modeling.algebra import problem_lines
from psvopt.modeling.convexity import require_convex
from psvopt.modeling.helpers import direct_costs, direct_hessian, with_helpers
from psvopt.modeling.names import Block, Names

_NO_LIMITS = {"row_lower": -np.inf, "row_upper": np.inf, "lower": -np.inf, "upper": np.inf}
_ARRAYS = ("c", "A", *_NO_LIMITS, "Q")


@migrated("modeling:problem")
@dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem(Displayed):
    """An LP, a convex QP or an integer problem, as frozen arrays.

    Optimise ``c.x + x'Qx/2 + offset`` with ``row_lower <= Ax <= row_upper`` and
    ``lower <= x <= upper``. Each parameter is kept as a read-only attribute of the same name.
    Series and DataFrames are aligned by label: with the names, and else with the first of them.

    Parameters
    ----------
    c : array_like of shape (n,)
        The costs.
    A : array_like or sparse matrix of shape (m, n), optional
        The constraints' coefficients. It stays dense or sparse, as given.
    row_lower, row_upper : float or array_like of shape (m,), optional
        The limits of ``Ax``. One that is left out is infinite.
    lower, upper : float or array_like of shape (n,), optional
        The variables' bounds. One that is left out is infinite, so variables are free by default.
    Q : array_like or sparse matrix of shape (n, n), optional
        Symmetric, and positive semidefinite to minimise or negative semidefinite to maximise.
    offset : float, default 0.0
        The objective's constant.
    maximize : bool, default False
        The objective's sense.
    integer : bool or array_like of bool of shape (n,), default False
        Which variables must be whole numbers. It is kept as an array.
    name : str, default ""
        Shown when the problem is printed or written.
    variables, constraints : iterable of str, optional
        A name for each column and row. The defaults are ``x[0]``... and ``row[0]``...

    Attributes
    ----------
    has_integers : bool
        Whether any variable must be whole.
    rounded : str or None
        Names the first number that was changed on its way into a float, such as
        ``Fraction(1, 3)``. An exact proof of such a problem is refused.

    Raises
    ------
    InputError
        For a NaN, a wrong shape, a name used twice, or a `Q` that is not symmetric or not convex.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1, 2], A=[[1, 1]], row_lower=3, lower=0)
    >>> print(problem)
    Problem: minimise, LP, 2 variables, 1 constraints
      minimise  x[0] + 2 x[1]
      row[0]:   x[0] + x[1] >= 3
      with      x[0], x[1] >= 0
    >>> psvopt.solve(problem).objective
    3.0
    """

    c: Floats
    A: Matrix
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    Q: Matrix | None
    offset: float
    maximize: bool
    integer: Mask
    name: str
    variables: Names
    constraints: Names
    rounded = cast("str | None", None)  # no field, so that `dataclasses.replace` still works
    has_integers = False

    def __init__(
        self,
        c: ArrayLike,
        A: Any = None,
        row_lower: ArrayLike | None = None,
        row_upper: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        Q: Any = None,
        offset: float = 0.0,
        maximize: bool = False,
        *,
        integer: ArrayLike | None = False,
        name: str = "",
        variables: Names | Iterable[str] | None = None,
        constraints: Names | Iterable[str] | None = None,
    ) -> None:
        variables, constraints = (
            list(it) if isinstance(it, Iterator) else it for it in (variables, constraints)
        )
        arguments: dict[str, tuple[Any, str]]
        arguments = {"variables": (variables, "n"), "constraints": (constraints, "m")}
        arguments |= {"c": (c, "n"), "A": (A, "mn"), "Q": (Q, "nn")}
        arguments |= {"lower": (lower, "n"), "upper": (upper, "n"), "integer": (integer, "n")}
        arguments |= {"row_lower": (row_lower, "m"), "row_upper": (row_upper, "m")}
        in_order, labels = aligned(arguments, n=variables, m=constraints)
        variables, constraints, c, A, Q, lower, upper, integer, row_lower, row_upper = in_order
        costs = as_floats(c, "c")
        if costs.ndim != 1:
            raise InputError(f"c must have one dimension, but its shape is {costs.shape}")
        matrix = _constraint_matrix(A, len(costs))
        numbers = {"c": c, "A": A, "row_lower": row_lower, "row_upper": row_upper}
        numbers |= {"lower": lower, "upper": upper, "Q": Q, "offset": offset}
        vars(self).update(numbers, c=costs, A=matrix, maximize=bool(maximize), name=str(name))
        vars(self).update(
            constraints=_names(constraints, "row", matrix.shape[0], labels.get("m")),
            variables=_names(variables, "x", len(costs), labels.get("n")),
            integer=_mask(integer, len(costs)),
        )
        _validate(self, copies=True)
        rounded = filter(None, map(first_rounded, numbers.values(), numbers))
        vars(self)["rounded"] = next(rounded, None)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of constraints and of variables."""
        return len(self.row_lower), len(self.c)

    @property
    def sign(self) -> int:
        """The factor that turns the objective into one to minimise."""
        return -1 if self.maximize else 1

    def relaxed(self) -> "Problem":
        """The same problem with no variable that must be whole.

        Returns
        -------
        Problem
        """
        return altered(self, integer=np.zeros(len(self.c), bool)) if self.has_integers else self

    def objective(self, x: Floats) -> float:
        """The objective's value at a point.

        Parameters
        ----------
        x : ndarray
            One value for each column, or without the helpers, as in ``result.x``.

        Returns
        -------
        float
        """
        x = self._whole(x)
        curvature = 0.0 if self.Q is None else x @ (self.Q @ x) / 2
        return float(self.c @ x + curvature + self.offset)

    def gradient(self, x: Floats) -> Floats:
        """The objective's gradient at a point.

        Parameters
        ----------
        x : ndarray
            One value for each column, or without the helpers, as in ``result.x``.

        Returns
        -------
        ndarray
            ``c + Qx``.
        """
        if self.Q is None:
            return self.c
        if len(x := self.variables.in_order(x)) == len(self.c):
            return self.c + self.Q @ x
        return (direct_costs(self) + direct_hessian(self) @ self._whole(x))[self.variables.shown]

    def _whole(self, x: Floats) -> Floats:
        x = self.variables.in_order(x)
        return x if len(x) == len(self.c) else with_helpers(self, x)

    def _sheet(self) -> Sheet:
        return Sheet(heading_of(self), problem_lines(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """NumPy's copies are writable, but a `Solver` relies on arrays that never change."""
        vars(self).update(state)
        for key in _ARRAYS:
            _freeze(state[key])

    def __repr__(self) -> str:
        kind = ("MI" if self.has_integers else "") + ("LP" if self.Q is None else "QP")
        whole = f" ({np.count_nonzero(self.integer):,} integer)" if self.has_integers else ""
        return (
            f"<Problem{' ' + repr(self.name) if self.name else ''}: "
            f"{'maximise' if self.maximize else 'minimise'}, {kind}, "
            f"{self.shape[1]:,} variables{whole}, {self.shape[0]:,} constraints>"
        )


def altered(problem: Problem, **changes: Any) -> Problem:
    """A copy with some fields replaced. It is not validated: the caller keeps it valid."""
    result = object.__new__(type(problem))
    vars(result).update(vars(problem), **changes)
    if "integer" in changes:
        _set_integer(result, result.integer)
    elif len(result.c) != len(problem.c):
        require_continuous(problem, "a change of the variables")
        _set_integer(result, np.zeros(len(result.c), bool))
    return result


def require_continuous(problem: Problem, what: str) -> None:
    """For work that would hold only for the relaxation."""
    if problem.has_integers:
        name = problem.variables[int(problem.integer.argmax())]
        raise InputError(
            f"{what} takes no integer variables, and {name!r} is one. "
            "For the relaxation, pass problem.relaxed()"
        )


def as_mask(values: Floats, what: str) -> Mask:
    """Any other number may be meant as a position, or as another kind of variable."""
    if (odd := (values != 0) & (values != 1)).any():
        raise InputError(f"{what} must be True or False for each variable, not {values[odd][0]:g}")
    return np.asarray(values == 1)


def adopted(**fields: Any) -> Problem:
    """As ``Problem(**fields)``, for new float arrays of the right shapes, which need no copy."""
    if not isinstance(fields["A"], np.ndarray):
        fields["A"].eliminate_zeros()
    problem = object.__new__(Problem)
    vars(problem).update(fields)
    _validate(problem, copies=False)
    return problem


def _validate(problem: Problem, copies: bool) -> None:
    """Name any fault in the fields, and leave them as frozen floats."""
    fields, rows, columns = vars(problem), problem.constraints, problem.variables
    _require_finite(problem.c, "c", columns)
    _require_finite(problem.A, "A", rows, columns)
    if as_floats(problem.offset, "offset").ndim or not math.isfinite(float(problem.offset)):
        raise InputError(f"offset must be one finite number, not {problem.offset}")
    for what, absent in _NO_LIMITS.items():
        fields[what] = _bounds(fields[what], what, rows if "row" in what else columns, absent)
    fields.update(offset=float(problem.offset), Q=_hessian(problem.Q, columns, problem.maximize))
    for key in _ARRAYS:  # as_matrix has made a copy of a sparse one
        is_shared = copies and isinstance(fields[key], np.ndarray)
        fields[key] = _freeze(fields[key].copy() if is_shared else fields[key])
    _set_integer(problem, problem.integer)


def _set_integer(problem: Problem, mask: Mask) -> None:
    vars(problem).update(integer=_freeze(mask), has_integers=bool(np.count_nonzero(mask)))


def _mask(given: ArrayLike | None, count: int) -> Mask:
    if given is None or given is False:
        return np.zeros(count, bool)
    mask = as_mask(as_floats(given, "integer"), "integer")
    if not mask.any():  # of any length, so that `dataclasses.replace` can change an LP's width
        return np.zeros(count, bool)
    if mask.shape not in ((), (count,)):
        raise InputError(f"integer has shape {mask.shape}, but {count} entries are needed")
    return np.full(count, mask)


def _constraint_matrix(A: Any, columns: int) -> Matrix:
    if A is None or (isinstance(A, list | tuple) and not A):
        return np.zeros((0, columns))
    matrix = as_matrix(A, "A")
    if matrix.shape[1] != columns:
        raise InputError(f"A has {matrix.shape[1]} columns, but c has {columns} entries")
    return matrix


def _names(given: Names | Iterable[str] | None, default: str, count: int, index: Any) -> Names:
    if given is None:
        return Names([Block(default, count)], index)
    names = given if isinstance(given, Names) else Names(given, index)
    if len(names) != count:
        kind = "constraints" if default == "row" else "variables"
        raise InputError(f"{len(names)} names were given for {count} {kind}")
    return names


def _require_finite(values: Matrix, what: str, *axes: Names) -> None:
    found = first_non_finite(values)
    if found:
        kinds = ("row", "column")[-len(axes) :]
        places = (
            f"{k} {i} ({names[i]})" for k, i, names in zip(kinds, found[0], axes, strict=True)
        )
        raise InputError(f"{what} has {found[1]} at {', '.join(places)}")


def _bounds(given: ArrayLike | None, what: str, names: Names, absent: float) -> Floats:
    if given is None:
        return np.full(len(names), absent)
    bounds = as_floats(given, what)
    if bounds.ndim == 0:
        bounds = np.full(len(names), bounds)
    if bounds.shape != (len(names),):
        raise InputError(f"{what} has shape {bounds.shape}, but {len(names)} entries are needed")
    valid = bounds < np.inf if absent < 0 else bounds > -np.inf
    if np.count_nonzero(valid) < len(valid):
        i = int(valid.argmin())
        value = "NaN" if np.isnan(bounds[i]) else f"{bounds[i]:+}inity"
        kind = "row" if what.startswith("row") else "column"
        raise InputError(f"{what} has {value} at {kind} {i} ({names[i]})")
    return bounds


def _hessian(Q: Any, columns: Names, maximize: bool) -> Matrix | None:
    if Q is None:
        return None
    matrix = as_matrix(Q, "Q")
    if matrix.shape != (len(columns), len(columns)):
        raise InputError(f"Q has shape {matrix.shape}, but there are {len(columns)} variables")
    _require_finite(matrix, "Q", columns, columns)
    largest = abs(matrix if isinstance(matrix, np.ndarray) else matrix.data).max(initial=0)
    if not largest:
        return None
    if largest > np.finfo(np.float64).max / 2:  # the sums below would overflow
        raise InputError(f"Q has an entry of size {largest}, which is too large")
    if not are_equal(matrix, matrix.T):
        # One triangle could mean either half or all of each product, so it is not guessed at.
        asymmetry = abs(matrix - matrix.T)
        if asymmetry.max() > 1e-12 * largest:
            i, j = divmod(int(asymmetry.argmax()), len(columns))
            pair = f"Q[{i}, {j}] is {matrix[i, j]}, but Q[{j}, {i}] is {matrix[j, i]}"
            raise InputError(f"Q is not symmetric: {pair}")
        matrix = as_matrix((matrix + matrix.T) / 2, "Q")
    require_convex(matrix, maximize)
    return matrix


def _freeze(array: Matrix | None) -> Matrix | None:
    if isinstance(array, np.ndarray):
        array.setflags(write=False)
    elif array is not None:
        for part in (array.data, array.indices, array.indptr):
            part.setflags(write=False)
    return array
