"""The formulations of a data file, chosen by name or by equation number."""

from typing import Any

from psvopt import formulations
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.formats.tables import Table
from psvopt.formats.tables.reading import require_two_classes
from psvopt.modeling.problem import Problem

_EQUATIONS = {
    "8": "hard-margin",
    "18": "discardability",
    "20": "separability",
    "25": "kernel-discardability",
    "26": "soft-margin",
}
_PARAMETERS = {
    "discardability": {"row"},
    "kernel-discardability": {"row", "kernel", "gamma", "degree", "coef0"},
    "soft-margin": {"C"},
}


def model_name(asked: str, parameters: dict[str, Any]) -> str:
    """The model's name, provided that it takes these parameters and needs no other."""
    name = asked.strip("()").lower().replace("_", "-")
    name = _EQUATIONS.get(name, name)
    if name not in _EQUATIONS.values():
        choices = ", ".join(f"{known} ({number})" for number, known in _EQUATIONS.items())
        raise InputError(f"unknown model {asked!r}; choose from {choices}")
    taken = _PARAMETERS.get(name, set())
    for parameter, value in parameters.items():
        if parameter not in taken and (parameter, value) != ("kernel", "linear"):
            flag = "-C" if parameter == "C" else f"--{parameter}"
            raise InputError(f"{flag} does not apply to the model {name}")
    if "row" in taken and "row" not in parameters:
        raise InputError(f"the model {name} tests one row: name it with --row")
    return name


def formulate(table: Table, name: str, parameters: dict[str, Any]) -> Problem:
    require_two_classes(table)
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
