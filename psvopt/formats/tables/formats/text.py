"""What the text formats share: numbered lines in blocks, and copying rows."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import IO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psvopt._base.arrays import Ints, Mask
from psvopt._base.files.inputs import InputFile
from psvopt._base.files.spreadsheets import guarded
from psvopt._base.threads import ahead
from psvopt.errors import InputError
from psvopt.formats.tables.grid import Added, Batch, Grid, plain, with_value
from psvopt.formats.tables.limits import MAX_LINE_BYTES, SAMPLE_ROWS

BLOCK_SIZE = 2**21
_MAX_THREADS = 4  # one thread decodes for them all
_SAMPLE_SIZE, _MIN_SAMPLE_ROWS, _MAX_SAMPLE_LINES = 2**18, 12, 100_000
_BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"
_STARTS_DATA = np.array([bytes([code]).isalnum() or code in b"+-" for code in range(256)])
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Block:
    """Whole lines, each with its ending, and their numbers from 1."""

    lines: pa.Array
    numbers: Ints

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers.tolist(), self.lines.to_pylist(), strict=True)

    @cached_property
    def data(self) -> bytes:
        """The lines joined, in UTF-8."""
        return self.lines.buffers()[2][self._offsets[0] : self._offsets[-1]].to_pybytes()

    def where(self, kept: Mask) -> "Block":
        return self if kept.all() else Block(self.lines.filter(kept), self.numbers[kept])

    def skipped(self, pattern: str) -> Mask:
        """The empty lines and comments that match. None starts like a word or a number."""
        mask = ~_STARTS_DATA[np.frombuffer(self.lines.buffers()[2], np.uint8)[self._offsets[:-1]]]
        if mask.any():
            mask[mask] = np.asarray(pc.match_substring_regex(self.lines.filter(mask), pattern))
        return mask

    @property
    def _offsets(self) -> Ints:
        return np.frombuffer(self.lines.buffers()[1], np.int32)[: len(self) + 1]


class Text:
    """A file as lines that encode back to the very bytes they came from."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self.file, self.is_detected, start = file, not encoding, file.read(4)
        try:
            "".encode(name := codecs.lookup(encoding or file.encoding).name)
        except LookupError:
            raise InputError(f"--encoding {encoding}: no such encoding") from None
        if name in ("utf-16", "utf-32"):  # these would write this machine's byte order
            name += "-be" if start.startswith((b"\xfe\xff", b"\0")) else "-le"
        self.encoding = name.removesuffix("-sig")
        self.bom = _BOM if start.decode(self.encoding, "ignore").startswith(_BOM) else ""
        self.notes = [] if self.encoding == "utf-8" else [f"{self.encoding} text"]

    def blocks(self, skip: int = 0, size: int = 2**14) -> Iterator[Block]:
        """All lines but the first `skip`, about `size` characters at a time."""
        count = 0
        with self.file.open_text(self.encoding, "surrogateescape") as stream:
            stream.read(len(self.bom))
            while text := stream.read(size):
                lines = self._split(text, stream.readline(MAX_LINE_BYTES), count)
                numbers = np.arange(count, count := count + len(lines)) + 1
                if count > skip:
                    yield Block(lines, numbers).where(numbers > skip)

    def lines(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        return chain.from_iterable(self.blocks(skip))

    def sample(self, skip: int = 0) -> list[tuple[int, str]]:
        """The first lines, with their numbers. Empty lines and comments do not use it up."""
        lines, rows, size = [], 0, 0
        for number, line in islice(self.lines(skip), _MAX_SAMPLE_LINES):
            lines.append((number, line))
            rows, size = rows + is_row(line), size + len(line)
            enough = rows >= SAMPLE_ROWS or size > _SAMPLE_SIZE
            if size > MAX_LINE_BYTES or (enough and rows >= _MIN_SAMPLE_ROWS):
                break
        return lines

    def top(self, count: int) -> str:
        """The first lines as they stand."""
        return self.bom + "".join(line for _, line in islice(self.lines(), count))

    def _split(self, start: str, rest_of_line: str, lines_above: int) -> pa.Array:
        def fault(position: int, cause: str) -> InputError:
            number = lines_above + len(re.split(r"\r\n?|\n", text[:position]))
            return InputError(f"line {number} {cause}")

        text = start + rest_of_line
        if len(rest_of_line) == MAX_LINE_BYTES:
            raise fault(len(start), f"is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        if (zero := text.find("\0")) >= 0:
            raise fault(zero, "has a zero byte: the file is damaged, not text, or needs --encoding")
        try:
            data = text.encode()
        except UnicodeEncodeError as error:
            cause = f"is not {self.encoding} text. Mend it, or give --encoding, such as cp1252"
            raise fault(error.start, cause) from None
        codes = np.frombuffer(data, np.uint8)
        ends = codes == ord("\n")
        if b"\r" in data:
            ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
        ends[-1] = True
        offsets = np.append(0, np.flatnonzero(ends) + 1).astype(np.int32)
        return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))


