"""Registers ``SolverFactory("psvopt")`` as soon as both packages are imported.

Pyomo has no entry point for solvers, and ``import psvopt`` must not import it. So if Pyomo comes
second, a finder waits for the one module that holds its solver factory.
"""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_FACTORY = "pyomo.contrib.solver.common.factory"


def install() -> None:
    if _FACTORY in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _Finder())


def _register() -> None:
    try:
        import_module("psvopt.interfaces.pyomo.plugin")
    except Exception as error:  # whatever is amiss, it must not break the import of Pyomo
        warnings.warn(f"psvopt could not register itself with Pyomo: {error}", stacklevel=2)


class _Finder:
    """Leaves the finding to the other finders, and wraps the loader that they choose."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _FACTORY:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = _Loader(spec.loader)
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register()
