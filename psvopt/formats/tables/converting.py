"""Writing rows in another format than the one they came in."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt.formats.tables.formats.arff import quote
from psvopt.formats.tables.formats.libsvm import format_entries
from psvopt.formats.tables.formats.parquet import write_parquet
from psvopt.formats.tables.formats.workbook import write_sheet
from psvopt.formats.tables.grid import Batch, text_columns
from psvopt.formats.tables.source import Source


@dataclass(frozen=True)
class Output:
    """The rows to write: some from each of several files that are alike, then made-up ones."""

    parts: list[tuple[Source, Ints]]
    extra: list[list[str]]

    @property
    def source(self) -> Source:
        return self.parts[0][0]

    @cached_property
    def classes(self) -> NDArray[Any]:
        return np.unique(np.concatenate([source.labels.classes for source, _ in self.parts]))

    def batches(self, columns: Sequence[int] = ()) -> Iterator[tuple[Source, Batch]]:
        """The rows of the files, without the made-up ones."""
        for source, rows in self.parts:
            yield from ((source, batch) for batch in source.grid.pick(rows, columns))

    def encoded(self) -> Iterator[tuple[Floats, Ints]]:
        """Only for one file, since another may have other categories."""
        assert len(self.parts) == 1
        for source, batch in self._whole_rows():
            yield from ((part.X, part.codes) for part in source.encode(batch))

    @property
    def columns(self) -> list[int]:
        """All columns. Where the format fixes the label's place, it moves to the usual one."""
        layout, label = self.source.grid.layout, self.source.label
        columns = [j for j in range(layout.width) if layout.unused.get(j) != "empty"]
        if self.source.grid.format in ("libsvm", "npz", "parquet"):
            columns.sort(key=lambda j: (j not in layout.unused, j == label and layout.label >= 0))
        return columns

    @property
    def names(self) -> list[str]:
        """Distinct names. A column of row names gets one by which it is known again."""
        layout = self.source.grid.layout
        names: dict[str, None] = {}
        for j in self.columns:
            nameless = j in layout.unused and not (layout.names and layout.names[j])
            name = f"Unnamed: {j}" if nameless else layout.name(j)
            names[f"{name}.{j}" if name in names else name] = None
        return list(names)

    def typed(self) -> Iterator[list[pa.Array]]:
        """The columns of each batch: numbers where they were read as such, and else text."""
        for source, batch in self._whole_rows():
            numbers = dict(zip(source.numeric, source.numbers(batch).T, strict=True))
            yield [
                pa.array(numbers[j], from_pandas=True)
                if j in numbers
                else self._cells(source, batch, j)
                for j in self.columns
            ]

    def values(self) -> Iterator[tuple[Any, ...]]:
        for columns in self.typed():
            yield from zip(*(column.to_pylist() for column in columns), strict=True)

    def _whole_rows(self) -> Iterator[tuple[Source, Batch]]:
        columns = range(self.source.grid.layout.width)
        yield from self.batches(columns)
        if self.extra:
            yield self.source, Batch(np.arange(len(self.extra)), text_columns(self.extra, columns))

    def _cells(self, source: Source, batch: Batch, column: int) -> pa.Array:
        cells, labels = batch.text(column), source.labels
        if column == source.label:
            codes = np.array([labels.codes.get(cell, -1) for cell in cells.to_pylist()])
            classes = pa.array(labels.classes.astype(self.classes.dtype).tolist())
            return classes.take(pa.array(codes, mask=codes < 0))
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.equal(cells, ""), None, cells)


def _write_delimited(delimiter: str, output: Output, stream: IO[bytes]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=delimiter, lineterminator="\n")
    if output.source.grid.layout.names:
        writer.writerow(output.names)
    writer.writerows(map(_plain, row) for row in output.values())


def _write_arff(output: Output, stream: IO[bytes]) -> None:
    source = output.source
    kinds = dict.fromkeys(source.numeric, "numeric")
    nominal = {
        j: sorted({name for part, _ in output.parts for name in part.categories[j].names})
        for j in source.categories
    }
    for j, values in {**nominal, source.label: output.classes.tolist()}.items():
        kinds[j] = "{" + ",".join(quote(_plain(value)) for value in values) + "}"
    attributes = [
        f"@attribute {quote(name)} {kinds.get(j, 'string')}"
        for j, name in zip(output.columns, output.names, strict=True)
    ]
    rows = (",".join(quote(_plain(value)) for value in row) for row in output.values())
    for line in chain(["@relation kept", ""], attributes, ["", "@data"], rows):
        stream.write(f"{line}\n".encode())


def _write_libsvm(output: Output, stream: IO[bytes]) -> None:
    classes = output.source.labels.classes
    labels = np.arange(1, len(classes) + 1) if classes.dtype.kind == "U" else classes
    for X, codes in output.encoded():
        for row, label in zip(X.tolist(), labels[codes].tolist(), strict=True):
            stream.write(f"{format_entries(str(label), list(map(repr, row)))}\n".encode())


def _write_npz(output: Output, stream: IO[bytes]) -> None:
    names = output.source.feature_names
    parts = [(np.empty((0, len(names))), np.empty(0, np.int64)), *output.encoded()]
    X, codes = map(np.concatenate, zip(*parts, strict=True))
    np.savez_compressed(stream, X=X, y=output.source.labels.classes[codes], feature_names=names)


def _write_parquet(output: Output, stream: IO[bytes]) -> None:
    source = output.source
    kinds = dict.fromkeys(source.numeric, pa.float64())
    kinds[source.label] = pa.array(output.classes.tolist()).type
    types = [kinds.get(j, pa.string()) for j in output.columns]
    schema = pa.schema(zip(output.names, types, strict=True))
    write_parquet(schema, (pa.record_batch(part, schema=schema) for part in output.typed()), stream)


def _write_xlsx(output: Output, stream: IO[bytes]) -> None:
    header = [output.names] if output.source.grid.layout.names else []
    rows = (list(map(_number_if_plain, row)) for row in output.values())
    write_sheet(chain(header, rows), stream)


def _number_if_plain(value: Any) -> Any:
    """A number in a column that was not used is still one, but a code such as 007 is text."""
    is_plain = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", value)
    if not is_plain:
        return value
    return float(value) if "." in value else int(value)


def _plain(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


WRITERS: dict[str, Callable[[Output, IO[bytes]], None]] = {
    "csv": partial(_write_delimited, ","),
    "tsv": partial(_write_delimited, "\t"),
    "arff": _write_arff,
    "libsvm": _write_libsvm,
    "npz": _write_npz,
    "parquet": _write_parquet,
    "xlsx": _write_xlsx,
}
