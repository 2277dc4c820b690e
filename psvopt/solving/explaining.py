"""A conflict and its repair in words, short enough to read."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from psvopt._base.display import MOST_LINES
from psvopt._base.text import listed
from psvopt.modeling.algebra import row_text
from psvopt.modeling.problem import Problem
from psvopt.solving.iis import Conflict, Limit
from psvopt.solving.repairs import Repair

_HAIR = 1e-6
_MAX_RUN = 5  # of limits from one block

_Key = TypeVar("_Key")


def conflict_lines(problem: Problem, conflict: Conflict, repair: Repair | None) -> list[str]:
    proviso = ", though they can without any one" if conflict.irreducible else ""
    rows = [limit for limit in conflict.limits if not limit.is_bound]
    runs = _grouped(rows, _stem)
    lines = [line for run in list(runs.values())[:MOST_LINES] for line in _run(problem, run)]
    if unseen := sum(map(len, list(runs.values())[MOST_LINES:])):
        lines.append(f"and {unseen:,} more constraints")
    lines += _bounds([limit for limit in conflict.limits if limit.is_bound])
    told = section(f"Infeasible. These limits cannot all hold{proviso}:", lines, len(lines))
    if repair is None:
        return [*told, "No smallest change to the limits could be proved."]
    heading = "The smallest change that makes it feasible, counted in shares of the limits:"
    told += section(heading, list(map(str, repair.changes)), MOST_LINES)
    if (share := _largest_share(problem, repair)) < _HAIR:
        enough = f"{10.0 ** math.ceil(math.log10(max(2 * share, 1e-14))):g}"
        told.append(
            f"It is infeasible only by {share:.2g} of a limit's terms. If its numbers are not that "
            f"exact, solve with tolerance={enough} (in a shell, --tolerance {enough})."
        )
    return told


def _largest_share(problem: Problem, repair: Repair) -> float:
    """Of a change, beside its limit and the terms of its row."""
    terms, shares = abs(problem.A) @ abs(repair.x), [0.0]
    for limit, value in repair.changes:
        size = abs(limit.value) + (0 if limit.is_bound else terms[limit.index])
        shares.append(abs(value - limit.value) / size if size else 1.0)
    return max(shares)


def section(heading: str, lines: Sequence[str], most: int) -> list[str]:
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
    return limit.name.partition("[")[0]


def _grouped(limits: list[Limit], key: Callable[[Limit], _Key]) -> dict[_Key, list[Limit]]:
    groups: dict[_Key, list[Limit]] = {}
    for limit in limits:
        groups.setdefault(key(limit), []).append(limit)
    return groups
