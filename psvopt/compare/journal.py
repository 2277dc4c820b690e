"""The cells of an unfinished comparison, saved one to a line so that it can be resumed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from psvopt._base.files.atomic import FilePath
from psvopt.compare.cells import Cell
from psvopt.errors import InputError
from psvopt.proofs.certificates import Status

Key: TypeAlias = tuple[Any, ...]  # all that a cell's figures depend on
_HEADING = {"format": "psvopt-comparison", "version": 1}


class Journal:
    """With no path, it keeps nothing."""

    def __init__(self, path: FilePath | None) -> None:
        self.path = None if path is None else Path(path)
        self.saved: dict[Key, Cell] = {}
        if self.path and self.path.exists() and self.path.stat().st_size:
            self.saved = dict(_read(self.path))

    def add(self, key: Key, cell: Cell) -> None:
        if self.path is None:
            return
        with self.path.open("a", encoding="ascii") as file:
            heading = "" if file.tell() else json.dumps(_HEADING)
            # The line break comes first, since a kill may have cut the last line short.
            file.write(f"{heading}\n{json.dumps({'key': key, 'cell': asdict(cell)})}")

    def remove(self) -> None:
        if self.path is not None:
            self.path.unlink(missing_ok=True)


def _read(path: Path) -> Iterator[tuple[Key, Cell]]:
    heading, *lines = path.read_bytes().splitlines()
    if heading != json.dumps(_HEADING).encode():
        raise InputError(f"{path} is no journal that this psvopt can resume. Move or delete it")
    for line in lines:
        with suppress(ValueError, TypeError, KeyError):  # that cell is then measured again
            row = json.loads(line)
            fields = row["cell"] | {name: Status(row["cell"][name]) for name in ("claim", "status")}
            yield tuple(row["key"]), Cell(**fields | {"times": tuple(fields["times"])})
