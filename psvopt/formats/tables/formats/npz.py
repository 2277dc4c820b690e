"""NumPy's .npz: a matrix and its labels, one matrix alone, or a vector for each column."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from psvopt._base.files.inputs import InputFile
from psvopt._base.rounding import require_wholes_unrounded
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import Added, Batch, Grid, Layout

_MATRIX_NAMES = ("x", "data", "features")
_LABEL_NAMES = ("y", "label", "labels", "target", "class")


class NpzGrid(Grid):
    """The matrix gives the first columns, and each vector of the same length one more."""

    format, title, unit = "npz", "NumPy .npz", "row"

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._arrays = _load(file)
        key, self._matrix = self._find_matrix()
        count, width = self._matrix.shape
        by_row = {
            name: array.ravel()
            for name, array in self._arrays.items()
            if name not in (key, "feature_names", "target_names")
            and array.shape in ((count,), (count, 1), (1, count))
        }
        vectors = {
            field or name: array[field] if field else array
            for name, array in by_row.items()
            for field in array.dtype.names or [""]
        }
        label = next((name for name in vectors if name.lower() in _LABEL_NAMES), None)
        others = [name for name in self._arrays if name not in (key, "feature_names")]
        count = 1 + ("weight" in vectors and len(vectors) > 1)  # of the vectors to expect
        if key and others and not label and not len(vectors) == len(others) == count:
            raise InputError(f"no array y has a label for each row of {key}: {self._shapes()}")
        self._vectors = dict(enumerate(vectors.values(), width))
        self._by_row = {key, *by_row}
        names = self._matrix_names(key) + list(vectors)
        numeric = {j for j, vector in self._vectors.items() if vector.dtype.kind in "fiu"}
        self.layout = Layout(len(names), names, numeric=numeric.union(range(width)))
        if label and key:
            self.layout.unused = {j: names[j] for j in self._vectors if names[j] != label}
        if label:
            self.layout.label = names.index(label)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        for rows in limits.chunks(len(self._matrix), self.layout.width):
            matrix = self._matrix[rows].astype(np.float64)
            vectors = {j: _column(v[rows]) for j, v in self._vectors.items() if j in columns}
            yield Batch(rows.start + np.arange(len(matrix)), vectors, matrix)

    def can_hold(self, added: Added) -> bool:
        return added.column == self.layout.width or added.name in self._by_row

    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        parts = [(batch.lines, batch.added) for batch in batches]
        rows = np.concatenate([np.zeros(0, np.int64), *(lines for lines, _ in parts)])
        kept: dict[str, Any] = {
            name: array.take(rows, array.shape.index(len(self._matrix)))
            if name in self._by_row
            else array
            for name, array in self._arrays.items()
        }
        for k, name in enumerate(added.names if added else ()):
            kept[name] = np.array([it for _, values in parts for it in values[k].to_pylist()])
        np.savez_compressed(stream, **kept)

    def dialect(self) -> object:
        return self  # `copy` takes its rows from this file's own arrays

    def _find_matrix(self) -> tuple[str, NDArray[Any]]:
        keys = [name for name, array in self._arrays.items() if array.ndim == 2]
        keys = [name for name in keys if name.lower() in _MATRIX_NAMES] or keys
        if len(keys) > 1:
            keys = [name for name in keys if min(self._arrays[name].shape) > 1]
        shapes = {array.shape for array in self._arrays.values()}
        if not keys and len(shapes) == 1 and len(shape := shapes.pop()) == 1:
            return "", np.empty((shape[0], 0))
        if len(keys) != 1:
            raise InputError(f"save a matrix as X and its labels as y. Found: {self._shapes()}")
        matrix = self._arrays[keys[0]]
        if matrix.dtype.kind not in "biuf":
            raise InputError(f"{keys[0]} must hold real numbers, not {matrix.dtype}")
        limits.check_features(matrix.shape[1], keys[0])
        if matrix.dtype.kind in "iu" and matrix.size:
            require_wholes_unrounded(matrix, keys[0])
        return keys[0], matrix

    def _matrix_names(self, key: str) -> list[str]:
        given = self._arrays.get("feature_names")
        if given is not None and given.shape == self._matrix.shape[1:]:
            return list(map(str, given))
        return [f"{key}{j}" for j in range(self._matrix.shape[1])]

    def _shapes(self) -> str:
        return listed([f"{name} {array.shape}" for name, array in self._arrays.items()])


def _load(file: InputFile) -> dict[str, NDArray[Any]]:
    try:
        limits.check_dense(sum(file.archive_members().values()) // 8, 1)
        with file.open_seekable() as stream, np.load(stream, allow_pickle=False) as archive:
            return {name: np.asarray(archive[name]) for name in archive.files}
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"this is no readable .npz file ({error}). Any text must be saved with astype(str)"
        ) from None


def _column(vector: NDArray[Any]) -> pa.Array:
    if vector.dtype.kind == "f":
        return pa.array(vector.astype(np.float64))
    if vector.dtype.kind in "iu":
        return pa.array(vector.astype(vector.dtype.newbyteorder("=")))
    return pa.array(vector.astype(str).tolist(), pa.string())
