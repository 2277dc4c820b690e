"""The walk through a file: which lines are comments, headers or data, and of which section."""

from collections.abc import Callable

from psvopt.errors import InputError
from psvopt.formats.models.contents import Contents, Stated
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.mps.fixed import fixed_fields
from psvopt.formats.models.mps.records import Records
from psvopt.formats.models.notes import NO_NAME

_SETTINGS: dict[str, Callable[[Records, list[str]], None]] = {
    **dict.fromkeys(("OBJSENSE", "OBJSENS", "OBJSEN", "OBJSENCE"), Records.sense),
    "OBJNAME": Records.objective,
    "REFROW": Records.reference,
}
_QUADRATIC = ("QUADOBJ", "QMATRIX", "QSECTION", "QUADS", "HESSIAN")
_TABLES: dict[str, Callable[[Records, list[str]], None]] = {
    "ROWS": Records.row,
    "LAZYCONS": Records.row,
    "DELAYEDROWS": Records.row,
    "COLUMNS": Records.column,
    "RHS": Records.rhs,
    "RANGES": Records.width,
    "BOUNDS": Records.bound,
    **dict.fromkeys(_QUADRATIC, Records.product),
}
_REFUSED = {
    "QCMATRIX": "quadratic constraints",
    "CSECTION": "conic constraints",
    "SOS": "special ordered sets (SOS)",
    "SETS": "special ordered sets (SOS)",
    "INDICATORS": "indicator constraints",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise-linear costs",
    "PWLNAM": "piecewise-linear constraints",
    "PWLCON": "piecewise-linear constraints",
    "MODELCUTS": "cuts for an integer model",
    "USERCUTS": "cuts for an integer model",
}
HEADERS = frozenset({"NAME", "ENDATA", *_SETTINGS, *_TABLES, *_REFUSED})
_TRUNCATED = "the file ends before ENDATA, so it may be truncated"


def parse_mps(lines: list[str]) -> Contents:
    """Read the lines in the free form or else in the fixed one, or raise a `LineError`."""
    errors = []
    for fixed in (False, True):
        try:
            return _parse(lines, fixed)
        except LineError as error:
            errors.append(error)
    # The form that got further is the one that the file is in.
    furthest = max(errors, key=lambda error: error.line)
    if furthest.line == len(lines) > 1 and "ENDATA" not in "".join(lines).upper():
        raise LineError(len(lines), _TRUNCATED)
    raise furthest


def _parse(lines: list[str], fixed: bool) -> Contents:
    walk = _Walk(fixed)
    records = walk.records
    try:
        for records.line, line in enumerate(lines, start=1):
            walk.take(line)
    except InputError as error:
        raise LineError(records.line, str(error)) from None
    if walk.section != "ENDATA":
        raise LineError(len(lines), _TRUNCATED)
    if walk.sense_comment and records.contents.maximize is None:
        records.contents.maximize = True
        doubt = "only PuLP's comment says to maximise: psvopt obeys it, but most readers do not"
        records.contents.doubts.append(Stated(doubt, walk.sense_comment))
    return records.contents


class _Walk:
    def __init__(self, fixed: bool) -> None:
        self.records = Records()
        self.section = ""
        self.sense_comment = 0  # the line of a comment that says to maximise
        self._contents = self.records.contents
        self._fixed = fixed
        self._opened: set[str] = set()
        self._awaits_setting = False

    def take(self, line: str) -> None:
        fields = line.split()
        if not fields:
            return
        if "*" in line or "$" in line:
            if self._is_comment(line, fields):
                return self._comment(line)
            fields = self._before_comment(fields)
        if fields[0].upper() in HEADERS and self._is_header(line, fields):
            self._open(fields[0].upper(), fields[1:], line)
        elif self.section in _TABLES and (len(fields) > 1 or line[0].isspace()):
            _TABLES[self.section](self.records, fixed_fields(line) if self._fixed else fields)
        elif self._awaits_setting:
            self._set(fields)
        elif "ROWS" not in self._opened and line.strip().upper() in ("MAX", "MIN"):
            self.records.sense(fields)  # HiGHS needs no header above it
        elif self.section != "ENDATA":
            raise InputError(f"{quoted(line.strip())} is not a section of an MPS file")

    def _is_comment(self, line: str, fields: list[str]) -> bool:
        # Past the margin a star may begin a name, as in the *RHS* of Xpress.
        lone_star = fields[0] == "*" and not any(map(self._is_name, fields[1:2]))
        return line[0] == "*" or lone_star

    def _is_name(self, field: str) -> bool:
        return field in self._contents.rows or field in self._contents.columns

    def _before_comment(self, fields: list[str]) -> list[str]:
        for at in range(2, len(fields)):
            if fields[at][0] in "$*" and not self._is_name(fields[at]):
                return fields[:at]
        return fields

    def _comment(self, line: str) -> None:
        self._contents.notes.take(line)
        if line.upper().startswith("*SENSE:MAX"):  # how PuLP marks a maximisation
            self.sense_comment = self.records.line

    def _is_header(self, line: str, fields: list[str]) -> bool:
        """Rows, columns and vectors may be named like sections, and data may touch the margin."""
        if self.section not in _TABLES:
            return not (self._awaits_setting and line[0].isspace())
        if len(fields) == 1:
            return True
        return not line[0].isspace() and (
            self._fixed or len(fields) == 2 or not any(map(self._is_name, fields[1:3]))
        )

    def _open(self, section: str, words: list[str], line: str) -> None:
        self._require_expected(section, words)
        self.section = section
        self._opened.add(section)
        self._awaits_setting = section in _SETTINGS
        if section == "NAME":
            self._contents.name = _model_name(line[:72] if self._fixed else line)
        elif section in _SETTINGS and words:
            self._set(words)
        elif section in _QUADRATIC:
            self._open_quadratic(section, words)

    def _require_expected(self, section: str, words: list[str]) -> None:
        if self.section == "ENDATA":
            raise InputError(f"{section} follows ENDATA, where most readers would not see it")
        if self._awaits_setting and self.section != "REFROW":
            raise InputError(f"{self.section} has no value before {section}")
        if section in _REFUSED:
            raise InputError(f"{section} holds {_REFUSED[section]}, which psvopt does not solve")
        if section == "ENDATA" and "ROWS" not in self._opened:
            raise InputError("the file has no ROWS section")
        if section == "ENDATA" and self._contents.rows and "COLUMNS" not in self._opened:
            raise InputError("the file has no COLUMNS section")
        if section in ("RHS", "RANGES", "BOUNDS") and len(words) > 1 and not self._fixed:
            raise InputError(f"{quoted(' '.join(words))} follows {section}, and names no known row")

    def _set(self, words: list[str]) -> None:
        _SETTINGS[self.section](self.records, words)
        self._awaits_setting = False

    def _open_quadratic(self, section: str, words: list[str]) -> None:
        contents = self._contents
        objective = contents.objective_row()
        if section == "QSECTION" and words and contents.rows.get(words[0], -1) != objective:
            raise InputError(
                f"QSECTION is for {quoted(words[0])}, which is not the objective,"
                " and psvopt does not solve quadratic constraints"
            )
        if contents.hessian_section:
            raise InputError(f"line {contents.hessian_section.line} began a quadratic section too")
        contents.hessian_section = Stated(section, self.records.line)


def _model_name(line: str) -> str:
    words = line.split()[1:]
    if words[-1:] == ["FREE"] and len(words) > 1:
        words = [] if words[:-1] == [NO_NAME] else words[:-1]
    return " ".join(words)
