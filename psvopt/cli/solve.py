"""``psvopt solve``."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import asdict
from typing import Any

from flint import fmpq

from psvopt._base.files.outputs import require_outputs
from psvopt._base.text import counted, printable
from psvopt.backends.options import parse_options
from psvopt.backends.registry import with_own_classes
from psvopt.cli import solution_file
from psvopt.formats.models import read_model_file
from psvopt.formats.proof_files import write_proof
from psvopt.proofs.certificates import Status, is_rational
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.solving.explaining import EXPLAIN_SECONDS
from psvopt.solving.result import Result
from psvopt.solving.sensitivity import Sensitivity, require_linear
from psvopt.solving.solve import solve


def add_solving_options(parser: argparse.ArgumentParser) -> None:
    """Those that `audit` has too."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="an MPS, QPS or LP file, or - for standard input")
    add("--backend", default="auto", metavar="B", help="see `psvopt backends`, or module:Class")
    add("--time-limit", type=float, metavar="S", help="give up solving after this many seconds")
    add(
        "--proof-time",
        type=float,
        default=10.0,
        metavar="S",
        help="for proving that an integer point is optimal (default: 10)",
    )
    add("--relax", action="store_true", help="take the relaxation of an integer model")
    add("--json", action="store_true", help="print the answer as JSON")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_solving_options(parser)
    add = parser.add_argument
    add("--exact", action="store_true", help="move no number, and give the optimum as a fraction")
    add("--tolerance", type=float, metavar="T", help="let each number move by this share of itself")
    add(
        "--explain-time",
        type=float,
        default=EXPLAIN_SECONDS,
        metavar="S",
        help=f"for a conflict and its repair (default: {EXPLAIN_SECONDS:g})",
    )
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of the solver's own settings, such as solver=ipm; may be repeated",
    )
    add("--log", action="store_true", help="show the solver's output and the steps, on stderr")
    add("--sensitivity", action="store_true", help="give the ranges of the costs and the limits")
    add("--solution", metavar="FILE", help="write values, duals and slacks as .csv, .tsv or .json")
    add("--proof", metavar="FILE", help="write the proof, for `psvopt check`, or as .vipr")


def run(args: argparse.Namespace) -> int:
    require_outputs([args.proof, args.solution], [args.model])
    if args.solution:
        solution_file.require_known_format(args.solution)
    options = parse_options(args.option)
    require_time_limit(args.explain_time)
    problem, relaxed = read_model_file(args.model, args.relax)
    if args.sensitivity:
        require_linear(problem)
    steps = _showing_steps() if args.log else nullcontext()
    deadline, interruption = Deadline.after(args.time_limit), None
    with redirect_stdout(sys.stderr), steps:
        result = solve(
            problem,
            with_own_classes(args.backend),
            args.time_limit,
            args.exact,
            proof_time=args.proof_time,
            tolerance=args.tolerance,
            options=options,
            log=args.log,
        )
        has_point = result.objective is not None
        ranges = result.sensitivity() if args.sensitivity and has_point else None
        if args.proof and result.certificate is not None:
            write_proof(result, args.proof)
        if args.solution and has_point:
            solution_file.write_solution(result, ranges, args.solution)
        try:
            if result.status == Status.INFEASIBLE:
                result.explain(deadline.within(args.explain_time).seconds_left())
        except KeyboardInterrupt as error:  # what it has found so far is still printed
            interruption = error
            result.explain(time_limit=0)
        if args.json:
            lines = [json.dumps(_as_json(result, ranges) | {"relaxation": relaxed > 0})]
        else:
            lines = [*_status_lines(result, relaxed), *_as_lines(result, ranges)]
    print("\n".join(map(printable, lines)))
    if args.solution and not has_point:
        print(f"psvopt: there is no optimum, so {args.solution} was not written", file=sys.stderr)
    if interruption:
        raise interruption
    return int(result.status in (Status.UNKNOWN, Status.FEASIBLE))


@contextmanager
def _showing_steps() -> Iterator[None]:
    logger, handler = logging.getLogger("psvopt"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("psvopt: %(message)s"))
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _status_lines(result: Result, relaxed: int) -> list[str]:
    if not relaxed:
        return [f"Status: {result.status}"]
    return [
        f"Status: {result.status} (of the relaxation)",
        f"Taken as continuous: {counted(relaxed, 'discrete variable')}.",
    ]


def _as_lines(result: Result, ranges: Sensitivity | None) -> list[str]:
    if result.objective is None:
        return result.explain().split("\n")
    lines = [f"Objective: {result.objective:.12g}"]
    if fraction := _fraction(result):
        lines.append(f"Exactly: {fraction}")
    if result.problem.has_integers:
        claimed = "" if result.claimed_bound is None else f" {result.claimed_bound:.12g}"
        lines.append(f"Proved bound: {result.bound:.12g} (gap {result.gap:.2g})")
        lines.append(f"The solver's own bound, unchecked:{claimed or ' none'}")
    lines += [f"Proof: {result.proof}"] + [f"{attempt}." for attempt in result.attempts]
    if ranges is None:
        return lines + _aligned([*(result.by_name() or {}).items()])
    if ranges.degenerate:
        lines.append("The optimum is degenerate: these ranges hold, but wider ones may too.")
    _, *rows = solution_file.table(result, ranges)
    variables = [(*row[1:4], *row[5:]) for row in rows if row[0] == "variable"]
    constraints = [row[1:] for row in rows if row[0] == "constraint"]
    return [
        *(*lines, ""),
        *_aligned([("variable", "value", "reduced cost", "cost from", "to"), *variables]),
        "",
        *_aligned([("constraint", "value", "dual", "slack", "limit from", "to"), *constraints]),
    ]


def _aligned(rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[it if isinstance(it, str) else f"{it:.12g}" for it in row] for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in cells]


def _as_json(result: Result, ranges: Sensitivity | None) -> dict[str, Any]:
    conflict = result.conflict
    return solution_file.as_json(result, ranges) | {
        "exact_objective": _fraction(result),
        "proof": result.proof,
        "backend": result.backend,
        "residual": result.residual,
        "iterations": result.iterations,
        "conflict": None if conflict is None else list(map(str, conflict.limits)),
        "runaway": result.runaway,
        "explanation": result.explain(),
        "attempts": [asdict(attempt) | {"outcome": attempt.outcome} for attempt in result.attempts],
    }


def _fraction(result: Result) -> str | None:
    """Only where it was asked for. Python itself refuses to print some thousand digits."""
    point: Any = getattr(result.certificate, "point", result.certificate)
    if not is_rational(point) or result.exact_objective is None:
        return None
    return str(fmpq(*result.exact_objective.as_integer_ratio()))
