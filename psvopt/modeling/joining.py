"""Expressions and constants laid side by side."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np

from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.modeling.affine import Affine, stacked
from psvopt.modeling.axes import Axes, Axis, Labels, number_of, ordered_by_data, settled, shape_of
from psvopt.modeling.matching import match_axis
from psvopt.modeling.operands import operand, require_order
from psvopt.modeling.selecting import positions

Part = tuple[Affine, Axes]
Layout = Callable[[Axes], Axes]


def concatenated(given: Iterable[Any], axis: Any, layout: Layout | None = None) -> Part:
    """A part that lacks just that axis counts as one entry along it.

    `layout` gives the axes that a part is to have, from those that it has.
    """
    given = list(given)
    if not given:
        raise InputError("there is nothing to join")
    flats, shapes = zip(*(operand(it, "a constant", given) for it in given), strict=True)
    shapes = tuple(map(layout, shapes)) if layout else shapes
    widest = max(shapes, key=len) or (1,)
    k = number_of(widest, axis)
    layouts = [axes if len(axes) == len(widest) else _widened(axes, k) for axes in shapes]
    common = []
    for n, along in enumerate(zip(*layouts, strict=False)):
        common.append(_appended(along) if n == k else _common(along))
        if not all(isinstance(it, Labels) for it in (*along, common[n])):
            require_order(ordered_by_data(*along), given)
    if len({(len(axes), shape_of(axes[:k] + axes[k + 1 :])) for axes in layouts}) > 1:
        shown = listed(list(map(shape_of, shapes)), 6)
        raise InputError(f"the shapes {shown} do not join along axis {k}")
    entries, start = [], 0
    for flat, axes in zip(flats, layouts, strict=True):
        own = start + positions(axes)
        for n in (n for n in range(len(axes)) if n != k):
            order = match_axis(common[n], axes[n]).right
            own = own if order is None else own.take(order, axis=n)
        entries.append(own)
        start += len(flat)
    return stacked(flats).taken(np.concatenate(entries, k).ravel()), tuple(common)


def stacked_along(given: Iterable[Any], axis: int) -> Part:
    """Along a new axis."""
    given = list(given)
    if len(set(map(np.ndim, given))) > 1:
        raise InputError("the parts of a stack must have the same shape")
    return concatenated(given, axis, lambda axes: _widened(axes, number_of((1, *axes), axis)))


def _widened(axes: Axes, k: int) -> Axes:
    return (*axes[:k], 1, *axes[k:])


def _common(along: tuple[Axis, ...]) -> Axis:
    own_first = sorted(along, key=lambda axis: isinstance(axis, Labels) and axis.from_data)
    return settled(reduce(lambda a, b: match_axis(a, b).axis, own_first))


def _appended(along: tuple[Axis, ...]) -> Axis:
    """The labels stay if every part has them, and none comes twice.

    Slices of one axis that other parts fill up to its length have its labels: they are a shift.
    """
    length, labelled = sum(map(int, along)), [it for it in along if isinstance(it, Labels)]
    wholes = [axis.whole for axis in labelled]
    is_cut = bool(wholes) and all(it is not None and it.equals(wholes[0]) for it in wholes)
    whole, from_data = wholes[0] if is_cut else None, bool(ordered_by_data(*along))
    if len(labelled) == len(along):
        index = labelled[0].index.append([axis.index for axis in labelled[1:]])
        if index.is_unique:
            return Labels(index, whole, from_data=from_data)
    return Labels(whole, from_data=from_data) if is_cut and len(wholes[0]) == length else length
