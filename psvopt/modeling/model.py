"""`Model`: named blocks of variables and constraints, assembled into a `Problem`."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Mask
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt._base.pickles import migrated
from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError
from psvopt.modeling.affine import Affine, Columns, joined
from psvopt.modeling.assembly import Layout, unused
from psvopt.modeling.axes import Axes, Labels, has_labels, is_index, labels_of
from psvopt.modeling.constraints import Constraint, block_of, merged, require_convex, several
from psvopt.modeling.expressions import Expression, Variable, as_expression, enable_pandas_matmul
from psvopt.modeling.matching import fitted
from psvopt.modeling.names import Block, Names
from psvopt.modeling.operands import Scope
from psvopt.modeling.problem import Problem, adopted, as_mask

_NOTHING = as_expression(0.0)


@migrated("modeling:model")
class Model(Displayed):
    """An LP, a convex QP or an integer model, in blocks over NumPy, SciPy and pandas.

    It prints as algebra.

    Parameters
    ----------
    name : str, default ""
        Shown when the model is printed or written.

    Examples
    --------
    >>> model = psvopt.Model("workshop")
    >>> make = model.variable("make", 2, lower=0)
    >>> model.require([[1, 1], [1, 3]] @ make <= [4, 9], name="hours")
    'hours'
    >>> model.maximize([1, 2] @ make)
    >>> psvopt.solve(model)[make]
    array([1.5, 2.5])
    """

    _rounded: str | None = None  # among the bounds
    _meets_pandas = True

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._starts: dict[Columns, int] = {}
        self._width = 0
        self._scope = Scope()
        self._bounds: dict[str, tuple[Floats, Floats]] = {}
        self._integer: dict[Columns, Mask] = {}  # for the blocks that have any
        self._constraints: dict[str, Constraint] = {}
        self._objective = _NOTHING
        self._maximize = False

    def variable(
        self,
        name: str,
        size: Any = None,
        lower: Any = None,
        upper: Any = None,
        *,
        integer: Any = False,
        binary: Any = False,
    ) -> Variable:
        """Add a block of variables.

        Parameters
        ----------
        name : str
            Its entries are called like ``x[2]`` or ``ship[Leeds,York]``.
        size : int, pandas.Index, or a tuple or list of those, optional
            The length or the labels of each axis. A MultiIndex is one axis, and a list of texts
            counts as an Index. By default, a scalar.
        lower, upper : float, array_like, Series or DataFrame, optional
            The bounds, broadcast and aligned with the block. By default it is free.
        integer : bool, array_like, Series or DataFrame, default False
            Which entries must be whole numbers, broadcast and aligned as the bounds are.
        binary : bool, array_like, Series or DataFrame, default False
            Which must be 0 or 1. Their bounds hold as well, so ``upper=0`` switches one off.

        Returns
        -------
        Variable

        Raises
        ------
        InputError
            If the name is taken, a label comes twice, or a bound or a mask does not fit.
        """
        _require_new(name, self._bounds, "variable")
        axes = _axes(size, name)
        block = Block(name, math.prod(map(int, axes)) if axes else None, axes)
        least, most = self._bound(lower, block, "lower"), self._bound(upper, block, "upper")
        whole = None if integer is False else self._mask(integer, block, "integer")
        if binary is not False:
            switches = self._mask(binary, block, "binary")
            whole = switches if whole is None else whole | switches
            least = np.where(switches, np.maximum(least, 0), least)
            most = np.where(switches, np.minimum(most, 1), most)
        self._bounds[name] = least, most
        self._scope.has_labels |= has_labels(axes)
        self._scope.indexes.extend(axis.index for axis in axes if isinstance(axis, Labels))
        if self._meets_pandas:
            enable_pandas_matmul()
        columns = Columns(block, self._scope)
        self._starts[columns] = self._width
        self._width += block.length
        if whole is not None:
            self._integer[columns] = whole
        return Variable(columns)

    def require(
        self, constraint: Constraint | Iterable[Constraint], name: str | None = None
    ) -> Any:
        """Add a block of constraints, or several.

        Parameters
        ----------
        constraint : Constraint or iterable of Constraint
            A comparison such as ``A @ x <= b``, or ``e.between(a, b)``. Several become one block
            if they are given a name, and else a block each.
        name : str, optional
            The key to its duals and slacks. By default ``c0``, ``c1``...

        Returns
        -------
        str or list of str
            The name, or for several without one, the name of each.

        Raises
        ------
        InputError
            If the name is taken, a variable is another model's, or a use of `absolute` or
            `maximum` is not convex. The model is then unchanged.
        """
        if not isinstance(constraint, Constraint):
            listed = several(constraint)
            if name is None:
                for k, each in enumerate(listed):
                    self._require_valid(each, f"number {k} of the list")
                return [self.require(each) for each in listed]
            constraint = merged(listed)
        if name is None:
            name = unused(f"c{len(self._constraints)}", self._constraints)
        _require_new(name, self._constraints, "constraint")
        self._require_valid(constraint, name)
        self._constraints[name] = constraint
        return name

    def minimize(self, objective: Expression | float) -> None:
        """Set the objective, in place of any earlier one.

        Parameters
        ----------
        objective : Expression or float
            A scalar that is affine or convex.

        Raises
        ------
        InputError
            If it is no scalar, or uses `absolute` or `maximum` so that it is not convex. A
            quadratic one is tested for convexity when the model is built.
        """
        self._set_objective(objective, maximize=False)

    def maximize(self, objective: Expression | float) -> None:
        """Set the objective, in place of any earlier one.

        Parameters
        ----------
        objective : Expression or float
            A scalar that is affine or concave.

        Raises
        ------
        InputError
            As for `minimize`.
        """
        self._set_objective(objective, maximize=True)

    def build(self) -> Problem:
        """The model as it stands now. Later changes do not reach the problem.

        Returns
        -------
        Problem
            The blocks lie in the order in which they were added, and each in NumPy's order. The
            helpers of `absolute` and `maximum` follow them.

        Raises
        ------
        InputError
            For a NaN, which it names, or an objective that is not convex.
        """
        rows = [(block_of(it, name), it) for name, it in self._constraints.items()]
        parts = [self._objective._flat, *(it._body for _, it in rows)]
        layout = Layout(self._starts, self._width, parts)
        blocks, bounds = [columns.block for columns in self._starts], list(self._bounds.values())
        if layout.helpers:
            helpers = layout.helper_blocks(self._bounds)
            rows += layout.helper_rows(helpers, self._constraints)
            blocks, bounds = blocks + helpers, bounds + layout.helper_bounds()
        c, Q, offset = layout.objective(self._objective._flat)
        integer = np.zeros(layout.width, bool)
        for columns, whole in self._integer.items():
            integer[self._starts[columns] :][: len(whole)] = whole
        rounded = self._rounded or next((part.rounded for part in parts if part.rounded), None)
        return adopted(
            c=c,
            A=layout.matrix([it._body for _, it in rows]),
            row_lower=joined([it.lower for _, it in rows]),
            row_upper=joined([it.upper for _, it in rows]),
            lower=joined([lower for lower, _ in bounds]),
            upper=joined([upper for _, upper in bounds]),
            Q=Q,
            offset=offset,
            maximize=self._maximize,
            integer=integer,
            name=str(self.name),
            variables=Names(blocks),
            constraints=Names(block for block, _ in rows),
            rounded=rounded,
        )

    def __repr__(self) -> str:
        rows = sum(len(constraint.lower) for constraint in self._constraints.values())
        name = f" {self.name!r}" if self.name else ""
        count = sum(map(np.count_nonzero, self._integer.values()))
        whole = f" ({count:,} integer)" if count else ""
        return f"<Model{name}: {self._width:,} variables{whole}, {rows:,} constraints>"

    def _sheet(self) -> Sheet:
        try:
            return Sheet(heading_of(self), self.build()._sheet().lines)
        except InputError as error:
            return Sheet(heading_of(self), [("invalid", str(error))])

    def _bound(self, given: Any, block: Block, side: str) -> Floats:
        if given is None:
            return np.full(block.length, -np.inf if side == "lower" else np.inf)
        what = f"the {side} bound of {block.name!r}"
        bounds = fitted(given, block.axes, what, self._scope.require_one_order)
        self._rounded = self._rounded or first_rounded(given, what)
        return bounds

    def _mask(self, given: Any, block: Block, kind: str) -> Mask:
        what = f"the argument {kind} of {block.name!r}"
        given = False if given is None else given
        return as_mask(fitted(given, block.axes, what, self._scope.require_one_order), what)

    def _set_objective(self, objective: Expression | float, maximize: bool) -> None:
        objective = as_expression(objective)
        if objective.size != 1:
            raise InputError(f"the objective must be a scalar, not of shape {objective.shape}")
        if self._has_helpers(objective._flat):
            layout = Layout(self._starts, self._width, [objective._flat])
            layout.require_convex(objective._flat, -1 if maximize else 1)
        self._objective, self._maximize = objective, maximize

    def _require_valid(self, constraint: Constraint, name: str) -> None:
        if self._has_helpers(constraint._body):
            require_convex(constraint, name)

    def _has_helpers(self, flat: Affine) -> bool:
        """Any other block that is not this model's is refused."""
        others = [it for it in flat.all_columns() if it not in self._starts]
        for block in (columns.block for columns in others if columns.block.helper is None):
            raise InputError(f"the variable {block.name!r} belongs to another model")
        return bool(others)


def as_problem(given: Problem | Model) -> Problem:
    if isinstance(given, Model):
        return given.build()
    if not isinstance(given, Problem):
        raise InputError(f"a Problem or a Model is needed, not {type(given).__name__}")
    return given


def _require_new(name: Any, taken: dict[str, Any], kind: str) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"the name of a {kind} must be some text, not {name!r}")
    if name in taken:
        raise InputError(f"the model already has a {kind} named {name!r}")


def _axes(size: Any, name: str) -> Axes:
    if size is None:
        return ()
    axes: list[Any] = []
    for axis in size if isinstance(size, tuple | list) and not _are_texts(size) else [size]:
        if isinstance(axis, int | Integral) and int(axis) >= 0:
            axes.append(int(axis))
        elif is_index(axis) or _are_texts(axis):
            axes.append(labels_of(axis, f"the variable {name!r}"))
        else:
            raise InputError(
                f"the size of {name!r} must be a whole number from 0 or a pandas Index, or a list "
                f"of those, not {axis!r:.60}"
            )
    return tuple(axes)


def _are_texts(given: Any) -> bool:
    return isinstance(given, list) and bool(given) and all(isinstance(it, str) for it in given)
