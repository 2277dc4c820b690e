"""An optimum on its way back into the Pyomo model."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pyomo.common.collections import ComponentMap
from pyomo.contrib.solver.common.solution_loader import SolutionLoader

from psvopt._base.arrays import Floats
from psvopt.formats.pyomo.link import Link


class Loader(SolutionLoader):
    """Its `load_solution` sets the variables, and fills the suffixes ``dual`` and ``rc``."""

    def __init__(self, link: Link, x: Floats, duals: Floats, reduced_costs: Floats) -> None:
        self._pyomo_model = link.model
        self._values = _by_member(link.variables, _keeping_idle_values(link, x))
        self._duals = _by_member(link.constraints, duals)
        self._reduced_costs = _by_member(link.variables, reduced_costs)

    def get_number_of_solutions(self) -> int:
        return 1

    def get_vars(self, vars_to_load: Iterable[Any] | None = None) -> Any:
        if vars_to_load is None:
            return ComponentMap(self._values)
        return ComponentMap((v, self._values.get(v, v.value)) for v in vars_to_load)

    def get_duals(self, cons_to_load: Iterable[Any] | None = None) -> Any:
        return dict(_chosen(self._duals, cons_to_load))

    def get_reduced_costs(self, vars_to_load: Iterable[Any] | None = None) -> Any:
        return ComponentMap(_chosen(self._reduced_costs, vars_to_load))


def _by_member(members: list[Any], values: Floats) -> Any:
    return ComponentMap(zip(members, (values + 0.0).tolist(), strict=True))  # no negative zeros


def _chosen(values: Any, members: Iterable[Any] | None) -> list[tuple[Any, float]]:
    return [(member, values[member]) for member in (values if members is None else members)]


def _keeping_idle_values(link: Link, x: Floats) -> Floats:
    """Any value within its bounds suits a variable that nothing uses, so it keeps its own."""
    problem = link.problem
    used = (problem.c != 0) | ((problem.A != 0).sum(axis=0) > 0)
    if problem.Q is not None:
        used |= (problem.Q != 0).sum(axis=0) > 0
    values = x.copy()
    for j in np.flatnonzero(~used):
        present = link.variables[j].value
        if present is not None and problem.lower[j] <= present <= problem.upper[j]:
            values[j] = present
    return values
