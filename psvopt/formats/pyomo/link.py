"""The correspondence between a problem and a Pyomo model."""

from dataclasses import dataclass
from typing import Any

from psvopt.modeling.problem import Problem


@dataclass(frozen=True)
class Link:
    """Column j of `problem` is ``variables[j]`` of `model`, and row i is ``constraints[i]``.

    A row is its constraint's body, with any constant moved to the bounds, so their duals agree.
    """

    problem: Problem
    model: Any
    variables: list[Any]
    constraints: list[Any]
    objective: Any | None
