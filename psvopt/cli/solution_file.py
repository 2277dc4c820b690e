"""What ``psvopt solve --solution`` writes: an optimum by name, as a table or as JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

from psvopt._base.files.compression import creating, format_suffix
from psvopt._base.files.spreadsheets import write_csv
from psvopt.errors import InputError
from psvopt.solving.result import Result
from psvopt.solving.sensitivity import Sensitivity

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def require_known_format(path: str) -> None:
    if format_suffix(path) not in (*_DELIMITERS, ".json"):
        raise InputError(f"the name of a solution file ends in .csv, .tsv or .json, unlike {path}")


def write_solution(result: Result, ranges: Sensitivity | None, path: str) -> None:
    suffix = format_suffix(path)
    with creating(path) as stream:
        if suffix == ".json":
            contents = {"format": "psvopt-solution", "version": 1, **as_json(result, ranges)}
            stream.write(f"{json.dumps(contents, indent=1)}\n".encode())
        else:
            write_csv(stream, table(result, ranges), _DELIMITERS[suffix])


def as_json(result: Result, ranges: Sensitivity | None) -> dict[str, Any]:
    """JSON has no infinity, so null stands for it."""
    slacks = result.by_name("slacks")
    contents: dict[str, Any] = {
        "status": result.status,
        "objective": result.objective,
        "values": result.by_name("values"),
        "duals": result.by_name("duals"),
        "reduced_costs": result.by_name("reduced_costs"),
        "slacks": slacks and {name: _finite(slack) for name, slack in slacks.items()},
    }
    if result.problem.has_integers:
        bounds = {name: getattr(result, name) for name in ("bound", "gap", "claimed_bound")}
        contents |= {name: it and _finite(it) for name, it in bounds.items()}
    if ranges is not None:
        problem = result.problem
        contents["sensitivity"] = {"degenerate": ranges.degenerate} | {
            kind: {name: [*map(_finite, pair)] for name, *pair in zip(names, *ends, strict=True)}
            for kind, names, ends in (
                ("cost", problem.variables, ranges.cost),
                ("rhs", problem.constraints, ranges.rhs),
            )
        }
    return contents


def table(result: Result, ranges: Sensitivity | None) -> Iterator[list[Any]]:
    """A heading, a line for each variable, and a line for each constraint."""
    problem = result.problem
    heading = ["kind", "name", "value", "dual", "slack"]
    yield [*heading, "range_lower", "range_upper"] if ranges else heading
    variables: list[Any] = [result.x, result.reduced_costs, [None] * problem.shape[1]]
    constraints: list[Any] = [problem.A @ result.x, result.duals, result.slacks]
    for kind, names, columns in (
        ("variable", problem.variables, [*variables, *(ranges.cost if ranges else ())]),
        ("constraint", problem.constraints, [*constraints, *(ranges.rhs if ranges else ())]),
    ):
        for name, *numbers in zip(names, *columns, strict=True):
            yield [kind, name, *(None if it is None else float(it) + 0.0 for it in numbers)]


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
