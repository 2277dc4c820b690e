"""The bounds that a file's RHS, RANGES and BOUNDS sections come to."""

import math
from decimal import Decimal

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.formats.models.contents import Contents, Stated
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.numerals import INFINITE_FROM, far_end


def row_bounds(contents: Contents) -> tuple[Floats, Floats]:
    """The bounds of every row. Those of type N have none, whatever RHS and RANGES say."""
    types = np.array(contents.row_types, dtype="U1")
    rhs = _filled(contents, contents.rhs, len(types), 0.0)
    lower = np.where((types == "G") | (types == "E"), rhs, -np.inf)
    upper = np.where((types == "L") | (types == "E"), rhs, np.inf)
    second = _filled(contents, contents.second_sides, len(types), np.nan)
    for row in contents.second_sides:
        (upper if types[row] == "G" else lower)[row] = second[row]
    _require_attainable(lower, upper, contents.rhs, contents.rhs, "row", contents.rows)
    for row, (width, line) in contents.ranges.items():
        if types[row] == "N":
            continue
        if math.isinf(rhs[row]):
            name = quoted(list(contents.rows)[row])
            raise LineError(line, f"the row {name} has a range but an infinite right-hand side")
        if not contents.notes.large_bounds and width.copy_abs() >= INFINITE_FROM:
            width = Decimal("Infinity").copy_sign(width)
        if types[row] == "G" or (types[row] == "E" and width > 0):
            upper[row] = far_end(float(rhs[row]), width.copy_abs())
        else:
            lower[row] = far_end(float(rhs[row]), width.copy_abs().copy_negate())
    return lower, upper


def column_bounds(contents: Contents) -> tuple[Floats, Floats]:
    lower = _filled(contents, contents.lower, len(contents.columns), 0.0)
    upper = _filled(contents, contents.upper, len(contents.columns), np.inf)
    _require_attainable(lower, upper, contents.lower, contents.upper, "column", contents.columns)
    _require_stated_floor(contents)
    upper[list(contents.integers - contents.lower.keys() - contents.upper.keys())] = 1
    for column in contents.semicontinuous:  # relaxed to the hull of 0 and the interval
        lower[column], upper[column] = min(lower[column], 0), max(upper[column], 0)
    return lower, upper


def _filled(
    contents: Contents, stated: dict[int, Stated[float]], size: int, default: float
) -> Floats:
    values = np.full(size, default)
    values[list(stated)] = [entry.value for entry in stated.values()]
    if contents.notes.large_bounds:
        return values
    return np.where(abs(values) >= INFINITE_FROM, np.copysign(np.inf, values), values)


def _require_attainable(
    lower: Floats,
    upper: Floats,
    stated_lower: dict[int, Stated[float]],
    stated_upper: dict[int, Stated[float]],
    kind: str,
    names: dict[str, int],
) -> None:
    for wrong, stated, demand in (
        (lower == np.inf, stated_lower, "at least +infinity"),
        (upper == -np.inf, stated_upper, "at most -infinity"),
    ):
        if wrong.any():
            at = int(wrong.argmax())
            name = quoted(list(names)[at])
            raise LineError(stated[at].line, f"the {kind} {name} would have to be {demand}")


def _require_stated_floor(contents: Contents) -> None:
    for column, (value, line) in contents.upper.items():
        if value < 0 and column not in contents.lower:
            raise LineError(
                line,
                f"the column {quoted(list(contents.columns)[column])} has a negative upper bound"
                " and no lower one, which readers take as either 0 or -infinity;"
                " add an MI or LO line",
            )
