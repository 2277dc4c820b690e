"""The tables of a comparison: for the terminal, for the report, and as CSV."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from psvopt._base.text import printable
from psvopt.compare.cells import Cell
from psvopt.compare.statistics import ACCURACIES, MIN_REPEATS, SHIFT_SECONDS, Summary
from psvopt.proofs.certificates import Status

LEGEND = (
    "Solved counts the solver's own answers to the unscaled models that a proof confirms.",
    f"The rank is by that, then by time if {MIN_REPEATS} or more repeats show a lead beyond their "
    "spread. A tie has =.",
    f"Times are geometric means, shifted by {1000 * SHIFT_SECONDS:g} ms, over the solved models.",
    "The ratio of solver times is to the backend that solved most, on the models that both solved.",
    "A certificate held, or was recovered, in psvopt's own solve. That has no part in the rank.",
)
_CSV_FIELDS = (
    *("model", "backend", "outcome", "claim", "status", "objective", "residual"),
    *("solve_seconds", "recovery_seconds", "check_seconds", "note", "disagreement"),
    *("distance", "iterations", "peak_bytes", "runs", "seconds", "spread_seconds"),
    *("translation_seconds", "own_objective", "primal_residual", "dual_residual", "duality_gap"),
    *("error", "solved"),
)
_LEVELS = {f"{accuracy:.0e}".replace("-0", "-"): accuracy for accuracy in ACCURACIES}
CSV_HEADINGS = (*_CSV_FIELDS, *(f"success_{level}" for level in _LEVELS), "integrality", "bound")


class Listing(NamedTuple):
    rows: list[dict[str, str]]  # each entry under its heading
    numeric: range  # the columns to align on the right

    def aligned(self) -> list[str]:
        rows = [list(self.rows[0]), *(list(map(printable, row.values())) for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        formats = [f"{'>' if j in self.numeric else '<'}{width}" for j, width in enumerate(widths)]
        return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def cell_table(cells: Sequence[Cell]) -> Listing:
    rows = [
        {
            "model": cell.model,
            "backend": cell.backend,
            "claim": cell.claim,
            "solved": "yes" if cell.solved else "?" if _is_open(cell) else "no",
            "own objective": number(cell.own_objective, ".10g"),
            "primal residual": number(cell.primal_residual, ".1e"),
            "dual residual": number(cell.dual_residual, ".1e"),
            "duality gap": number(cell.duality_gap, ".1e"),
            "integrality": number(cell.integrality, ".1e"),
            "error": number(cell.error, ".1e"),
            "solver ms": _milliseconds(cell.solve_seconds),
            "translation ms": _milliseconds(cell.translation_seconds),
            "iterations": number(cell.iterations, ",.0f"),
            "certificate": cell.outcome,
            "note": "" if cell.solved and cell.proved else cell.note,
        }
        for cell in cells
    ]
    for heading in ("dual residual", "duality gap", "integrality"):
        if all(row[heading] == "-" for row in rows):
            for row in rows:
                del row[heading]
    return Listing(rows, range(4, len(rows[0]) - 2))


def _is_open(cell: Cell) -> bool:
    """It gave an answer, which no proof confirms or refutes."""
    return cell.error is None and cell.claim != Status.UNKNOWN


def summary_table(summary: dict[str, Summary]) -> Listing:
    ranks = [record.rank for record in summary.values()]
    rows = [
        {
            "backend": name,
            "rank": "=" * (ranks.count(record.rank) > 1) + str(record.rank),
            "solved": f"{record.solved:,}",
            **{f"at {level}": f"{record.success_rates[it]:.0%}" for level, it in _LEVELS.items()},
            "wrong claims": f"{record.wrong_claims:,}",
            "solver ms": _milliseconds(record.seconds),
            "spread ms": _milliseconds(record.spread_seconds),
            "ratio": number(record.ratio, ".2f"),
            "translation ms": _milliseconds(record.translation_seconds),
            "peak MB": number(record.peak_bytes, ",.0f", 1e-6),
            "held": f"{record.held:,}",
            "recovered": f"{record.recovered:,}",
        }
        for name, record in summary.items()
    ]
    return Listing(rows, range(1, len(rows[0])))


def csv_row(cell: Cell, is_disputed: bool) -> list[Any]:
    """The mean of a column of successes, over one backend's rows, is its success rate."""
    derived = {
        "disagreement": int(is_disputed),
        "runs": len(cell.times) or None,
        "seconds": cell.solve_seconds,
        "solved": int(cell.solved),
    }
    values = [derived[name] if name in derived else getattr(cell, name) for name in _CSV_FIELDS]
    values += [int(cell.is_within(accuracy)) for accuracy in ACCURACIES]
    values += [cell.integrality, cell.bound]
    return [printable(value) if isinstance(value, str) else value for value in values]


def number(value: float | None, form: str, unit: float = 1) -> str:
    return "-" if value is None else format(value * unit + 0.0, form)


def _milliseconds(seconds: float | None) -> str:
    return number(seconds, ",.3f", 1000)
