"""Which entry of one operand meets which of another: by label, and else as NumPy broadcasts."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, as_floats
from psvopt._base.labels import difference, indexes_of, same_labels
from psvopt.errors import InputError
from psvopt.modeling.axes import (
    Axes,
    Axis,
    Labels,
    axes_of_data,
    has_labels,
    ordered_by_data,
    settled,
    shape_of,
    title,
)


class Match(NamedTuple):
    """The common axes, and the entries of each operand that fill them. None takes all in order.

    `unmatched` holds the labels of data that met an axis without any, and so went by position.
    """

    axes: Axes
    left: Ints | None
    right: Ints | None
    unmatched: list[Any]


class AxisMatch(NamedTuple):
    axis: Axis
    left: Ints | None = None
    right: Ints | None = None


def match(left: Axes, right: Axes) -> Match:
    """The result has the order of the operand with more axes, or else of the left one."""
    if len(left) < len(right):
        axes, of_right, of_left, unmatched = match(right, left)
        return Match(axes, of_left, of_right, unmatched)
    slots = slots_in(left, right)
    is_crossed = len(left) == len(right) and slots != sorted(slots)
    if is_crossed and all(map(_interchangeable, left, right)):
        raise InputError(
            "these axes have the same labels and their names are crossed, as in x + x.T, so they "
            "could meet in two ways. To go by name, transpose one side; to go by position, drop "
            "its labels with reshape(x.shape)"
        )
    facing = dict(zip(slots, right, strict=True))
    try:
        pairs = [match_axis(axis, facing.get(k, 1)) for k, axis in enumerate(left)]
    except LengthError:
        shapes = f"{shape_of(left)} and {shape_of(right)}"
        raise InputError(f"the shapes {shapes} do not match") from None
    axes = tuple(pair.axis for pair in pairs)
    return Match(
        axes,
        _entries(left, list(range(len(left))), [pair.left for pair in pairs], axes),
        _entries(right, slots, [pair.right for pair in pairs], axes),
        [index for k, axis in facing.items() for index in unmatched_among(left[k], axis)],
    )


def unmatched_among(*axes: Axis) -> list[Any]:
    """Of axes that meet, the labels of data, if one of as many entries has no labels."""
    return [index for index in ordered_by_data(*axes) if len(index) in axes]


def fitted(given: Any, axes: Axes, what: str, require_order: Callable[[Any], None]) -> Floats:
    """Numbers in one row, broadcast to the axes and aligned with their labels.

    `require_order` judges the labels that have none to be aligned with.
    """
    numbers, shape = as_floats(given, what), shape_of(axes)
    if not numbers.ndim or (numbers.shape == (1,) and not axes):
        return np.full(math.prod(shape), numbers)
    if numbers is given and numbers.shape == shape:  # as in a loop, so it must be quick
        return numbers.flatten()
    try:
        own = axes_of_data(given, "the data") if has_labels(axes) else ()
        common, spread, order, unmatched = match(axes, own or numbers.shape)
        for index in unmatched if own else indexes_of(given):
            require_order(index)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if spread is not None or len(common) > len(axes):
        raise InputError(f"{what} has shape {numbers.shape}, but {shape} is needed")
    return numbers.flatten() if order is None else numbers.ravel()[order]


class LengthError(InputError):
    """Two axes that go by position differ in length."""


def slots_in(large: Axes, small: Axes) -> list[int]:
    """For each axis of `small`, the axis of `large` that it runs along."""
    trailing = list(range(len(large) - len(small), len(large)))
    if len(large) == 1 or not (has_labels(large) and has_labels(small)):
        return trailing
    claims = [
        (_similarity(axis, other, slot == trailing[k]), slot == trailing[k], slot, k)
        for k, axis in enumerate(small)
        for slot, other in enumerate(large)
    ]
    slots: dict[int, int] = {}
    for *_, slot, k in sorted(claims, reverse=True):
        if k not in slots and slot not in slots.values():
            slots[k] = slot
    return [slots[k] for k in range(len(small))]


def match_axis(left: Axis, right: Axis) -> AxisMatch:
    if isinstance(left, Labels) and isinstance(right, Labels):
        return _match_labels(left, right)
    if int(left) == int(right):
        return AxisMatch(settled(right if isinstance(right, Labels) else left))
    if 1 not in (int(left), int(right)):
        raise LengthError(f"an axis of {int(left)} entries does not match one of {int(right)}")
    return AxisMatch(settled(left if right == 1 or int(left) != 1 else right))


def _similarity(axis: Axis, other: Axis, is_trailing: bool) -> float:
    """How surely two axes are the same one. Up to 1, it is the share of labels in common."""
    if not (isinstance(axis, Labels) and isinstance(other, Labels)):
        if is_trailing and isinstance(axis, Labels) and other == 1:
            return 4  # room was made for it, as in u[:, None] + v
        return 0.99 if is_trailing and int(axis) == int(other) else 0
    if _names(axis) & _names(other):
        return 3
    if is_trailing and not (_names(axis) and _names(other)) and _go_by_position(axis, other):
        return 2
    if axis.index.nlevels != other.index.nlevels:
        return 0
    common = int((axis.index.get_indexer(other.index) >= 0).sum())
    return common / max(int(axis), int(other), 1)


def _match_labels(left: Labels, right: Labels) -> AxisMatch:
    if left.index.nlevels < right.index.nlevels:
        axis, of_right, of_left = _match_labels(right, left)
        return AxisMatch(axis, of_left, of_right)
    theirs = right.index
    if len(_names(right)) == theirs.nlevels and _names(right) <= _names(left):
        ours = _in_levels(left.index, theirs.names)
    elif left.index.nlevels == theirs.nlevels:
        ours = left.index
    else:
        raise InputError(
            f"labels with the levels {list(theirs.names)} cannot be matched with labels with the "
            f"levels {list(left.index.names)}: name the levels alike, or unstack() the data"
        )
    yields = left.from_data and not right.from_data and ours is left.index  # to the model's order
    if ours.equals(theirs):
        return AxisMatch(right if yields else settled(left))
    if ours is left.index and _go_by_position(left, right):
        return AxisMatch(_shifted(left, right))
    is_turned = not (left.is_data or right.is_data) and (_is_turned(left) or _is_turned(right))
    if is_turned and same_labels(left.index, theirs):
        raise InputError(
            f"two expressions have {title(left)} in different orders, one of them picked by "
            "position, so they could meet in two ways. Give both one order with .loc[labels] "
            "before you pick"
        )
    for other in left.others if right.is_data else ():
        if same_labels(other, theirs) and not same_labels(ours, theirs):
            return AxisMatch(Labels(other, left.whole), None, theirs.get_indexer(other))
    places = theirs.get_indexer(ours)
    if (places < 0).any() or len(np.unique(places)) < len(theirs):
        subject = "the data" if left.is_data or right.is_data else "one expression"
        fault = difference(ours, theirs) if left.is_data else difference(theirs, ours)
        axis = right if left.is_data else left
        raise InputError(f"the labels differ along {title(axis)}: {subject} {fault}")
    if yields:
        return AxisMatch(right, ours.get_indexer(theirs), None)
    return AxisMatch(settled(left), None, places)


def _go_by_position(left: Labels, right: Labels) -> bool:
    """Whether two expressions are slices of one axis, such as ``x[1:]`` and ``x[:-1]``."""
    if left.is_data or right.is_data or int(left) != int(right):
        return False
    cuts = [(a.whole, b) for a, b in ((left, right), (right, left)) if a.whole is not None]
    if not cuts or left.index.nlevels != right.index.nlevels:
        return False
    sources = [(whole, it.index if it.whole is None else it.whole) for whole, it in cuts]
    if same_labels(left.index, right.index):  # only a turn of the same axis, as in a cycle
        return left.from_data == right.from_data and any(a.equals(b) for a, b in sources)
    return any(_is_run(whole.get_indexer(source)) for whole, source in sources)


def _is_turned(axis: Labels) -> bool:
    """Whether it is a whole axis, picked by position in another order."""
    is_whole = axis.whole is not None and len(axis.whole) == int(axis)
    return is_whole and not axis.whole.equals(axis.index)


def _is_run(places: Ints) -> bool:
    """Whether one axis is a stretch of another, as the periods are of the dates that bound them."""
    return bool((places >= 0).all() and (np.diff(places) == 1).all())


def _shifted(left: Labels, right: Labels) -> Labels:
    """An axis that was not cut gives the labels, and else the later slice, as in pandas' diff."""
    if left.whole is None or right.whole is None:
        return left if left.whole is None else right
    starts = [left.whole.get_indexer(it.index[:1])[0] for it in (left, right)]
    late, early = (left, right) if starts[0] >= starts[1] else (right, left)
    others = [early.index, *late.others, *early.others]
    return replace(late, others=tuple({id(it): it for it in others}.values()))


