"""The walk through an LP file, which notes what it says as the MPS reader does."""

import math
import re
from itertools import count

from psvopt.formats.models.contents import Contents, Stated
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.expressions import INFINITIES, Sum, added, read_number, read_sum
from psvopt.formats.models.lp.headings import Section, heading, take_heading
from psvopt.formats.models.lp.tokens import Kind, Tokens
from psvopt.formats.models.numerals import is_numeral
from psvopt.formats.models.portable import Namespace

_OBJECTIVE = ":"  # no row can have this name
_MIRRORED = {"L": "G", "G": "L", "E": "E"}
_DISCRETE = {
    Section.GENERAL: "integer",
    Section.BINARY: "a binary integer",
    Section.SEMI: "semi-continuous",
}
_REFUSED = {
    Section.SOS: "special ordered sets (SOS)",
    Section.CUTS: "cuts for an integer model",
    Section.GENERAL_CONSTRAINTS: "general constraints",
    Section.PIECEWISE: "piecewise-linear costs",
}
_TITLE = re.compile(r"\\\*?\s*Problem(?: name)?\s*:(.*)")
_GLPK_CONSTANT = re.compile(r"\\\* constant term = (\S+) \*\\")


class Parser:
    """Reads all the tokens into `contents`, or raises a `LineError`."""

    def __init__(self, tokens: Tokens) -> None:
        self.contents = Contents(rows={_OBJECTIVE: 0}, row_types=["N"])
        self.listed: set[str] = set()  # names under Bounds and the like, where no algebra stands
        self.only_bounded: set[str] = set()
        self.repeated: list[str] = []  # the first name that one sum has twice
        self.lines_with_constants: list[int] = []  # of rows
        self._tokens = tokens
        self._labels: list[Stated[str | None]] = []
        self._binaries: dict[int, int] = {}  # each with its line
        for number, line in enumerate(tokens.lines, start=1):
            if "\\" in line:
                self._comment(line, number)
        self._sections()
        self._name_rows()
        self._finish_bounds()

    def _comment(self, line: str, number: int) -> None:
        self.contents.notes.take(line.replace("\\", "*", 1))
        if title := _TITLE.match(line):
            self.contents.name = title[1].strip().removesuffix("*\\").strip()
        elif (constant := _GLPK_CONSTANT.search(line)) and is_numeral(constant[1]):
            self.contents.rhs[0] = Stated(-float(constant[1]), number)

    def _sections(self) -> None:
        tokens = self._tokens
        self._objective()
        section = take_heading(tokens)
        if section is None:
            raise tokens.unexpected("a sign or Subject To")
        while section is not Section.END:
            if opened := take_heading(tokens):
                section = opened
            elif tokens.next.kind is Kind.END:
                raise tokens.unexpected("End")
            elif section is Section.CONSTRAINTS:
                self._constraint()
            elif section is Section.BOUNDS:
                self._bound()
            elif section in _DISCRETE:
                self._discrete(section)
            else:
                cause = f"the file has {_REFUSED[section]}, which psvopt does not solve"
                raise LineError(tokens.next.line, cause)
        if tokens.next.kind is not Kind.END:
            raise LineError(tokens.next.line, f"{quoted(tokens.next.text)} follows End")

    def _objective(self) -> None:
        tokens, contents = self._tokens, self.contents
        if heading(tokens) not in ((Section.MINIMISE, 1), (Section.MAXIMISE, 1)):
            raise tokens.unexpected("Minimize or Maximize")
        contents.maximize = take_heading(tokens) is Section.MAXIMISE
        if "".join(tokens.ahead(k).text.lower() for k in range(3)).startswith("multi-objectives"):
            raise LineError(tokens.next.line, "psvopt solves for one objective, not several")
        self._label()
        total = read_sum(tokens, contents.columns)
        self._add_terms(0, total)
        if total.constant is not None:
            contents.rhs[0] = Stated(-total.constant, total.line)
        if total.products:
            contents.hessian_section = Stated("QUADOBJ", total.line)
        for (i, j), value in total.products.items():
            contents.hessian.add(i, j, value if i == j else value / 2, total.line)

    def _constraint(self) -> None:
        tokens, contents, line = self._tokens, self.contents, self._tokens.next.line
        self._labels.append(Stated(self._label(), line))
        sides = self._leading_side()
        total = read_sum(tokens, contents.columns)
        if not sides or tokens.next.kind is Kind.COMPARISON:
            sides.append((self._comparison(), read_number(tokens)))
        self._require_plain(total, sides)
        row = len(contents.row_types)
        self._add_terms(row, total)
        if total.constant:
            self.lines_with_constants.append(line)
            sides = [(kind, added(side, -total.constant)) for kind, side in sides]
        contents.row_types.append(sides[0][0])
        contents.rhs[row] = Stated(sides[0][1], line)
        if len(sides) == 2:
            contents.second_sides[row] = Stated(sides[1][1], line)

    def _require_plain(self, total: Sum, sides: list[tuple[str, float]]) -> None:
        tokens = self._tokens
        if any(total.products.values()):
            raise LineError(total.line, "the row is quadratic, and psvopt takes linear rows only")
        if tokens.next.text.endswith("->"):
            raise LineError(total.line, "psvopt does not solve indicator constraints")
        if len(sides) == 2 and {kind for kind, _ in sides} != {"L", "G"}:
            raise LineError(total.line, "the two comparisons of a row must point the same way")
        starts_anew = tokens.ahead(1).text == ":" or heading(tokens) or tokens.next.kind is Kind.END
        if not (tokens.starts_line or starts_anew):
            raise tokens.unexpected("the end of the row, whose right side is one number,")

    def _bound(self) -> None:
        tokens, contents = self._tokens, self.contents
        sides = self._leading_side()
        name, column, line = self._listed_column()
        if not sides and tokens.take_if("free"):
            sides = [("G", -math.inf)]
            if column in contents.upper and math.isfinite(contents.upper[column].value):
                doubt = (
                    f"{quoted(name)} is called free, but keeps the upper bound that it was given"
                )
                contents.doubts.append(Stated(doubt, line))
        elif not sides or tokens.next.kind is Kind.COMPARISON:
            sides.append((self._comparison(), read_number(tokens)))
        if len(sides) == 2 and {kind for kind, _ in sides} != {"L", "G"}:
            raise LineError(line, "the two comparisons of a bound must point the same way")
        for kind, value in sides:
            if kind != "L":
                contents.lower[column] = Stated(value, line)
            if kind != "G":
                contents.upper[column] = Stated(value, line)

    def _discrete(self, section: Section) -> None:
        _, column, line = self._listed_column()
        self.contents.discrete.setdefault(column, Stated(_DISCRETE[section], line))
        if section is Section.BINARY:
            self._binaries[column] = line
        elif section is Section.SEMI:
            self.contents.semicontinuous.add(column)

    def _listed_column(self) -> tuple[str, int, int]:
        _, name, line = self._tokens.expect(Kind.NAME, "a variable")
        self.listed.add(name)
        if name not in self.contents.columns:
            self.only_bounded.add(name)
        return name, self.contents.columns.setdefault(name, len(self.contents.columns)), line

    def _label(self) -> str | None:
        tokens = self._tokens
        if tokens.ahead(1).text != ":" or heading(tokens):
            return None
        label = tokens.take().text
        tokens.take()
        return label

    def _leading_side(self) -> list[tuple[str, float]]:
        """What ``3 <=`` says of the terms that follow it."""
        tokens = self._tokens
        signs = next(k for k in count() if tokens.ahead(k).kind is not Kind.SIGN)
        value, after = tokens.ahead(signs), tokens.ahead(signs + 1)
        is_number = value.kind is Kind.NUMBER or value.text.lower() in INFINITIES
        if not is_number or after.kind is not Kind.COMPARISON:
            return []
        side = read_number(tokens)
        return [(_MIRRORED[self._comparison()], side)]

    def _comparison(self) -> str:
        text = self._tokens.expect(Kind.COMPARISON, "a sign or a comparison").text
        return "L" if "<" in text else "G" if ">" in text else "E"

    def _add_terms(self, row: int, total: Sum) -> None:
        for column, value in total.terms.items():
            self.contents.matrix.add(row, column, value, total.line)
        if total.repeated and not self.repeated:
            self.repeated.append(list(self.contents.columns)[total.repeated[0]])

    def _name_rows(self) -> None:
        """A row with no name is called by its number, as CPLEX calls it."""
        rows, given, space = self.contents.rows, {it.value for it in self._labels}, Namespace(str)
        space.claim_all(filter(None, given))
        repeats = []
        for number, (label, line) in enumerate(self._labels, start=1):
            name = label or f"c{number}"
            while not label and name in given:
                name += "_"
            if name in rows or not label:
                name = space.claim(name)
            if label and name != label:
                doubt = f"an earlier row is called {quoted(label)}, so this one is {quoted(name)}"
                repeats.append(Stated(f"{doubt}, and other repeats are numbered too", line))
            rows[name] = number
        self.contents.doubts += repeats[:1]

    def _finish_bounds(self) -> None:
        lower, upper, names = self.contents.lower, self.contents.upper, list(self.contents.columns)
        for column, line in self._binaries.items():
            lower[column] = max(lower.get(column, Stated(0.0, line)), Stated(0.0, line))
            upper[column] = min(upper.get(column, Stated(1.0, line)), Stated(1.0, line))
        for column, (value, line) in upper.items():
            if value < 0 and column not in lower:
                lower[column] = Stated(0.0, line)
                doubt = f"{quoted(names[column])} has a negative upper bound, and the lower bound 0"
                self.contents.doubts.append(Stated(doubt, line))
