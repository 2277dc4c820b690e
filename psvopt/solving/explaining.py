"""An answer in few words. A conflict and its repair are found for that, within a bounded time."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from psvopt._base.display import MOST_LINES
from psvopt._base.progress import showing_progress
from psvopt._base.text import listed
from psvopt.backends import Backend
from psvopt.modeling.algebra import row_text
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Status, TreeProof
from psvopt.solving.caller import Deadline
from psvopt.solving.iis import Conflict, DeletionFilter, Limit
from psvopt.solving.repairs import Repair, find_repair

EXPLAIN_SECONDS = 6.0
_HAIR = 1e-6
_MAX_LINES = 50  # of duals, or of a ray's rates
_MAX_RUN = 5  # of limits from one block
_OF_INTEGRALITY = "The relaxation is feasible: they conflict only because integers must be whole."
_OF_THE_RELAXATION = "That is a conflict of the relaxation, so whole values play no part in it."

_Key = TypeVar("_Key")


def optimum_lines(
    problem: Problem, status: Status, duals: dict[str, float], objective: Any, bound: Any, gap: Any
) -> list[str]:
    lines = [f"constraint {name} binds, dual {y:.6g}" for name, y in duals.items() if y]
    heading = f"{status.capitalize()}, with the objective {objective:.12g}."
    if status == Status.FEASIBLE:
        heading += (
            f" It is not proved optimal: the proved bound is {bound:.12g}, a gap of "
            f"{100 * gap:.3g}%. A longer proof_time or time_limit may close it."
        )
    if problem.has_integers and lines:
        heading += "\nWith the integers fixed at their values:"
    return _section(heading, lines, _MAX_LINES)


def ray_lines(rates: dict[str, float]) -> list[str]:
    heading = "Unbounded. The objective improves for ever as these variables run away:"
    lines = [f"{name} at the rate {rate:+.6g}" for name, rate in rates.items()]
    return _section(heading, lines, _MAX_LINES)


class Diagnosis:
    """What is known of an infeasible problem. It outlasts Ctrl-C, and grows with more time."""

    def __init__(
        self,
        problem: Problem,
        proof: Infeasible | TreeProof,
        backend: str | Backend,
        time_limit: float | None,
    ) -> None:
        self.problem, self.proof, self.backend = problem, proof, backend
        self.time_limit = math.inf if time_limit is None else time_limit
        self.seconds = min(self.time_limit, EXPLAIN_SECONDS)
        self._repair: Repair | None = None
        # A time that is known to give no repair. It is infinite once no time would give more.
        self._too_short = math.inf if problem.has_integers else 0.0
        self._was_shrunk = self._was_told = False

    def conflict(self) -> Conflict:
        return self._filter.conflict if self._was_shrunk else self._shrunk(self.seconds / 2)

    def repair(self, seconds: float) -> Repair | None:
        if seconds > self._too_short:
            deadline = Deadline.after(seconds)
            with showing_progress("finding the smallest change", in_logs=False):
                self._repair = find_repair(self.problem, self.backend, deadline)
            self._too_short = seconds if deadline.passed() and not self._repair else math.inf
        return self._repair

    def lines(self, seconds: float | None) -> list[str]:
        """Unless it is given `seconds`, it works only the first time."""
        if seconds is not None or not self._was_told:
            self._was_told, seconds = True, self.seconds if seconds is None else seconds
            deadline = Deadline.after(seconds)
            self._shrunk(seconds if self._too_short == math.inf else seconds / 2)
            self.repair(deadline.seconds_left())
        conflict = self._filter.conflict
        told, late = _conflict_lines(self.problem, conflict), []
        if self.problem.has_integers and conflict.needs_integers is not None:
            told.append(_OF_INTEGRALITY if conflict.needs_integers else _OF_THE_RELAXATION)
        if len(self._filter.untested):
            late.append("this conflict was shrunk to the end")
        if self._too_short < math.inf:
            late.append("the smallest change that makes it feasible was found")
        elif not self.problem.has_integers:
            told += _repair_lines(self.problem, self._repair)
        if late:
            more = "For more time, call explain(time_limit=60) (in a shell, --explain-time 60)."
            told.append(f"The search stopped before {', and before '.join(late)}. {more}")
        return told

    @cached_property
    def _filter(self) -> DeletionFilter:
        return DeletionFilter(self.problem, self.proof, self.backend)

    @np.errstate(all="ignore")
    def _shrunk(self, seconds: float) -> Conflict:
        self._was_shrunk, deadline = True, Deadline.after(seconds)
        with showing_progress("shrinking the conflict", in_logs=False) as meter:
            self._filter.run(deadline, meter)
            return self._filter.conflict


def _conflict_lines(problem: Problem, conflict: Conflict) -> list[str]:
    proviso = "they can without any one" if conflict.irreducible else "some may not be needed"
    # By their text, since whole values may make both sides of an equality conflict.
    rows = {str(limit): limit for limit in conflict.limits if not limit.is_bound}
    runs = _grouped(list(rows.values()), _stem)
    lines = [line for run in list(runs.values())[:MOST_LINES] for line in _run(problem, run)]
    if unseen := sum(map(len, list(runs.values())[MOST_LINES:])):
        lines.append(f"and {unseen:,} more constraints")
    lines += _bounds([limit for limit in conflict.limits if limit.is_bound])
    heading = f"These limits cannot all hold, though {proviso}:"
    if all(len(run) <= _MAX_RUN for run in runs.values()):
        return _section(f"Infeasible. {heading}", lines, len(lines))
    fewest, *others = sorted(runs.values(), key=len)
    counts = listed([*map(_count, reversed(others))], _MAX_RUN)
    against = f", against {counts}" if others else ""
    return [f"Infeasible: {_count(fewest)}{against}.", *_section(heading, lines, len(lines))]


def _count(run: list[Limit]) -> str:
    return run[0].name if len(run) == 1 else f"{len(run):,} rows of {_stem(run[0])}"


def _repair_lines(problem: Problem, repair: Repair | None) -> list[str]:
    if repair is None:
        return ["No smallest change to the limits could be proved."]
    heading = "The smallest change that makes it feasible, counted in shares of the limits:"
    told = _section(heading, list(map(str, repair.changes)), MOST_LINES)
    if (share := _largest_share(problem, repair)) < _HAIR:
        enough = f"{10.0 ** math.ceil(math.log10(max(2 * share, 1e-14))):g}"
        told.append(
            f"It is infeasible only by {share:.2g} of a limit's terms. If its numbers are not that "
            f"exact, solve with tolerance={enough} (in a shell, --tolerance {enough})."
        )
    return told


@np.errstate(all="ignore")
def _largest_share(problem: Problem, repair: Repair) -> float:
    """Of a change, beside its limit and the terms of its row."""
    terms, shares = abs(problem.A) @ abs(repair.x), [0.0]
    for limit, value in repair.changes:
        size = abs(limit.value) + (0 if limit.is_bound else terms[limit.index])
        shares.append(abs(value - limit.value) / size if size else 1.0)
    return max(shares)


def _section(heading: str, lines: Sequence[str], most: int) -> list[str]:
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return [heading, *(f"  {line}" for line in [*lines[:most], *rest])]


def _run(problem: Problem, run: list[Limit]) -> list[str]:
    """Of a long run: its ends, and the limit that is least like the others, as a typo would be."""
    if len(run) <= _MAX_RUN:
        return [_row(problem, limit) for limit in run]
    values = np.array([limit.value for limit in run])
    shown = sorted({0, int(abs(values - np.median(values)).argmax()), len(run) - 1})
    rest = f"and {len(run) - len(shown):,} more constraints of {_stem(run[0])}"
    return [*(_row(problem, run[k]) for k in shown), rest]


def _row(problem: Problem, limit: Limit) -> str:
    lower = limit.value if limit.is_equality or limit.relation == ">=" else -np.inf
    upper = limit.value if limit.is_equality or limit.relation == "<=" else np.inf
    return f"{limit}, that is {row_text(problem.A, limit.index, lower, upper, problem.variables)}"


def _bounds(bounds: list[Limit]) -> list[str]:
    if len(bounds) <= _MAX_RUN:
        return list(map(str, bounds))
    kinds = _grouped(bounds, lambda limit: (_stem(limit), limit.relation))
    counts = [
        str(run[0]).removeprefix("bound ")
        if len(run) == 1
        else f"{len(run):,} {'lower' if relation == '>=' else 'upper'} bounds of {stem}"
        for (stem, relation), run in kinds.items()
    ]
    return [f"and {len(bounds):,} bounds: {listed(counts, _MAX_RUN)}"]


def _stem(limit: Limit) -> str:
    """Its block. In a file, that is what comes before a subscript or a closing number."""
    stem, *subscript = re.split(r"[\[(]", limit.name, maxsplit=1)
    return (stem if subscript else stem.rstrip("0123456789_.,-")) or limit.name


def _grouped(limits: list[Limit], key: Callable[[Limit], _Key]) -> dict[_Key, list[Limit]]:
    groups: dict[_Key, list[Limit]] = {}
    for limit in limits:
        groups.setdefault(key(limit), []).append(limit)
    return groups
