"""The headers and settings of an MPS file, and the bounds that depend on several of its lines."""

from typing import Any

import numpy as np

from psvopt._native.model_files import Records, Table
from psvopt.errors import InputError
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import UNSUPPORTED, LineError, quoted
from psvopt.formats.models.notes import NO_NAME, Note
from psvopt.formats.models.numerals import decimal, is_numeral, number

_SENSES = [stem + end for stem in ("MIN", "MAX") for end in ("", "IMIZE", "IMISE", "IMUM")]
_SETTINGS = ("OBJSENSE", "OBJSENS", "OBJSEN", "OBJSENCE", "OBJNAME", "REFROW")
_QUADRATIC = ("QUADOBJ", "QSECTION", "QUADS", "HESSIAN", "QMATRIX")
_TABLES = {
    **dict.fromkeys(("ROWS", "LAZYCONS", "DELAYEDROWS"), Table.ROWS),
    **{"COLUMNS": Table.COLUMNS, "RHS": Table.RHS, "RANGES": Table.RANGES, "BOUNDS": Table.BOUND},
    **dict.fromkeys(_QUADRATIC, Table.TRIANGLE),
    "QMATRIX": Table.SQUARE,
}
HEADERS = frozenset({"NAME", "ENDATA", *_SETTINGS, *_TABLES, *UNSUPPORTED})
_TRUNCATED = "the file ends before ENDATA, so it may be truncated"
_ONLY_PULP = "only PuLP's comment says to maximise: psvopt obeys it, but most readers do not"
_CARD = 72  # the rest of a punched card holds its serial number


def parse_mps(text: str) -> Contents:
    """Read the text in the free form or else in the fixed one, or raise a `LineError`."""
    errors = []
    for is_fixed in (False, True):
        parser = _Parser(text, is_fixed)
        try:
            parser.read(HEADERS)
        except InputError as error:
            errors.append((parser.line, getattr(error, "cause", str(error))))
        else:
            return parser.finish()
    line, cause = max(errors, key=lambda error: error[0])  # of the form that got further
    is_cut = line == text.count("\n", 0, -1) + 1 > 1 and "ENDATA" not in text.upper()
    raise LineError(line, _TRUNCATED if is_cut else cause)


