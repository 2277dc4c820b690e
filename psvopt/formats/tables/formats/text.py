"""What the text formats share: decoding, and copying rows."""

import codecs
import io
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any

import chardet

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
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
# With a few of these, such as the mark that DOS ends a file with, chardet sees no text at all.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(1, 32)), b" " * 31)


class Text:
    """A file as lines that encode back to the very bytes they came from."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self.file, self.is_detected = file, not encoding
        self._samples: dict[int, list[tuple[int, str]]] = {}
        start = file.read(4)
        self.encoding = _reversible(encoding or _encoding_of(file), start)
        self.bom = _BOM if start.decode(self.encoding, "ignore").startswith(_BOM) else ""

    @contextmanager
    def open(self, skip: int = 0) -> Iterator[LineReader]:
        with io.TextIOWrapper(self.file.open(), self.encoding, "surrogateescape", "") as stream:
            stream.read(len(self.bom))
            reader = LineReader(stream)
            for _ in islice(reader, skip):
                pass
            yield reader

    def lines(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        with self.open(skip) as reader:
            yield from reader

    def sample(self, skip: int = 0) -> list[tuple[int, str]]:
        """The first lines, with their numbers. Empty lines and comments do not use it up."""
        if skip not in self._samples:
            lines, rows, size = self._samples.setdefault(skip, []), 0, 0
            for number, line in islice(self.lines(skip), _MOST_SAMPLE_LINES):
                lines.append((number, line))
                rows, size = rows + is_row(line), size + len(line)
                enough = rows >= SAMPLE_ROWS or size > _SAMPLE_SIZE
                if size > limits.MAX_LINE_BYTES or (enough and rows >= _FEWEST_SAMPLE_ROWS):
                    break
        return self._samples[skip]

    @property
    def notes(self) -> list[str]:
        return [] if self.encoding == "utf-8" else [f"{self.encoding} text"]

    def top(self, count: int) -> str:
        """The first lines as they stand."""
        return self.bom + "".join(line for _, line in islice(self.lines(), count))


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

    def check_spelling(self, column: int, lines: Mapping[str, int]) -> None:
        """A stray byte makes UTF-8 look like Windows-1252, in which a class may have two names."""
        if not self.text.is_detected or self.text.encoding != "cp1252":
            return
        for cell, line in lines.items():
            if not cell.isascii() and (meant := _as_utf8(cell)):
                stray = next(number for number, text in self.text.lines() if not _as_utf8(text))
                raise InputError(
                    f"line {stray} is not UTF-8, but {self.place(line, column)} has {meant!r} in "
                    f"UTF-8. Mend line {stray}, or if {cell!r} is meant, give --encoding cp1252"
                )

    def _dialect(self) -> object:
        return super()._dialect(), self.title, self.text.encoding


def is_row(line: str) -> bool:
    """Whether a line is neither empty nor, by its look, a comment."""
    return line.lstrip()[:1] not in ("", "#", "%")


def _encoding_of(file: InputFile) -> str:
    """What chardet makes of the first block that is more than plain ASCII."""
    with file.open() as stream:
        blocks = iter(lambda: stream.read(2**16) + stream.readline(2**16), b"")
        block = min(chain([b""], blocks), key=lambda it: it.isascii() and 0 not in it)
    block = block.translate(_CONTROLS_AS_SPACES)
    found = chardet.detect(block, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"


def _reversible(encoding: str, start: bytes) -> str:
    """The encoding's codec that writes back the bytes it read, a byte-order mark included."""
    try:
        "".encode(name := codecs.lookup(encoding).name)
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding") from None
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if start.startswith((b"\xfe\xff", b"\0")) else "-le")
    return name.removesuffix("-sig")


def _as_utf8(text: str) -> str | None:
    """What the bytes of this Windows-1252 text say in UTF-8, if they are that too."""
    other = text.encode("cp1252").decode(errors="replace")
    return None if "\N{REPLACEMENT CHARACTER}" in other else other
