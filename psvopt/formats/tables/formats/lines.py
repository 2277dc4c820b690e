"""Numbered lines of UTF-8, in blocks that PyArrow can work on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psvopt._base.arrays import Ints
from psvopt.errors import InputError
from psvopt.formats.tables import limits

BLOCK_SIZE = 2**21
_STARTS_DATA = np.array([bytes([code]).isalnum() or code in b"+-" for code in range(256)])


@dataclass(frozen=True)
class LineBlock:
    """Whole lines, each with its ending, and their numbers from 1."""

    lines: pa.Array
    numbers: Ints

    def without(self, pattern: str) -> "LineBlock":
        """Less the empty lines and comments that match. None starts like a word or a number."""
        first_bytes = np.frombuffer(self.lines.buffers()[2], np.uint8)[_offsets(self.lines)[:-1]]
        skipped = ~_STARTS_DATA[first_bytes]
        if skipped.any():
            suspects = self.lines.filter(skipped)
            skipped[skipped] = np.asarray(pc.match_substring_regex(suspects, pattern))
        return (
            LineBlock(self.lines.filter(~skipped), self.numbers[~skipped])
            if skipped.any()
            else self
        )


class LineReader:
    """Hands out each line once, singly or in a block."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._lines = pa.array([], pa.string())
        self._position = 0  # of the next line in `_lines`
        self._count = 0  # of the lines handed out
        self._unfinished = b""

    def __iter__(self) -> Iterator[tuple[int, str]]:
        while self._fill(min(BLOCK_SIZE, 2**16)):
            self._position += 1
            self._count += 1
            yield self._count, self._lines[self._position - 1].as_py()

    def blocks(self, scale: int = 1) -> Iterator[LineBlock]:
        while self._fill(scale * BLOCK_SIZE):
            lines, first = self._lines[self._position :], self._count + 1
            self._position, self._count = len(self._lines), self._count + len(lines)
            yield LineBlock(lines, np.arange(first, self._count + 1))

    def _fill(self, size: int) -> bool:
        """Have a line ready, unless the file is at its end."""
        while self._position == len(self._lines):
            more = self._read(max(size, len(self._unfinished)))
            data = self._unfinished + more
            if not data:
                return False
            offsets = _line_offsets(data)
            self._check(data, offsets)
            goes_on = bool(more) and not data.endswith(b"\n")
            count = len(offsets) - 1 - goes_on
            if not data.isascii():
                data[: offsets[count]].decode()  # raises if this is not UTF-8
            self._lines = pa.StringArray.from_buffers(count, *map(pa.py_buffer, (offsets, data)))
            self._position, self._unfinished = 0, data[offsets[count] :]
        return True

    def _check(self, data: bytes, offsets: Ints) -> None:
        lengths = np.diff(offsets)
        if lengths.max() > limits.MAX_LINE_BYTES:
            raise InputError(
                f"line {self._count + 1 + np.argmax(lengths)} is longer than the limit of "
                f"{limits.MAX_LINE_BYTES // 2**20} MiB"
            )
        if (zero := data.find(0)) >= 0:
            raise InputError(
                f"line {self._count + np.searchsorted(offsets, zero, 'right')} has a zero byte: "
                "the file is damaged, is not text, or needs --encoding"
            )


def content(lines: pa.Array) -> pa.Buffer:
    """The strings joined, without a copy."""
    offsets = _offsets(lines)
    return lines.buffers()[2][offsets[0] : offsets[-1]]


def _offsets(lines: pa.Array) -> Ints:
    return np.frombuffer(lines.buffers()[1], np.int32)[lines.offset :][: len(lines) + 1]


def _line_offsets(data: bytes) -> Ints:
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
    ends[-1] = True
    return np.concatenate([[0], np.flatnonzero(ends) + 1]).astype(np.int32)