class TextGrid(Grid):
    """A format whose rows are written back byte for byte."""

    top_lines = 0  # how many lines precede the data

    def __init__(self, text: Text) -> None:
        self.text, self.file = text, text.file

    @abstractmethod
    def format_row(self, cells: Sequence[str]) -> str:
        """A new row in this file's manner, without a line ending."""

    @abstractmethod
    def with_cell(self, line: str, column: int, cells: tuple[str, ...]) -> str:
        """A row, less its ending, with a cell in one of its columns or some just after them."""

    def top_with(self, added: Added) -> str:
        """The lines above the data, when the table gains a column."""
        return self.text.top(self.top_lines)

    @cached_property
    def ending(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.text.top(1))
        return found[0] if found else "\n"

    def parsed(self, parse: Callable[[Block], _Parsed], scale: int = 1) -> Iterator[_Parsed]:
        """Each block of the data, in order."""
        blocks = self.text.blocks(self.top_lines, scale * BLOCK_SIZE)
        return ahead(parse, blocks, min(_MAX_THREADS, pa.cpu_count()))

    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        encode = codecs.getincrementalencoder(self.text.encoding)().encode
        grows = added and added.column == self.layout.width
        last = self.top_with(added) if added and grows else self.text.top(self.top_lines)
        stream.write(encode(last))
        for batch in batches:
            text = "".join(self._changed(batch, added) if added else batch.records.to_pylist())
            is_ended = last in ("", _BOM) or last.endswith(("\r", "\n"))  # as a file's may not be
            stream.write(encode(text if is_ended else self.ending + text))
            last = text

    def _changed(self, batch: Batch, added: Added) -> Iterator[str]:
        decimal, guard = self.layout.notation.decimal, str if self.format == "arff" else guarded

        def written(column: pa.Array) -> Iterator[str]:
            values = column.to_pylist()
            cells = {it: guard(it) if type(it) is str else plain(it, decimal) for it in {*values}}
            return map(cells.__getitem__, values)

        rows, column = zip(*map(written, batch.added), strict=True), added.column
        for record, cells in zip(batch.records.to_pylist(), rows, strict=True):
            line = record.rstrip("\r\n")
            yield self.with_cell(line, column, cells) + record[len(line) :]

    def _replaced(self, line: str, cells: list[str], column: int, cell: str) -> str:
        """A row whose weight stays is kept as it is."""
        old, new = map(self.layout.notation.number, (cells[column], cell))
        if old is not None and new is not None and float(old) == float(new):
            return line
        return self.format_row(with_value(cells, column, cell))

    def dialect(self) -> object:
        return super().dialect(), self.title, self.text.encoding


def is_row(line: str) -> bool:
    """Whether a line is neither empty nor, by its look, a comment."""
    return line.lstrip()[:1] not in ("", "#", "%")
