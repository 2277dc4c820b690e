"""Solving a Pyomo model."""

from typing import Any

from psvopt.backends import Backend
from psvopt.formats.pyomo.reader import link_to_solve
from psvopt.solving.proving import prove
from psvopt.solving.result import Result


class PyomoResult(Result):
    def loader(self) -> Any:
        return self.link.loader(self)


def solve_pyomo(
    model: Any, backend: str | Backend, time_limit: float | None, exact: bool
) -> PyomoResult:
    link = link_to_solve(model)
    attempts, proof = prove(link.problem, backend, time_limit, exact)
    certificate, residual = (proof.certificate, proof.residual) if proof else (None, None)
    return PyomoResult(link.problem, certificate, residual, tuple(attempts), backend, link=link)
