"""The data lines of each section, taken one at a time as lists of fields."""

import math
from collections.abc import Callable

from psvopt.errors import InputError
from psvopt.formats.models.contents import Contents, Stated, Value
from psvopt.formats.models.faults import quoted
from psvopt.formats.models.numerals import coefficient, decimal, is_numeral, number

_SENSES = {
    stem + ending: stem == "MAX"
    for stem in ("MIN", "MAX")
    for ending in ("", "IMIZE", "IMISE", "IMUM")
}
_ROW_TYPES = ("N", "L", "G", "E")
_SIDES_SET_BY_VALUE = {
    "LO": ("lower",),
    "LI": ("lower",),
    "UP": ("upper",),
    "UI": ("upper",),
    "SC": ("upper",),
    "SI": ("upper",),
    "FX": ("lower", "upper"),
}
_SIDES_SET_BY_TYPE = {
    "MI": {"lower": -math.inf},
    "PL": {"upper": math.inf},
    "FR": {"lower": -math.inf, "upper": math.inf},
    "BV": {"lower": 0.0, "upper": 1.0},
}
_DISCRETE = {
    "LI": "integer",
    "UI": "integer",
    "BV": "a binary integer",
    "SC": "semi-continuous",
    "SI": "semi-continuous and integer",
}


