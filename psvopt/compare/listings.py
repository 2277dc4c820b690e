"""The tables of a comparison: for the terminal, for the report, and as CSV."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import creating, format_suffix
from psvopt._base.files.spreadsheets import write_csv
from psvopt._base.text import printable
from psvopt.compare.cells import Cell
from psvopt.compare.statistics import FEWEST_REPEATS, SHIFT_SECONDS, Summary

LEGEND = (
    f"Times are geometric means, shifted by {1000 * SHIFT_SECONDS:g} ms, of proved answers only.",
    "The ratio of solver times is to the backend with most proofs, on the models that both proved.",
    f"The rank is by proofs, then by time if {FEWEST_REPEATS} or more repeats show a lead beyond "
    "their spread. A tie has =.",
    "The distance is how far the solver's own answer was from a proof.",
)
_CSV_COLUMNS = (
    *("model", "backend", "outcome", "claim", "status", "objective", "residual"),
    *("solve_seconds", "recovery_seconds", "check_seconds", "note", "disagreement"),
    *("distance", "iterations", "peak_bytes", "runs", "seconds", "spread_seconds"),
)


class Listing(NamedTuple):
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    numeric: range  # the columns to align on the right


def cell_table(cells: Sequence[Cell]) -> Listing:
    columns = [
        {
            "model": printable(cell.model),
            "backend": printable(cell.backend),
            "claim": cell.claim,
            "proof": cell.outcome,
            "status": cell.status,
            "objective": _number(cell.objective, ".10g"),
            "residual": _number(cell.residual, ".1e"),
            "distance": _number(cell.distance, ".1e"),
            "solve ms": _milliseconds(cell.solve_seconds),
            "spread ms": _milliseconds(cell.spread_seconds),
            "recover ms": _milliseconds(cell.recovery_seconds),
            "check ms": _milliseconds(cell.check_seconds),
            "iterations": _number(cell.iterations, ",.0f"),
            "peak MB": _megabytes(cell.peak_bytes),
            "note": printable(cell.note),
        }
        for cell in cells
    ]
    return _listing(columns, first_number=5, last_texts=1)


def summary_table(summary: dict[str, Summary]) -> Listing:
    ranks = [record.rank for record in summary.values()]
    columns = [
        {
            "backend": printable(name),
            "proved": f"{record.proved:,}",
            "held": f"{record.held:,}",
            "recovered": f"{record.recovered:,}",
            "unproved": f"{record.unproved:,}",
            "wrong claims": f"{record.wrong_claims:,}",
            "solver ms": _milliseconds(record.seconds),
            "spread ms": _milliseconds(record.spread_seconds),
            "check ms": _milliseconds(record.check_seconds),
            "ratio": _number(record.ratio, ".2f"),
            "rank": "=" * (ranks.count(record.rank) > 1) + _number(record.rank, ".0f"),
            "median distance": _number(record.median_distance, ".1e"),
            "worst": _number(record.worst_distance, ".1e"),
            "peak MB": _megabytes(record.peak_bytes),
        }
        for name, record in summary.items()
    ]
    return _listing(columns, first_number=1, last_texts=0)


def as_text(
    cells: Sequence[Cell], summary: dict[str, Summary], alerts: list[str], conditions: list[str]
) -> str:
    """The summary comes last, where a long table cannot push it off the screen."""
    parts = aligned(cell_table(cells)), conditions, aligned(summary_table(summary)), LEGEND, alerts
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def write_cells(path: FilePath, cells: Sequence[Cell], disputed: Container[str]) -> None:
    with creating(path) as stream:
        write_csv(stream, [_CSV_COLUMNS, *(_csv_row(c, int(c.model in disputed)) for c in cells)])


class GrowingCsv:
    """Gets each row as it finishes, with `disagreement` still empty. It must be a plain file."""

    def __init__(self, path: FilePath | None) -> None:
        self._path, self._is_started = None if path is None else Path(path), False

    def add(self, cell: Cell) -> None:
        path = self._path
        if not path or format_suffix(path) != path.suffix.lower():
            return
        if path.is_file() or not path.exists():
            with path.open("ab" if self._is_started else "wb") as stream:
                write_csv(stream, [_CSV_COLUMNS, _csv_row(cell, None)][self._is_started :])
            self._is_started = True


def _csv_row(cell: Cell, disagreement: int | None) -> list[Any]:
    seconds = None if cell.solve_seconds is None else cell.seconds
    derived = {"disagreement": disagreement, "runs": len(cell.times) or None, "seconds": seconds}
    values = (derived[name] if name in derived else getattr(cell, name) for name in _CSV_COLUMNS)
    return [printable(value) if isinstance(value, str) else value for value in values]


def _listing(rows: list[dict[str, str]], first_number: int, last_texts: int) -> Listing:
    """A single run has no spread, so that column is left out."""
    has_spread = any(row["spread ms"] != "-" for row in rows)
    headings = tuple(name for name in rows[0] if has_spread or name != "spread ms")
    lines = [tuple(row[name] for name in headings) for row in rows]
    return Listing(headings, lines, range(first_number, len(headings) - last_texts))


def aligned(table: Listing) -> list[str]:
    rows = [table.headings, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if j in table.numeric else '<'}{width}" for j, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def _milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1000 * seconds:,.3f}"


def _megabytes(size: int | None) -> str:
    return "-" if size is None else f"{size / 1e6:,.0f}"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value + 0.0, form)
