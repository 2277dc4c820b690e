"""``psvopt audit``."""

import argparse
import json
from dataclasses import asdict

from psvopt.backends.registry import with_own_classes
from psvopt.cli.data_options import add_format_options, selection_from
from psvopt.cli.solve import add_solving_options
from psvopt.errors import InputError
from psvopt.formats.models import read_model_file
from psvopt.formats.solutions.programs import PROGRAMS
from psvopt.formats.solutions.reader import read_point
from psvopt.solving.auditing import DEFAULT_TOLERANCE, audit_point
from psvopt.solving.audits import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_solving_options(parser)
    add = parser.add_argument
    add(
        "solution",
        metavar="SOLUTION",
        help=f"from psvopt, {PROGRAMS}, or a table of names and values",
    )
    add(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        metavar="T",
        help="what a limit or the optimum may be missed by, beyond rounding (default: 1e-6)",
    )
    add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.model == args.solution == "-":
        raise InputError("only one of the two files can come from standard input")
    problem, relaxed = read_model_file(args.model, args.relax)
    point = read_point(args.solution, problem, selection_from(args))
    times = args.time_limit, args.proof_time
    report = audit_point(problem, point, args.tolerance, with_own_classes(args.backend), *times)
    caveat = "\nThis is about the relaxation: no value was required to be whole." * (relaxed > 0)
    print(_as_json(report, relaxed > 0) if args.json else report.explain() + caveat)
    return int(not report.optimal)


def _as_json(report: Audit, is_relaxation: bool) -> str:
    names = ("feasible", "optimal", "status", "objective", "optimum", "gap", "tolerance")
    findings = {name: getattr(report, name) for name in names} | {"relaxation": is_relaxation}
    findings |= {"violations": [*map(asdict, report.violations)], "explanation": report.explain()}
    # JSON has no infinity, so null stands for it.
    return json.dumps(json.loads(json.dumps(findings), parse_constant=lambda _: None))
