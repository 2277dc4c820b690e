"""The sections of an LP file, and the keywords that open them."""

import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from psvopt._base.duplicates import distinct
from psvopt._native.model_files import ENTRY, Kind, Statements
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import UNSUPPORTED, LineError, quoted
from psvopt.formats.models.numerals import far_end, is_numeral, number
from psvopt.formats.models.portable import Namespace

# Each section with its spellings. Those in capitals are refused, and have their names in MPS.
_SPELLINGS = {
    "minimise": ("min", "minimize", "minimise", "minimum"),
    "maximise": ("max", "maximize", "maximise", "maximum"),
    "rows": ("subject to", "such that", "st", "s.t.", "st.", "s.t", "lazy constraints"),
    "bounds": ("bounds", "bound"),
    "integer": ("general", "generals", "gen", "integer", "integers", "int"),
    "binary": ("binary", "binaries", "bin"),
    "semi-continuous": ("semi - continuous", "semi-continuous", "semi", "semis"),
    "SOS": ("sos",),
    "USERCUTS": ("user cuts",),
    "GENCONS": ("general constraints", "general constraint", "gencons"),
    "PWLOBJ": ("pwlobj", "pwl"),
    "end": ("end",),
}
_SECTIONS = {tuple(it.split()): section for section, each in _SPELLINGS.items() for it in each}
KEYWORDS = frozenset(words[0] for words in _SECTIONS)
_TITLE = re.compile(r"\\(?<!.\\)\*?[ \t]*Problem(?: name)?[ \t]*:(.*)")
_GLPK_CONSTANT = re.compile(r"\\\* constant term = (\S+) \*\\")


class Token(NamedTuple):
    kind: Kind
    text: str
    line: int
    is_indented: bool


