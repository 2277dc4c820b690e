"""gzip, bzip2 and xz: known by their content when read, and by the file's name when written."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from zlib_ng import gzip_ng, zlib_ng

from psvopt._base.files.atomic import FilePath, replacing
from psvopt.errors import InputError

_PACKERS: dict[str, Callable[..., Any]] = {
    # With no name or time inside, equal contents give equal bytes.
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# A table is read several times, and zlib-ng unpacks it about twice as fast as zlib.
_BY_SIGNATURE = {rb"\x1f\x8b": gzip_ng, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_DAMAGE: Any = EOFError, OSError, zlib_ng.error, lzma.LZMAError


def format_suffix(path: FilePath) -> str:
    """The extension that tells the format: ``.csv`` for ``DATA.CSV.gz``."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _PACKERS else name.suffix


def open_unpacked(path: Path, check_size: Callable[[int], None]) -> IO[bytes]:
    """The bytes of a regular file, decompressed if need be."""
    with path.open("rb") as stream:
        start = stream.read(10)
    for signature, library in _BY_SIGNATURE.items():
        if re.match(signature, start):
            return io.BufferedReader(_Unpacked(library.open(path), check_size))
    return path.open("rb")


@contextmanager
def creating(path: FilePath) -> Iterator[IO[bytes]]:
    """As `replacing`, but compressed if the name asks for it."""
    packer = _PACKERS.get(Path(path).suffix.lower())
    with replacing(path) as stream:
        if packer is None:
            yield stream
            return
        with tempfile.TemporaryFile() as plain:  # the writers of zip archives need to seek
            yield plain
            plain.seek(0)
            with packer(stream, "wb") as packed:
                shutil.copyfileobj(plain, packed)


class _Unpacked(io.RawIOBase):
    """A decompressing stream that stops at the size limit."""

    def __init__(self, stream: Any, check_size: Callable[[int], None]) -> None:
        self._stream, self._check_size, self._size = stream, check_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except _DAMAGE as error:
            raise InputError(f"the compressed data is damaged or cut short ({error})") from None
        self._size += count
        self._check_size(self._size)
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()
