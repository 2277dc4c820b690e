"""``psvopt convert``."""

import argparse
import sys

import psvopt
from psvopt._base.files.outputs import require_outputs
from psvopt._base.progress import showing_progress
from psvopt._base.text import counted
from psvopt.errors import InputError
from psvopt.formats.models import read_model, write_model
from psvopt.modeling.problem import Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an MPS, QPS or LP file, or - for standard input")
    add_output(parser)
    add("--relax", action="store_true", help="write the relaxation of an integer model")
    add("--remove-redundant", action="store_true", help="leave out the rows that the rest imply")
    add("--exact", action="store_true", help="prove that removal in rationals")
    add("--proof", metavar="FILE", help="write its proof, for `psvopt check` against MODEL")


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
    if (args.exact or args.proof) and not args.remove_redundant:
        raise InputError("--exact and --proof apply only with --remove-redundant")
    require_outputs([args.output, args.proof], [args.model])
    problem = read_model(args.model, args.relax)
    if not args.remove_redundant:
        write_aloud(problem, args)
        return 0
    with showing_progress("removing redundant rows") as meter:
        kept = psvopt.remove_redundant(problem, exact=args.exact, progress=meter)
    write_aloud(kept.problem, args)
    if args.proof:
        psvopt.write_proof(kept, args.proof)
    print(kept)
    return 0


def write_aloud(problem: Problem, args: argparse.Namespace) -> None:
    write_model(problem, args.output, args.objsense)
    rows, columns = problem.shape
    sizes = f"{counted(columns, 'variable')}, {counted(rows, 'constraint')}"
    print(f"Wrote {args.output}: {sizes}.", file=sys.stderr)
