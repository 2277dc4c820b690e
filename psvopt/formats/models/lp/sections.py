"""The sections of an LP file: its objective, rows, bounds and discrete columns."""

import math
import re
from decimal import Decimal
from itertools import count

from psvopt.formats.models.contents import Contents, Stated
from psvopt.formats.models.faults import UNSUPPORTED, LineError, quoted
from psvopt.formats.models.lp.expressions import INFINITIES, Sum, read_number, read_sum
from psvopt.formats.models.lp.headings import heading, take_heading
from psvopt.formats.models.lp.tokens import Kind, Tokens
from psvopt.formats.models.numerals import is_numeral
from psvopt.formats.models.portable import Namespace

_MIRRORED = {"L": "G", "G": "L", "E": "E"}
_TITLE = re.compile(r"\\\*?\s*Problem(?: name)?\s*:(.*)")
_GLPK_CONSTANT = re.compile(r"\\\* constant term = (\S+) \*\\")
_Sides = list[tuple[str, float]]


class Parser:
    """Reads all the tokens into `contents`, or raises a `LineError`."""

    def __init__(self, tokens: Tokens) -> None:
        self.contents = Contents()
        self.listed: set[str] = set()  # names under Bounds and the like, where no algebra stands
        self.only_bounded: set[str] = set()
        self.repeated: list[str] = []  # names that one sum has twice
        self.lines_with_constants: list[int] = []  # of rows
        self._tokens = tokens
        self._labels: list[Stated[str | None]] = []
        self._binaries: dict[int, int] = {}  # each with its line
        for line in tokens.lines:
            if "\\" in line:
                self._comment(line)
        self._objective()
        self._sections()
        self._name_rows()
        self._finish_bounds()

    def _comment(self, line: str) -> None:
        self.contents.notes.take(line)
        if title := _TITLE.match(line):
            self.contents.name = title[1].strip().removesuffix("*\\").strip()
        elif (constant := _GLPK_CONSTANT.search(line)) and is_numeral(constant[1]):
            self.contents.offset = float(constant[1])

    def _objective(self) -> None:
        tokens, contents = self._tokens, self.contents
        if heading(tokens) not in (("minimise", 1), ("maximise", 1)):
            raise tokens.unexpected("Minimize or Maximize")
        contents.maximize = take_heading(tokens) == "maximise"
        if "".join(tokens.ahead(k).text.lower() for k in range(3)).startswith("multi-objectives"):
            raise LineError(tokens.next.line, "psvopt solves for one objective, not several")
        self._label()
        contents.objective = contents.rows.add("")  # no constraint has this name
        total = self._sum(contents.objective)
        contents.offset = total.constant or contents.offset
        for names, value in total.products.items():
            i, j = map(contents.columns.add, names)
            for pair in {(i, j), (j, i)}:
                contents.hessian.add(*pair, value if i == j else value / 2, total.line)

    def _sections(self) -> None:
        tokens = self._tokens
        section = take_heading(tokens)
        if section is None:
            raise tokens.unexpected("a sign or Subject To")
        while section != "end":
            if opened := take_heading(tokens):
                section = opened
            elif tokens.next.kind is Kind.END:
                raise tokens.unexpected("End")
            elif section == "rows":
                self._constraint()
            elif section == "bounds":
                self._bound()
            elif section in UNSUPPORTED:
                cause = f"the file has {UNSUPPORTED[section]}, which psvopt does not solve"
                raise LineError(tokens.next.line, cause)
            else:
                self._discrete(section)
        if tokens.next.kind is not Kind.END:
            raise LineError(tokens.next.line, f"{quoted(tokens.next.text)} follows End")

    def _constraint(self) -> None:
        tokens, line, row = self._tokens, self._tokens.next.line, len(self._labels) + 1
        self._labels.append(Stated(self._label(), line))
        sides = self._left_side()
        total = self._sum(row)
        for sense, side in self._both_sides(sides):
            if total.constant:
                side = self.contents.moved_side(side, Decimal(repr(-total.constant)), line)
            self.contents.rows.limit(row, sense, Stated(side, line))
        self.lines_with_constants += [line] * bool(total.constant)
        if any(total.products.values()):
            raise LineError(total.line, "the row is quadratic, and psvopt takes linear rows only")
        if tokens.next.text.endswith("->"):
            raise LineError(total.line, "psvopt does not solve indicator constraints")
        starts_anew = tokens.ahead(1).text == ":" or heading(tokens) or tokens.next.kind is Kind.END
        if not (tokens.starts_line or starts_anew):
            raise tokens.unexpected("the end of the row, whose right side is one number,")

    def _bound(self) -> None:
        columns, sides = self.contents.columns, self._left_side()
        column, line = self._listed_column()
        is_free = not sides and self._tokens.take_if("free")
        for sense, side in [("G", -math.inf)] if is_free else self._both_sides(sides):
            columns.limit(column, sense, Stated(side, line))
        if is_free and column in columns.upper and math.isfinite(columns.upper[column].value):
            doubt = f"{columns.called(column)} is called free, but keeps its upper bound"
            self.contents.doubts.append(Stated(doubt, line))

    def _discrete(self, kind: str) -> None:
        column, line = self._listed_column()
        if kind == "semi-continuous":
            self.contents.semicontinuous.setdefault(column, line)
        else:
            self.contents.integer.add(column)
        if kind == "binary":
            self._binaries[column] = line

    def _listed_column(self) -> tuple[int, int]:
        _, name, line = self._tokens.expect(Kind.NAME, "a variable")
        self.listed.add(name)
        if name not in self.contents.columns:
            self.only_bounded.add(name)
        return self.contents.columns.add(name), line

    def _label(self) -> str | None:
        tokens = self._tokens
        if tokens.ahead(1).text != ":" or heading(tokens):
            return None
        label = tokens.take().text
        tokens.take()
        return label

    def _sum(self, row: int) -> Sum:
        total = read_sum(self._tokens, self.contents)
        for name, value in total.terms.items():
            self.contents.matrix.add(row, self.contents.columns.add(name), value, total.line)
        self.repeated += total.repeated
        return total

    def _left_side(self) -> _Sides:
        """What ``3 <=`` says of the terms that follow it."""
        tokens = self._tokens
        signs = next(k for k in count() if tokens.ahead(k).kind is not Kind.SIGN)
        value, after = tokens.ahead(signs), tokens.ahead(signs + 1)
        is_number = value.kind is Kind.NUMBER or value.text.lower() in INFINITIES
        if not is_number or after.kind is not Kind.COMPARISON:
            return []
        side = read_number(tokens, self.contents)
        return [(_MIRRORED[self._comparison()], side)]

    def _both_sides(self, left: _Sides) -> _Sides:
        if left and self._tokens.next.kind is not Kind.COMPARISON:
            return left
        sides = [*left, (self._comparison(), read_number(self._tokens, self.contents))]
        if left and {sense for sense, _ in sides} != {"L", "G"}:
            raise LineError(self._tokens.last.line, "the two comparisons must point the same way")
        return sides

    def _comparison(self) -> str:
        text = self._tokens.expect(Kind.COMPARISON, "a sign or a comparison").text
        return "L" if "<" in text else "G" if ">" in text else "E"

    def _name_rows(self) -> None:
        """A row with no name is called by its number, as CPLEX calls it."""
        rows, space = self.contents.rows, Namespace(str)
        space.claim_all({label for label, _ in self._labels if label})
        repeats = []
        for number, (label, line) in enumerate(self._labels, start=1):
            name = label if label and label not in rows else space.claim(label or f"c{number}")
            if label and name != label:
                doubt = f"an earlier row is called {quoted(label)}, so this one is {quoted(name)}"
                repeats.append(Stated(f"{doubt}, and other repeats are numbered too", line))
            rows.add(name)
        self.contents.doubts += repeats[:1]

    def _finish_bounds(self) -> None:
        columns = self.contents.columns
        lower, upper = columns.lower, columns.upper
        for column, line in self._binaries.items():
            lower[column] = max(lower.get(column, Stated(0.0, line)), Stated(0.0, line))
            upper[column] = min(upper.get(column, Stated(1.0, line)), Stated(1.0, line))
        for column, (value, line) in upper.items():
            if value < 0 and column not in lower:
                doubt = f"{columns.called(column)} has a negative upper bound, and the lower 0"
                self.contents.doubts.append(Stated(doubt, line))
