"""Finding a table among the first rows of a file: its width, its titles, its idle columns."""

from collections import Counter
from collections.abc import Sequence

from psvopt._base.files.spreadsheets import unguarded
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import Layout, Row, is_row_number_name
from psvopt.formats.tables.header import counts_up, is_header, is_numeric, names_rows
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.selection import Selection


def find_layout(
    sample: list[Row], selection: Selection, known: Sequence[str], spaced: bool = False
) -> tuple[Layout, list[Row]]:
    """The columns of a table that starts with these non-empty rows, and which rows are data.

    A trained model expects the `known` names. In a `spaced` table, each word of a title is a cell.
    """
    if not sample:
        raise InputError("there are no data rows")
    rows = [Row(line, [cell.strip() for cell in cells]) for line, cells, _ in sample]
    width = _width(rows)
    limits.check_features(width - 1, "the first row")
    skipped = _count_titles(rows, width) if selection.skip_lines is None else 0
    if skipped and _lacks_name_for_row_names(rows[skipped - 1 :], width):
        skipped -= 1
    first, *body = rows[skipped:]
    if _lacks_name_for_row_names([first, *body], width):
        first = Row(first.line, ["", *first.cells])
    first.check_width(width)
    layout = Layout(width, titles=skipped, padded=_is_padded(sample[skipped:]))
    columns = [[cells[j] for _, cells, _ in body if j < len(cells)] for j in range(width)]
    if is_header(first, columns, selection, known):
        layout.names = [" ".join(unguarded(name).split()) for name in first.cells[:width]]
        layout.header_line = first.line
    else:
        _check_titles(sample[:skipped], columns[0], spaced, layout.padded)
    data = sample[skipped + (layout.names is not None) :]
    if not data:
        raise InputError("there are no data rows below the header")
    layout.unused = _unused_columns(layout.names, data, width)
    return layout, data


def _width(rows: list[Row]) -> int:
    """The usual number of cells, less the empty ones that delimiters at line ends make."""
    lengths = [len(row.cells) for row in rows]
    counts = Counter(lengths)
    width = max(counts, key=lambda length: (counts[length], length))
    usual = [row.cells for row in rows if len(row.cells) == width]
    while width > 1 and not any(cells[width - 1] for cells in usual):
        width -= 1
    return width


def _count_titles(rows: list[Row], width: int) -> int:
    """How many of the first rows are words that do not fill the table's width."""
    starts = Counter(next(filter(None, row.cells), "") for row in rows)
    most = max(sum(map(bool, row.cells[:width])) for row in rows)
    for count, (_, cells, _) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        fits = len(cells) >= width and not any(cells[width:])
        mostly_filled = 2 * len(filled) > most or (len(filled) == 1 and not cells[0] and most == 2)
        if fits and mostly_filled:
            return count
        if could_be_number(filled[0]) or Notation().is_missing(filled[0]) or starts[filled[0]] > 1:
            return count
    return 0


def _check_titles(titles: list[Row], first_column: list[str], spaced: bool, padded: bool) -> None:
    """With no header below it, a supposed title may well be a broken header or first row."""
    for line, cells, _ in titles:
        rest = [cell for cell in cells[1:] if cell.strip()]
        prose = spaced or (not padded and all(cell.startswith(" ") for cell in rest))
        numbers = sum(map(could_be_number, rest))
        like_data = numbers and (2 * numbers > len(rest) or not is_numeric(first_column))
        if rest and cells[0].strip() and (like_data or not prose):
            raise InputError(
                f"line {line} does not fit the table below it. Mend the line, or if it is a "
                f"title, give --skip-lines {titles[-1].line}"
            )


def _is_padded(rows: list[Row]) -> bool:
    return len({j for row in rows for j, cell in enumerate(row.cells) if cell != cell.strip()}) > 1


def _lacks_name_for_row_names(rows: list[Row], width: int) -> bool:
    """R's write.table starts each row with its name, and the header has no cell for that."""
    first, *body = rows
    starts = [row.cells[0] for row in body]
    # A title may have the same number of words, and a few whole numbers are distinct by chance.
    telling = len(starts) > 9 or (len(starts) > 2 and counts_up(starts)) or not is_numeric(starts)
    return (
        len(first.cells) == width - 1 > 1
        and not first.cells[0].startswith(("#", "%"))
        and not any(map(could_be_number, first.cells))
        and len(starts) > 1
        and telling
        and names_rows(starts)
        and any(map(could_be_number, body[0].cells))
    )


def _unused_columns(names: list[str] | None, data: list[Row], width: int) -> dict[int, str]:
    """Nameless columns that are empty, or that come first and number the rows."""
    unused: dict[int, str] = {}
    for j in range(width):
        if names and not is_row_number_name(names[j]):
            continue
        cells = [row.cells[j].strip() for row in data if j < len(row.cells)]
        if not any(cells):
            unused[j] = "empty"
        elif names and j == len(unused) and (names_rows(cells) or all(map(str.isdecimal, cells))):
            unused[j] = "row names"
    return unused
