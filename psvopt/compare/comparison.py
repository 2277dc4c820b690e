"""The outcome of `compare_solvers`."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from psvopt._base.files.compression import creating
from psvopt._base.files.spreadsheets import write_csv
from psvopt._base.pickles import migrated
from psvopt._base.text import printable
from psvopt.compare import statistics
from psvopt.compare.cells import Cell
from psvopt.compare.listings import CSV_HEADINGS, LEGEND, cell_table, csv_row, summary_table
from psvopt.compare.report import as_html
from psvopt.proofs.certificates import Status


@migrated("compare:comparison")
@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare_solvers` measured. Printing it gives the tables.

    Attributes
    ----------
    cells : tuple of Cell
        One for each model and backend.
    versions : dict
        Each backend's version, by its name and options.
    time_limit : float or None
        For one run, in seconds.
    refused : dict
        The models that could not be read, each with the cause.
    repeats : int
        The runs of each backend on each model.
    environment : str
        The versions of psvopt, Python and the libraries, and the machine.
    accuracy : float
        Within which an answer counts as solved.
    command : str
        The command that made it, if one did.
    """

    cells: tuple[Cell, ...]
    versions: dict[str, str]
    time_limit: float | None
    refused: dict[str, str]
    repeats: int = 1
    environment: str = ""
    accuracy: float = 1e-6
    command: str = ""

    @cached_property
    def summary(self) -> dict[str, statistics.Summary]:
        """Each backend's record, by its name."""
        return statistics.summarise(self.cells)

    @cached_property
    def disagreements(self) -> dict[str, str]:
        """The models on which proved answers differ, each with those answers."""
        return statistics.disagreements(self.cells)

    @property
    def unproved(self) -> list[str]:
        """The models for which none of the compared backends led to a proof of the answer."""
        proved = {c.model for c in self.cells if c.status not in (Status.UNKNOWN, Status.FEASIBLE)}
        return list(dict.fromkeys(c.model for c in self.cells if c.model not in proved))

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each cell.

        Parameters
        ----------
        path : str or path-like
        """
        rows = (csv_row(cell, cell.model in self.disagreements) for cell in self.cells)
        with creating(path) as stream:
            write_csv(stream, [CSV_HEADINGS, *rows])

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write one page that needs no other file, no script and no network.

        Parameters
        ----------
        path : str or path-like
        """
        page = as_html(self.cells, self.summary, self._alerts(), self._conditions())
        with creating(path) as stream:
            stream.write(page.encode(errors="backslashreplace"))

    def __str__(self) -> str:
        """The summary comes last, where a long table cannot push it off the screen."""
        cells, summary = cell_table(self.cells), summary_table(self.summary)
        parts = cells.aligned(), self._conditions(), summary.aligned(), LEGEND, self._alerts()
        return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the tables too."""
        printer.text(str(self))

    def __repr__(self) -> str:
        models = len(self.cells) // len(self.versions)
        return f"<Comparison of {', '.join(self.versions)} on {models:,} models>"

    def _alerts(self) -> list[str]:
        bounded = {
            cell.model: f", so none counts as solving it. A point with {cell.objective:.10g} and "
            f"the bound {cell.bound:.10g} are proved; a longer proof time may close the gap"
            for cell in self.cells
            if cell.status == Status.FEASIBLE
        }
        return [
            *(f"Proved answers DISAGREE on {m}: {text}" for m, text in self.disagreements.items()),
            *(f"No backend proved {model}{bounded.get(model, '')}" for model in self.unproved),
            *(f"Left out: {reason}" for reason in self.refused.values()),
        ]

    def _conditions(self) -> list[str]:
        solvers = "; ".join(f"{name} {version}".strip() for name, version in self.versions.items())
        limit = "none" if self.time_limit is None else f"{self.time_limit:g} s"
        models = len(self.cells) // len(self.versions)
        return [
            f"Models: {models:,}. Accuracy: {self.accuracy:g}. Time limit: {limit}. "
            f"Repeats: {self.repeats}.",
            f"Backends: {solvers}.",
            *([f"Measured with {self.environment}."] if self.environment else []),
            *([f"To repeat it: {self.command}"] if self.command else []),
        ]
