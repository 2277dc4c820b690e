"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.parsing import parse_block
from psvopt.formats.tables.formats.text import Block, Text, TextGrid
from psvopt.formats.tables.grid import Added, Batch, Layout, Row, is_row_number_name, plain
from psvopt.formats.tables.notation import Notation

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = rf"\{{(?:(?<=[\s,{{])(?:{_QUOTED})|[^}}])*+\}}"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*({_LIST}|\w+)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+")
_BETWEEN_COMMAS = re.compile(rf"""\s*({_QUOTED}|(?:[^\s,'"][^,]*)?)\s*(,|$)""")
_WORD = re.compile(rf"""[\s,]*({_QUOTED}|[^\s,'"][^\s,]*)(?![^\s,])[\s,]*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffGrid(TextGrid):
    format, title = "arff", "ARFF"

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.layout = Layout(0, notation=Notation(missing=()), padded=True, notes=text.notes)
        names: list[str] = []
        for number, line in text.lines():
            line = line.strip()
            if line.lower().startswith("@data"):
                self.top_lines = number
                break
            if line and not line.lower().startswith(("%", "@relation")):
                names.append(self._declare(len(names), number, line))
                self._last_attribute = number
        if not self.top_lines:
            raise InputError("the ARFF header has no @data line")
        self.layout.names, self.layout.width = names, len(names)
        unnamed = takewhile(is_row_number_name, names)
        self.layout.unused = {j: "row names" for j, _ in enumerate(unnamed)}
        # What a sparse row leaves out is 0, or the first declared value.
        self._defaults = [(self.layout.nominal.get(j) or ["0"])[0] for j in range(len(names))]

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        def parse(block: Block) -> tuple[Block, Batch | None]:
            block = block.where(~block.skipped(r"^[\s\x1a]*(?:%|$)"))
            return block, self._plain_batch(block, columns)

        for block, batch in self.parsed(parse):
            if batch:
                yield batch
                continue
            lines = list(block)
            for part in limits.chunks(len(lines), self.layout.width):
                rows = [
                    Row(number, self._cells(number, line), line) for number, line in lines[part]
                ]
                yield Batch.of(rows, self.layout.width, columns)

    def format_row(self, cells: Sequence[str]) -> str:
        return ",".join(map(quote, cells))

    def with_cell(self, line: str, column: int, cells: tuple[str, ...]) -> str:
        if column < self.layout.width:
            return self._replaced(line, self._cells(0, line), column, *cells)
        row = _without_comment(line).rstrip()
        if not row.lstrip().startswith("{"):
            return f"{row.rstrip(', ')},{self.format_row(cells)}{line[len(row) :]}"
        entries = row[:-1].rstrip(", ")
        comma = "" if entries.strip() == "{" else ", "
        new = ", ".join(f"{j} {quote(cell)}" for j, cell in enumerate(cells, column))
        return f"{entries}{comma}{new}}}{line[len(row) :]}"

    def top_with(self, added: Added) -> str:
        above, top = self.text.top(self._last_attribute), self.text.top(self.top_lines)
        new = [declaration(added.name, added.classes), *map(declaration, added.scores)]
        return above + self.ending.join([*new, top[len(above) :]])

    def _declare(self, column: int, number: int, line: str) -> str:
        """Note an attribute's type, and return its name."""
        limits.check_features(column, "the header")
        match = _ATTRIBUTE.match(line)
        if not match:
            raise InputError(f"line {number} has {line[:60]!r} where @attribute or @data belongs")
        kind = match[2].lower()
        if kind.startswith("{"):
            listed = match[2][1:-1]
            values = [
                *map(_unquote, (_between_commas if "," in listed else _words)(number, listed))
            ]
            self.layout.nominal[column] = [value.strip() for value in values]
            if len(set(values)) > len(set(self.layout.nominal[column])):
                raise InputError(f"line {number} declares values that differ only in spaces")
        elif kind in ("numeric", "real", "integer"):
            self.layout.numeric.add(column)
        elif kind not in ("string", "date"):
            raise InputError(f"line {number}: attributes of type {kind} cannot be read")
        return _unquote(match[1])

    def _plain_batch(self, block: Block, columns: Sequence[int]) -> Batch | None:
        """The rows, if they are CSV: with no braces, comments, double quotes or quoted ?."""
        if not block or any(mark in block.data for mark in (b'"', b"{", b"%", b"'?'")):
            return None
        batch = parse_block(block, ",", self.layout, columns)
        if not batch or b"?" not in block.data:
            return batch
        texts = {j: batch.text(j) for j, cells in batch.columns.items() if cells.type == "string"}
        gaps = {j: pc.replace_substring_regex(it, r"^\s*\?\s*$", "") for j, it in texts.items()}
        return replace(batch, columns={**batch.columns, **gaps})

    def _cells(self, number: int, line: str) -> list[str]:
        """A missing value is an empty cell."""
        row, width = _without_comment(line).strip(), self.layout.width
        if re.search(r"[\s,]\{[\d.eE+\s-]+\}$", row):
            raise InputError(
                f"line {number} has an instance weight, which cannot be used. "
                "Make it an attribute, and give --weight"
            )
        if row.startswith("{") and row.endswith("}"):
            return self._sparse_cells(number, _words(number, row[1:-1].strip()))
        values = _between_commas(number, row)
        if len(values) < width and all(values):  # Weka also takes spaces and tabs for commas
            values = _words(number, row)
        Row(number, values).check_width(width)
        return list(map(self._value, range(width), values))

    def _sparse_cells(self, number: int, words: list[str]) -> list[str]:
        pairs = zip(words[::2], words[1::2], strict=False)
        cells = {int(j): self._value(int(j), value) for j, value in pairs if j.isdecimal()}
        if 2 * len(cells) < len(words):
            raise InputError(f"line {number} is not a list of distinct indices with their values")
        if max(cells, default=0) >= self.layout.width:
            raise InputError(f"line {number} has index {max(cells)}, past the last attribute")
        return [cells.get(j, default) for j, default in enumerate(self._defaults)]

    def _value(self, column: int, written: str) -> str:
        """In quotes, ? is text wherever the attribute can have such a value."""
        value = _unquote(written)
        if value != "?":
            return value
        is_text = column not in self.layout.numeric and "?" in self.layout.nominal.get(column, "?")
        return value if is_text and written != "?" else ""


def declaration(name: str, classes: Sequence[Any] | None = None, kind: str = "numeric") -> str:
    """The line for a nominal attribute, or with no classes for one of this kind."""
    listed = ",".join(quote(plain(value)) for value in classes or ())
    return f"@attribute {quote(name)} {f'{{{listed}}}' if classes else kind}"


def quote(value: str) -> str:
    """A value as ARFF writes it."""
    if re.fullmatch(r"[\w.+-]+", value) or not value:
        return value or "?"
    escaped = re.sub(r"['\\]", r"\\\g<0>", value)
    return "'" + escaped.translate({ord(c): f"\\{name}" for name, c in _ESCAPES.items()}) + "'"


def _without_comment(line: str) -> str:
    return match[0] if "%" in line and (match := _BEFORE_COMMENT.match(line)) else line


def _between_commas(number: int, text: str) -> list[str]:
    values, position = [], 0
    while match := _BETWEEN_COMMAS.match(text, position):
        values.append(match[1].strip())
        if not match[2]:
            return values
        position = match.end()
    return _words(number, text)


def _words(number: int, text: str) -> list[str]:
    """The values, if any run of commas and spaces separates two."""
    if _WORD.sub("", text).strip():
        raise InputError(f"line {number} opens a quote that is not properly closed")
    return _WORD.findall(text)


def _unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