def _interchangeable(a: Axis, b: Axis) -> bool:
    """Whether two axes of expressions have the same labels, whatever their names."""
    if not (isinstance(a, Labels) and isinstance(b, Labels)) or a.is_data or b.is_data:
        return False
    return same_labels(a.index, b.index)


def _names(axis: Labels) -> set[Any]:
    return set(axis.index.names) - {None}


def _in_levels(index: Any, names: list[Any]) -> Any:
    """The index with these levels only, in this order."""
    if list(index.names) == list(names):
        return index
    index = index.droplevel([k for k, name in enumerate(index.names) if name not in names])
    return index.reorder_levels(names) if len(names) > 1 else index


def _entries(own: Axes, slots: list[int], picks: list[Ints | None], axes: Axes) -> Ints | None:
    shape, target = shape_of(own), shape_of(axes)
    is_in_order = slots == sorted(slots) and all(pick is None for pick in picks)
    if is_in_order and math.prod(shape) == math.prod(target):
        return None
    entries = np.zeros(target, np.intp)
    for k, slot in enumerate(slots):
        along = np.arange(shape[k]) if (pick := picks[slot]) is None else pick
        entries += (along * math.prod(shape[k + 1 :])).reshape(-1, *[1] * (len(axes) - slot - 1))
    return entries.ravel()
