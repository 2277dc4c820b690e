"""What an expression is combined with, and when labelled data may go by position."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import as_floats
from psvopt._base.labels import BY_POSITION, indexes_of, quoted_labels, require_default, same_labels
from psvopt._base.pickles import migrated
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, first_rounded
from psvopt.errors import InputError
from psvopt.modeling.affine import Affine, Columns
from psvopt.modeling.axes import Axes, axes_of_data, has_labels, index_of

_RECENT_ORDERS = 4  # these are compared first, since hashing all labels takes longer


@migrated("modeling:scope")
@dataclass(eq=False)
class Scope:
    """What the variables of one model share."""

    has_labels: bool = False
    indexes: list[Any] = field(default_factory=list)  # the labels of the variables' axes
    _orders: dict[tuple[int, frozenset[Any]], Any] = field(default_factory=dict)

    def require_one_order(self, index: Any) -> None:
        """Labels may go by position with variables that have none, if always in one order."""
        if any(index.equals(it) for it in islice(reversed(self._orders.values()), _RECENT_ORDERS)):
            return
        declared = (it for it in self.indexes if index.is_unique and same_labels(it, index))
        first = self._orders.setdefault((len(index), frozenset(index)), next(declared, index))
        if not first.equals(index):
            raise InputError(
                f"the labels {quoted_labels(index)} came in another order before, and meet "
                f"variables that have none. Give the variables these labels. {BY_POSITION}"
            )


def operand(value: Any, what: str, among: Sequence[Any]) -> tuple[Affine, Axes]:
    """An expression or a constant, which is about to meet those `among`."""
    if hasattr(value, "_flat"):
        return value._flat, value._axes
    if isinstance(value, float) or (type(value) is int and abs(value) < FLOATS_HOLD_WHOLES_BELOW):
        return Affine({}, np.array([value], float)), ()
    if isinstance(value, sparse.spmatrix):  # whose * means @
        raise InputError(f"{what} cannot be a sparse matrix: use @, or a sparse array")
    numbers = as_floats(value, what)
    axes = labelled_axes(value, what, among) or numbers.shape
    return Affine({}, numbers.flatten(), first_rounded(value, what)), axes


def labelled_axes(data: Any, what: str, among: Sequence[Any]) -> Axes:
    """Those of a Series or a DataFrame, except in a model without labels, where it is an array."""
    if not (indexes := indexes_of(data)):
        return ()
    scopes = {columns.scope for columns in _variables(among)}
    is_labelled = any(has_labels(it._axes) for it in among if hasattr(it, "_flat"))
    if is_labelled or any(scope and scope.has_labels for scope in scopes):
        return axes_of_data(data, what)
    if not scopes and all(index.is_unique for index in indexes):  # data meets only data
        return axes_of_data(data, what)
    require_order(indexes, among)
    return ()


def require_order(indexes: Sequence[Any], among: Sequence[Any]) -> None:
    """Labels that go by position with the expressions `among` must leave no doubt of their order.

    Where the variables have labels, which an operation has dropped, it is the model's own order.
    """
    variables = _variables(among)
    layouts = [columns.block.axes for columns in variables]
    scopes = {columns.scope for columns in variables if columns.scope}
    for index in (it for it in indexes if len(it) > 1):
        if not any(map(has_labels, layouts)) or any(len(index) in axes for axes in layouts):
            for scope in scopes:
                scope.require_one_order(index)
            continue
        known = [it for scope in scopes for it in scope.indexes]
        known += [index_of(axes) for axes in layouts if len(axes) > 1 and index.nlevels > 1]
        found = (it.get_indexer(index) for it in known if it.nlevels == index.nlevels)
        if not any(places[0] >= 0 and (np.diff(places) > 0).all() for places in found):
            require_default(index)


def _variables(among: Sequence[Any]) -> list[Columns]:
    flats = [it._flat for it in among if hasattr(it, "_flat")]
    return [it for flat in flats for it in flat.all_columns() if it.block.helper is None]
