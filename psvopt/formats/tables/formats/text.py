"""What the text formats share: decoding, and copying rows."""

import codecs
import io
import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import IO, Any

from psvopt._base.files.inputs import InputFile
from psvopt._base.files.spreadsheets import guarded
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.lines import LineReader
from psvopt.formats.tables.grid import Added, Batch, Grid, plain
from psvopt.formats.tables.preamble import SAMPLE_ROWS

_SAMPLE_SIZE, _FEWEST_SAMPLE_ROWS = 2**18, 12
_MOST_SAMPLE_LINES = 100_000
_BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


class Text:
    """A file as lines that encode back to the very bytes they came from."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self.file = file
        start = file.read(4)
        self.encoding = _codec(start, encoding)
        self.bom = _BOM if start.decode(self.encoding, "ignore").startswith(_BOM) else ""

    @contextmanager
    def open(self, skip: int = 0) -> Iterator[LineReader]:
        with io.TextIOWrapper(self.file.open(), self.encoding, newline="") as stream:
            stream.buffer.read(len(self.bom.encode(self.encoding)))
            if self.encoding == "utf-8":
                reader = LineReader(stream.buffer.read)
            else:
                reader = LineReader(lambda size: stream.read(size).encode())
            for _ in islice(reader, skip):
                pass
            yield reader

    def sample(self, skip: int = 0) -> list[tuple[int, str]]:
        """The first lines, with their numbers. Empty lines and comments do not use it up."""
        lines = []
        rows = size = 0
        with self.open(skip) as reader:
            for number, line in islice(reader, _MOST_SAMPLE_LINES):
                lines.append((number, line))
                rows, size = rows + is_row(line), size + len(line)
                enough = rows >= SAMPLE_ROWS or size > _SAMPLE_SIZE
                if size > limits.MAX_LINE_BYTES or (enough and rows >= _FEWEST_SAMPLE_ROWS):
                    break
        return lines

    @property
    def notes(self) -> list[str]:
        return [] if self.encoding == "utf-8" else [f"{self.encoding} text"]

    def top(self, count: int) -> str:
        """The first lines as they stand."""
        with self.open() as reader:
            return self.bom + "".join(line for _, line in islice(reader, count))


class TextGrid(Grid):
    """A format whose rows are written back byte for byte."""

    text: Text
    top_lines = 0  # how many lines precede the data

    def __init__(self, text: Text) -> None:
        self.text, self.file = text, text.file

    @abstractmethod
    def format_row(self, cells: Sequence[str]) -> str:
        """A new row in this file's manner, without a line ending."""

    @abstractmethod
    def with_cell(self, line: str, column: int, cell: str) -> str:
        """A row, less its ending, with this cell in one of its columns or just after them."""

    def top_with(self, added: Added) -> str:
        """The lines above the data, when the table gains a column."""
        return self.text.top(self.top_lines)

    def cell_for(self, value: Any) -> str:
        """A value as this file spells it, before any quoting."""
        if isinstance(value, str):
            return value if self.format == "arff" else guarded(value)
        return plain(value).replace(".", self.layout.notation.decimal)

    @cached_property
    def ending(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.text.top(1))
        return found[0] if found else "\n"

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
        values = batch.added.to_pylist()
        cells = {value: self.cell_for(value) for value in set(values)}
        for record, value in zip(batch.records.to_pylist(), values, strict=True):
            line = record.rstrip("\r\n")
            yield self.with_cell(line, added.column, cells[value]) + record[len(line) :]

    def _replaced(self, line: str, cells: list[str], column: int, cell: str) -> str:
        """A row whose weight stays is kept as it is."""
        old, new = map(self.layout.notation.number, (cells[column], cell))
        if old is not None and new is not None and float(old) == float(new):
            return line
        return self.format_row([*cells[:column], cell, *cells[column + 1 :]])

    def _dialect(self) -> object:
        return super()._dialect(), self.title, self.text.encoding


def is_row(line: str) -> bool:
    """Whether a line is neither empty nor, by its look, a comment."""
    return line.lstrip()[:1] not in ("", "#", "%")


def _codec(start: bytes, encoding: str | None) -> str:
    """The name of a codec that neither drops nor adds a byte-order mark."""
    try:
        "".encode(name := codecs.lookup(encoding or json.detect_encoding(start)).name)
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding") from None
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if start.startswith((b"\xfe\xff", b"\0")) else "-le")
    return name.removesuffix("-sig")
