"""Apache Parquet."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa

from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import (
    Added,
    Batch,
    Grid,
    Layout,
    is_number_type,
    is_row_number_name,
    with_value,
)


class ParquetGrid(Grid):
    format, title, unit = "parquet", "Parquet", "row"

    def __init__(self, file: InputFile) -> None:
        self.file = file
        with self._open() as parquet:
            self._schema = parquet.schema_arrow
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            file.check_unpacked(sum(group.total_byte_size for group in groups))
        names = self._schema.names
        if len(set(names)) < len(names):
            raise InputError("two columns have the same name")
        index = (self._schema.pandas_metadata or {}).get("index_columns", [])
        self.layout = Layout(len(names), names)
        for j, field in enumerate(self._schema):
            if field.name in index or is_row_number_name(field.name):
                self.layout.unused[j] = "row names"
            elif pa.types.is_dictionary(field.type):
                self.layout.nominal[j] = []
            elif is_number_type(field.type):
                self.layout.numeric.add(j)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        """With no columns named, each batch has all of them as its records."""
        names = [self._schema.field(j).name for j in columns]
        start = 0
        with self._open() as parquet:
            size = max(256, limits.CHUNK_CELLS // self.layout.width)
            for part in parquet.iter_batches(size, columns=names or None):
                arrays = {j: part.column(name) for j, name in zip(columns, names, strict=True)}
                if len(part):
                    yield Batch(start + np.arange(len(part)), arrays, records=part)
                start += len(part)

    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        fields, metadata = list(self._schema), dict(self._schema.metadata or {})
        parts = (batch.records.columns for batch in batches)
        if added:
            types = type_of(added.classes), *[pa.float64()] * len(added.scores)
            fields = with_value(fields, added.column, *map(pa.field, added.names, types))
            parts = (with_value(it.records.columns, added.column, *it.added) for it in batches)
            if frame := self._schema.pandas_metadata:  # pandas would restore the column's old type
                frame["columns"] = [it for it in frame["columns"] if it["name"] != added.name]
                metadata[b"pandas"] = json.dumps(frame)
        write_parquet(pa.schema(fields, metadata), parts, stream)

    def dialect(self) -> object:
        return self._schema

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile  # which is slow to import

        with self.file.open_seekable() as stream:
            try:
                yield ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
                raise InputError(f"this is no readable Parquet file ({error})") from None


def type_of(classes: list[Any] | None) -> pa.DataType:
    return pa.array(classes).type if classes else pa.float64()


def write_parquet(schema: pa.Schema, parts: Iterator[list[pa.Array]], stream: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(stream, schema) as writer:
        for columns in parts:
            writer.write_batch(pa.record_batch(columns, schema=schema))
