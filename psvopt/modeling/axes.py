"""The axes of a block or an expression. An axis is its length, or its labels."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.labels import indexes_of, require_unique
from psvopt.errors import InputError

_NEEDS_QUOTES = re.compile(r"""[,\[\]'"]|^\s|\s$|^$""")


@dataclass(frozen=True, eq=False)
class Labels:
    """A pandas Index without repeats.

    `whole` is the index from which these were picked by position, if they were. Where two such
    slices have been added up, `others` holds the labels that gave way.
    """

    index: Any
    whole: Any = None
    others: tuple[Any, ...] = ()
    is_data: bool = False  # those of a Series or a DataFrame, which never go by position
    from_data: bool = False  # their order is that of some data, and not one that the model chose

    def __int__(self) -> int:
        return len(self.index)

    @cached_property
    def texts(self) -> list[str]:
        """Each label as it stands in a name. No two are alike."""
        levels = [self.index.get_level_values(k) for k in range(self.index.nlevels)]
        columns = [list(map(_quoted, level.astype(str).tolist())) for level in levels]
        texts = list(map(",".join, zip(*columns, strict=True)))
        return texts if len(set(texts)) == len(texts) else list(map(repr, self.index.tolist()))


Axis: TypeAlias = int | Labels
Axes: TypeAlias = tuple[Axis, ...]


def shape_of(axes: Axes) -> tuple[int, ...]:
    return tuple(map(int, axes))


def has_labels(axes: Axes) -> bool:
    return Labels in map(type, axes)


def is_index(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Index", ()))


def labels_of(index: Any, what: str) -> Labels:
    if isinstance(index, list):
        import pandas as pd

        index = pd.Index(index)
    require_unique(index, what)
    return Labels(index.copy())  # the name of an index can be changed later


def axes_of_data(data: Any, what: str) -> Axes:
    """Those of a Series or a DataFrame. An array has none."""
    indexes = (labels_of(index, what).index for index in indexes_of(data))
    return tuple(Labels(index, is_data=True, from_data=True) for index in indexes)


def settled(axis: Axis) -> Axis:
    """As an axis of an expression, though it may have come with data."""
    return replace(axis, is_data=False) if isinstance(axis, Labels) and axis.is_data else axis


def ordered_by_data(*axes: Axis) -> list[Any]:
    """The labels among these axes whose order would change with that of the user's data."""
    return [axis.index for axis in axes if isinstance(axis, Labels) and axis.from_data]


def title(axis: Labels) -> str:
    """An axis, for a message."""
    names = [repr(name) for name in axis.index.names if name is not None]
    return f"the axis {', '.join(names)}" if names else "the axis"


def number_of(axes: Axes, axis: Any) -> int:
    """The place of an axis that is given by its place or its name, or by the name of a level."""
    if isinstance(axis, int | np.integer):
        if not -len(axes) <= axis < len(axes):
            raise InputError(f"there is no axis {axis} in the shape {shape_of(axes)}")
        return int(axis) % len(axes)
    found = [k for k, it in enumerate(axes) if isinstance(it, Labels) and axis in it.index.names]
    if len(found) > 1:
        raise InputError(f"{len(found)} axes are named {axis!r}: give the axis by its number")
    if not found:
        names = [name for it in axes if isinstance(it, Labels) for name in it.index.names if name]
        raise InputError(f"no axis is named {axis!r}; the names are {names}")
    return found[0]


def subscript(axes: Axes, entry: int) -> str:
    """What stands between the brackets of an entry's name."""
    places = map(int, np.unravel_index(entry, shape_of(axes)))
    return ",".join(
        axis.texts[k] if isinstance(axis, Labels) else str(k)
        for axis, k in zip(axes, places, strict=True)
    )


def texts_of(axis: Axis) -> Sequence[str]:
    return axis.texts if isinstance(axis, Labels) else list(map(str, range(axis)))


def index_of(axes: Axes) -> Any:
    """One pandas index over all entries, with a level for each level of each axis."""
    import pandas as pd

    indexes = [it.index.copy() if isinstance(it, Labels) else pd.RangeIndex(it) for it in axes]
    if len(axes) == 1:
        return indexes[0]
    places = np.indices(shape_of(axes)).reshape(len(axes), -1)
    return pd.MultiIndex.from_arrays(
        [
            index.get_level_values(level)[picks]
            for index, picks in zip(indexes, places, strict=True)
            for level in range(index.nlevels)
        ]
    )


def presented(values: Floats, axes: Axes, entries: Ints | None = None) -> Any:
    """A number, an array, or with labels a Series or a DataFrame.

    `entries` says which entries `values` holds, if not all. They then stay in one row.
    """
    if not axes:
        return float(values[0])
    if not has_labels(axes):
        return values.reshape(shape_of(axes)) if entries is None else values
    import pandas as pd

    values = values + 0.0  # a copy, and with no negative zeros
    if len(axes) == 2 and entries is None:
        return pd.DataFrame(values.reshape(shape_of(axes)), index_of(axes[:1]), index_of(axes[1:]))
    return pd.Series(values, index_of(axes) if entries is None else index_of(axes)[entries])


def _quoted(label: Any) -> str:
    text = str(label)
    return repr(text) if _NEEDS_QUOTES.search(text) else text
