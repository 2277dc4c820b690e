"""An optimum on its way back into the Pyomo model."""

from collections.abc import Iterable
from typing import Any

from pyomo.common.collections import ComponentMap
from pyomo.contrib.solver.common.solution_loader import SolutionLoader

from psvopt._base.arrays import Floats


class Loader(SolutionLoader):
    """Its `load_solution` sets the variables, and fills the suffixes ``dual`` and ``rc``."""

    def __init__(
        self,
        model: Any,
        variables: list[Any],
        x: Floats,
        reduced_costs: Floats,
        constraints: list[Any],
        duals: Floats,
    ) -> None:
        self._pyomo_model = model
        self._values = _by_member(variables, x)
        self._duals = _by_member(constraints, duals)
        self._reduced_costs = _by_member(variables, reduced_costs)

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
