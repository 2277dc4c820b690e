"""Numbered lines of text, in blocks that PyArrow can work on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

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

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream  # which escapes the bytes that it cannot decode
        self._count = 0  # of the lines handed out

    def __iter__(self) -> Iterator[tuple[int, str]]:
        while line := self._rest_of_line(""):
            self._encoded(line)
            self._count += 1
            yield self._count, line

    def blocks(self, scale: int = 1) -> Iterator[LineBlock]:
        while text := self._stream.read(scale * BLOCK_SIZE):
            data = self._encoded(text + self._rest_of_line(text))
            offsets = _line_offsets(data)
            first, count = self._count + 1, len(offsets) - 1
            self._count += count
            lines = pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(data))
            yield LineBlock(lines, first + np.arange(count))

    def _rest_of_line(self, before: str) -> str:
        room = limits.MAX_LINE_BYTES - (len(before) - 1 - max(map(before.rfind, "\r\n")))
        rest = self._stream.readline(room + 1)
        if len(rest) > room:
            raise self._fault(
                before, f"is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MiB"
            )
        return rest

    def _encoded(self, text: str) -> bytes:
        if (zero := text.find("\0")) >= 0:
            cause = "has a zero byte: the file is damaged, is not text, or needs --encoding"
            raise self._fault(text[:zero], cause)
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            cause = f"is not {self._stream.encoding} text. Mend it, or give --encoding"
            raise self._fault(text[: error.start], cause) from None

    def _fault(self, before: str, cause: str) -> InputError:
        number = self._count + len(re.split(r"\r\n?|\n", before))
        return InputError(f"line {number} {cause}")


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
