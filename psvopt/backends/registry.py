"""Backends by name. Each is imported when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from psvopt.backends.interface import Backend
from psvopt.errors import BackendError

ENTRY_POINT_GROUP = "psvopt.backends"
FOR_BATCHES = "simplex"  # the backend that suits many small dense LPs
_BUILT_IN = {
    "simplex": "psvopt.backends.simplex.backend:Simplex",
    "highs": "psvopt.backends.highs:Highs",
    "glop": "psvopt.backends.glop:Glop",
    "clarabel": "psvopt.backends.clarabel:Clarabel",
}
_PYOMO = "psvopt.backends.pyomo:Pyomo"
_COMMON_IN_PYOMO = ("highs", "glpk", "cbc", "ipopt", "scip", "gurobi", "cplex", "xpress", "mosek")


@dataclass(frozen=True)
class Availability:
    """A backend's version, or the reason why it cannot be used."""

    name: str
    version: str | None
    reason: str | None = None
    solves_qps: bool = False


def get_backend(backend: str | Backend) -> Backend:
    """The backend of that name. An instance stands for itself."""
    if isinstance(backend, Backend):
        return backend
    if not isinstance(backend, str):
        raise BackendError(f"a backend is a name or a Backend, not {backend!r}")
    return _load(backend)


def list_backends() -> list[Availability]:
    """The built-in and the registered backends, then the common solvers that Pyomo finds."""
    through_pyomo = [_availability(f"pyomo:{solver}") for solver in _COMMON_IN_PYOMO]
    found = [entry for entry in through_pyomo if entry.version] or through_pyomo[:1]
    return [*map(_availability, _targets()), *found]


def _targets() -> dict[str, str]:
    plugins = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
    return _BUILT_IN | {name: plugins[name] for name in sorted(plugins.keys() - _BUILT_IN.keys())}


@cache
def _load(name: str) -> Backend:
    family, _, solver = name.partition(":")
    arguments = [solver] if family == "pyomo" and solver else []
    target = _PYOMO if arguments else _BUILT_IN.get(name) or _targets().get(name)
    if target is None:
        choices = ", ".join(["auto", *_targets(), "pyomo:<solver>"])
        raise BackendError(f"unknown backend {name!r}; choose from {choices}")
    try:
        factory: Callable[..., Backend] = resolve_name(target)
        backend = factory(*arguments)
        if not isinstance(backend, Backend):
            raise TypeError(f"{target} does not make a Backend")
        backend.version()
    except Exception as error:
        raise BackendError(f"the backend {name!r} is unavailable: {error}") from error
    return backend


def _availability(name: str) -> Availability:
    try:
        backend = get_backend(name)
    except BackendError as error:
        return Availability(name, None, str(error.__cause__) or repr(error.__cause__))
    return Availability(name, backend.version(), solves_qps=backend.solves_qps)
