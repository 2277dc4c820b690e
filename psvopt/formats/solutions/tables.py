"""A solution that is a table of names and values, in any format that data can have."""

from psvopt._base.files.compression import format_suffix
from psvopt._base.files.inputs import InputFile, name_of_input
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.solutions.answers import Answer, Entry
from psvopt.formats.solutions.programs import PROGRAMS
from psvopt.formats.solutions.rounding import printed_digits
from psvopt.formats.tables.cells import Cells, read_cells
from psvopt.formats.tables.selection import Selection

_NAMES = ("name", "variable", "var", "varname", "variable name", "column", "column name")
_VALUES = ("value", "values", "solution", "primal", "level", "activity", "val", "x")


def from_table(file: InputFile, selection: Selection) -> Answer:
    """A row for each variable, or else one row under the variables' names."""
    unknown = f"{name_of_input(file.path)}: this is in no format known from {PROGRAMS}"
    try:
        cells = read_cells(file, selection)
    except InputError as error:
        if format_suffix(file.path) in (".csv", ".tsv"):
            raise
        raise InputError(f"{unknown}. Nor is it a table: {error}") from None
    titles = [name.strip().lower().replace("_", " ") for name in cells.names or ()]
    name, value = _titled(titles, _NAMES), _titled(titles, _VALUES)
    if cells.width == 1:
        return Answer(_entries([None] * len(cells.lines), cells, 0))
    if cells.names and len(cells.lines) == 1 and name is None and _is_wide(cells):
        columns = [(j, title) for j, title in enumerate(cells.names) if title.strip()]
        return Answer([_entries([title.strip()], cells, j)[0] for j, title in columns])
    if cells.width == 2:
        name = name if name is not None else int(value == 0)
        value = 1 - name
    if name is None and value:
        name = 0
    if name is None or value is None:
        found = f"its columns are {listed(cells.names)}" if cells.names else "it has no header"
        raise InputError(
            f"{unknown}. A table needs two columns, or the columns name and value, but {found}"
        )
    names = cells.text(name)
    entries = _entries(list(names), cells, value)
    if not cells.names and not names[0]:  # the header of a pandas Series is ",0"
        return Answer(entries[1:])
    if "kind" not in titles:
        return Answer(entries)
    is_row = [kind.lower() == "constraint" for kind in cells.text(titles.index("kind"))]
    duals = _entries(list(names), cells, titles.index("dual")) if "dual" in titles else []
    return Answer(
        [entry for entry, row in zip(entries, is_row, strict=True) if not row],
        [entry for entry, row in zip(duals, is_row, strict=False) if row],
    )


def _titled(titles: list[str], choices: tuple[str, ...]) -> int | None:
    return next((titles.index(choice) for choice in choices if choice in titles), None)


def _is_wide(cells: Cells) -> bool:
    try:
        cells.numbers(0)
    except InputError:
        return False
    return True


def _entries(names: list[str | None], cells: Cells, column: int) -> list[Entry]:
    digits = map(printed_digits, cells.text(column))
    return list(map(Entry, names, cells.numbers(column).tolist(), cells.lines, digits))
