"""The names of a problem's variables or constraints."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate, chain, count, pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psvopt._base.arrays import Floats, Ints, as_floats
from psvopt._base.labels import BY_POSITION, is_default, is_pandas, require_default, require_unique
from psvopt.errors import InputError
from psvopt.modeling.axes import (
    Axes,
    Axis,
    Labels,
    has_labels,
    index_of,
    presented,
    shape_of,
    subscript,
    texts_of,
)
from psvopt.modeling.matching import fitted


class Block(NamedTuple):
    """A named run of variables or constraints. A scalar has no size, and a vector needs no axes."""

    name: str
    size: int | None = None
    axes: Axes = ()
    entries: Ints | None = None  # those that are left, where some were removed
    helper: Any = None  # for a block that psvopt added, what it stands for

    @property
    def length(self) -> int:
        return 1 if self.size is None else self.size

    @property
    def all_axes(self) -> Axes:
        return self.axes or (() if self.size is None else (self.size,))

    def labels(self) -> Any:
        """One pandas index over its entries."""
        index = index_of(self.all_axes)
        return index if self.entries is None else index[self.entries]

    def entry(self, k: int) -> str:
        if self.size is None:
            return self.name
        k = k if self.entries is None else int(self.entries[k])
        return f"{self.name}[{subscript(self.axes, k) if self.axes else k}]"

    def all_entries(self) -> list[str]:
        if self.size is None:
            return [self.name]
        if self.entries is not None:
            return [self.entry(k) for k in range(self.length)]
        subscripts = map(",".join, product(*map(texts_of, self.all_axes)))
        stem = f"{self.name}["
        return [f"{stem}{text}]" for text in subscripts]


class One:
    """What a helper column stands for that is fixed at 1, to carry the constants of rows."""

    pieces = ()

    def value(self, pieces: list[Floats]) -> Floats:
        return np.ones(1)

    def written(self, k: int) -> str:
        return ""


ONE = Block("(one)", helper=One())


class Names:
    """The name of each variable, or of each constraint, of a problem.

    It is a sequence of texts, held as blocks laid end to end. Entry 2 of the block ``x`` is called
    ``x[2]``, and an entry of a block with labels is called like ``ship[Leeds,York]``.
    """

    index: Any = None  # the labels of the data that the first entries were stated from
    _texts: tuple[str, ...] = ()

    def __init__(self, blocks: Iterable[Block | str], index: Any = None) -> None:
        self.index = index
        self.blocks = tuple(b if isinstance(b, Block) else Block(str(b)) for b in blocks)
        self._starts: Sequence[int] = [0, *accumulate(block.length for block in self.blocks)]
        for number, block in enumerate(self.blocks):
            if self._numbers[block.name] != number:
                raise InputError(f"the name {block.name!r} is used twice")

    @classmethod
    def of_scalars(cls, texts: Iterable[str]) -> "Names":
        """Names that are known to differ, as a file's do. Their blocks are made on demand."""
        names = cls.__new__(cls)
        names._texts = tuple(texts)
        names._starts = range(len(names._texts) + 1)
        return names

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(map(Block, self._texts))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {block.name: number for number, block in enumerate(self.blocks)}

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, position: int) -> str:
        block, k = self.block_at(position)
        return block.entry(k)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts or chain.from_iterable(map(Block.all_entries, self.blocks)))

    def __repr__(self) -> str:
        shown = [b.name if b.size is None else f"{b.name}[{b.size}]" for b in self.blocks[:6]]
        return f"Names({', '.join(shown)}{', ...' if len(self.blocks) > 6 else ''})"

    @cached_property
    def shown(self) -> slice | Ints:
        """Picks the user's own entries from a vector, and leaves out the helpers."""
        own = [block.helper is None for block in self.blocks]
        return slice(None) if all(own) else np.flatnonzero(np.repeat(own, np.diff(self._starts)))

    def block_at(self, position: int) -> tuple[Block, int]:
        """The block that holds a position, and the place within it."""
        position = range(len(self))[position]
        number = bisect_right(self._starts, position) - 1
        return self.blocks[number], position - self._starts[number]

    def locate(self, name: str) -> int | slice:
        """Where a block, or one entry such as ``x[2]``, lies."""
        if name in self._numbers:
            number = self._numbers[name]
            start, stop = self._starts[number : number + 2]
            return start if self.blocks[number].size is None else slice(start, stop)
        known: Iterable[str] = (block.name for block in self.blocks if block.helper is None)
        for stem in (name[:at] for at, sign in enumerate(name) if sign == "["):
            if stem in self._numbers:
                number = self._numbers[stem]
                k = self._place_in(self.blocks[number], name)
                if k is not None:
                    return self._starts[number] + k
                known = self._places.get(stem, known)
        close = get_close_matches(name, known, cutoff=0)
        raise KeyError(f"nothing is named {name!r}; the closest names are {close}")

    def part(self, vector: Floats, name: str) -> Any:
        """The entries of a vector that have this name, in their block's shape and labels."""
        where = self.locate(name)
        if not isinstance(where, slice):
            return float(vector[where])
        block = self.blocks[self._numbers[name]]
        return presented(vector[where], block.all_axes, block.entries)

    def placed(self, name: str, values: Any, what: str) -> tuple[int | slice, Floats]:
        """The inverse of `part`: where a name lies, and `values` in the order of its entries."""
        where = self.locate(name)
        axes: Axes = ()
        if isinstance(where, slice):
            block = self.blocks[self._numbers[name]]
            axes = block.all_axes
            if block.entries is not None:
                axes = (Labels(block.labels()) if has_labels(axes) else block.length,)
        is_series = is_pandas(values) and values.ndim == 1
        if is_series and not has_labels(axes) and not is_default(values.index):
            places, numbers = self.spread(values, what)
            if not np.array_equal(np.sort(places), np.atleast_1d(np.arange(len(self))[where])):
                raise InputError(f"{what} must have a label for each entry. {BY_POSITION}")
            values = numbers[places.argsort()].reshape(shape_of(axes))
        numbers = fitted(values, axes, what, require_default)
        return where, numbers if axes else numbers[0]

    def in_order(self, x: Any) -> Any:
        """A point as an array. A Series goes by its labels, and is zero where it has none."""
        if not is_pandas(x):
            return x
        vector, (places, values) = np.zeros(len(self)), self.spread(x, "x")
        vector[places] = values
        return vector

    def spread(self, series: Any, what: str) -> tuple[Ints, Floats]:
        """The positions that a Series names, and its value at each."""
        if series.ndim != 1:
            raise InputError(f"{what} has labels on two axes, and the problem not. {BY_POSITION}")
        places, sources = self.labelled(series.index, what)
        return places, as_floats(series, what)[sources]

    def labelled(self, labels: Any, what: str) -> tuple[Ints, Ints]:
        """The positions that a pandas Index names, and which of its labels names each.

        They are the labels that the problem was stated with, those of one block, or names.
        """
        every, in_order = np.arange(len(self)), np.arange(len(labels))
        if self.index is not None and self.index.equals(labels):
            return in_order, in_order
        require_unique(labels, what)
        indexes = [(0, self.index)] if self.index is not None and self.index.is_unique else []
        for block, start in zip(self.blocks, self._starts, strict=False):
            if has_labels(block.axes):
                indexes.append((start, block.labels()))
        fits = [
            start + places
            for start, index in indexes
            if index.nlevels == labels.nlevels
            and ((places := index.get_indexer(labels)) >= 0).all()
        ]
        if len(fits) == 1:
            return fits[0], in_order
        if is_default(labels) and not fits and not any(has_labels(b.axes) for b in self.blocks):
            if len(labels) != len(own := every[self.shown]):
                raise InputError(f"{what} has {len(labels)} entries, but {len(own)} are needed")
            return own, in_order
        try:
            found = [np.atleast_1d(every[self.locate(str(label))]) for label in labels]
        except KeyError as error:
            cause = "they fit several blocks" if fits else error.args[0]
            raise InputError(
                f"the labels of {what} would be ignored: {cause}. {BY_POSITION}"
            ) from None
        return np.concatenate([every[:0], *found]), in_order.repeat(list(map(len, found)))

    def by_name(self, vector: Floats) -> dict[str, float]:
        """The user's own entries of a vector."""
        names = (name for b in self.blocks if b.helper is None for name in b.all_entries())
        return dict(zip(names, (vector[self.shown] + 0.0).tolist(), strict=True))

    def of_block(self, block: Block) -> slice | Ints:
        """Where the entries of a model's variable lie."""
        self.locate(block.name)
        number = self._numbers.get(block.name)
        if number is not None and self.blocks[number] is block:
            return slice(*self._starts[number : number + 2])
        places = Names([block]).positions_in(self)
        if (places < 0).any():
            raise InputError(
                f"the variable {block.name!r} belongs to another model: "
                f"this one has no {block.entry(int(places.argmin()))}"
            )
        return places

    def positions_in(self, other: "Names") -> Ints:
        """Where each entry's name is among the others, or -1. Helpers go by their labels."""
        if self is other:
            return np.arange(len(self))
        found, unpaired = np.full(len(self), -1), dict(other._numbers)
        texts: dict[str, int] = {}
        for block, start in zip(self.blocks, self._starts, strict=False):
            number = unpaired.get(block.name)
            places = None if number is None else _places_in(block, other.blocks[number])
            if places is None:
                texts.update(zip(_labelled(block).all_entries(), count(start)))
            else:
                first = other._starts[unpaired.pop(block.name)]
                found[start : start + len(places)] = np.where(places < 0, -1, first + places)
        for number in unpaired.values() if texts else ():
            entries = _labelled(other.blocks[number]).all_entries()
            for place, text in enumerate(entries, other._starts[number]):
                if text in texts:
                    found[texts.pop(text)] = place
        return found

    def extended(self, count: int, name: str | None = None, *, stem: str = "row") -> "Names":
        """With more entries at the end: a block of that name, or else numbered on from `stem`."""
        if name is not None:
            return Names([*self.blocks, Block(name, count, (count,))], self.index)
        while self.blocks:
            *before, last = self.blocks
            if last.name == stem and (grown := _grown(last, count)):
                return Names([*before, grown], self.index)
            if not any(it == stem or it.startswith(f"{stem}[") for it in self._numbers):
                break
            stem += "_"
        return Names([*self.blocks, Block(stem, count)], self.index)

    def without(self, positions: ArrayLike) -> "Names":
        """The entries that are left keep their names."""
        stays = np.ones(len(self), bool)
        stays[np.asarray(positions, dtype=int)] = False
        flags, blocks = stays.tolist(), []
        for block, (start, stop) in zip(self.blocks, pairwise(self._starts), strict=True):
            if all(flags[start:stop]):
                blocks.append(block)
            elif block.size is not None:
                entries = np.arange(block.size) if block.entries is None else block.entries
                entries = entries[stays[start:stop]]
                blocks.append(
                    block._replace(size=len(entries), axes=block.all_axes, entries=entries)
                )
        return Names(blocks, None if self.index is None else self.index[stays[: len(self.index)]])

    @cached_property
    def _places(self) -> dict[str, dict[str, int]]:
        """For each block whose entries have been asked for by name, where they lie."""
        return {}

    def _place_in(self, block: Block, name: str) -> int | None:
        if block.entries is None and block.all_axes == (block.size,):
            digits = name[len(block.name) + 1 : -1]
            fits = name.endswith("]") and digits.isdecimal() and int(digits) < block.length
            return int(digits) if fits else None
        if block.name not in self._places:
            self._places[block.name] = {text: k for k, text in enumerate(block.all_entries())}
        places = self._places[block.name]
        return places.get(name, places.get(name.replace(", ", ",")))


