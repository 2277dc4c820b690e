"""What an expression does as an array: it is indexed, summed, turned and joined."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Ints, Mask, Matrix
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt._base.labels import indexes_of, same_labels
from psvopt.errors import InputError
from psvopt.modeling import selecting
from psvopt.modeling.affine import Affine, stacked
from psvopt.modeling.algebra import entry_lines
from psvopt.modeling.axes import (
    Axes,
    Labels,
    has_labels,
    labels_of,
    number_of,
    settled,
    shape_of,
)
from psvopt.modeling.matching import match
from psvopt.modeling.operands import operand, require_order


class Shaped(Displayed):
    """The entries of `_flat`, laid out along `_axes` in NumPy's order."""

    __array_ufunc__ = None  # NumPy hands its operators over to ours
    __pandas_priority__ = 5000  # and so does pandas

    def __init__(self, flat: Affine, axes: Axes) -> None:
        self._flat, self._axes = flat, axes

    def _new(self, flat: Affine, axes: Axes) -> Any:
        return type(self)(flat, axes)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return shape_of(self._axes)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._axes)

    @property
    def size(self) -> int:
        """The number of entries."""
        return len(self._flat)

    @property
    def labels(self) -> tuple[Any, ...]:
        """For each axis its pandas Index, or None."""
        return tuple(it.index.copy() if isinstance(it, Labels) else None for it in self._axes)

    @property
    def loc(self) -> _ByLabel:
        """Picks by label, as in pandas: ``ship.loc["Leeds"]``, ``ship.loc[:, "York"]``."""
        return _ByLabel(self)

    @property
    def T(self) -> Self:
        """With the axes in reverse order."""
        return self.transpose()

    def __len__(self) -> int:
        return int(self._axes[0]) if self._axes else 1

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        if type(key) is int and len(self._axes) == 1:  # as in a loop, so it must be quick
            if not -self.size <= key < self.size:
                hint = f": for labels write .loc[{key}]" * has_labels(self._axes)
                raise IndexError(f"there is no position {key} among {self.size:,} entries{hint}")
            return self._taken(np.array([key % self.size]), ())
        self._require_order_of(*(key if isinstance(key, tuple) else [key]))
        as_vector = not (self._axes or key is None or isinstance(key, tuple))
        return self._taken(*selecting.by_position((1,) if as_vector else self._axes, key))

    def transpose(self, *axes: Any) -> Self:
        """Put the axes in another order.

        Parameters
        ----------
        *axes : int or str
            Each axis, by number or by name. By default they are reversed.

        Returns
        -------
        Expression
        """
        given = axes[0] if len(axes) == 1 and isinstance(axes[0], tuple | list | None) else axes
        order = [number_of(self._axes, it) for it in given or range(self.ndim)[::-1]]
        if sorted(order) != list(range(self.ndim)):
            raise InputError(f"transpose needs each of the {self.ndim} axes once, not {given}")
        entries = selecting.positions(self._axes).transpose(order).ravel()
        return self._taken(entries, tuple(self._axes[k] for k in order))

    def reshape(self, *shape: Any) -> Self:
        """Lay the same entries out in another shape, without labels.

        Parameters
        ----------
        *shape : int or tuple of int
            One length may be -1.

        Returns
        -------
        Expression
        """
        try:
            return self._new(self._flat, self._flat.constant.reshape(*shape).shape)
        except ValueError as error:
            raise InputError(str(error).replace("array", "an expression")) from None

    def flatten(self) -> Self:
        """All entries in one row, without labels.

        Returns
        -------
        Expression
        """
        return self._new(self._flat, (self.size,))

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> Self:
        """Add up entries.

        Parameters
        ----------
        axis : int, str or tuple of those, optional
            The axes that go, by number or by name. The name of one level of a MultiIndex takes
            only that level away. By default, all.
        keepdims : bool, default False
            Leave an axis of length 1 in the place of each, for broadcasting.

        Returns
        -------
        Expression
        """
        if axis is None and not keepdims:
            return self._new(self._flat.total(), ())
        return self._summed(axis, keepdims)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Self:
        """Average entries.

        Parameters
        ----------
        axis : int, str or tuple of those, optional
            As for `sum`.
        keepdims : bool, default False
            As for `sum`.

        Returns
        -------
        Expression
        """
        return self._summed(axis, keepdims, is_mean=True)

    def cumsum(self, axis: Any = None) -> Self:
        """The running totals. Along n entries they hold n^2/2 terms.

        Parameters
        ----------
        axis : int or str, optional
            By default, all entries in one row, as in NumPy.

        Returns
        -------
        Expression
        """
        if axis is None:
            return (self if self.ndim == 1 else self.flatten()).cumsum(0)
        k = number_of(self._axes, axis)
        codes = self._without_levels(k, [axis])[0]
        count = len(codes)
        members = sparse.csr_array((np.ones(count), (np.arange(count), codes)), (count, count))
        return self._along(k, sparse.tril(members @ members.T, format="csr"), self._axes)

    def shift(self, periods: int = 1, axis: Any = 0, fill: Any = 0) -> Self:
        """Move the entries along an axis, as pandas does. The labels stay.

        Parameters
        ----------
        periods : int, default 1
            How far. With 1, each label gets the entry before its own.
        axis : int or str, default 0
            By number or by name. Along a level of a MultiIndex, each group moves on its own.
        fill : float, array_like, Series or Expression, default 0
            For the places that are left empty, such as an opening stock. It may lack that axis.

        Returns
        -------
        Expression
        """
        k = number_of(self._axes, axis)
        sources, has_wrapped = self._rolled(k, axis, periods)
        labels = fill.labels if isinstance(fill, Shaped) else indexes_of(fill)
        if 0 < np.ndim(fill) == self.ndim - 1 and all(it is None for it in labels):
            fill = (fill if labels else np.asarray(fill))[(*[slice(None)] * k, None)]
        own, filling, _ = self._met(fill, "fill")
        if own is not self._flat:
            raise InputError(f"fill has shape {np.shape(fill)}, which does not fit {self.shape}")
        empty = self.size + selecting.positions(self._axes)
        entries = np.where(has_wrapped, empty, sources).ravel()
        return self._new(stacked([own, filling]).taken(entries), self._axes)

    def roll(self, shift: int = 1, axis: Any = None) -> Self:
        """As `shift`, but what leaves at one end comes back at the other, as in NumPy.

        Parameters
        ----------
        shift : int, default 1
            How far.
        axis : int or str, optional
            As for `shift`. By default, all entries in one row.

        Returns
        -------
        Expression
        """
        if axis is None:
            return self._new(self.flatten().roll(shift, 0)._flat, self._axes)
        sources, _ = self._rolled(number_of(self._axes, axis), axis, shift)
        return self._taken(sources.ravel(), self._axes)

    def groupby(self, by: Any, axis: Any = None) -> Groups:
        """Divide an axis into groups, for their `sum` or `mean`.

        Parameters
        ----------
        by : str, list of str, Series, dict or array_like
            Levels of a MultiIndex, or the group of each label, or that of each position.
        axis : int or str, optional
            By default the one that has those levels or labels, and else the last.

        Returns
        -------
        Groups
            In their results, the sorted groups are the labels of that axis.
        """
        if not self._axes:
            raise InputError("a scalar has no axis to group")
        self._require_order_of(by)
        return Groups(self, selecting.groups(self._axes, by, axis))

    def reindex(self, labels: Any, axis: Any = 0) -> Self:
        """Spread an axis over more labels, with 0 for each new one.

        Parameters
        ----------
        labels : pandas.Index or list
            All of the axis's labels, and any others. To leave some out, use `loc`.
        axis : int or str, default 0
            Which axis.

        Returns
        -------
        Expression
        """
        k = number_of(self._axes, axis)
        new, old = labels_of(labels, "the new index"), self.labels[k]
        if old is None:
            raise InputError(f"axis {k} has no labels")
        places = new.index.get_indexer(old)
        if (places < 0).any():
            raise InputError(f"reindex would lose the label {old.tolist()[places.argmin()]!r}")
        return self._grouped({k: (places, new)}, is_mean=False)

    def _taken(self, entries: Ints, axes: Axes) -> Any:
        return self._new(self._flat.taken(entries), axes)

    def _rolled(self, k: int, axis: Any, steps: int) -> tuple[Ints, Mask]:
        """Where each entry comes from, and whether that is round the end of its group."""
        if not isinstance(steps, int | np.integer):
            raise InputError(f"entries move by a whole number of places, not by {steps!r}")
        codes = self._without_levels(k, [axis])[0]
        order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
        first, size = (sizes.cumsum() - sizes)[codes], sizes[codes]
        laps, rank = np.divmod(order.argsort() - first - steps, size)
        sources = selecting.positions(self._axes).take(order[first + rank], k)
        return sources, (laps != 0).reshape(-1, *[1] * (self.ndim - k - 1))

    def _along(self, k: int, factor: Matrix, axes: Axes, rounded: str | None = None) -> Any:
        """``factor @`` each line of entries that runs along axis `k`."""
        before, after = math.prod(self.shape[:k]), math.prod(self.shape[k + 1 :])
        if before * after != 1:
            factor = sparse.kron(sparse.eye_array(before), sparse.csr_array(factor), format="csr")
            factor = sparse.csr_array(sparse.kron(factor, sparse.eye_array(after), format="csr"))
        return self._new(self._flat.mapped(factor, rounded), axes)

    def _summed(self, axis: Any, keepdims: bool, is_mean: bool = False) -> Any:
        asked: dict[int, list[Any]] = {}
        axis = list(range(self.ndim)) if axis is None else axis
        for name in axis if isinstance(axis, tuple | list) else [axis]:
            asked.setdefault(number_of(self._axes, name), []).append(name)
        groups = {k: self._without_levels(k, names) for k, names in asked.items()}
        return self._grouped(groups, is_mean, keepdims)

    def _without_levels(self, k: int, names: list[Any]) -> tuple[Ints, Labels | None]:
        axis = self._axes[k]
        if isinstance(axis, Labels) and not any(isinstance(it, int | np.integer) for it in names):
            rest = [
                n if it is None else it for n, it in enumerate(axis.index.names) if it not in names
            ]
            if rest:
                return selecting.factorized(selecting.levels(axis, rest), axis, sort=False)
        return np.zeros(int(axis), int), None

    def _grouped(
        self, groups: dict[int, tuple[Ints, Labels | None]], is_mean: bool, keepdims: bool = False
    ) -> Any:
        """For some axes, each entry's group and the groups' labels. With none, the axis goes."""
        targets, axes = np.zeros(1, np.int32), []
        for k, axis in enumerate(self._axes):
            codes, new = groups.get(k) or (np.arange(int(axis)), axis)
            if new is not None or keepdims:
                axes.append(1 if new is None else new)
            count = 1 if new is None else int(new)
            targets = (targets[:, None] * count + codes.astype(np.int32)).ravel()
        flat = self._flat.summed(targets, math.prod(map(int, axes)))
        if is_mean:
            flat = flat.divided(np.bincount(targets, minlength=len(flat)).astype(float))
        return self._new(flat, tuple(axes))

    def _require_order_of(self, *keys: Any) -> None:
        """A mask or a grouping goes by position along an axis without labels."""
        for index in (it for key in keys for it in indexes_of(key) if len(it) in self._axes):
            if not any(it is not None and same_labels(it, index) for it in self.labels):
                require_order([index], [self])

    def _met(self, other: Any, what: str = "a constant") -> tuple[Affine, Affine, Axes]:
        """Both operands, entry against entry."""
        left, (right, axes) = self._flat, operand(other, what, [self])
        if axes == self._axes:
            return left, right, axes
        if not axes:
            return left, right.taken(np.zeros(len(left), np.intp)), self._axes
        if not self._axes:
            return left.taken(np.zeros(len(right), np.intp)), right, tuple(map(settled, axes))
        axes, of_left, of_right, unmatched = match(self._axes, axes)
        if unmatched and (isinstance(other, Shaped) or indexes_of(other)):
            require_order(unmatched, [self, other])
        return left.taken(of_left), right.taken(of_right), axes

    def _sheet(self) -> Sheet:
        return Sheet(heading_of(self), entry_lines(self._axes, self._flat.text, "entries"))


@dataclass(frozen=True)
class _ByLabel:
    _owner: Shaped

    def __getitem__(self, key: Any) -> Any:
        return self._owner._taken(*selecting.by_label(self._owner._axes, key))


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """An expression with one axis divided into groups, from `Expression.groupby`."""

    _owner: Shaped
    _groups: dict[int, tuple[Ints, Labels | None]]

    def sum(self) -> Any:
        """Add up each group.

        Returns
        -------
        Expression
        """
        return self._owner._grouped(self._groups, is_mean=False)

    def mean(self) -> Any:
        """Average each group.

        Returns
        -------
        Expression
        """
        return self._owner._grouped(self._groups, is_mean=True)
