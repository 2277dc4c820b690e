"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.lines import LineBlock
from psvopt.formats.tables.formats.splitting import split_regular
from psvopt.formats.tables.formats.text import Text, TextGrid
from psvopt.formats.tables.grid import Batch, Layout, text_columns
from psvopt.formats.tables.header import is_row_number_name
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.preamble import Row, check_width

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*({_QUOTED}|(?:[^\s,%'"][^,%]*)?)\s*(,|%.*|$)""")
_ENTRY = re.compile(rf"""\s*(\d+)\s+({_QUOTED}|[^\s,'"]+)\s*(?:,|$)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffGrid(TextGrid):
    format, title = "arff", "ARFF"

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.layout = Layout(0, notation=Notation(missing=("?",)), padded=True, notes=text.notes)
        names: list[str] = []
        with text.open() as reader:
            for number, line in reader:
                line = line.strip()
                if line.lower().startswith("@data"):
                    self.top_lines = number
                    break
                if line and not line.lower().startswith(("%", "@relation")):
                    names.append(self._declare(len(names), number, line))
        if not self.top_lines:
            raise InputError("the ARFF header has no @data line")
        self.layout.names, self.layout.width = names, len(names)
        unnamed = takewhile(is_row_number_name, names)
        self.layout.unused = {j: "row names" for j, _ in enumerate(unnamed)}
        # What a sparse row leaves out is 0, or the first declared value.
        self._defaults = [(self.layout.nominal.get(j) or ["0"])[0] for j in range(len(names))]

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        with self.text.open(self.top_lines) as reader:
            for block in reader.blocks():
                block = block.without(r"^[\s\x1a]*(?:%|$)")
                if not len(block.lines):
                    continue
                plain = not pc.any(pc.match_substring_regex(block.lines, "['\"{%]")).as_py()
                batch = split_regular(block, ",", self.layout.width, columns) if plain else None
                yield from [batch] if batch else self._irregular(block, columns)

    def format_row(self, cells: Sequence[str]) -> str:
        return ",".join(map(quote, cells))

    def _declare(self, column: int, number: int, line: str) -> str:
        """Note an attribute's type, and return its name."""
        limits.check_features(column, "the header")
        match = _ATTRIBUTE.match(line)
        if not match:
            raise InputError(f"line {number} has {line[:60]!r} where @attribute or @data belongs")
        kind = match[2].lower()
        if kind.startswith("{"):
            self.layout.nominal[column] = [v.strip() for v in _values(number, match[2][1:-1])]
        elif kind in ("numeric", "real", "integer"):
            self.layout.numeric.add(column)
        elif kind not in ("string", "date"):
            raise InputError(f"line {number}: attributes of type {kind} cannot be read")
        return _unquote(match[1])

    def _irregular(self, block: LineBlock, columns: Sequence[int]) -> Iterator[Batch]:
        step = limits.chunk_rows(self.layout.width)
        for start in range(0, len(block.lines), step):
            numbers, lines = block.numbers[start : start + step], block.lines[start : start + step]
            rows = list(map(self._cells, numbers.tolist(), lines.to_pylist()))
            yield Batch(numbers, text_columns(rows, columns), records=lines)

    def _cells(self, number: int, line: str) -> list[str]:
        line = line.strip()
        if re.search(r",\s*\{[\d.eE+\s-]+\}$", line):
            raise InputError(f"line {number} has an instance weight, which cannot be used")
        if sparse := re.fullmatch(r"\{(.*)\}\s*(?:%.*)?", line):
            return self._sparse_cells(number, sparse[1].strip())
        cells = _values(number, line)
        if len(cells) == 1 < self.layout.width:  # Weka also takes spaces and tabs for commas
            cells = line.split()
        check_width(Row(number, cells), self.layout.width)
        return cells

    def _sparse_cells(self, number: int, text: str) -> list[str]:
        entries = _ENTRY.findall(text)
        cells = {int(index): _unquote(value) for index, value in entries}
        if _ENTRY.sub("", text) or len(cells) < len(entries):
            raise InputError(f"line {number} is not a list of distinct indices with their values")
        if max(cells, default=0) >= self.layout.width:
            raise InputError(f"line {number} has index {max(cells)}, past the last attribute")
        return [cells.get(j, default) for j, default in enumerate(self._defaults)]


def quote(value: str) -> str:
    """A value as ARFF writes it."""
    if re.fullmatch(r"[\w.+-]+", value) or not value:
        return value or "?"
    escaped = re.sub(r"['\\]", r"\\\g<0>", value)
    return "'" + escaped.translate({ord(c): f"\\{name}" for name, c in _ESCAPES.items()}) + "'"


def _values(number: int, text: str) -> list[str]:
    values, position = [], 0
    while match := _VALUE.match(text, position):
        values.append(_unquote(match[1].strip()))
        if match[2] != ",":
            return values
        position = match.end()
    raise InputError(f"line {number} opens a quote that is not properly closed")


def _unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
