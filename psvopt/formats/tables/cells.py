"""A small table that is no training set, such as the names and values of a solution."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Floats
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt._base.files.spreadsheets import unguarded
from psvopt.errors import InputError
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import Grid
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import reading


@dataclass(frozen=True, eq=False)
class Cells:
    grid: Grid
    selection: Selection
    lines: list[int]  # of each row

    @property
    def names(self) -> list[str] | None:
        return self.grid.layout.names

    @property
    def width(self) -> int:
        return self.grid.layout.width

    def text(self, column: int) -> list[str]:
        with reading(self.grid.file.path):
            batches = self.grid.batches([column])
            return [unguarded(it.strip()) for b in batches for it in b.text(column).to_pylist()]

    def numbers(self, column: int) -> Floats:
        """With NaN for a missing value. The column's own cells show its decimal mark."""
        with reading(self.grid.file.path):
            self.grid.settle([column], self.selection)
        cells = self.text(column)
        values, words = self.grid.layout.notation.parse(pa.array(cells, pa.string()))
        for row in np.flatnonzero(words)[:1]:
            place = f"{self.grid.file.path}: {self.grid.place(self.lines[row], column)}"
            raise InputError(f"{place} has {cells[row][:60]!r}, which is not a number")
        return values


def read_cells(source: FilePath | InputFile, selection: Selection = AUTOMATIC) -> Cells:
    """Of the selection, only what describes the file's format counts."""
    with reading(source.path if isinstance(source, InputFile) else source):
        grid = open_grid(source if isinstance(source, InputFile) else InputFile(source), selection)
        lines = [line for batch in grid.batches([0]) for line in batch.lines.tolist()]
    return Cells(grid, selection, lines)
