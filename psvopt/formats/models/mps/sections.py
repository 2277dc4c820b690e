"""Which lines of an MPS file are comments, headers or data, and of which section."""

import re
from collections.abc import Callable

from psvopt.errors import InputError
from psvopt.formats.models.contents import Contents, Stated
from psvopt.formats.models.faults import UNSUPPORTED, LineError, quoted
from psvopt.formats.models.mps.records import Records
from psvopt.formats.models.notes import NO_NAME

_SETTINGS: dict[str, Callable[[Records, list[str]], None]] = {
    **dict.fromkeys(("OBJSENSE", "OBJSENS", "OBJSEN", "OBJSENCE"), Records.sense),
    "OBJNAME": Records.objective,
    "REFROW": lambda records, fields: None,  # it only orders special ordered sets
}
_QUADRATIC = ("QUADOBJ", "QMATRIX", "QSECTION", "QUADS", "HESSIAN")
_TABLES: dict[str, Callable[[Records, list[str]], None]] = {
    **dict.fromkeys(("ROWS", "LAZYCONS", "DELAYEDROWS"), Records.row),
    "COLUMNS": Records.column,
    "RHS": Records.rhs,
    "RANGES": Records.width,
    "BOUNDS": Records.bound,
    **dict.fromkeys(_QUADRATIC, Records.product),
}
HEADERS = frozenset({"NAME", "ENDATA", *_SETTINGS, *_TABLES, *UNSUPPORTED})
_TRUNCATED = "the file ends before ENDATA, so it may be truncated"
# The gaps must be blank, or a long name or number would be cut short unnoticed.
_FIXED_FIELDS = re.compile(r" (.{2}) (.{8})  (.{8})  (.{14}) (.{8})  (.{22}) ")
_CARD = 72  # the rest of a punched card holds its serial number


def parse_mps(lines: list[str]) -> Contents:
    """Read the lines in the free form or else in the fixed one, or raise a `LineError`."""
    errors = []
    for is_fixed in (False, True):
        parser = _Parser(is_fixed)
        try:
            for parser.line, line in enumerate(lines, start=1):
                parser.take(line)
        except InputError as error:
            errors.append(LineError(parser.line, str(error)))
        else:
            return parser.finish()
    # The form that got further is the one that the file is in.
    furthest = max(errors, key=lambda error: error.line)
    if furthest.line == len(lines) > 1 and "ENDATA" not in "".join(lines).upper():
        raise LineError(len(lines), _TRUNCATED)
    raise furthest


class _Parser(Records):
    def __init__(self, is_fixed: bool) -> None:
        super().__init__()
        self._is_fixed = is_fixed
        self._opened: set[str] = set()
        self._awaits_setting = False
        self._sense_comment = 0  # the line on which PuLP says to maximise

    def take(self, line: str) -> None:
        fields = line.split()
        if "*" in line or "$" in line:
            fields = self._without_comment(line, fields)
        if not fields:
            return
        if fields[0].upper() in HEADERS and self._is_header(line, fields):
            self._open(fields[0].upper(), fields[1:], line)
        elif self.section in _TABLES and (len(fields) > 1 or line[0].isspace()):
            _TABLES[self.section](self, _fixed_fields(line) if self._is_fixed else fields)
        elif self._awaits_setting:
            _SETTINGS[self.section](self, fields)
            self._awaits_setting = False
        elif "ROWS" not in self._opened and line.strip().upper() in ("MAX", "MIN"):
            self.sense(fields)  # HiGHS needs no header above it
        elif self.section != "ENDATA":
            raise InputError(f"{quoted(line.strip())} is not a section of an MPS file")

    def finish(self) -> Contents:
        if self.section != "ENDATA":
            raise LineError(self.line, _TRUNCATED)
        if self._sense_comment and self.contents.maximize is None:
            self.contents.maximize = True
            doubt = "only PuLP's comment says to maximise: psvopt obeys it, but most readers do not"
            self.contents.doubts.append(Stated(doubt, self._sense_comment))
        return super().finish()

    def _without_comment(self, line: str, fields: list[str]) -> list[str]:
        # Past the margin a star may begin a name, as in the *RHS* of Xpress.
        if line[0] == "*" or (fields[0] == "*" and not any(map(self._is_name, fields[1:2]))):
            self.contents.notes.take(line)
            if line.upper().startswith("*SENSE:MAX"):
                self._sense_comment = self.line
            return []
        for at in range(2, len(fields)):
            if fields[at][0] in "$*" and not self._is_name(fields[at]):
                return fields[:at]
        return fields

    def _is_name(self, field: str) -> bool:
        return field in self.contents.rows or field in self.contents.columns

    def _is_header(self, line: str, fields: list[str]) -> bool:
        """Rows, columns and vectors may be named like sections, and data may touch the margin."""
        if self.section not in _TABLES:
            return not (self._awaits_setting and line[0].isspace())
        is_data = not self._is_fixed and len(fields) > 2 and any(map(self._is_name, fields[1:3]))
        return len(fields) == 1 or not (line[0].isspace() or is_data)

    def _open(self, section: str, words: list[str], line: str) -> None:
        self._require_expected(section, words)
        self.section = section
        self._opened.add(section)
        self._awaits_setting = section in _SETTINGS and not words
        if section == "NAME":
            name = " ".join((line[:_CARD] if self._is_fixed else line).split()[1:])
            self.contents.name = "" if name == f"{NO_NAME} FREE" else name.removesuffix(" FREE")
        elif section in _SETTINGS and words:
            _SETTINGS[section](self, words)

    def _require_expected(self, section: str, words: list[str]) -> None:
        rows = self.contents.rows
        if self.section == "ENDATA":
            raise InputError(f"{section} follows ENDATA, where most readers would not see it")
        if self._awaits_setting and self.section != "REFROW":
            raise InputError(f"{self.section} has no value before {section}")
        if section == "QSECTION" and words and rows.get(words[0], -1) != self.objective_row():
            section = "QCMATRIX"
        if section in UNSUPPORTED:
            raise InputError(f"the file has {UNSUPPORTED[section]}, which psvopt does not solve")
        if section in _QUADRATIC and self._opened.intersection(_QUADRATIC):
            raise InputError(f"{section} is a second quadratic section")
        for needed in ("ROWS", "COLUMNS") if rows else ("ROWS",):
            if section == "ENDATA" and needed not in self._opened:
                raise InputError(f"the file has no {needed} section")
        if section in ("RHS", "RANGES", "BOUNDS") and len(words) > 1 and not self._is_fixed:
            raise InputError(f"{quoted(' '.join(words))} follows {section}, and names no known row")


def _fixed_fields(line: str) -> list[str]:
    """Known by their positions: those that are filled, and the first name even if it is blank."""
    for start in (14, 39):
        if line[start : start + 1] == "$":  # a comment
            line = line[:start]
    match = _FIXED_FIELDS.match(line.ljust(_CARD))
    if not match:
        raise InputError("the fields are out of line with those of the fixed form above")
    code, name, *rest = (field.strip() for field in match.groups())
    return [*filter(None, [code]), name, *filter(None, rest)]
