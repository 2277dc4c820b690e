"""From delimited lines to cells.

PyArrow parses the blocks. The csv module takes what PyArrow cannot: the ragged lines of a sample,
and a block with padded quotes, a cell of several lines, or a bad line that must be named.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from statistics import multimode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.tables.formats.text import Block, is_row
from psvopt.formats.tables.grid import Batch, Layout, Row
from psvopt.formats.tables.notation import could_be_number

WHITESPACE = " "  # as a delimiter: any run of spaces and tabs
_MAX_ARROW_COLUMNS = 2000  # PyArrow sets tens of kilobytes aside for each
_DELIMITERS = "\t;|,"  # a comma comes last, since it also occurs within numbers
_Lines = Iterable[tuple[int, str]]


def parse_block(
    block: Block, delimiter: str, layout: Layout, columns: Sequence[int]
) -> Batch | None:
    """The cells, if every line has the table's width and any quoting is plain."""
    quote = _quote_of(block, delimiter) if len(block) > 0 else None
    if quote is None or layout.width > _MAX_ARROW_COLUMNS:
        return None
    data, names = block.data, list(map(str, range(layout.width)))
    if delimiter == WHITESPACE and not quote:
        cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(block.lines))
        lines = pc.binary_join_element_wise(pc.binary_join(cells, " "), "", "\n")
        data = Block(lines, block.numbers).data
    # A word, a gap that is refused, or a number that may have been rounded is judged by its text.
    for floats in dict.fromkeys([layout.floats.intersection(columns), frozenset[int]()]):
        types = {names[j]: pa.float64() if j in floats else pa.string() for j in columns or [0]}
        with suppress(pa.ArrowInvalid):
            table = read_csv(
                pa.BufferReader(data),
                ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                ParseOptions(delimiter=delimiter, quote_char=quote or False),
                ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=layout.notation.gaps if layout.allows_gaps else [],
                    decimal_point=layout.notation.decimal,
                    check_utf8=False,
                ),
            ).combine_chunks()
            arrays = {j: table[names[j]].chunk(0) for j in columns}
            sizes = (abs(np.asarray(arrays[j].drop_null())).max(initial=0) for j in floats)
            is_exact = all(size < FLOATS_HOLD_WHOLES_BELOW for size in sizes)
            if is_exact and len(table) == len(block):
                return Batch(block.numbers, arrays, records=block.lines)
    return None


def split_rows(
    lines: _Lines, delimiter: str, more: Iterable[_Lines] = (), width: int | None = None
) -> Iterator[Row]:
    """The rows that are not empty. A quoted cell may run on into the blocks of `more` lines."""
    waiting, more, skipped = deque(lines), iter(more), re.compile(skipped_lines(delimiter))

    def further() -> Iterator[str]:
        while True:
            waiting.extend(() if waiting else next(more, ()))
            if not waiting:
                return
            yield waiting.popleft()[1]

    while waiting:
        number, line = waiting.popleft()
        if not skipped.match(line):
            row = split_line(line, delimiter, width, number, further())
            if any(cell.strip() for cell in row.cells):
                yield row


def split_line(
    line: str, delimiter: str, width: int | None, number: int = 0, further: Iterable[str] = ()
) -> Row:
    """The row that starts with this line."""
    if delimiter == WHITESPACE:
        cells = re.split(r"\s+", line.strip(" \t\r\n\f\v"), flags=re.ASCII)
    else:
        cells = line.rstrip("\r\n").split(delimiter)
    taken = [_with_double_quotes(line, delimiter, len(cells) == width) if "'" in line else line]
    if '"' not in taken[0]:
        return Row(number, cells, line)

    def feed() -> Iterator[str]:
        yield taken[0].strip().replace("\t", " ") + "\n" if delimiter == WHITESPACE else taken[0]
        for more in further:
            taken.append(more)
            yield more
        raise csv.Error

    try:
        cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True))
        if len(taken) > 1:  # only faultless quoting may join lines
            next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"line {number} opens a quote that is not properly closed") from None
    return Row(number, cells, "".join([line, *taken[1:]]))


def skipped_lines(delimiter: str) -> str:
    """A pattern for empty rows and comments. A bare # may start data, as in #N/A."""
    mark = rf"\x{ord(delimiter):02x}"
    empty = rf'(?:[\s\x1a\xa0]*(?:"\s*")?[ ]*{mark})*[\s\x1a\xa0]*(?:"\s*")?\s*$'
    if delimiter.isspace():
        empty = r'(?:[\s\x1a\xa0]|"")*$'
    return rf"^(?:{empty}|#+ +[^\s{mark}]|#+\s*$)"


