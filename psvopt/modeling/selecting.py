"""The entries that an index, some labels or a grouping pick, and the axes that they then have."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.labels import is_default, is_pandas
from psvopt.errors import InputError
from psvopt.modeling.axes import (
    Axes,
    Axis,
    Labels,
    axes_of_data,
    has_labels,
    index_of,
    number_of,
    settled,
    shape_of,
    title,
)
from psvopt.modeling.matching import match, match_axis, slots_in


class LabelError(InputError, KeyError):
    """A label was asked for that the axis lacks."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


def positions(axes: Axes) -> Ints:
    shape = shape_of(axes)
    return np.arange(math.prod(shape)).reshape(shape)


def by_position(axes: Axes, key: Any) -> tuple[Ints, Axes]:
    """As NumPy indexes. A mask that is a Series or a DataFrame is aligned by label."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if any(isinstance(part, str) for part in parts):
        raise IndexError(f"an index goes by position: for labels write .loc[{key!r}]")
    if not has_labels(axes):
        picked = positions(axes)[key]
        return picked.ravel(), picked.shape
    if is_pandas(key) and (mask := np.asarray(key)).dtype == bool:
        return _masked(axes, mask, axes_of_data(key, "the mask"))
    if isinstance(key, np.ndarray) and key.dtype == bool and key.shape == shape_of(axes):
        return _masked(axes, key, key.shape)
    if not any(part is Ellipsis for part in parts):
        parts.append(Ellipsis)
    gap = next(k for k, part in enumerate(parts) if part is Ellipsis)
    lists = [k for k, it in enumerate(parts) if np.ndim(it)]
    numbers = [k for k, it in enumerate(parts) if isinstance(it, int | np.integer)]
    picked, advanced = positions(axes)[key], sorted(lists + numbers)
    # NumPy merges several lists into new axes, and moves one that stands apart from a number.
    if lists and (sum(np.ndim(parts[k]) for k in lists) > 1 or np.ptp(advanced) >= len(advanced)):
        return picked.ravel(), picked.shape
    parts[gap : gap + 1] = [slice(None)] * (len(axes) + 1 - sum(it is not None for it in parts))
    old, entries = iter(axes), positions(axes)
    new: list[Axis] = []
    for part in parts:
        if part is None:
            entries = np.expand_dims(entries, len(new))
            new.append(1)
            continue
        axis = next(old)
        if is_pandas(part) and part.dtype == bool:
            order = match_axis(axis, *axes_of_data(part, "the mask")).right
            part = np.asarray(part)[slice(None) if order is None else order]
        entries = entries[(slice(None),) * len(new) + (part,)]
        if isinstance(part, slice) or np.ndim(part):
            is_cut = isinstance(part, slice) or np.asarray(part).dtype != bool
            new.append(_own_labels(part) or _picked(axis, np.arange(int(axis))[part], is_cut))
    return np.ravel(entries), tuple(new)


def by_label(axes: Axes, key: Any) -> tuple[Ints, Axes]:
    """As pandas' `loc`, with one key for each axis."""
    import pandas as pd

    keys = key if isinstance(key, tuple) and len(axes) != 1 else (key,)
    if len(keys) > len(axes):
        raise IndexError(f"{len(keys)} keys were given for {len(axes)} axes")
    entries = positions(axes)
    new: list[Axis] = []
    for axis, part in zip(axes, keys, strict=False):
        index = axis.index if isinstance(axis, Labels) else pd.RangeIndex(axis)
        try:
            found = pd.Series(np.arange(len(index)), index).loc[part]
        except (KeyError, TypeError, pd.errors.IndexingError) as error:
            asked = part if pd.api.types.is_list_like(part) and not isinstance(part, tuple) else []
            absent = next((label for label in asked if label not in index), part)
            raise LabelError(f"{title(Labels(index))} has no label {absent!r}") from error
        entries = entries.take(np.asarray(found), axis=len(new))
        if isinstance(found, pd.Series) and isinstance(part, slice):
            new.append(_picked(axis, found.to_numpy(), is_cut=True))
        elif isinstance(found, pd.Series):
            is_labelled = isinstance(axis, Labels) and found.index.is_unique
            new.append(Labels(found.index) if is_labelled else _own_labels(part) or len(found))
    return np.ravel(entries), (*new, *axes[len(keys) :])


def groups(axes: Axes, by: Any, axis: Any) -> dict[int, tuple[Ints, Labels | None]]:
    """The axis that `by` divides, the group of each of its entries, and the groups, sorted."""
    import pandas as pd

    by = pd.Series(by) if isinstance(by, Mapping) else by
    names = list(by) if isinstance(by, list | tuple) else [by]
    known = [name for it in axes if isinstance(it, Labels) for name in it.index.names]
    if isinstance(by, str) or (names and all(isinstance(n, str) and n in known for n in names)):
        k = number_of(axes, names[0] if axis is None else axis)
        keys = levels(axes[k], names)
    else:
        if np.ndim(by) != 1:
            raise InputError("groupby takes the name of a level, or one group for each label")
        own = axes_of_data(by, "the grouping") if is_pandas(by) else (len(by),)
        k = slots_in(axes, own)[0] if axis is None else number_of(axes, axis)
        common, _, order = match_axis(axes[k], own[0])
        keys = pd.Index(by) if order is None else pd.Index(by)[order]
        if not len(keys) == int(common) == int(axes[k]):
            raise InputError(f"{len(by)} groups were given for {int(axes[k])} entries")
    return {k: factorized(keys, axes[k], sort=True)}


def levels(axis: Axis, names: list[Any]) -> Any:
    """These levels of an axis's labels. A level that has no name is given by its number."""
    import pandas as pd

    index = index_of((axis,))
    for name in names:
        if name not in index.names and not isinstance(name, int):
            raise InputError(f"{title(Labels(index))} has no level {name!r}")
    parts = [index.get_level_values(name) for name in names]
    return parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)


def factorized(keys: Any, axis: Axis, sort: bool) -> tuple[Ints, Labels]:
    codes, distinct = keys.factorize(sort=sort)
    if (codes < 0).any():
        raise InputError(f"the label {index_of((axis,)).tolist()[codes.argmin()]!r} has no group")
    return codes, Labels(distinct.set_names(keys.names))


def _own_labels(key: Any) -> Axis | None:
    """A Series of positions or labels says what to pick for each of its own labels."""
    if is_pandas(key) and key.dtype.kind != "b" and not is_default(key.index):
        return settled(*axes_of_data(key, "the Series that picks"))
    return None


def _picked(axis: Axis, places: Ints, is_cut: bool) -> Axis:
    if not isinstance(axis, Labels):
        return len(places)
    if np.array_equal(places, np.arange(int(axis))):
        return axis
    index = axis.index[places]
    if not index.is_unique:
        return len(places)
    whole = axis.index if is_cut and axis.whole is None else axis.whole
    return replace(axis, index=index, whole=whole, others=tuple(it[places] for it in axis.others))


def _masked(axes: Axes, mask: Any, own: Axes) -> tuple[Ints, Axes]:
    if len(own) == 1 < len(axes):
        (k,) = slots_in(axes, own)
        order = match_axis(axes[k], own[0]).right
        return by_position(axes, (*[slice(None)] * k, mask if order is None else mask[order]))
    common, spread, order, _ = match(axes, own)
    if spread is not None:
        raise InputError(f"a mask of shape {mask.shape} does not fit the shape {shape_of(axes)}")
    chosen = np.flatnonzero(mask if order is None else mask.ravel()[order])
    return chosen, (Labels(index_of(common)[chosen]),)