class _Parser(Records):
    """`Records` reads the data lines, and calls the public methods for all else."""

    number, is_numeral = staticmethod(number), staticmethod(is_numeral)

    def __init__(self, text: str, is_fixed: bool) -> None:
        super().__init__(text, Contents())
        self.is_fixed, self._section = is_fixed, ""
        self._opened: set[str] = set()
        self._awaits_setting = False
        self._objective: tuple[str, int] | None = None  # the name that OBJNAME gives, and its line
        self._vectors: dict[str, list[str]] = {}  # by section, as they appear

    def control(self, line: str, fields: list[str]) -> None:
        if fields[0].upper() in HEADERS and not (self._awaits_setting and line[0].isspace()):
            self._open(fields[0].upper(), fields[1:], line)
        elif self._awaits_setting:
            self._set(self._section, " ".join(fields))
        elif "ROWS" not in self._opened and line.strip().upper() in ("MAX", "MIN"):
            self._set("OBJSENSE", fields[0])  # HiGHS needs no header above it
        elif self._section != "ENDATA":
            raise InputError(f"{quoted(line.strip())} is not a section of an MPS file")

    def marker(self, kind: str) -> None:
        if kind.startswith("SOS"):
            raise InputError(UNSUPPORTED["SOS"])
        if kind not in ("INTORG", "INTEND"):
            raise InputError(f"the marker {quoted(kind)} is neither 'INTORG' nor 'INTEND'")
        self.among_integers = kind == "INTORG"

    def is_first_vector(self, name: str) -> bool:
        seen = self._vectors.setdefault(self._section, [name])
        seen.append(name or seen[-1])
        doubt = f"{self._section} holds more than one vector, and only {quoted(seen[0])} is used"
        if seen[-1] != seen[0] and all(it != doubt for _, it in self.contents.doubts):
            self.contents.doubts.append((self.line, doubt))
        return seen[-1] == seen[0]

    def fault(self, cause: str, *texts: str) -> InputError:
        return InputError(cause.format(*map(quoted, texts)))

    def misshapen(self, shape: str, fields: list[str]) -> InputError:
        found = quoted(" ".join(fields).strip())
        return InputError(f"a line of {self._section} needs {shape}, not {found}")

    def finish(self) -> Contents:
        contents: Contents = self.contents
        if self._section != "ENDATA":
            raise LineError(self.line, _TRUNCATED)
        contents.notes.take(self.comments.values())
        for line, comment in self.comments.items():
            if contents.maximize is None and comment.upper().startswith("*SENSE:MAX"):
                contents.maximize = True
                contents.doubts.append((line, _ONLY_PULP))
        contents.objective = objective = self._objective_row()
        if self._objective and (objective is None or self.types[objective] != ord("N")):
            name, line = self._objective
            raise LineError(line, f"OBJNAME gives {quoted(name)}, which is not a row of type N")
        self._bound_rows(contents, contents.rows.items, np.frombuffer(self.types, "S1"))
        for line, column in contents.negative_columns():
            raise LineError(
                line,
                f"{column} has a negative upper bound and no lower one, which readers take as"
                " either 0 or -infinity; add an MI or LO line",
            )
        columns, integer = contents.columns.items, np.fromiter(contents.integer, int)
        is_bare = (columns["lower_line"] | columns["upper_line"])[integer] == 0
        columns["upper"][integer[is_bare]] = 1
        return contents

    def _bound_rows(self, contents: Contents, rows: Any, types: Any) -> None:
        rhs, lines = np.where(rows["lower_line"], rows["lower"], 0), rows["lower_line"]
        if contents.objective is not None:
            contents.offset = 0.0 - rhs[contents.objective]
            if np.isinf(contents.offset):
                raise LineError(lines[contents.objective], "the objective's constant is infinite")
        if Note.FREE_ROWS not in contents.notes:
            contents.spare_rows = np.flatnonzero(types == b"N").tolist()
        is_ranged, limit = (rows["upper_line"] > 0) & (types != b"N"), contents.infinite_from
        for row in np.flatnonzero(is_ranged & (abs(rhs) >= limit)):
            cause = "has a range but an infinite right-hand side"
            raise LineError(rows["upper_line"][row], f"{contents.rows.called(row)} {cause}")
        signs = np.where((types == b"G") | ((types == b"E") & (rows["upper"] > 0)), 1, -1)
        ends = np.where((types == b"E") & ~is_ranged, rhs, signs * np.inf)
        ranged = np.flatnonzero(is_ranged & (abs(rows["upper"]) < limit)).tolist()
        given = (it[ranged].tolist() for it in (rhs, signs, rows["upper_line"]))
        known: dict[tuple[float, int, str], float] = {}  # rows are often alike, and decimals slow
        for row, start, sign, line in zip(ranged, *given, strict=True):
            if (key := (start, sign, self.widths[row])) not in known:
                known[key] = contents.moved_side(start, decimal(key[2]).copy_sign(sign), line)
            ends[row] = known[key]
        rows["lower"], rows["upper"] = np.where(signs > 0, (rhs, ends), (ends, rhs))
        rows["lower"][types == b"N"], rows["upper"][types == b"N"] = -np.inf, np.inf
        rows["upper_line"] = lines

    def _objective_row(self) -> int | None:
        """The row that OBJNAME gives, or else the first of type N."""
        if self._objective:
            names = self.contents.rows.names
            return names.index(self._objective[0]) if self._objective[0] in names else None
        return self.types.index(b"N") if b"N" in self.types else None

    def _set(self, setting: str, value: str) -> None:
        self._awaits_setting = False
        if setting == "OBJNAME":
            if self._objective:
                raise InputError("OBJNAME names more than one row")
            self._objective = value, self.line
        elif setting != "REFROW":  # which only orders special ordered sets
            if value.upper() not in _SENSES:
                raise InputError(f"OBJSENSE must be MIN or MAX, not {quoted(value)}")
            if self.contents.maximize not in (None, maximize := value.upper().startswith("MAX")):
                raise InputError("OBJSENSE gives both MIN and MAX")
            self.contents.maximize = maximize

    def _open(self, section: str, words: list[str], line: str) -> None:
        self._require_expected(section, words)
        self._section, self.table, self.vector = section, _TABLES.get(section, Table.NO_TABLE), None
        self._opened.add(section)
        self._awaits_setting = section in _SETTINGS
        if section == "NAME":
            name = " ".join((line[:_CARD] if self.is_fixed else line).split()[1:])
            self.contents.name = "" if name == f"{NO_NAME} FREE" else name.removesuffix(" FREE")
        elif section in _SETTINGS and words:
            self._set(section, " ".join(words))

    def _require_expected(self, section: str, words: list[str]) -> None:
        rows = self.contents.rows.names
        if self._section == "ENDATA":
            raise InputError(f"{section} follows ENDATA, where most readers would not see it")
        if self._awaits_setting and self._section != "REFROW":
            raise InputError(f"{self._section} has no value before {section}")
        if section == "QSECTION" and words:
            objective = self._objective_row()
            section = (
                section if objective is not None and words[0] == rows[objective] else "QCMATRIX"
            )
        if section in UNSUPPORTED:
            raise InputError(UNSUPPORTED[section])
        if section in _QUADRATIC and self._opened.intersection(_QUADRATIC):
            raise InputError(f"{section} is a second quadratic section")
        for needed in ("ROWS", "COLUMNS") if rows else ("ROWS",):
            if section == "ENDATA" and needed not in self._opened:
                raise InputError(f"the file has no {needed} section")
        if section in ("RHS", "RANGES", "BOUNDS") and len(words) > 1 and not self.is_fixed:
            raise InputError(f"{quoted(' '.join(words))} follows {section}, and names no known row")
