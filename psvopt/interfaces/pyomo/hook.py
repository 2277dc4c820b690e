"""Registers ``SolverFactory("psvopt")`` as soon as both packages are imported.

Pyomo has no entry point for solvers, and a plain registration would make ``import psvopt`` import
it. So this waits for the one module that holds its solver factory.
"""

import warnings
from types import ModuleType

from psvopt._base.importing import when_imported


def install() -> None:
    when_imported("pyomo.contrib.solver.common.factory", _register)


def _register(_: ModuleType) -> None:
    try:
        from psvopt.interfaces.pyomo import plugin  # noqa: F401
    except Exception as error:  # whatever is amiss, it must not break the import of Pyomo
        warnings.warn(f"psvopt could not register itself with Pyomo: {error}", stacklevel=2)
