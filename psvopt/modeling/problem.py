"""The frozen, validated arrays of an LP or a convex QP."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, as_floats, as_matrix, first_non_finite
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt.errors import InputError
from psvopt.modeling.algebra import algebra
from psvopt.modeling.convexity import is_semidefinite
from psvopt.modeling.names import Block, Names


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem(Displayed):
    """Optimise ``c.x + x'Qx/2 + offset`` with ``row_lower <= Ax <= row_upper`` and
    ``lower <= x <= upper``.

    A bound that is left out is infinite, and a single number stands for every entry. `A` and `Q`
    stay dense or sparse, as given. `variables` and `constraints` name the columns and rows.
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
    name: str
    variables: Names
    constraints: Names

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
        name: str = "",
        variables: Names | Iterable[str] | None = None,
        constraints: Names | Iterable[str] | None = None,
    ) -> None:
        costs = as_floats(c, "c")
        if costs.ndim != 1:
            raise InputError(f"c must have one dimension, but its shape is {costs.shape}")
        matrix = _constraint_matrix(A, len(costs))
        rows = _names(constraints, "row", matrix.shape[0])
        columns = _names(variables, "x", len(costs))
        _require_finite(costs, "c", columns)
        _require_finite(matrix, "A", rows, columns)
        if as_floats(offset, "offset").ndim or not np.isfinite(float(offset)):
            raise InputError(f"offset must be one finite number, not {offset}")
        fields = {
            "c": costs,
            "A": matrix,
            "row_lower": _bounds(row_lower, "row_lower", rows, -np.inf),
            "row_upper": _bounds(row_upper, "row_upper", rows, np.inf),
            "lower": _bounds(lower, "lower", columns, -np.inf),
            "upper": _bounds(upper, "upper", columns, np.inf),
            "Q": _hessian(Q, columns, maximize),
        }
        vars(self).update({key: _frozen(array) for key, array in fields.items()})
        vars(self).update(offset=float(offset), maximize=bool(maximize), name=str(name))
        vars(self).update(variables=columns, constraints=rows)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of constraints and of variables."""
        return len(self.row_lower), len(self.c)

    @property
    def sign(self) -> int:
        """The factor that turns the objective into one to minimise."""
        return -1 if self.maximize else 1

    def objective(self, x: Floats) -> float:
        curvature = 0.0 if self.Q is None else x @ (self.Q @ x) / 2
        return float(self.c @ x + curvature + self.offset)

    def gradient(self, x: Floats) -> Floats:
        return self.c if self.Q is None else self.c + self.Q @ x

    def _sheet(self) -> Sheet:
        return Sheet(heading_of(self), algebra(self))

    def __repr__(self) -> str:
        return (
            f"<Problem{' ' + repr(self.name) if self.name else ''}: "
            f"{'maximise' if self.maximize else 'minimise'}, {'LP' if self.Q is None else 'QP'}, "
            f"{self.shape[1]:,} variables, {self.shape[0]:,} constraints>"
        )


def altered(problem: Problem, **changes: Any) -> Problem:
    """A copy with some fields replaced. It is not validated: the caller keeps it valid."""
    result = copy.copy(problem)
    vars(result).update(changes)
    return result


def _constraint_matrix(A: Any, columns: int) -> Matrix:
    if A is None or (isinstance(A, list | tuple) and not A):
        return np.zeros((0, columns))
    matrix = as_matrix(A, "A")
    if matrix.shape[1] != columns:
        raise InputError(f"A has {matrix.shape[1]} columns, but c has {columns} entries")
    return matrix


def _names(given: Names | Iterable[str] | None, default: str, count: int) -> Names:
    if given is None:
        return Names([Block(default, count)])
    names = given if isinstance(given, Names) else Names(given)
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
    bounds = as_floats(absent if given is None else given, what)
    if bounds.ndim == 0:
        bounds = np.full(len(names), bounds)
    if bounds.shape != (len(names),):
        raise InputError(f"{what} has shape {bounds.shape}, but {len(names)} entries are needed")
    bad = np.isnan(bounds) | (bounds == -absent)
    if bad.any():
        i = int(bad.argmax())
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
    if not (matrix != 0).sum():
        return None
    if abs(matrix).max() > np.finfo(np.float64).max / 2:  # the sums below would overflow
        raise InputError(f"Q has an entry of size {abs(matrix).max()}, which is too large")
    # One triangle could mean either half or all of each product, so it is not guessed at.
    asymmetry = abs(matrix - matrix.T)
    if asymmetry.max() > 1e-12 * abs(matrix).max():
        i, j = divmod(int(asymmetry.argmax()), len(columns))
        raise InputError(
            f"Q is not symmetric: Q[{i}, {j}] is {matrix[i, j]}, but Q[{j}, {i}] is {matrix[j, i]}"
        )
    matrix = as_matrix((matrix + matrix.T) / 2, "Q")
    if not is_semidefinite(-matrix if maximize else matrix):
        needed = "negative semidefinite to maximise" if maximize else "positive semidefinite"
        raise InputError(f"the QP is not convex: Q must be {needed}")
    return matrix


def _frozen(array: Matrix | None) -> Matrix | None:
    if array is None:
        return None
    if sparse.issparse(array):  # as_matrix has made a copy
        for part in (array.data, array.indices, array.indptr):
            part.flags.writeable = False
        return array
    array = np.array(array, order="C")
    array.flags.writeable = False
    return array
