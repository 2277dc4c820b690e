"""``psvopt reduce``."""

import argparse

from psvopt.cli.data_options import add_data_options
from psvopt.cli.method_options import add_method_options, given_among, method_options_from
from psvopt.reduction.names import METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="DATA", help="data files, or - for standard input")
    methods = f"{', '.join(METHODS)}, or auto for any data (default: psv)"
    add("--method", default="psv", metavar="M", help=methods)
    add(
        "--backend", default="simplex", metavar="B", help="see `psvopt backends` (default: simplex)"
    )
    add("--algorithm", default="fast", metavar="A", help="fast, or paper for (18) on every row")
    add("--exact", action="store_true", help="prove every drop in rationals")
    add("--jobs", type=int, metavar="N", help="the number of threads (default: all cores)")
    add("--seed", type=int, default=0, metavar="N", help="for the random choices (default: 0)")
    add("--explain", type=int, action="append", default=[], metavar="ROW", help="say why")
    add("-o", "--output", metavar="FILE", help="write the kept rows, in the input's format")
    add("--proof", metavar="FILE", help="write the proof, for `psvopt check`")
    add("--plot", metavar="FILE", help="draw the rows, as .png, .svg or .pdf")
    add("--json", action="store_true", help="print the result as JSON")
    add_method_options(parser, ranges=True)
    add = parser.add_argument_group("streams and clusters").add_argument
    add("--state", metavar="FILE", help="add the data to the rows kept in FILE, and update it")
    add("--scheduler", metavar="ADDRESS", help="reduce each file on this Dask cluster")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    # These load the solvers, which ``--help`` should not wait for.
    from psvopt.cli.reducing import command
    from psvopt.reduction.settings import Settings

    given = given_among(args, ("method", "backend", "algorithm", "exact"))
    given |= method_options_from(args)
    settings = Settings(**given, n_jobs=args.jobs, random_state=args.seed)
    return command.run(args, settings)
