"""gzip, bzip2 and xz: known by their content when read, and by the file's name when written."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from zlib_ng import gzip_ng, zlib_ng

from psvopt._base.files.atomic import FilePath, replacing
from psvopt.errors import InputError

FREE_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_RATIO = 250
_BY_SUFFIX: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
# A table is read several times, and zlib-ng unpacks it about twice as fast as zlib.
_BY_SIGNATURE = {rb"\x1f\x8b": gzip_ng, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_DAMAGE: Any = EOFError, OSError, zlib_ng.error, lzma.LZMAError


def format_suffix(path: FilePath) -> str:
    """The extension that tells the format: ``.csv`` for ``DATA.CSV.gz``."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _BY_SUFFIX else name.suffix


def open_unpacked(path: Path, free_bytes: int = FREE_UNPACKED_BYTES) -> IO[bytes]:
    """The bytes of a regular file, decompressed if need be."""
    with path.open("rb") as stream:
        start = stream.read(10)
    for signature, library in _BY_SIGNATURE.items():
        if re.match(signature, start):
            return io.BufferedReader(_Unpacked(library.open(path), path.stat().st_size, free_bytes))
    return path.open("rb")


def check_unpacked(size: int, packed_size: int, free_bytes: int) -> None:
    if size > max(free_bytes, MAX_UNPACKED_RATIO * packed_size):
        raise InputError(
            f"the decompressed size is past the limit of {free_bytes // 2**20} MiB and "
            f"{MAX_UNPACKED_RATIO} times the file's own. If that is intended, store it uncompressed"
        )


@contextmanager
def creating(path: FilePath) -> Iterator[IO[bytes]]:
    """As `replacing`, but compressed if the name asks for it."""
    library = _BY_SUFFIX.get(Path(path).suffix.lower())
    with replacing(path) as stream:
        if library is None:
            yield stream
            return
        with tempfile.TemporaryFile() as plain:  # the writers of zip archives need to seek
            yield plain
            plain.seek(0)
            with _packing(library, stream) as packed:
                shutil.copyfileobj(plain, packed)


def _packing(library: Any, stream: IO[bytes]) -> Any:
    if library is gzip:  # with no name or time inside, equal contents give equal bytes
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
    return library.open(stream, "wb")


class _Unpacked(io.RawIOBase):
    """A decompressing stream that stops at the size limit."""

    def __init__(self, stream: Any, packed_size: int, free_bytes: int) -> None:
        self._stream, self._limits, self._size = stream, (packed_size, free_bytes), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except _DAMAGE as error:
            raise InputError(f"the compressed data is damaged or cut short ({error})") from None
        self._size += count
        check_unpacked(self._size, *self._limits)
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()
