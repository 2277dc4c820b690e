"""Checking where output will go, before the work that makes it."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from psvopt._base.files.atomic import FilePath
from psvopt.errors import InputError


def require_writable(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a file that cannot or must not be written."""
    if os.fspath(path) in ("-", ""):
        raise InputError("an output needs a file's name: standard output has the summary")
    target = Path(path)
    if any(_is_same_file(source, target) for source in inputs):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name")
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"{path} is a folder. Name a file")
    folder = target.resolve().parent
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target if target.exists() else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def require_outputs(paths: Iterable[str | None], inputs: Sequence[FilePath]) -> None:
    """`require_writable` for those that are given, which must also differ."""
    given = []
    for path in filter(None, paths):
        require_writable(path, inputs)
        given.append(Path(path).resolve())
    if len(set(given)) < len(given):
        raise InputError("two outputs have the same path, so one would replace the other")


def _is_same_file(source: FilePath, target: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):  # either may be no file at all
        piped = os.fspath(source) == "-"
        status = os.fstat(sys.stdin.fileno()) if piped else Path(source).stat()
        return target.is_file() and os.path.samestat(status, target.stat())
    return False
