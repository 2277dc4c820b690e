"""Solving a Pyomo model, with a result that takes the model's own components as keys."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import identify_variables, replace_expressions
from pyomo.core.staleflag import StaleFlagManager

from psvopt._base.arrays import Floats
from psvopt.backends import Backend
from psvopt.formats.pyomo.link import Link
from psvopt.formats.pyomo.loading import Loader
from psvopt.formats.pyomo.reader import link_from_pyomo
from psvopt.solving.proving import prove
from psvopt.solving.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class PyomoResult(Result):
    """Components are matched by identity, since one may go by several names."""

    link: Link = field(kw_only=True)

    def __getitem__(self, key: Any) -> Any:
        if not self._is_own(key):
            return super().__getitem__(key)
        if key.is_component_type() and key.is_indexed():
            return {index: self[member] for index, member in key.items()}
        x, columns = self._present(self.x, "values"), self._positions
        expression = key.expr if key.is_named_expression_type() else key
        variables = [v for v in identify_variables(expression) if id(v) in columns]
        values = {id(variable): float(x[columns[id(variable)]]) for variable in variables}
        return pyo.value(replace_expressions(expression, values), exception=False)

    def dual(self, constraint: Any) -> Any:
        if not self._is_own(constraint):
            return super().dual(constraint)
        return self._entries(self._present(self.duals, "duals"), constraint, pyo.Constraint)

    def reduced_cost(self, variable: Any) -> Any:
        if not self._is_own(variable):
            return super().reduced_cost(variable)
        return self._entries(self._present(self.reduced_costs, "reduced costs"), variable, pyo.Var)

    def loader(self) -> Loader:
        return Loader(
            self.link,
            self._present(self.x, "values"),
            self._present(self.duals, "duals"),
            self._present(self.reduced_costs, "reduced costs"),
        )

    @cached_property
    def _positions(self) -> dict[int, int]:
        groups = self.link.variables, self.link.constraints
        return {id(member): at for members in groups for at, member in enumerate(members)}

    def _is_own(self, key: Any) -> bool:
        """False for a name, and for a component of another model, which can only go by its name."""
        if not hasattr(key, "is_component_type"):
            return False
        if id(key) in self._positions or not key.is_component_type():
            return True
        return key.model() is self.link.model.model()

    def _entries(self, vector: Floats, key: Any, kind: type) -> Any:
        if getattr(key, "ctype", None) is not kind:
            raise KeyError(f"a {kind.__name__} is needed, not {key}")
        at = self._positions
        if key.is_indexed():
            return {i: float(vector[at[id(part)]]) for i, part in key.items() if id(part) in at}
        if id(key) not in at:
            raise KeyError(f"{key.name} was fixed or deactivated, so it was not in the problem")
        return float(vector[at[id(key)]])

    def __getstate__(self) -> dict[str, Any]:
        """Identities do not outlive a copy."""
        return {name: value for name, value in vars(self).items() if name != "_positions"}


def solve_pyomo(
    model: Any, backend: str | Backend, time_limit: float | None, exact: bool
) -> PyomoResult:
    """Solve the model and load nothing. As after any solve in Pyomo, the old values are stale."""
    link = link_from_pyomo(model)
    StaleFlagManager.mark_all_as_stale()
    attempts, proof = prove(link.problem, backend, time_limit, exact)
    certificate, residual = (proof.certificate, proof.residual) if proof else (None, None)
    return PyomoResult(link.problem, certificate, residual, tuple(attempts), backend, link=link)