class Parser(Statements):
    """`Statements` reads the sums, rows and bounds, and calls the public methods for all else."""

    def __init__(self, text: str, writer: str | None = None) -> None:
        self.repeated: list[str] = []  # names that one sum has twice
        self.misnamed: list[int] = []  # rows with no name, or with that of an earlier one
        self.lines_with_constants: list[int] = []  # of rows
        super().__init__(text, contents := Contents(), writer, KEYWORDS)
        if self.heading() not in (("minimise", 1), ("maximise", 1)):
            raise self.unexpected("Minimize or Maximize")
        contents.maximize, contents.objective = self._take_heading() == "maximise", 0
        if "".join(self._ahead(k).text.lower() for k in range(3)).startswith("multi-objectives"):
            raise LineError(self._ahead(0).line, "psvopt solves for one objective, not several")
        contents.offset = constant = self.objective()
        self._sections(contents)
        contents.notes.take(self.comments.values())
        comments = "\n".join(it for it in self.comments.values() if it[2:9] != "psvopt:")
        for title in _TITLE.findall(comments):
            contents.name = title.strip().removesuffix("*\\").strip()
        for numeral in filter(is_numeral, _GLPK_CONSTANT.findall(comments)):
            contents.offset = constant or number(numeral)
        if self.misnamed:
            self._name_rows(contents)
        self._mirror_products(contents)
        for line, column in contents.negative_columns():
            contents.doubts.append((line, f"{column} has a negative upper bound, and the lower 0"))

    def heading(self) -> tuple[str, int] | None:
        """The section that the next tokens open, if they do, and how many they are."""
        first, after, _ = ahead = [self._ahead(k) for k in range(3)]
        # Writers indent all else, but for PuLP, whose headings have capitals.
        is_small = self.writer == "PuLP" and first.text[:1].islower()
        if is_small or (self.writer and first.is_indented):
            return None
        words = tuple(token.text.lower() for token in ahead)
        for count in (3, 2):
            if words[:count] in _SECTIONS:
                return _SECTIONS[words[:count]], count
        section = _SECTIONS.get(words[:1])
        if section in ("minimise", "maximise"):
            return None if self._ahead(-1).line else (section, 1)  # only at the start
        # A variable or a constraint may have the name of a keyword.
        is_signed = after.kind == Kind.SIGN and section not in ("rows", "bounds")
        is_label = after.text == ":" and "." not in words[0]
        is_name = is_signed or is_label or after.kind == Kind.COMPARISON or words[1] == "free"
        return (section, 1) if section and not (is_name and after.line == first.line) else None

    def added(self, left: float, right: float) -> float:
        """The sum of two decimals, rounded once: 0.1 and 0.2 give 0.3."""
        return float(far_end(left, Decimal(repr(right))))

    def moved(self, lower: float, upper: float, constant: float, line: int) -> list[float]:
        """A row's sides, once its constant has joined them."""
        self.lines_with_constants.append(line)
        shift = Decimal(repr(-constant))
        return [self.contents.moved_side(side, shift, line) for side in (lower, upper)]

    def doubt_freedom(self, column: int, line: int) -> None:
        doubt = f"{self.contents.columns.called(column)} is called free, but keeps its upper bound"
        self.contents.doubts.append((line, doubt))

    def fault(self, line: int, cause: str, *texts: str) -> LineError:
        return LineError(line, cause.format(*map(quoted, texts)))

    def unexpected(self, what: str) -> LineError:
        last, found = self._ahead(-1), self._ahead(0)
        if found.kind == Kind.END:
            return LineError(found.line, "the file ends before End, so it may be truncated")
        place, hint = f" after {quoted(last.text)}" if last.line else "", ""
        if found.text == "," and last.kind == Kind.NUMBER:
            hint = " (write decimals with a point)"
        elif found.text in (";", "/") or last.text.endswith(";"):
            hint = "; psvopt reads the LP format of CPLEX, not that of lp_solve"
        elif {last.kind, found.kind} <= {Kind.NAME, Kind.NUMBER} and found.line == last.line:
            hint = " (a name cannot hold a space, or be a number)"
        return LineError(found.line, f"{what} is needed{place}, not {quoted(found.text)}{hint}")

    def _ahead(self, count: int) -> Token:
        return Token(*self.peek(count))

    def _take_heading(self) -> str | None:
        section, count = self.heading() or (None, 0)
        self.skip(count)
        last, found, after = map(self._ahead, (-1, 0, 1))
        is_alone = last.line == found.line != after.line
        is_level = count == 2 and is_alone and found.kind == Kind.NUMBER  # Lazy Constraints 2
        if section and (is_level or found.text == ":"):
            self.skip(1)
        return section

    def _sections(self, contents: Contents) -> None:
        binaries: dict[int, int] = {}
        if not self.heading():
            raise self.unexpected("a sign or Subject To")
        while (section := self._take_heading()) != "end":
            if section == "rows":
                self.constraints()
            elif section == "bounds":
                self.bounds()
            elif section == "semi-continuous":
                contents.semicontinuous |= self.listing()
            elif section in ("integer", "binary"):
                contents.integer.update(listed := self.listing())
                binaries |= listed if section == "binary" else {}
            elif self._ahead(0).kind == Kind.END:
                raise self.unexpected("End")
            elif not self.heading():
                raise LineError(self._ahead(0).line, UNSUPPORTED[section or ""])
        if (found := self._ahead(0)).kind != Kind.END:
            raise LineError(found.line, f"{quoted(found.text)} follows End")
        items, at = contents.columns.items, np.fromiter(binaries, int)
        items["lower"][at] = items["lower"][at].clip(min=0)
        items["upper"][at] = items["upper"][at].clip(max=1)

    def _name_rows(self, contents: Contents) -> None:
        """A row with no name is called by its number, as CPLEX calls it."""
        names, space = contents.rows.names, Namespace(list)
        space.claim_all(set(names))
        repeats = [(row, names[row]) for row in self.misnamed if names[row]]
        wanted = [names[row] or f"c{row}" for row in self.misnamed]
        for row, name in zip(self.misnamed, space.claim_all(wanted), strict=True):
            names[row] = name
        for row, label in repeats[:1]:
            doubt = f"an earlier row is called {quoted(label)}, so this one is {quoted(names[row])}"
            line = max(contents.rows.items[["lower_line", "upper_line"]][row].item())
            contents.doubts.append((line, f"{doubt}, and other repeats are numbered too"))

    def _mirror_products(self, contents: Contents) -> None:
        products = np.frombuffer(contents.hessian, ENTRY)
        firsts, copies = distinct(products["row"], products["column"])
        values = products["value"]
        for again in np.flatnonzero(firsts[copies] != np.arange(len(copies))):
            first = firsts[copies[again]]
            values[first] = self.added(float(values[first]), float(values[again]))
        products = products.take(firsts)
        is_mixed = products["row"] != products["column"]
        products["value"][is_mixed] /= 2
        mirrored = products.compress(is_mixed)
        mirrored["row"], mirrored["column"] = mirrored["column"].copy(), mirrored["row"].copy()
        contents.hessian = bytearray(products.tobytes() + mirrored.tobytes())
