"""The tables of a comparison: for the terminal, for the report, and as CSV."""

import csv
import io
from collections.abc import Container, Sequence
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from psvopt._base.text import printable
from psvopt.compare.cells import Cell
from psvopt.compare.statistics import SHIFT_SECONDS, Summary

LEGEND = (
    f"Times are geometric means, shifted by {1000 * SHIFT_SECONDS:g} ms, of proved answers only.",
    "The ratio of solver times is to the backend with most proofs, on the models that both proved.",
)
_FORMULA_STARTS = ("=", "+", "-", "@")


class Listing(NamedTuple):
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    numeric: range  # the columns to align on the right


def cell_table(cells: Sequence[Cell]) -> Listing:
    headings = ("model", "backend", "claim", "proof", "status", "objective", "residual")
    rows = [
        (
            *(printable(c.model), printable(c.backend), c.claim, c.outcome, c.status),
            *(_number(c.objective, ".10g"), _number(c.residual, ".1e")),
            *map(_milliseconds, (c.solve_seconds, c.recovery_seconds, c.check_seconds)),
            printable(c.note),
        )
        for c in cells
    ]
    return Listing((*headings, "solve ms", "recover ms", "check ms", "note"), rows, range(5, 10))


def summary_table(summary: dict[str, Summary]) -> Listing:
    headings = ("backend", "proved", "held", "recovered", "unproved", "wrong claims")
    rows = [
        (
            printable(name),
            *(f"{n:,}" for n in (s.proved, s.held, s.recovered, s.unproved, s.wrong_claims)),
            *(_milliseconds(s.seconds), _milliseconds(s.check_seconds), _number(s.ratio, ".2f")),
        )
        for name, s in summary.items()
    ]
    return Listing((*headings, "solver ms", "check ms", "ratio"), rows, range(1, 9))


def as_text(cells: Sequence[Cell], summary: dict[str, Summary], alerts: list[str]) -> str:
    """The summary comes last, where a long table cannot push it off the screen."""
    parts = aligned(cell_table(cells)), aligned(summary_table(summary)), LEGEND, alerts
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def as_csv(cells: Sequence[Cell], disputed: Container[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*(field.name for field in fields(Cell)), "disagreement"])
    for cell in cells:
        writer.writerow([*map(_inert, asdict(cell).values()), int(cell.model in disputed)])
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def aligned(table: Listing) -> list[str]:
    rows = [table.headings, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if j in table.numeric else '<'}{width}" for j, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def _milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1000 * seconds:,.3f}"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value + 0.0, form)
