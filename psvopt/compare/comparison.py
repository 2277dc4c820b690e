"""The outcome of `compare_solvers`."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from psvopt._base.files.compression import creating
from psvopt.compare import listings, statistics
from psvopt.compare.cells import Cell
from psvopt.compare.report import as_html


@dataclass(frozen=True, repr=False)
class Comparison:
    """One cell for each model and backend. Printing it gives the tables."""

    cells: tuple[Cell, ...]
    versions: dict[str, str]
    time_limit: float | None
    refused: dict[str, str]  # the models that could not be read, each with the cause

    @cached_property
    def summary(self) -> dict[str, statistics.Summary]:
        return statistics.summarise(self.cells)

    @cached_property
    def disagreements(self) -> dict[str, str]:
        """The models on which proved answers differ, each with those answers."""
        return statistics.disagreements(self.cells)

    @property
    def unproved(self) -> list[str]:
        """The models for which no backend has a proof."""
        proved = {cell.model for cell in self.cells if cell.proved}
        return list(dict.fromkeys(c.model for c in self.cells if c.model not in proved))

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        _write(path, listings.as_csv(self.cells, self.disagreements))

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """One page that needs no other file, no script and no network."""
        _write(path, as_html(self.cells, self.summary, self._alerts(), self._conditions()))

    def __str__(self) -> str:
        return listings.as_text(self.cells, self.summary, self._alerts())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the tables too."""
        printer.text(str(self))

    def __repr__(self) -> str:
        models = len(self.cells) // len(self.versions)
        return f"<Comparison of {', '.join(self.versions)} on {models:,} models>"

    def _alerts(self) -> list[str]:
        return [
            *(f"Proved answers DISAGREE on {m}: {text}" for m, text in self.disagreements.items()),
            *(f"No backend proved {model}" for model in self.unproved),
            *(f"Left out: {reason}" for reason in self.refused.values()),
        ]

    def _conditions(self) -> str:
        solvers = ", ".join(f"{name} {version}".strip() for name, version in self.versions.items())
        limit = "none" if self.time_limit is None else f"{self.time_limit:g} s"
        models = len(self.cells) // len(self.versions)
        return f"Models: {models:,}. Time limit: {limit}. Backends: {solvers}."


def _write(path: str | os.PathLike[str], text: str) -> None:
    with creating(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
