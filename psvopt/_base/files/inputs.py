"""The bytes or the text of a file that the user names, as often as they are needed."""

import io
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import open_unpacked
from psvopt.errors import InputError

FREE_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_RATIO = 250
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_SAMPLE_BLOCKS, _SAMPLE_BLOCK_BYTES = 64, 2**18


def name_of_input(path: FilePath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


class InputFile:
    """A file, or a temporary copy of a pipe, since a table is read more than once.

    The path ``-`` is standard input. Up to `free_bytes`, any ratio of compression is accepted.
    """

    def __init__(self, path: FilePath, free_bytes: int = FREE_UNPACKED_BYTES) -> None:
        self.path, self._free_bytes = os.fspath(path), free_bytes
        self._stored = Path(path)
        if self.path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("nothing is piped in")
            self._store(sys.stdin.buffer)
        elif self._stored.is_dir():
            raise InputError("this is a folder. Name the files in it")
        elif not self._stored.is_file():
            with self._stored.open("rb") as pipe:
                self._store(pipe)
        else:
            self._stamp = self._current_stamp()

    def open(self) -> IO[bytes]:
        self.check_unchanged()
        return open_unpacked(self._stored, self.check_unpacked)

    def read(self, size: int = -1) -> bytes:
        """The first bytes, or all."""
        with self.open() as stream:
            return stream.read(size)

    @cached_property
    def encoding(self) -> str:
        """As chardet finds it. It names none for what is no text, which then fails as UTF-8."""
        import chardet

        with self.open() as stream:  # ASCII would tell it nothing, but for the zeros of UTF-16
            blocks = iter(partial(stream.read, _SAMPLE_BLOCK_BYTES), b"")
            telling = (block for block in blocks if b"\0" in block or not block.isascii())
            sample = b"".join(islice(telling, _SAMPLE_BLOCKS)).removesuffix(b"\x1a")  # DOS's end
        found = chardet.detect(
            sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
        )["encoding"]
        return found or "utf-8"

    def open_text(self, encoding: str | None = None, errors: str = "backslashreplace") -> TextIO:
        """With the line endings as they are. Escapes keep apart what differs in a stray byte."""
        encoding = encoding or self.encoding
        return io.TextIOWrapper(self.open(), encoding, errors, newline="")

    def open_seekable(self) -> IO[bytes]:
        stream = self.open()
        if stream.seekable():
            return stream
        with stream:
            self._store(stream)
        return self._stored.open("rb")

    @property
    def size(self) -> int:
        """In bytes, as it is stored."""
        return self._stamp[0]

    def archive_members(self) -> dict[str, int]:
        """The names and decompressed sizes of what a zip archive holds."""
        with self.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        self.check_unpacked(sum(sizes.values()))
        return sizes

    def check_unpacked(self, size: int) -> None:
        if size > max(self._free_bytes, MAX_UNPACKED_RATIO * self.size):
            raise InputError(
                f"the decompressed size is past the limit of {self._free_bytes >> 20} MiB and "
                f"{MAX_UNPACKED_RATIO} times the file's own. If that is intended, store it "
                "uncompressed"
            )

    def check_unchanged(self) -> None:
        """Row numbers from one reading mean nothing in another version of the file."""
        if self._current_stamp() != self._stamp:
            raise InputError("the file changed while it was in use")

    def _current_stamp(self) -> tuple[int, int]:
        status = self._stored.stat()
        return status.st_size, status.st_mtime_ns

    def _store(self, stream: IO[bytes]) -> None:
        with tempfile.NamedTemporaryFile(prefix="psvopt-", delete=False) as copy:
            self._stored = Path(copy.name)
            weakref.finalize(self, self._stored.unlink, missing_ok=True)
            shutil.copyfileobj(stream, copy)
        self._stamp = self._current_stamp()


@contextmanager
def naming(*paths: FilePath) -> Iterator[None]:
    """Put the file's name on whatever goes wrong while it is read."""
    name = " or ".join(map(name_of_input, paths))
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeEncodeError as error:
        text = error.object[error.start : error.end]
        raise InputError(f"{name}: its encoding has no {text!r}. Write another format") from None
    except UnicodeError as error:
        raise InputError(f"{name}: unreadable text ({error}). Give --encoding") from None
    except MemoryError:
        raise InputError(f"{name}: the data does not fit in the memory that is free") from None


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """As `naming`, where nothing is written, so that an error of the system is the input's too."""
    with naming(path):
        try:
            yield
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
