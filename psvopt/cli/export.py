"""``psvopt export``."""

import argparse
from typing import Any

from psvopt import formulations
from psvopt._base.files.outputs import require_writable
from psvopt.cli.convert import add_output, write_aloud
from psvopt.cli.data_options import add_data_options, read_aloud
from psvopt.cli.method_options import add_svm_options, given_among
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.formats.tables import Table
from psvopt.modeling.problem import Problem

_PARAMETERS = ("row", "C", "kernel", "gamma", "degree", "coef0")
_EQUATIONS = {
    "8": "hard-margin",
    "18": "discardability",
    "20": "separability",
    "25": "kernel-discardability",
    "26": "soft-margin",
}
_TAKEN = {
    "discardability": {"row"},
    "kernel-discardability": {"row", "kernel", "gamma", "degree", "coef0"},
    "soft-margin": {"C"},
}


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
    name = _model_name(args.model, parameters)
    require_writable(args.output, [args.data])
    problem = _formulate(read_aloud(args.data, args), name, parameters)
    write_aloud(problem, args)
    return 0


def _model_name(asked: str, parameters: dict[str, Any]) -> str:
    """The model's name, provided that it takes these parameters and needs no other."""
    name = asked.strip("()").lower().replace("_", "-")
    name = _EQUATIONS.get(name, name)
    if name not in _EQUATIONS.values():
        choices = ", ".join(f"{known} ({number})" for number, known in _EQUATIONS.items())
        raise InputError(f"unknown model {asked!r}; choose from {choices}")
    taken = _TAKEN.get(name, set())
    for parameter, value in parameters.items():
        if parameter not in taken and (parameter, value) != ("kernel", "linear"):
            flag = "-C" if parameter == "C" else f"--{parameter}"
            raise InputError(f"{flag} does not apply to the model {name}")
    if "row" in taken and "row" not in parameters:
        raise InputError(f"the model {name} tests one row: name it with --row")
    return name


def _formulate(table: Table, name: str, parameters: dict[str, Any]) -> Problem:
    table.require_two_classes()
    X, y = table.X, table.y
    if name == "soft-margin":
        C, weights = parameters.get("C", 1.0), table.weights
        if weights is None:
            return formulations.soft_margin(X, y, C)
        counts = weights > 0
        return formulations.soft_margin(X[counts], y[counts], C * weights[counts])
    if table.weights is not None:
        raise InputError(f"--weight does not apply to the model {name}")
    if name == "hard-margin":
        return formulations.hard_margin(X, y)
    if name == "separability":
        return formulations.separability(X, y)
    position = table.position_of(parameters["row"])
    if name == "discardability":
        return formulations.discardability(X, y, position)
    shape = {key: parameters[key] for key in ("gamma", "degree", "coef0") if key in parameters}
    kernel = Kernel(parameters.get("kernel", Kernel.name), **shape)
    return formulations.kernel_discardability(kernel.gram(X), y, position)
