"""What a solution says, and how it is matched with a problem's columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.errors import InputError
from psvopt.formats.lp.names import legal_in_lp
from psvopt.formats.mps.faults import LineError, quoted
from psvopt.formats.mps.names import Namespace, legal_in_mps
from psvopt.formats.mps.portable import CONSTANT
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem

_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    legal_in_mps,
    legal_in_lp,
    lambda name: name.replace(" ", ""),  # as GLPK and CBC read the fixed form of MPS
)


class Entry(NamedTuple):
    name: str | None  # None where only the order tells
    value: float
    line: int | None = None


@dataclass
class Answer:
    """What a file or an object holds, in its own order and with its own names."""

    values: list[Entry] = field(default_factory=list)
    duals: list[Entry] = field(default_factory=list)
    digits: int | None = None  # significant ones, where the format sets them
    default_name: str = ""  # what the solver numbers on from, for a model with no names


class Point(NamedTuple):
    """A value for each column, or for each of the user's own if the helpers are left out."""

    x: Floats
    duals: Floats | None = None
    digits: int | None = None
    left_out: int = 0  # columns that were not named, and so are zero


def point_of(answer: Answer, problem: Problem) -> Point:
    for entry in answer.values:
        if not np.isfinite(entry.value):
            whose = "a value" if entry.name is None else f"the value of {quoted(entry.name)}"
            cause = "missing or NaN" if np.isnan(entry.value) else "infinite"
            raise _fault(entry, f"{whose} is {cause}")
    columns, own, values = problem.shape[1], problem.variables.shown, answer.values
    if answer.default_name and _are_numbered(values, answer.default_name, problem.variables):
        values = [entry._replace(name=None) for entry in values]
    x = _vector(values, problem.variables, "variable", [CONSTANT] * bool(problem.offset))
    is_missing = np.isnan(x)
    if len(x) == columns and is_missing.sum() - is_missing[own].sum() == columns - len(x[own]):
        x, is_missing = x[own], is_missing[own]
    return Point(np.nan_to_num(x), _duals(answer, problem), answer.digits, int(is_missing.sum()))


def _are_numbered(entries: list[Entry], stem: str, names: Names) -> bool:
    is_default = all(entry.name == f"{stem}{k}" for k, entry in enumerate(entries))
    return is_default and len(entries) >= len(names) and f"{stem}0" not in list(names)


def _duals(answer: Answer, problem: Problem) -> Floats | None:
    """They only save a solve, so those that do not fit are passed over."""
    try:
        duals = _vector(answer.duals, problem.constraints, "constraint", [])
    except InputError:
        return None
    return np.nan_to_num(duals) if answer.duals else None


def _vector(entries: list[Entry], names: Names, kind: str, added: list[str]) -> Floats:
    """With NaN where there is no entry. `added` are the names that psvopt's writers append."""
    if entries and entries[0].name is None:
        vector = np.array([entry.value for entry in entries])
        if added and len(vector) == len(names) + 1 and vector[-1] == 1:
            return vector[:-1]
        own = len(np.arange(len(names))[names.shown])
        if len(vector) not in (own, len(names)):
            raise InputError(f"there are {len(vector):,} values, but the model has {own:,} {kind}s")
        return vector
    places = _best_naming(entries, names, added)
    vector = np.full(len(names) + len(added), np.nan)
    for entry in entries:
        name = entry.name or ""
        if name not in places:
            close = get_close_matches(name, places, cutoff=0.5)
            hint = f"; the closest names are {', '.join(map(quoted, close))}" if close else ""
            raise _fault(entry, f"the model has no {kind} {quoted(name)}{hint}")
        if not np.isnan(vector[places[name]]) and vector[places[name]] != entry.value:
            raise _fault(entry, f"{quoted(name)} is given a second value")
        vector[places[name]] = entry.value
    return vector[: len(names)]


def _best_naming(entries: list[Entry], names: Names, added: list[str]) -> dict[str, int]:
    """The solver may have read a file in which the names were made legal."""
    given, best, fewest = {entry.name for entry in entries}, {}, np.inf
    for places in _namings(list(names), added):
        if (unknown := len(given - places.keys())) < fewest:
            best, fewest = places, unknown
        if not fewest:
            break
    return best


def _namings(names: list[str], added: list[str]) -> Iterator[dict[str, int]]:
    for spelling in _SPELLINGS:
        space = Namespace(spelling)
        spelt = [*space.claim_all(names), *map(space.claim, added)]
        yield {name: place for place, name in enumerate(spelt)}


def _fault(entry: Entry, cause: str) -> InputError:
    return InputError(cause) if entry.line is None else LineError(entry.line, cause)
