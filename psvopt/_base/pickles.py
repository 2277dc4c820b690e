"""The hooks through which unpickling, and nothing else, loads `psvopt._migrations`."""

import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from pkgutil import iter_modules, resolve_name
from types import ModuleType
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)
_MIGRATIONS = "psvopt._migrations"


def migrated(upgrade: str) -> Callable[[Class], Class]:
    """Have each unpickled instance passed to `upgrade`, the ``file:function`` of a migration."""

    def decorate(cls: Any) -> Any:
        inherited = getattr(cls, "__setstate__", None)

        def __setstate__(self: Any, state: dict[str, Any]) -> None:
            if inherited:
                inherited(self, state)
            else:
                vars(self).update(state)
            resolve_name(f"{_MIGRATIONS}.{upgrade}")(self)

        cls.__setstate__ = __setstate__
        return cls

    return decorate


def forward(module: str) -> None:
    """Let pickles find the names that have left a module which still exists."""
    vars(sys.modules[module])["__getattr__"] = partial(_find, module.removeprefix("psvopt."))


def install() -> None:
    """Python asks the last finder only for a module that does not exist."""
    sys.meta_path.append(_Importer())


@cache
def _moved() -> dict[str, str]:
    files = iter_modules(import_module(_MIGRATIONS).__path__)
    tables = (getattr(import_module(f"{_MIGRATIONS}.{it.name}"), "MOVED", {}) for it in files)
    return {old: new for table in tables for old, new in table.items()}


def _find(path: str, name: str) -> Any:
    if not name.startswith("__"):
        if target := _moved().get(f"{path}:{name}"):
            return resolve_name(f"psvopt.{target}")
        if target := _new_path(path):
            return getattr(import_module(f"psvopt.{target}"), name)
    raise AttributeError(f"module 'psvopt.{path}' has no attribute {name!r}")


def _new_path(path: str) -> str | None:
    old = max((it for it in _moved() if f"{path}.".startswith(f"{it}.")), key=len, default=None)
    return None if old is None else _moved()[old] + path.removeprefix(old)


class _Importer:
    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, rest = fullname.partition(".")
        if package != "psvopt":
            return None
        is_known = _new_path(rest) or any(
            it.startswith((f"{rest}:", f"{rest}.")) for it in _moved()
        )
        loader: Any = self
        return ModuleSpec(fullname, loader, is_package=True) if is_known else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        forward(module.__name__)
