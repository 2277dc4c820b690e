"""What a solution says, and how it is matched with a problem's columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.errors import InputError
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.writer import legal_in_lp
from psvopt.formats.models.mps.writer import legal_in_mps
from psvopt.formats.models.portable import Namespace
from psvopt.formats.solutions.rounding import rounding_errors
from psvopt.modeling.helpers import with_helpers
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem

_SPELLINGS: tuple[Callable[[list[str]], list[str]], ...] = (
    list,
    legal_in_mps,
    legal_in_lp,
    lambda names: [it.replace(" ", "") for it in names],  # as GLPK and CBC read fixed MPS
    lambda names: [it.encode().decode("latin-1") for it in legal_in_mps(names)],  # as CPLEX does
    # As in our older LP files:
    lambda names: [re.sub("^_(?=[eE]|scenario)", "", it) for it in legal_in_lp(names)],
)
# Columns that programs add: for a range, a constant, a quadratic objective or an empty row.
_AUXILIARY = re.compile(r"(MPS_)?Rg.+|~r_\d+|[Cc]onstant(_\d+)?|qmatrixvar|quadobjvar|__dummy")


class Entry(NamedTuple):
    name: str | None  # None where only the order tells
    value: float
    line: int | None = None
    digits: int = 0  # the significant ones that were printed, or 0 for a value that never was
    position: int = 0  # from 0, where the file gives it

    def fault(self, cause: str) -> InputError:
        return InputError(cause) if self.line is None else LineError(self.line, cause)


@dataclass
class Answer:
    """What a file or an object holds, in its own order and with its own names."""

    values: list[Entry] = field(default_factory=list)
    duals: list[Entry] = field(default_factory=list)
    digits: int = 0  # significant ones, where the format sets them
    is_sparse: bool = False  # whether the format leaves out zeros
    has_default_names: bool = False  # whether c0 or C0 may stand for the first column
    may_start_with_rows: bool = False


class Point(NamedTuple):
    x: Floats
    errors: Floats  # the most by which printing has moved each value
    digits: int  # to which some were rounded, or 0
    duals: Floats | None
    left_out: int  # columns that were not named, and so are zero


def point_of(answer: Answer, problem: Problem) -> Point:
    names, entries = problem.variables, answer.values
    for entry in entries:
        if not np.isfinite(entry.value):
            whose = "a value" if entry.name is None else f"the value of {quoted(entry.name)}"
            cause = "missing or NaN" if np.isnan(entry.value) else "infinite"
            raise entry.fault(f"{whose} is {cause}")
    if answer.may_start_with_rows:
        entries = _after_rows(entries, problem)
    if answer.has_default_names:
        entries = _numbered(entries, list(names), answer.is_sparse)
    if problem.offset and len(entries) == len(names) + 1 and entries[-1][:2] == (None, 1):
        entries = entries[:-1]  # the column in which psvopt's files hold the constant
    found = _arranged(entries, names, "variable")
    is_missing = np.array([entry is None for entry in found], dtype=bool)
    is_fixed = problem.lower == problem.upper
    x = np.array([0.0 if entry is None else entry.value for entry in found])
    printed = np.array([0 if entry is None else entry.digits for entry in found], dtype=int)
    x = np.where(is_missing & is_fixed, problem.lower, x)
    errors, digits = rounding_errors(x, printed, answer.digits)
    is_zeroed = is_missing & ~is_fixed
    if np.delete(is_missing, names.shown).all():  # the helpers follow from the user's variables
        x, is_zeroed = with_helpers(problem, x[names.shown]), is_zeroed[names.shown]
    return Point(x, errors, digits, _duals(answer, problem), int(is_zeroed.sum()))


def _after_rows(entries: list[Entry], problem: Problem) -> list[Entry]:
    """CBC prints rows and columns alike and leaves out zeros, so its index need not start again."""
    for at in range(1, len(entries)):
        if entries[at].position <= entries[at - 1].position:
            return entries[at:]
    rows = _places(entries, problem.constraints)
    columns = _places(entries, problem.variables)

    def is_row(name: str, position: int) -> bool:
        if name in columns:
            return rows.get(name) == position != columns[name]
        # psvopt's LP files split a range in two, and CBC numbers the rows that have no name.
        return name.removesuffix("_upper") in rows or bool(re.fullmatch(r"(cons|R)\d+", name))

    ends = (at for at, it in enumerate(entries, 1) if is_row(it.name or "", it.position))
    return entries[max(ends, default=0) :]


def _numbered(entries: list[Entry], names: list[str], is_sparse: bool) -> list[Entry]:
    """If the solver made up the names, they stand for the order.

    Gurobi makes up C0(2) where a name holds a space or a colon. Its own LP file has neither, and
    another order, so only a model that still has them is matched. Its ranges' columns come last.
    """
    known, is_renamed = set(names), any(" " in name or ":" in name for name in names)
    made_up = re.compile(r"[cC](\d+)(\(\d+\))?" if is_renamed else r"[cC](\d+)")
    own = [it for it in entries if not _AUXILIARY.fullmatch(it.name or "")]
    numbers = [int(match[1]) for it in own if (match := made_up.fullmatch(it.name or ""))]
    if len(numbers) < len(own) or all(it.name in known for it in own):
        return entries
    if is_sparse and max(numbers) < len(names):
        return [it._replace(name=names[k]) for it, k in zip(own, numbers, strict=True)]
    if numbers != list(range(len(own))) or len(entries) < len(names):
        return entries
    stop = len(names) if len(own) <= len(names) or "(" in str(own[0].name) else len(own)
    return [it._replace(name=None) for it in entries[:stop]]


def _duals(answer: Answer, problem: Problem) -> Floats | None:
    """They are only a second way to a proof, so those that do not fit are passed over."""
    try:
        found = _arranged(answer.duals, problem.constraints, "constraint")
    except InputError:
        return None
    return np.nan_to_num([it.value if it else 0.0 for it in found]) if answer.duals else None


def _arranged(entries: list[Entry], names: Names, kind: str) -> list[Entry | None]:
    """The entry of each name, if it has one."""
    found: list[Entry | None] = [None] * len(names)
    if entries and entries[0].name is None:
        own = np.arange(len(names))[names.shown].tolist()
        if len(entries) not in (len(own), len(names)):
            raise InputError(
                f"there are {len(entries):,} values, but the model has {len(own):,} {kind}s"
            )
        for at, entry in enumerate(entries):
            found[own[at] if len(entries) == len(own) else at] = entry
        return found
    places = _places(entries, names)
    for entry in entries:
        name = entry.name or ""
        # Gurobi's JSON keeps the spaces and colons that its LP file replaces.
        place = places[name] if name in places else places.get(re.sub("[ :]", "_", name))
        if place is None and not _AUXILIARY.fullmatch(name):
            close = get_close_matches(name, places, cutoff=0.5)
            hint = f"; the closest names are {', '.join(map(quoted, close))}" if close else ""
            if re.fullmatch(r"C\d+\(\d+\)", name):
                hint = ". Gurobi made that name up: audit its JSON solution, or its MPS file"
            raise entry.fault(f"the model has no {kind} {quoted(name)}{hint}")
        if place is not None:
            if (found[place] or entry).value != entry.value:
                raise entry.fault(f"{quoted(name)} is given a second value")
            found[place] = entry
    return found


def _places(entries: list[Entry], names: Names) -> dict[str, int]:
    """In the spelling that most entries have, since the solver may have read an exported file."""
    given = {it.name for it in entries if not _AUXILIARY.fullmatch(it.name or "")}
    spellings = (Namespace(spelling).claim_all(names) for spelling in _SPELLINGS)
    if not given.issubset(best := next(spellings)):
        best = min([best, *spellings], key=lambda spelt: len(given.difference(spelt)))
    return {name: place for place, name in enumerate(best)}