def detect_delimiter(lines: list[tuple[int, str]]) -> str:
    """The delimiter that splits the most lines alike, and leaves the most numbers whole."""
    lines = [line for line in lines if is_row(line[1])] or lines
    sizes = np.cumsum([len(line) for _, line in lines[:200]])
    lines = lines[: max(4, int(np.sum(sizes < 2**16)))]
    rows = {delimiter: _usual_rows(lines, delimiter) for delimiter in _DELIMITERS + WHITESPACE}
    scores = {
        delimiter: sum(1 + sum(map(could_be_number, row[:50])) for row in usual)
        for delimiter, usual in rows.items()
    }
    best = max(_DELIMITERS, key=scores.__getitem__)
    if not scores[best]:
        return WHITESPACE
    if best == "\t":  # tabs may merely align the columns, and then their number varies
        tabbed = _usual_rows([line for line in lines if best in line[1]], WHITESPACE)
        is_mixed = all(any(map(_is_several_numbers, row)) for row in rows[best])
        return WHITESPACE if is_mixed or len(rows[best]) < len(tabbed) else best
    spaced = rows[WHITESPACE]
    unsplit = sum(any(best in c and not could_be_number(c) for c in row[:50]) for row in spaced)
    return WHITESPACE if scores[WHITESPACE] > scores[best] and 2 * unsplit < len(spaced) else best


def _is_several_numbers(cell: str) -> bool:
    words = cell.split()
    return len(words) > 1 and all(map(could_be_number, words)) and not could_be_number(cell)


def _usual_rows(lines: _Lines, delimiter: str) -> list[list[str]]:
    """The rows that have the most common number of cells, if that is two or more."""
    rows = []
    with suppress(InputError):  # the sample may end within a quote
        for row in split_rows(lines, delimiter):
            rows.append(row.cells)
    width = max(multimode(map(len, rows)), default=0)
    return [row for row in rows if len(row) == width > 1]


def _with_double_quotes(line: str, delimiter: str, is_full: bool) -> str:
    """Weka puts cells in single quotes. Where they would make a full row short, they are text."""

    def requoted(match: re.Match[str]) -> str:
        if match[1] is None or (is_full and delimiter in match[1]):
            return match[0]
        return '"' + re.sub(r"""\\(['"\\%])|'(')""", r"\1\2", match[1]).replace('"', '""') + '"'

    return _quoted_cell(delimiter).sub(requoted, line)


@cache
def _quoted_cell(delimiter: str) -> re.Pattern[str]:
    """A cell in either kind of quotes. The group is what single ones hold."""
    mark = r"[ \t]" if delimiter == WHITESPACE else rf"\x{ord(delimiter):02x}"
    end = rf"[ ]*(?:{mark}|\r?$)"
    inside = rf"(?:[^'\\]|\\.|(?<!{mark})'(?!{end}))*+"
    return re.compile(rf"""(?:^|(?<={mark}))[ ]*+(?:"(?:[^"]|"")*+"?|'({inside})'(?={end}))""")


def _quote_of(block: Block, delimiter: str) -> str | None:
    """The one kind of quote around the block's cells, or "". None if PyArrow would misread them."""
    if b'"' not in block.data and b"'" not in block.data:
        return ""
    if delimiter != WHITESPACE and b"'" not in block.data:  # the usual case, without a regex
        codes = np.frombuffer(b"\n" + block.data + b"\n", np.uint8)
        places = np.flatnonzero(codes == ord('"'))
        outside = np.append(codes[places[::2] - 1], codes[places[1::2] + 1])
        is_plain = np.isin(outside, list(f'{delimiter}"\r\n'.encode())).all()
        return '"' if is_plain and len(places) % 2 == 0 else None
    mark = rf"\x{ord(delimiter):02x}"
    bare = rf"""(?: *[^"' {mark}][^"{mark}]*| *)"""
    if delimiter == WHITESPACE:
        bare = r"""[^"'\s][^"\s]*"""
    for quote, quoted in (('"', '"(?:[^"]|"")*"'), ("'", r"'[^'\\]*'")):
        line = rf"^(?:{quoted}|{bare})(?:{mark}(?:{quoted}|{bare}))*\r?\n?$"
        if pc.all(pc.match_substring_regex(block.lines, line)).as_py():
            return quote
    return None
