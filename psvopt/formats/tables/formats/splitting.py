"""Splitting delimited lines into cells: fast where they are regular, carefully where not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from psvopt.errors import InputError
from psvopt.formats.tables.formats.lines import LineBlock, content
from psvopt.formats.tables.formats.text import is_row
from psvopt.formats.tables.grid import Batch
from psvopt.formats.tables.notation import could_be_number
from psvopt.formats.tables.preamble import Row

WHITESPACE = " "  # as a delimiter: any run of spaces and tabs
_WIDEST_REGULAR = 2000  # PyArrow sets tens of kilobytes aside for each column
_DELIMITERS = "\t;|,"  # a comma comes last, since it also occurs within numbers


def split_regular(
    block: LineBlock, delimiter: str, width: int, columns: Sequence[int]
) -> Batch | None:
    """The cells, if every line has exactly `width` of them and any quoting is plain."""
    if width > _WIDEST_REGULAR:
        return None
    lines, text = block.lines, content(block.lines).to_pybytes()
    quote = "'" if b"'" in text and _has_single_quotes(lines, delimiter) else '"'
    quoted = quote.encode() in text
    if quoted and not _is_plainly_quoted(lines, delimiter, quote):
        return None
    if delimiter == WHITESPACE and not quoted:
        cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        lines = pc.binary_join_element_wise(pc.binary_join(cells, " "), "", "\n")
    data, names = content(lines), list(map(str, range(width)))
    wanted = [names[j] for j in columns or [0]]
    try:
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=len(data) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines):
        return None
    arrays = [column.chunk(0) for column in table.combine_chunks().columns]
    return Batch(block.numbers, dict(zip(columns, arrays, strict=False)), records=block.lines)


def split_carefully(
    lines: Iterable[tuple[int, str]],
    delimiter: str,
    further: Iterable[tuple[int, str]] = (),
    width: int | None = None,
) -> Iterator[tuple[Row, str]]:
    """Each row and its text. A quoted cell may run on over several lines, also into `further`."""
    lines = iter(lines)
    skipped = re.compile(skipped_lines(delimiter))
    for number, line in lines:
        if not skipped.match(line):
            cells, record = split_line(number, line, delimiter, chain(lines, further), width)
            if any(cell.strip() for cell in cells):
                yield Row(number, cells), record


def split_line(
    number: int, line: str, delimiter: str, further: Iterator[tuple[int, str]], width: int | None
) -> tuple[list[str], str]:
    """The cells of the row that starts with this line, and its text."""
    usual = _with_double_quotes(line, delimiter, width) if "'" in line else line
    if '"' not in usual:
        return _split_plain(line, delimiter), line
    cells, rest = _split_quoted(number, usual, further, delimiter)
    return cells, line + rest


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
        regular = len(rows[best]) >= len(tabbed) and not _holds_several_numbers(rows[best])
        return best if regular else WHITESPACE
    spaced = rows[WHITESPACE]
    unsplit = sum(any(best in c and not could_be_number(c) for c in row[:50]) for row in spaced)
    return WHITESPACE if scores[WHITESPACE] > scores[best] and 2 * unsplit < len(spaced) else best


def _holds_several_numbers(rows: list[list[str]]) -> bool:
    """Whether every row has a cell such as ``1.5 2.5``."""

    def is_several(cell: str) -> bool:
        words = cell.split()
        return len(words) > 1 and all(map(could_be_number, words)) and not could_be_number(cell)

    return all(any(map(is_several, row)) for row in rows)


def _usual_rows(lines: list[tuple[int, str]], delimiter: str) -> list[list[str]]:
    """The rows that have the most common number of cells, if that is two or more."""
    rows = []
    with suppress(InputError):  # the sample may end within a quote
        for row, _ in split_carefully(lines, delimiter):
            rows.append(row.cells)
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda length: (counts[length], length), default=0)
    return [row for row in rows if len(row) == width > 1]


def _split_plain(line: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        return re.split(r"\s+", line.strip(" \t\r\n\f\v"), flags=re.ASCII)
    return line.rstrip("\r\n").split(delimiter)


def _with_double_quotes(line: str, delimiter: str, width: int | None) -> str:
    """Weka puts cells in single quotes. Where they would make a full row short, they are text."""
    is_full = len(_split_plain(line, delimiter)) == width

    def requoted(match: re.Match[str]) -> str:
        if match[1] is None or (is_full and delimiter in match[1]):
            return match[0]
        return '"' + re.sub(r"""\\(['"\\%])|'(')""", r"\1\2", match[1]).replace('"', '""') + '"'

    return _quoted_cell(delimiter).sub(requoted, line)


@cache
def _quoted_cell(delimiter: str) -> re.Pattern[str]:
    """A cell in either kind of quotes. The group is what single ones hold."""
    mark = _mark(delimiter)
    end = rf"[ ]*(?:{mark}|\r?$)"
    inside = rf"(?:[^'\\]|\\.|(?<!{mark})'(?!{end}))*+"
    return re.compile(rf"""(?:^|(?<={mark}))[ ]*+(?:"(?:[^"]|"")*+"?|'({inside})'(?={end}))""")


def _split_quoted(
    number: int, line: str, further: Iterator[tuple[int, str]], delimiter: str
) -> tuple[list[str], str]:
    """The cells, and the further lines that they take up."""
    taken = [line]

    def feed() -> Iterator[str]:
        yield line.strip().replace("\t", " ") + "\n" if delimiter == WHITESPACE else line
        for _, more in further:
            taken.append(more)
            yield more
        raise csv.Error

    try:
        cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True))
        if len(taken) > 1:  # only faultless quoting may join lines
            next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"line {number} opens a quote that is not properly closed") from None
    return cells, "".join(taken[1:])


def _has_single_quotes(lines: pa.Array, delimiter: str) -> bool:
    mark = _mark(delimiter)
    return pc.any(pc.match_substring_regex(lines, rf"(^|{mark}) *'.*' *({mark}|\s*$)")).as_py()


def _is_plainly_quoted(lines: pa.Array, delimiter: str, quote: str) -> bool:
    mark = rf"\x{ord(delimiter):02x}"
    bare = rf'[^"{quote}\s]+' if delimiter == WHITESPACE else rf'[^"{quote}{mark}]*'
    cell = rf'(?:"(?:[^"]|"")*"|{bare})' if quote == '"' else rf"(?:'[^'\\]*'|{bare})"
    return pc.all(pc.match_substring_regex(lines, rf"^{cell}(?:{mark}{cell})*\r?\n?$")).as_py()


def _mark(delimiter: str) -> str:
    """A pattern for the character next to a cell."""
    return r"[ \t]" if delimiter == WHITESPACE else rf"\x{ord(delimiter):02x}"
