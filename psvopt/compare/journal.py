"""The cells of an unfinished comparison, saved one to a line so that it can be resumed."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from psvopt._base.files.atomic import FilePath
from psvopt.compare.cells import Cell
from psvopt.errors import InputError
from psvopt.proofs.certificates import Status

Key: TypeAlias = tuple[Any, ...]  # all that a cell's figures depend on
_HEADING = json.dumps({"format": "psvopt-comparison", "version": 1}).encode()


class Journal:
    """With no path, it keeps nothing."""

    def __init__(self, path: FilePath | None) -> None:
        self.path = None if path is None else Path(path)
        self.saved: dict[Key, Cell] = {}
        text = self.path.read_bytes() if self.path and self.path.exists() else b""
        # A kill may have cut the file anywhere, and a power cut may have left zeros at its end.
        heading, *lines = text.rstrip(b"\0").splitlines() or [b""]
        if heading != _HEADING and (lines or not _HEADING.startswith(heading)):
            raise InputError(f"{path} is no journal that this psvopt can resume. Move or delete it")
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # that cell is then measured again
                row = json.loads(line)
                self.saved[tuple(row["key"])] = _cell(**row["cell"])

    def add(self, key: Key, cell: Cell) -> None:
        if self.path is None:
            return
        with self.path.open("ab" if self.saved else "wb") as file:
            line = json.dumps({"key": key, "cell": asdict(cell)}).encode()
            file.write((b"" if self.saved else _HEADING) + b"\n" + line)
        self.saved[key] = cell


def _cell(claim: str, status: str, times: list[float], **rest: Any) -> Cell:
    return Cell(claim=Status(claim), status=Status(status), times=tuple(times), **rest)
