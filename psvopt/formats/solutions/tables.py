"""A solution that is a table of names and values, in any format that data can have."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from psvopt._base.files.compression import format_suffix
from psvopt._base.files.inputs import InputFile
from psvopt._base.files.spreadsheets import unguarded
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.solutions.answers import Answer, Entry
from psvopt.formats.solutions.programs import PROGRAMS
from psvopt.formats.solutions.rounding import printed_digits
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN
from psvopt.formats.tables.selection import Selection

_NAMES = ("name", "variable", "var", "varname", "variable name", "column", "column name")
_VALUES = ("value", "values", "solution", "primal", "level", "activity", "val", "x")


class Cells:
    """A small table. Of the selection, only what describes the file's format counts."""

    def __init__(self, file: InputFile, selection: Selection) -> None:
        self._grid, self._selection = open_grid(file, selection), selection
        self.names, self.width = self._grid.layout.names, self._grid.layout.width
        self._batches = list(self._grid.batches(range(self.width)))
        self.lines: list[int] = [line for batch in self._batches for line in batch.lines.tolist()]

    def text(self, column: int) -> list[str]:
        cells = (cell for batch in self._batches for cell in batch.text(column).to_pylist())
        return [unguarded(cell.strip()) for cell in cells]

    def entries(self, names: Sequence[str | None], column: int) -> list[Entry]:
        """With NaN for a missing value. The column's own cells show its decimal mark."""
        grid, cells = self._grid, self.text(column)
        grid.infer_types(NO_COLUMN, {column}, self._selection)
        values, words = grid.layout.notation.parse(pa.array(cells, pa.string()))
        for row in np.flatnonzero(words)[:1]:
            place = grid.place(self.lines[row], column)
            raise InputError(f"{place} has {cells[row][:60]!r}, which is not a number")
        return list(map(Entry, names, values.tolist(), self.lines, map(printed_digits, cells)))


def from_table(file: InputFile, selection: Selection) -> Answer:
    """A row for each variable, or else one row under the variables' names."""
    unknown = f"this is in no format known from {PROGRAMS}"
    try:
        cells = Cells(file, selection)
    except InputError as error:
        if format_suffix(file.path) in (".csv", ".tsv"):
            raise
        raise InputError(f"{unknown}. Nor is it a table: {error}") from None
    titles = [name.strip().lower().replace("_", " ") for name in cells.names or ()]
    name, value = _titled(titles, _NAMES), _titled(titles, _VALUES)
    if cells.width == 1:
        return Answer(cells.entries([None] * len(cells.lines), 0))
    if cells.names and len(cells.lines) == 1 and name is None and _is_wide(cells):
        columns = [(j, title) for j, title in enumerate(cells.names) if title.strip()]
        return Answer([cells.entries([title.strip()], j)[0] for j, title in columns])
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
    entries = cells.entries(names, value)
    if not cells.names and not names[0]:  # the header of a pandas Series is ",0"
        return Answer(entries[1:])
    if "kind" not in titles:
        return Answer(entries)
    is_row = [kind.lower() == "constraint" for kind in cells.text(titles.index("kind"))]
    duals = cells.entries(names, titles.index("dual")) if "dual" in titles else []
    return Answer(
        [entry for entry, row in zip(entries, is_row, strict=True) if not row],
        [entry for entry, row in zip(duals, is_row, strict=False) if row],
    )


def _titled(titles: list[str], choices: tuple[str, ...]) -> int | None:
    return next((titles.index(choice) for choice in choices if choice in titles), None)


def _is_wide(cells: Cells) -> bool:
    try:
        cells.entries([None], 0)
    except InputError:
        return False
    return True