class Records:
    """Fills `contents`. The caller keeps `line` current, and adds it to any error."""

    def __init__(self) -> None:
        self.contents = Contents()
        self.line = 0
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
        if self.contents.objective:
            raise InputError("OBJNAME names more than one row")
        self.contents.objective = Stated(" ".join(fields), self.line)

    def reference(self, fields: list[str]) -> None:
        """REFROW orders special ordered sets, and means nothing to a model that has none."""

    def row(self, fields: list[str]) -> None:
        if len(fields) != 2 or not fields[1]:
            raise _misshapen("ROWS", "a type and a name", fields)
        kind, name = fields[0].upper(), fields[1]
        if kind not in _ROW_TYPES:
            raise InputError(f"the row type {quoted(fields[0])} is none of N, L, G and E")
        if name in self.contents.rows:
            raise InputError(f"the row {quoted(name)} is declared twice")
        self.contents.rows[name] = len(self.contents.rows)
        self.contents.row_types.append(kind)

    def column(self, fields: list[str]) -> None:
        contents = self.contents
        if len(fields) > 2 and fields[1] not in contents.rows and _is_marker(fields[1]):
            return self._marker(fields[-1])
        if len(fields) < 3 or not len(fields) % 2:
            raise _misshapen("COLUMNS", "a column, then pairs of a row and a value", fields)
        name = self._last_column = fields[0] or self._last_column
        if not name:
            raise InputError("the first column has no name")
        column = contents.columns.setdefault(name, len(contents.columns))
        if self._among_integers:
            contents.discrete.setdefault(column, Stated("integer", self.line))
            contents.integers.add(column)
        for at in range(1, len(fields), 2):
            row = self._row_number(fields[at])
            contents.matrix.add(row, column, coefficient(fields[at + 1]), self.line)

    def rhs(self, fields: list[str]) -> None:
        for name, row, value in self._row_values("RHS", fields, number):
            self._set_once(self.contents.rhs, row, value, "right-hand side of row", name)

    def width(self, fields: list[str]) -> None:
        for name, row, value in self._row_values("RANGES", fields, decimal):
            self._set_once(self.contents.ranges, row, value, "range of row", name)

    def bound(self, fields: list[str]) -> None:
        kind = fields[0].upper()
        vector, name, sides = self._bound_parts(kind, fields)
        column = self._column_number(name)
        if not self._is_first_vector("BOUNDS", vector):
            return
        if kind in _DISCRETE:
            self.contents.discrete.setdefault(column, Stated(_DISCRETE[kind], self.line))
        if kind in ("SC", "SI"):
            self.contents.semicontinuous.add(column)
        for side, value in sides.items():
            bounds = getattr(self.contents, side)
            self._set_once(bounds, column, value, f"{side} bound of column", name)

    def product(self, fields: list[str]) -> None:
        if len(fields) < 3 or not len(fields) % 2:
            raise _misshapen("a quadratic section", "two columns and a value", fields)
        first = self._column_number(fields[0])
        for name, text in zip(fields[1::2], fields[2::2], strict=True):
            second = self._column_number(name)
            self.contents.hessian.add(first, second, coefficient(text), self.line)

    def doubt(self, message: str) -> None:
        self.contents.doubts.append(Stated(message, self.line))

    def _marker(self, text: str) -> None:
        kind = text.strip("'\"").upper()
        if kind.startswith("SOS"):
            raise InputError("special ordered sets (SOS) are not part of an LP or a convex QP")
        if kind not in ("INTORG", "INTEND"):
            raise InputError(f"the marker {quoted(text)} is neither 'INTORG' nor 'INTEND'")
        self._among_integers = kind == "INTORG"

    def _row_values(
        self, section: str, fields: list[str], convert: Callable[[str], Value]
    ) -> list[tuple[str, int, Value]]:
        """The name, number and value of each row on the line, unless its vector is unused."""
        # Counting the fields, unlike looking at them, is not misled by names that are numbers.
        vector, *pairs = fields if len(fields) % 2 else ["", *fields]
        rows = self.contents.rows
        if not pairs or (pairs[0] not in rows and pairs[-1] in rows):
            raise _misshapen(section, "a name, then pairs of a row and a value", fields)
        values = [
            (name, self._row_number(name), convert(text))
            for name, text in zip(pairs[::2], pairs[1::2], strict=True)
        ]
        return values if self._is_first_vector(section, vector) else []

    def _bound_parts(self, kind: str, fields: list[str]) -> tuple[str, str, dict[str, float]]:
        """The vector, the column, and the value of each side that the line sets."""
        rest, columns = fields[1:], self.contents.columns
        if kind in _SIDES_SET_BY_VALUE:
            if len(rest) == 2 and is_numeral(rest[1]):
                rest = ["", *rest]
            if len(rest) != 3:
                raise _misshapen("BOUNDS", f"{kind}, a name, a column and a value", fields)
            return rest[0], rest[1], dict.fromkeys(_SIDES_SET_BY_VALUE[kind], number(rest[2]))
        if kind not in _SIDES_SET_BY_TYPE:
            raise InputError(f"{quoted(fields[0])} is not a type of bound")
        if len(rest) == 1 or (len(rest) == 2 and rest[0] in columns and rest[1] not in columns):
            rest = ["", *rest]
        if len(rest) not in (2, 3):
            raise _misshapen("BOUNDS", f"{kind}, a name and a column", fields)
        if len(rest) == 3:
            number(rest[2])  # some writers add a value, which means nothing
        return rest[0], rest[1], _SIDES_SET_BY_TYPE[kind]

    def _is_first_vector(self, section: str, name: str) -> bool:
        name = self._last_vector[section] = name or self._last_vector.get(section, "")
        seen = self._vectors.setdefault(section, [name])
        if name != seen[0] and len(seen) == 1:
            seen.append(name)
            self.doubt(
                f"{section} holds more than one vector: {quoted(seen[0])} is used,"
                f" and {quoted(name)} and any others are not"
            )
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

    def _row_number(self, name: str) -> int:
        try:
            return self.contents.rows[name]
        except KeyError:
            raise InputError(f"the row {quoted(name)} is not in ROWS") from None

    def _column_number(self, name: str) -> int:
        try:
            return self.contents.columns[name]
        except KeyError:
            raise InputError(f"the column {quoted(name)} is not in COLUMNS") from None


def _is_marker(text: str) -> bool:
    return text.strip("'\"").upper() == "MARKER"


def _misshapen(section: str, shape: str, fields: list[str]) -> InputError:
    return InputError(f"a line of {section} needs {shape}, not {quoted(' '.join(fields).strip())}")
