"""The rule for labelled data: its labels are aligned, or the call is refused.

An array goes by position, and so does an axis that has only pandas' default labels 0, 1, 2...
"""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.text import listed
from psvopt.errors import InputError

BY_POSITION = "To go by position, pass .to_numpy()"
_MAX_LISTED = 5


def is_pandas(value: Any) -> bool:
    """Whether it is a Series or a DataFrame."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.Series, pandas.DataFrame))


def indexes_of(value: Any) -> list[Any]:
    """The labels of each axis of a Series, a DataFrame or xarray's DataArray. Others have none."""
    if hasattr(type(value), "coords") and getattr(value, "indexes", None):
        return [value.get_index(name) for name in value.dims]
    return list(value.axes) if hasattr(type(value), "axes") and is_pandas(value) else []


def is_default(index: Any) -> bool:
    return bool(index.equals(sys.modules["pandas"].RangeIndex(len(index))))


def same_labels(a: Any, b: Any) -> bool:
    """Whether two indexes without repeats differ only in order, if at all."""
    return len(a) == len(b) and a.nlevels == b.nlevels and bool((a.get_indexer(b) >= 0).all())


def require_unique(index: Any, what: str) -> None:
    if not index.is_unique:
        raise InputError(f"{what} has the label {index[index.duplicated()].tolist()[0]!r} twice")


def require_default(index: Any) -> None:
    """For labels that meet an axis without any."""
    if not is_default(index):
        raise InputError(
            f"the labels {quoted_labels(index)} meet an axis that has none, so they would be "
            f"ignored. {BY_POSITION}"
        )


def difference(index: Any, wanted: Any) -> str:
    """How `index` differs from `wanted`, to follow its name in a message."""
    faults = []
    for verb, these, those in (("lacks", wanted, index), ("has the extra", index, wanted)):
        known = set(those)
        if odd := [label for label in these.unique() if label not in known]:
            faults.append(f"{verb} {quoted_labels(odd)}")
    return ", and ".join(faults)


def quoted_labels(labels: Iterable[Any]) -> str:
    return listed(list(map(repr, labels)), _MAX_LISTED)


def aligned(
    given: dict[str, tuple[Any, str]], **names: Iterable[str] | None
) -> tuple[list[Any], dict[str, Any]]:
    """Arguments in one order along each axis that they share, and the labels of those axes.

    Each argument comes with a letter for each of its axes: ``{"A": (A, "mn"), "c": (c, "n")}``.
    The order is that of the axis's `names` if the labels use them, and else of the first labels.
    """
    values = {what: value for what, (value, _) in given.items()}
    along: dict[str, list[tuple[str, int, Any]]] = {}
    for what, (value, letters) in given.items():
        if not (indexes := indexes_of(value)):
            continue
        long = [k for k, it in enumerate(indexes) if len(indexes) == len(letters) or len(it) > 1]
        if len(long) == len(letters):  # a frame with one column may stand for a vector
            for k, letter in zip(long, letters, strict=True):
                along.setdefault(letter, []).append((what, k, indexes[k]))
    labels = {}
    for letter, axes in along.items():
        first, _, order = min(axes, key=lambda it: is_default(it[2]))
        if is_default(order):
            continue
        known = [] if (listing := names.get(letter)) is None else list(map(str, listing))
        if known and (texts := order.map(str)).isin(known).any():
            places = _places(texts, sys.modules["pandas"].Index(known), first, "the names")
            order = order if places is None else order[places]
        labels[letter] = order
        for what, k, index in axes:
            if (places := _places(index, order, what, f"those of {first}")) is not None:
                by_position = getattr(values[what], "iloc", values[what])
                values[what] = by_position[(*[slice(None)] * k, places)]
    return list(values.values()), labels


def _places(index: Any, wanted: Any, what: str, other: str) -> Ints | None:
    """Where each of `wanted` lies in `index`. None leaves the order as it is."""
    if index.equals(wanted):
        return None
    if is_default(index):
        if wanted.is_unique and same_labels(index, wanted):  # one side may have been numbered anew
            raise InputError(
                f"the labels of {what} are {other} in another order, but they may only number "
                f"its entries. Give both one order. {BY_POSITION}"
            )
        return None
    require_unique(index, what)
    require_unique(wanted, f"what {what} must match")
    if not same_labels(index, wanted):
        raise InputError(
            f"the labels of {what} differ from {other}: it {difference(index, wanted)}. "
            f"{BY_POSITION}"
        )
    return np.asarray(index.get_indexer(wanted))
