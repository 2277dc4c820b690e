"""A small table that is no training set, such as the names and values of a solution."""

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Floats
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt._base.files.spreadsheets import unguarded
from psvopt.errors import InputError
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import reading


class Cells:
    """Of the selection, only what describes the file's format counts."""

    def __init__(self, file: InputFile, selection: Selection) -> None:
        self._grid, self._selection = open_grid(file, selection), selection
        self.names, self.width = self._grid.layout.names, self._grid.layout.width
        self._batches = list(self._grid.batches(range(self.width)))
        self.lines: list[int] = [line for batch in self._batches for line in batch.lines.tolist()]

    def text(self, column: int) -> list[str]:
        with reading(self._grid.file.path):
            cells = (cell for batch in self._batches for cell in batch.text(column).to_pylist())
            return [unguarded(cell.strip()) for cell in cells]

    def numbers(self, column: int) -> Floats:
        """With NaN for a missing value. The column's own cells show its decimal mark."""
        grid, cells = self._grid, self.text(column)
        with reading(grid.file.path):
            grid.infer_types(NO_COLUMN, {column}, self._selection)
            values, words = grid.layout.notation.parse(pa.array(cells, pa.string()))
            for row in np.flatnonzero(words)[:1]:
                place = grid.place(self.lines[row], column)
                raise InputError(f"{place} has {cells[row][:60]!r}, which is not a number")
        return values


def read_cells(source: FilePath | InputFile, selection: Selection = AUTOMATIC) -> Cells:
    with reading(source.path if isinstance(source, InputFile) else source):
        return Cells(source if isinstance(source, InputFile) else InputFile(source), selection)
