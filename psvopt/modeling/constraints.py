"""A block of constraints."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt._base.pickles import migrated
from psvopt.errors import InputError
from psvopt.modeling.affine import Affine, joined, stacked
from psvopt.modeling.algebra import entry_lines, limited
from psvopt.modeling.axes import Axes, Labels, shape_of
from psvopt.modeling.names import Block
from psvopt.modeling.shaped import Shaped


@migrated("modeling:constraint")
@dataclass(frozen=True, eq=False, repr=False)
class Constraint(Displayed):
    """Limits on each entry of an expression, for `Model.require`. It prints as algebra.

    It comes from ``<=``, ``>=``, ``==`` or `Expression.between`.

    Attributes
    ----------
    lower, upper : ndarray
        The limits in one row, with the expression's constant moved into them.
    """

    _body: Affine
    _axes: Axes
    lower: Floats
    upper: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the expression."""
        return shape_of(self._axes)

    def __bool__(self) -> bool:
        raise InputError(
            "a constraint is neither true nor false: for a <= x <= b write x.between(a, b)"
        )

    def __repr__(self) -> str:
        return f"<Constraint{f' of shape {self.shape}' if self._axes else f': {self._text(0)}'}>"

    def _sheet(self) -> Sheet:
        lines = entry_lines(self._axes, self._text, "constraints") if self._axes else []
        return Sheet(heading_of(self), lines)

    def _text(self, k: int) -> str:
        return limited(self.lower[k], self._body.text(k, with_constant=False), self.upper[k])


def block_of(constraint: Constraint, name: str) -> Block:
    return Block(name, len(constraint.lower) if constraint._axes else None, constraint._axes)


def several(given: Any) -> list[Constraint]:
    is_list = isinstance(given, Iterable) and not isinstance(given, Shaped | str)
    listed = list(given) if is_list else [given]
    for odd in (it for it in listed if not isinstance(it, Constraint)):
        raise InputError(f"require takes a comparison such as A @ x <= b, not {type(odd).__name__}")
    return listed


def merged(constraints: list[Constraint]) -> Constraint:
    """One block: along a new first axis if all have the same axes, and else in one row."""
    lower = joined([constraint.lower for constraint in constraints])
    upper = joined([constraint.upper for constraint in constraints])
    layouts = [constraint._axes for constraint in constraints]
    alike = layouts and all(_are_same(layouts[0], axes) for axes in layouts)
    axes = (len(layouts), *layouts[0]) if alike else (len(lower),)
    return Constraint(stacked([constraint._body for constraint in constraints]), axes, lower, upper)


def require_convex(constraint: Constraint, name: str) -> None:
    for function, grows, falls in constraint._body.curvature():
        wrong = (grows & np.isfinite(constraint.lower)) | (falls & np.isfinite(constraint.upper))
        if wrong.any():
            k = int(wrong.argmax())
            side = "below" if function == "minimum" else "above"
            raise InputError(
                f"the constraint {block_of(constraint, name).entry(k)} is not convex: "
                f"{constraint._text(k)}. {function}() may be limited only from {side}; "
                "the other side would take integer variables"
            )


def _are_same(a: Axes, b: Axes) -> bool:
    return len(a) == len(b) and all(
        x.index.equals(y.index) if isinstance(x, Labels) and isinstance(y, Labels) else x == y
        for x, y in zip(a, b, strict=True)
    )
