"""Where things went that pickles from earlier releases name by their module."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# Paths are relative to the package. A module stands for all that is in it and below it, and
# ``module:name`` for one name. The longest path that matches counts.
_MOVED = {
    "estimators": "interfaces.estimators",
    "io": "formats",
    "io.pyomo_bridge": "formats.pyomo",
    "kernels": "data.kernels",
    "monomials": "data.monomials",
    "reduction.methods.independent": "reduction.evidence.independent",
    "reduction.methods.optimality": "reduction.evidence.optimality",
    "reduction.methods.unclear_rank": "reduction.evidence.unclear_rank",
    "reduction.methods.unproved": "reduction.evidence.unproved",
    "reduction.psv": "reduction.engine",
    "samples": "data.samples",
    "solving.pyomo_result:PyomoResult": "solving.result:Result",
    "training": "svm.training",
}


def install() -> None:
    """Python asks the last finder only for a module that does not exist."""
    sys.meta_path.append(_Importer())


def forwarding(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that has gone, or that some pickled name has left."""
    path = module.removeprefix("psvopt.")

    def find(name: str) -> Any:
        if target := _MOVED.get(f"{path}:{name}"):
            return resolve_name(f"psvopt.{target}")
        if (target := _new_path(path)) and not name.startswith("__"):
            return getattr(import_module(f"psvopt.{target}"), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


def _new_path(path: str) -> str | None:
    old = max((it for it in _MOVED if f"{path}.".startswith(f"{it}.")), key=len, default=None)
    return None if old is None else _MOVED[old] + path.removeprefix(old)


class _Importer:
    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, rest = fullname.partition(".")
        if package != "psvopt":
            return None
        is_known = _new_path(rest) or any(it.startswith(f"{rest}:") for it in _MOVED)
        loader: Any = self
        return ModuleSpec(fullname, loader, is_package=True) if is_known else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = forwarding(module.__name__)