def _labelled(block: Block) -> Block:
    return block._replace(axes=getattr(block.helper, "axes", None) or block.axes)


def _places_in(block: Block, other: Block) -> Ints | None:
    """Axis by axis, which is far quicker than by texts. None if the axes are not alike."""
    is_plain = not (block.axes or other.axes or block.helper or None in (block.size, other.size))
    if block is other or is_plain:
        return np.arange(min(block.length, other.length))
    own, theirs = (_labelled(it).all_axes for it in (block, other))
    if [*map(_levels, own)] != [*map(_levels, theirs)]:
        return None
    found = np.zeros(1, int)
    for new, old in zip(own, theirs, strict=True):
        steps = np.arange(int(new))
        if isinstance(new, Labels) and isinstance(old, Labels) and new is not old:
            steps = old.index.get_indexer(new.index)
        is_known = (found[:, None] >= 0) & (steps >= 0) & (steps < int(old))
        found = np.where(is_known, found[:, None] * int(old) + steps, -1).ravel()
    found = found if block.entries is None else found[block.entries]
    if other.entries is None:
        return found
    places = other.entries.searchsorted(found)
    return np.where(np.append(other.entries, -2)[places] == found, places, -1)


def _levels(axis: Axis) -> int:
    return axis.index.nlevels if isinstance(axis, Labels) else 0


def _grown(block: Block, count: int) -> Block | None:
    """A numbered block that goes on counting. One that a model declared keeps its shape."""
    if block.size is not None and not block.axes:
        return Block(block.name, block.size + count)
    if block.entries is None or block.axes != shape_of(block.axes)[:1]:
        return None
    top = int(block.axes[0])
    entries = np.append(block.entries, np.arange(top, top + count))
    return Block(block.name, len(entries), (top + count,), entries)
