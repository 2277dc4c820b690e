"""The data lines of each section, taken one at a time as lists of fields."""

import math
from collections.abc import Callable
from decimal import Decimal

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.models.contents import Contents, Stated, Value
from psvopt.formats.models.faults import UNSUPPORTED, LineError, quoted
from psvopt.formats.models.notes import Note
from psvopt.formats.models.numerals import decimal, is_numeral, number

_SENSES = {
    stem + ending: stem == "MAX"
    for stem in ("MIN", "MAX")
    for ending in ("", "IMIZE", "IMISE", "IMUM")
}
# The sides that each type of bound sets. None stands for the value on the line.
_BOUNDS: dict[str, dict[str, float | None]] = {
    **{kind: {"lower": None} for kind in ("LO", "LI")},
    **{kind: {"upper": None} for kind in ("UP", "UI", "SC", "SI")},
    "FX": {"lower": None, "upper": None},
    "MI": {"lower": -math.inf},
    "PL": {"upper": math.inf},
    "FR": {"lower": -math.inf, "upper": math.inf},
    "BV": {"lower": 0.0, "upper": 1.0},
}


class Records:
    """Fills `contents`. The parser keeps `line` and `section` current, for faults to name."""

    def __init__(self) -> None:
        self.contents = Contents()
        self.line, self.section = 0, ""
        self._objective: Stated[str] | None = None
        self._types: list[str] = []  # of the rows
        self._rhs: dict[int, Stated[float]] = {}
        self._ranges: dict[int, Stated[Decimal]] = {}
        self._last_column = ""
        self._among_integers = False
        self._vectors: dict[str, list[str]] = {}  # by section, in order of appearance
        self._last_vector: dict[str, str] = {}

    def sense(self, fields: list[str]) -> None:
        maximize = _SENSES.get(" ".join(fields).upper())
        if maximize is None:
            raise InputError(f"OBJSENSE must be MIN or MAX, not {quoted(' '.join(fields))}")
        if self.contents.maximize not in (None, maximize):
            raise InputError("OBJSENSE gives both MIN and MAX")
        self.contents.maximize = maximize

    def objective(self, fields: list[str]) -> None:
        if self._objective:
            raise InputError("OBJNAME names more than one row")
        self._objective = Stated(" ".join(fields), self.line)

    def row(self, fields: list[str]) -> None:
        if len(fields) != 2 or not fields[1]:
            raise self._misshapen("a type and a name", fields)
        kind, name = fields[0].upper(), fields[1]
        if kind not in ("N", "L", "G", "E"):
            raise InputError(f"the row type {quoted(fields[0])} is none of N, L, G and E")
        if name in self.contents.rows:
            raise InputError(f"the row {quoted(name)} is declared twice")
        self.contents.rows.add(name)
        self._types.append(kind)

    def column(self, fields: list[str]) -> None:
        contents, rows = self.contents, self.contents.rows
        if len(fields) > 2 and fields[1] not in rows and _unquoted(fields[1]) == "MARKER":
            return self._marker(_unquoted(fields[-1]))
        if len(fields) < 3 or not len(fields) % 2:
            raise self._misshapen("a column, then pairs of a row and a value", fields)
        name = self._last_column = fields[0] or self._last_column
        if not name:
            raise InputError("the first column has no name")
        column = contents.columns.add(name)
        if self._among_integers:
            contents.integer.add(column)
        for at in range(1, len(fields), 2):
            row, value = rows[fields[at]], self._coefficient(fields[at + 1])
            contents.matrix.add(row, column, value, self.line)

    def rhs(self, fields: list[str]) -> None:
        self._set_rows(self._rhs, fields, self._side, "right-hand side of row")

    def width(self, fields: list[str]) -> None:
        self._set_rows(self._ranges, fields, decimal, "range of row")

    def bound(self, fields: list[str]) -> None:
        kind, rest, columns = fields[0].upper(), fields[1:], self.contents.columns
        if kind not in _BOUNDS:
            raise InputError(f"{quoted(fields[0])} is not a type of bound")
        needs_value = None in _BOUNDS[kind].values()
        if len(rest) == 2 and is_numeral(rest[1]):  # is the vector left out, or the value?
            rest = [""] * (needs_value or (rest[0] in columns and rest[1] not in columns)) + rest
        vector, *rest = rest if len(rest) > 1 else ["", *rest]
        if not 1 + needs_value <= len(rest) <= 2:
            raise self._misshapen(f"{kind}, a name, a column{' and a value' * needs_value}", fields)
        given = self._side(rest[1]) if rest[1:] else 0.0  # some writers add a needless one
        column = columns[rest[0]]
        if not self._is_first_vector(vector):
            return
        if kind in ("LI", "UI", "BV", "SI"):
            self.contents.integer.add(column)
        if kind in ("SC", "SI"):
            self.contents.semicontinuous.setdefault(column, self.line)
        for side, value in _BOUNDS[kind].items():
            value = given if value is None else value
            what = f"{side} bound of column"
            self._set_once(getattr(columns, side), column, value, what, rest[0])

    def product(self, fields: list[str]) -> None:
        if len(fields) < 3 or not len(fields) % 2:
            raise self._misshapen("two columns and a value", fields)
        columns, hessian = self.contents.columns, self.contents.hessian
        for name, text in zip(fields[1::2], fields[2::2], strict=True):
            i, j, value = columns[fields[0]], columns[name], self._coefficient(text)
            hessian.add(i, j, value, self.line)
            if i != j and self.section != "QMATRIX":  # the others list one triangle
                hessian.add(j, i, value, self.line)

    def objective_row(self) -> int | None:
        """The row that OBJNAME gives, or else the first of type N."""
        if self._objective:
            return self.contents.rows.get(self._objective.value)
        return self._types.index("N") if "N" in self._types else None

    def finish(self) -> Contents:
        """Work out the objective and the bounds that depend on several lines."""
        contents, columns = self.contents, self.contents.columns
        contents.objective = objective = self.objective_row()
        if self._objective and (objective is None or self._types[objective] != "N"):
            name, line = self._objective
            raise LineError(line, f"OBJNAME gives {quoted(name)}, which is not a row of type N")
        for row, kind in enumerate(self._types):
            self._finish_row(row, kind, self._rhs.get(row) or Stated(0.0, 0))
        for column, (value, line) in columns.upper.items():
            if value < 0 and column not in columns.lower:
                raise LineError(
                    line,
                    f"{columns.called(column)} has a negative upper bound and no lower one, which"
                    " readers take as either 0 or -infinity; add an MI or LO line",
                )
        for column in contents.integer - columns.lower.keys() - columns.upper.keys():
            columns.upper[column] = Stated(1.0, 0)
        return contents

    def _finish_row(self, row: int, kind: str, rhs: Stated[float]) -> None:
        contents, rows = self.contents, self.contents.rows
        rows.limit(row, kind, rhs)
        if row == contents.objective:
            if math.isinf(rhs.value):
                raise LineError(rhs.line, "the objective's constant is infinite")
            contents.offset = 0.0 - rhs.value
        elif kind == "N":
            contents.spare_rows += [row] * (Note.FREE_ROWS not in contents.notes)
        elif row in self._ranges:
            width, line = self._ranges[row]
            if abs(rhs.value) >= contents.infinite_from:
                cause = "has a range but an infinite right-hand side"
                raise LineError(line, f"{rows.called(row)} {cause}")
            sign = 1 if kind == "G" or (kind == "E" and width > 0) else -1
            if width.copy_abs() >= contents.infinite_from:
                end = sign * math.inf
            else:
                end = contents.moved_side(rhs.value, width.copy_sign(sign), line)
            rows.limit(row, "L" if sign > 0 else "G", Stated(end, line))

    def _side(self, text: str) -> float:
        return self.contents.side(number(text), text, self.line)

    def _coefficient(self, text: str) -> float:
        if abs(value := number(text)) >= FLOATS_HOLD_WHOLES_BELOW:
            if math.isinf(value):
                raise InputError(f"the coefficient {quoted(text)} is infinite")
            self.contents.note_rounding(text, self.line)
        return value

    def _marker(self, kind: str) -> None:
        if kind.startswith("SOS"):
            raise InputError(f"the file has {UNSUPPORTED['SOS']}, which psvopt does not solve")
        if kind not in ("INTORG", "INTEND"):
            raise InputError(f"the marker {quoted(kind)} is neither 'INTORG' nor 'INTEND'")
        self._among_integers = kind == "INTORG"

    def _set_rows(
        self,
        values: dict[int, Stated[Value]],
        fields: list[str],
        convert: Callable[[str], Value],
        what: str,
    ) -> None:
        # Counting the fields, unlike looking at them, is not misled by names that are numbers.
        vector, *pairs = fields if len(fields) % 2 else ["", *fields]
        rows = self.contents.rows
        if not pairs or (pairs[0] not in rows and pairs[-1] in rows):
            raise self._misshapen("a name, then pairs of a row and a value", fields)
        for name, text in zip(pairs[::2], pairs[1::2], strict=True):
            row, value = rows[name], convert(text)
            if self._is_first_vector(vector):
                self._set_once(values, row, value, what, name)

    def _is_first_vector(self, name: str) -> bool:
        name = self._last_vector[self.section] = name or self._last_vector.get(self.section, "")
        seen = self._vectors.setdefault(self.section, [name])
        if name != seen[0] and len(seen) == 1:
            seen.append(name)
            doubt = f"{self.section} holds more than one vector, and only {quoted(seen[0])} is used"
            self.contents.doubts.append(Stated(doubt, self.line))
        return name == seen[0]

    def _set_once(
        self, values: dict[int, Stated[Value]], key: int, value: Value, what: str, name: str
    ) -> None:
        first = values.setdefault(key, Stated(value, self.line))
        if first.value != value:
            raise InputError(
                f"the {what} {quoted(name)} is {value} here but {first.value} on line"
                f" {first.line}, and readers disagree on which counts"
            )

    def _misshapen(self, shape: str, fields: list[str]) -> InputError:
        found = quoted(" ".join(fields).strip())
        return InputError(f"a line of {self.section} needs {shape}, not {found}")


def _unquoted(text: str) -> str:
    return text.strip("'\"").upper()
