"""``psvopt export``."""

import argparse

from psvopt._base.files.outputs import require_writable
from psvopt.cli.convert import add_output, write_aloud
from psvopt.cli.data_options import add_data_options, read_aloud
from psvopt.cli.method_options import add_svm_options, given_among
from psvopt.cli.models import formulate, model_name

_PARAMETERS = ("row", "C", "kernel", "gamma", "degree", "coef0")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a data file with two classes")
    add(
        "--model",
        required=True,
        metavar="NAME",
        help="by name or by equation: hard-margin (8), discardability (18), separability (20), "
        "kernel-discardability (25) or soft-margin (26)",
    )
    add_output(parser)
    add("--row", type=int, metavar="I", help="the data row, from 0, that (18) or (25) tests")
    add_svm_options(parser, "of (25): linear, poly, rbf (default) or sigmoid")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    parameters = given_among(args, _PARAMETERS)
    name = model_name(args.model, parameters)
    require_writable(args.output, [args.data])
    problem = formulate(read_aloud(args.data, args), name, parameters)
    write_aloud(problem, args)
    return 0
