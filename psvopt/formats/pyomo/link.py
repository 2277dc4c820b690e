"""The correspondence between a problem and a Pyomo model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.contrib.solver.common.solution_loader import SolutionLoader
from pyomo.core.expr import identify_variables, replace_expressions

from psvopt._base.arrays import Floats
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem


@dataclass(frozen=True)
class Link:
    """Column j of `problem` is ``variables[j]`` of `model`, and row i is ``constraints[i]``.

    A row is its constraint's body, with any constant moved to the bounds, so their duals agree.
    Components are matched by identity, since one may go by several names.
    """

    problem: Problem
    model: Any
    variables: list[Any]
    constraints: list[Any]
    objective: Any | None
    fixed: frozenset[int] = frozenset()  # the columns of fixed variables

    def owns(self, key: Any) -> bool:
        """False for a name, and for a component of another model, which can only go by its name."""
        if not hasattr(key, "is_component_type"):
            return False
        if id(key) in self._positions or not key.is_component_type():
            return True
        return key.model() is self.model.model()

    def value(self, key: Any, x: Floats) -> Any:
        """Of a variable, an objective or an expression."""
        if key.is_component_type() and key.is_indexed():
            return {index: self.value(member, x) for index, member in key.items()}
        columns, expression = self._positions, key.expr if key.is_named_expression_type() else key
        variables = [v for v in identify_variables(expression) if id(v) in columns]
        values = {id(variable): float(x[columns[id(variable)]]) for variable in variables}
        return pyo.value(replace_expressions(expression, values), exception=False)

    def part(self, vector: Floats, key: Any, names: Names) -> Any:
        """The entries for a component, in a vector that runs along `names`."""
        kind = pyo.Var if names is self.problem.variables else pyo.Constraint
        if getattr(key, "ctype", None) is not kind:
            raise KeyError(f"a {kind.__name__} is needed, not {key}")
        at, fixed = self._positions, self.fixed if kind is pyo.Var else ()
        members = key.items() if key.is_indexed() else [(None, key)]
        places = {i: at[id(it)] for i, it in members if id(it) in at and at[id(it)] not in fixed}
        if key.is_indexed():
            return {index: float(vector[place]) for index, place in places.items()}
        if not places:
            raise KeyError(f"{key.name} was fixed or deactivated, so it was not solved for")
        return float(vector[places[None]])

    def loader(self, optimum: Any) -> "_Loader":
        """For anything that has the `x`, `duals` and `reduced_costs` of an optimum."""
        return _Loader(self, optimum)

    def __getstate__(self) -> dict[str, Any]:
        """Identities do not outlive a copy."""
        return {name: value for name, value in vars(self).items() if name != "_positions"}

    @cached_property
    def _positions(self) -> dict[int, int]:
        groups = self.variables, self.constraints
        return {id(member): at for members in groups for at, member in enumerate(members)}

    def _keeping_idle_values(self, x: Floats) -> Floats:
        """Any value within its bounds suits a variable that nothing uses, so it keeps its own."""
        problem = self.problem
        used = (problem.c != 0) | ((problem.A != 0).sum(axis=0) > 0)
        if problem.Q is not None:
            used |= (problem.Q != 0).sum(axis=0) > 0
        values = x.copy()
        for j in np.flatnonzero(~used):
            present = self.variables[j].value
            fits = present is not None and problem.lower[j] <= present <= problem.upper[j]
            if fits and not (problem.integer[j] and present % 1):
                values[j] = present
        return values


class _Loader(SolutionLoader):
    """Its `load_solution` sets the variables, and fills the suffixes ``dual`` and ``rc``."""

    def __init__(self, link: Link, optimum: Any) -> None:
        free = [j for j in range(len(link.variables)) if j not in link.fixed]
        variables = [link.variables[j] for j in free]
        self._pyomo_model = link.model
        self._values = _by_member(variables, link._keeping_idle_values(optimum.x)[free])
        self._duals = _by_member(link.constraints, optimum.duals)
        self._reduced_costs = _by_member(variables, optimum.reduced_costs[free])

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
