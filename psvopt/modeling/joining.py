"""Expressions and constants laid side by side."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.modeling.affine import Affine, stacked
from psvopt.modeling.axes import Axes, Axis, Labels, is_pandas, number_of, settled, shape_of
from psvopt.modeling.matching import match_axis
from psvopt.modeling.selecting import positions
from psvopt.modeling.shaped import Shaped, constant

Part = tuple[Affine, Axes]


def parts_of(given: Iterable[Any]) -> list[Part]:
    given = list(given)
    if not given:
        raise InputError("there is nothing to join")
    labelled = any(isinstance(it, Shaped) and it._reads_labels() for it in given)
    return [
        (it._flat, it._axes)
        if isinstance(it, Shaped)
        else constant(it, "a constant", labelled and is_pandas(it))
        for it in given
    ]


def concatenated(parts: list[Part], axis: Any) -> Part:
    """A part that lacks just that axis counts as one entry along it."""
    widest = max((axes for _, axes in parts), key=len) or (1,)
    k = number_of(widest, axis)
    layouts = [axes if len(axes) == len(widest) else _widened(axes, k) for _, axes in parts]
    misfit = f"the shapes {listed([shape_of(a) for _, a in parts], 6)} do not join along axis {k}"
    if any(len(axes) != len(widest) for axes in layouts):
        raise InputError(misfit)
    common = [
        _appended(along) if n == k else settled(reduce(_common, sorted(along, key=_is_data)))
        for n, along in enumerate(zip(*layouts, strict=True))
    ]
    if len({shape_of(axes[:k] + axes[k + 1 :]) for axes in layouts}) > 1:
        raise InputError(misfit)
    entries, start = [], 0
    for (flat, _), axes in zip(parts, layouts, strict=True):
        own = start + positions(axes)
        for n in (n for n in range(len(axes)) if n != k):
            order = match_axis(common[n], axes[n]).right
            own = own if order is None else own.take(order, axis=n)
        entries.append(own)
        start += len(flat)
    return stacked([flat for flat, _ in parts]).taken(np.concatenate(entries, k).ravel()), tuple(
        common
    )


def stacked_along(parts: list[Part], axis: int) -> Part:
    """Along a new axis."""
    k = number_of((1, *parts[0][1]), axis)
    if len({len(axes) for _, axes in parts}) > 1:
        raise InputError("the parts of a stack must have the same shape")
    return concatenated([(flat, _widened(axes, k)) for flat, axes in parts], k)


def _widened(axes: Axes, k: int) -> Axes:
    return (*axes[:k], 1, *axes[k:])


def _is_data(axis: Axis) -> bool:
    return isinstance(axis, Labels) and axis.is_data


def _common(a: Axis, b: Axis) -> Axis:
    return match_axis(a, b).axis


def _appended(along: tuple[Axis, ...]) -> Axis:
    """The labels stay if every part has them, and none comes twice."""
    labelled = [axis for axis in along if isinstance(axis, Labels)]
    if len(labelled) == len(along):
        first, *rest = labelled
        index = first.index.append([axis.index for axis in rest])
        if index.is_unique:
            is_cut = all(it.whole is not None and it.whole.equals(first.whole) for it in labelled)
            return Labels(index, first.whole if is_cut else None)
    return sum(map(int, along))
