"""Writing rows in another format than the one they came in."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psvopt._base.arrays import dense
from psvopt._base.files.spreadsheets import write_csv
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.arff import declaration, quote
from psvopt.formats.tables.formats.libsvm import format_entries
from psvopt.formats.tables.formats.parquet import type_of, write_parquet
from psvopt.formats.tables.formats.xlsx import write_sheet
from psvopt.formats.tables.grid import Added, Batch, plain
from psvopt.formats.tables.labels import MISSING, tidy
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.table import Table, encode


@dataclass(frozen=True)
class Output:
    """Rows of one file, or of several that are alike."""

    sources: list[Source]
    batches: Callable[[Sequence[int]], Iterator[tuple[Source, Batch]]]  # with these columns
    added: Added | None

    @property
    def source(self) -> Source:
        return self.sources[0]

    @cached_property
    def classes(self) -> NDArray[Any]:
        return np.unique(np.concatenate([source.labels.classes for source in self.sources]))

    def encoded(self) -> Iterator[Table]:
        """Only for one file, since another may have other categories."""
        (source,) = self.sources
        batches = (batch for _, batch in self.batches(range(source.grid.layout.width)))
        return encode(source, batches, with_cells=True)

    @property
    def columns(self) -> list[int]:
        """All columns. Where the format fixes the label's place, it moves to the usual one."""
        layout, label = self.source.grid.layout, self.source.label
        columns = [j for j in range(layout.width) if layout.unused.get(j) != "empty"]
        if self.source.grid.format in ("libsvm", "npz", "parquet"):
            columns.sort(key=lambda j: (j not in layout.unused, j == label and layout.label >= 0))
        return columns + [j for j in self.new_columns if j >= layout.width]

    @property
    def new_columns(self) -> dict[int, str]:
        return dict(enumerate(self.added.names, self.added.column)) if self.added else {}

    @property
    def names(self) -> list[str]:
        """Distinct names. A column of row names gets one by which it is known again."""
        layout = self.source.grid.layout
        names: dict[str, None] = {}
        for j in self.columns:
            nameless = j in layout.unused and not (layout.names and layout.names[j])
            if j >= layout.width:
                name = self.new_columns[j]
            else:
                name = f"Unnamed: {j}" if nameless else layout.name(j)
            names[f"{name}.{j}" if name in names else name] = None
        return list(names)

    @property
    def values(self) -> dict[int, list[Any] | None]:
        """For each column that is no text, its classes, or None if it has numbers."""
        source, added = self.source, self.added
        values: dict[int, Any] = dict.fromkeys([*source.numeric, *self.new_columns])
        values[source.class_column] = self.classes.tolist()
        return values | ({added.column: added.classes} if added else {})

    def typed(self) -> Iterator[list[pa.Array]]:
        """The columns of each batch: numbers where they were read as such, and else text."""
        for source, batch in self.batches(range(self.source.grid.layout.width)):
            for part in limits.chunks(len(batch), source.grid.layout.width):
                yield self._typed(source, batch.take(np.arange(part.start, part.stop)))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for columns in self.typed():
            yield from zip(*(column.to_pylist() for column in columns), strict=True)

    def _typed(self, source: Source, batch: Batch) -> list[pa.Array]:
        numbers = zip(source.numeric, dense(source.numbers(batch, source.numeric)).T, strict=True)
        ready = {j: pa.array(column, from_pandas=True) for j, column in numbers}
        ready |= zip(self.new_columns, batch.added or (), strict=True)
        return [ready[j] if j in ready else self._cells(source, batch, j) for j in self.columns]

    def _cells(self, source: Source, batch: Batch, column: int) -> pa.Array:
        cells, labels = batch.text(column), source.labels
        if column == source.class_column:
            codes = labels.look_up(cells)
            classes = pa.array(labels.classes.astype(self.classes.dtype).tolist())
            return classes.take(pa.array(codes, mask=codes < 0))
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.equal(cells, ""), None, cells)


def convert(output: Output, target: str, stream: IO[bytes]) -> None:
    header = [output.names] if output.source.grid.layout.names else []
    if target in ("csv", "tsv"):
        rows = (map(plain, row) for row in output.rows())
        write_csv(stream, chain(header, rows), "," if target == "csv" else "\t")
    elif target == "xlsx":
        write_sheet(chain(header, ([*map(_number_if_plain, row)] for row in output.rows())), stream)
    elif target == "parquet":
        kinds = {j: type_of(classes) for j, classes in output.values.items()}
        types = [kinds.get(j, pa.string()) for j in output.columns]
        write_parquet(pa.schema(zip(output.names, types, strict=True)), output.typed(), stream)
    else:
        {"arff": _write_arff, "libsvm": _write_libsvm, "npz": _write_npz}[target](output, stream)


def _write_arff(output: Output, stream: IO[bytes]) -> None:
    classes = output.values
    for j in output.source.categories:
        cells = (it for part in output.sources for it in part.categories[j].codes.items())
        classes[j] = sorted({tidy(cell) for cell, code in cells if code != MISSING})
    attributes = [
        declaration(name, classes.get(j), "numeric" if j in classes else "string")
        for j, name in zip(output.columns, output.names, strict=True)
    ]
    rows = (",".join(quote(plain(value)) for value in row) for row in output.rows())
    for line in chain(["@relation kept", ""], attributes, ["", "@data"], rows):
        stream.write(f"{line}\n".encode())


def _write_libsvm(output: Output, stream: IO[bytes]) -> None:
    classes = output.source.labels.classes
    labels = np.arange(1, len(classes) + 1) if classes.dtype.kind == "U" else classes
    for part in output.encoded():
        for row, label in zip(part.X.tolist(), labels[part.codes].tolist(), strict=True):
            stream.write(f"{format_entries(str(label), list(map(repr, row)))}\n".encode())


def _write_npz(output: Output, stream: IO[bytes]) -> None:
    names, parts = output.source.feature_names, list(output.encoded())
    codes = np.concatenate([np.empty(0, np.int64), *(part.codes for part in parts)])
    arrays: dict[str, Any] = {
        "X": np.concatenate([np.empty((0, len(names))), *(part.X for part in parts)]),
        "y": output.source.labels.classes[codes],
    }
    if output.added:
        weights = (part.cells.added[0] for part in parts)
        arrays[output.added.name] = np.concatenate([np.empty(0), *weights])
    np.savez_compressed(stream, **arrays, feature_names=names)


def _number_if_plain(value: Any) -> Any:
    """A number in a column that was not used is still one, but a code such as 007 is text."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", value):
        return float(value)
    return value
