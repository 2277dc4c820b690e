"""``psvopt convert``."""

import argparse
import sys

from psvopt._base.files.outputs import require_writable
from psvopt.formats.models import read_model, write_model
from psvopt.modeling.problem import Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an MPS, QPS or LP file, or - for standard input")
    add_output(parser)
    add("--relax", action="store_true", help="write the relaxation of an integer model")


def add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="an LP file if it ends in .lp, and otherwise MPS; .gz compresses it",
    )
    add("--objsense", action="store_true", help="in MPS, write OBJSENSE and negate no costs")


def run(args: argparse.Namespace) -> int:
    require_writable(args.output, [args.model])
    write_aloud(read_model(args.model, args.relax), args)
    return 0


def write_aloud(problem: Problem, args: argparse.Namespace) -> None:
    write_model(problem, args.output, args.objsense)
    rows, columns = problem.shape
    print(f"Wrote {args.output}: {columns:,} variables, {rows:,} constraints.", file=sys.stderr)
