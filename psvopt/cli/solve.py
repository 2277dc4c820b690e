"""``psvopt solve``."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import asdict
from typing import Any

import psvopt
from psvopt._base.files.outputs import require_writable
from psvopt._base.text import printable
from psvopt.backends.options import parse_options
from psvopt.formats.models import read_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an MPS, QPS or LP file, or - for standard input")
    add("--backend", default="auto", metavar="B", help="see `psvopt backends` (default: auto)")
    add("--exact", action="store_true", help="prove the answer in rationals")
    add("--time-limit", type=float, metavar="S", help="give up after this many seconds")
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of the solver's own settings, such as solver=ipm; may be repeated",
    )
    add("--log", action="store_true", help="show the solver's output and the steps, on stderr")
    add("--relax", action="store_true", help="solve the relaxation of an integer model")
    add("--proof", metavar="FILE", help="write the proof, for `psvopt check`")
    add("--json", action="store_true", help="print the answer as JSON")


def run(args: argparse.Namespace) -> int:
    if args.proof:
        require_writable(args.proof, [args.model])
    options = parse_options(args.option)
    problem = read_model(args.model, relax=args.relax)
    with redirect_stdout(sys.stderr), _showing_steps() if args.log else nullcontext():
        result = psvopt.solve(
            problem, args.backend, args.time_limit, args.exact, options=options, log=args.log
        )
    if args.proof and result.certificate is not None:
        psvopt.write_proof(result, args.proof)
    if args.json:
        print(json.dumps(_as_json(result)))
    else:
        print("\n".join(map(printable, _as_lines(result))))
    return int(result.status == "unknown")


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


def _as_lines(result: "psvopt.Result") -> list[str]:
    lines = [f"Status: {result.status}"]
    if result.status != "optimal":
        return lines + result.explain().split("\n")
    lines.append(f"Objective: {result.objective:.12g}")
    if result.exact_objective is not None:
        lines.append(f"Exactly: {_fraction(result)}")
    lines += [f"{attempt}." for attempt in result.attempts]
    values = result.by_name() or {}
    width = min(max(map(len, values), default=0), 40)
    return lines + [f"  {name:{width}}  {value:.12g}" for name, value in values.items()]


def _as_json(result: "psvopt.Result") -> dict[str, Any]:
    conflict = result.conflict
    return {
        "status": result.status,
        "objective": result.objective,
        "exact_objective": _fraction(result),
        "backend": result.backend,
        "residual": result.residual,
        "values": result.by_name(),
        "duals": result.by_name("duals"),
        "reduced_costs": result.by_name("reduced_costs"),
        "slacks": result.by_name("slacks"),
        "conflict": None if conflict is None else list(map(str, conflict.limits)),
        "runaway": result.runaway,
        "explanation": result.explain(),
        "attempts": [asdict(attempt) | {"outcome": attempt.outcome} for attempt in result.attempts],
    }


def _fraction(result: "psvopt.Result") -> str | None:
    if result.exact_objective is None:
        return None
    from flint import fmpq  # Python refuses to print an integer of some thousand digits

    return str(fmpq(*result.exact_objective.as_integer_ratio()))
