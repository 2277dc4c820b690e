"""The names of a problem's variables or constraints."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from psvopt.errors import InputError


class Block(NamedTuple):
    """A named run of variables or constraints. A scalar has no size."""

    name: str
    size: int | None = None

    @property
    def length(self) -> int:
        return 1 if self.size is None else self.size


class Names:
    """Blocks laid end to end. Entry 2 of the block ``x`` is called ``x[2]``."""

    def __init__(self, blocks: Iterable[Block | str]) -> None:
        self.blocks = tuple(b if isinstance(b, Block) else Block(str(b)) for b in blocks)
        self._starts = [0]
        self._numbers: dict[str, int] = {}
        for number, block in enumerate(self.blocks):
            if self._numbers.setdefault(block.name, number) != number:
                raise InputError(f"the name {block.name!r} is used twice")
            self._starts.append(self._starts[-1] + block.length)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, position: int) -> str:
        position = range(len(self))[position]
        number = bisect_right(self._starts, position) - 1
        name, size = self.blocks[number]
        return name if size is None else f"{name}[{position - self._starts[number]}]"

    def __iter__(self) -> Iterator[str]:
        for name, size in self.blocks:
            yield from [name] if size is None else (f"{name}[{i}]" for i in range(size))

    def __repr__(self) -> str:
        shown = [name if size is None else f"{name}[{size}]" for name, size in self.blocks[:6]]
        return f"Names({', '.join(shown)}{', ...' if len(self.blocks) > 6 else ''})"

    def locate(self, name: str) -> int | slice:
        """Where a block, or one entry such as ``x[2]``, lies."""
        if name in self._numbers:
            number = self._numbers[name]
            start, stop = self._starts[number : number + 2]
            return start if self.blocks[number].size is None else slice(start, stop)
        entry = re.fullmatch(r"(.*)\[(\d+)\]", name)
        if entry and entry[1] in self._numbers:
            number = self._numbers[entry[1]]
            if int(entry[2]) < (self.blocks[number].size or 0):
                return self._starts[number] + int(entry[2])
        close = get_close_matches(name, self._numbers, cutoff=0)
        raise KeyError(f"nothing is named {name!r}; the closest names are {close}")
