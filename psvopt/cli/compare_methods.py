"""``psvopt compare-methods``."""

import argparse
import json
from dataclasses import asdict
from typing import Any

from psvopt._base.progress import showing_progress
from psvopt._base.text import printable
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.method_options import add_method_options, method_options_from
from psvopt.cli.reducing.features import Features, common_names, numbered_rows, placed
from psvopt.compare.methods import compare_methods
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.reduction.settings import require_method


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a data file, or - for standard input")
    add("--methods", nargs="+", action="extend", metavar="M", help="as in reduce (default: all)")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--test", metavar="FILE", help="a test set with the same columns")
    either("--test-share", type=float, default=0.25, metavar="X", help="to hold out (default: .25)")
    add("--backend", default="simplex", metavar="B", help="for the LPs (default: simplex)")
    add("--jobs", type=int, metavar="N", help="the number of threads (default: all cores)")
    add("--seed", type=int, default=0, metavar="N", help="for the random choices (default: 0)")
    add("--json", action="store_true", help="print the result as JSON")
    add_method_options(parser)
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.weight is not None:
        raise InputError("a comparison takes no --weight; leave that column out with --ignore")
    for method in args.methods or ():
        require_method(method)
    options = method_options_from(args) | {"backend": args.backend, "n_jobs": args.jobs}
    with showing_progress("reading") as meter:
        table = tables.read_table(args.data, selection_from(args))
        X, test = _with_test_set(args, table) if args.test else (table.X, args.test_share)
        meter.begin("comparing")
        comparison = compare_methods(
            X, table.y, args.methods, test=test, random_state=args.seed, progress=meter, **options
        )
    if args.json:
        print(json.dumps(asdict(comparison)))
    else:
        print(*map(printable, table.describe().split("\n")), comparison, sep="\n")
    return 0


def _with_test_set(args: argparse.Namespace, train: tables.Table) -> tuple[Any, Any]:
    test = tables.read_table(args.test, selection_from(args))
    named = {args.data: train.feature_names, args.test: test.feature_names}
    names = common_names(named, Features.of(train.source))
    ours, theirs = (placed(numbered_rows(t), tuple(t.feature_names), names) for t in (train, test))
    return ours.X, (theirs.X, theirs.y)
