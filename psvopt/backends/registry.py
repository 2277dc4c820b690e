"""Backends by name. Each is imported when it is first asked for, as the solvers load slowly."""

import sys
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
    "pdlp": "psvopt.backends.pdlp:Pdlp",
    "scip": "psvopt.backends.scip:Scip",
}
# Libraries that reach many solvers, each with those that are looked for in a list.
_FAMILIES = {
    "pyomo": ("psvopt.backends.pyomo:Pyomo", "highs glpk cbc ipopt scip gurobi cplex xpress mosek"),
    "qpsolvers": (
        "psvopt.backends.qpsolvers:QpSolvers",
        "osqp piqp daqp scs proxqp qpalm cvxopt ecos quadprog",
    ),
}


@dataclass(frozen=True)
class Availability:
    """A backend's version, or the reason why it cannot be used.

    Attributes
    ----------
    name : str
        What to pass as `backend`.
    version : str or None
        None if it cannot be used.
    reason : str or None
        Why not.
    solves_qps, solves_integers : bool
        Whether it takes a quadratic objective, and integer variables.

    Examples
    --------
    >>> first = psvopt.backends.list_backends()[0]
    >>> first.name, first.reason, first.solves_qps
    ('simplex', None, False)
    """

    name: str
    version: str | None
    reason: str | None = None
    solves_qps: bool = False
    solves_integers: bool = False


def get_backend(backend: str | Backend) -> Backend:
    """The backend of a name.

    Parameters
    ----------
    backend : str or Backend
        A name from `list_backends`, ``pyomo:<solver>`` or ``qpsolvers:<solver>``, or an instance.

    Returns
    -------
    Backend

    Raises
    ------
    BackendError
        If the name is unknown, or the solver cannot be used.

    Examples
    --------
    >>> psvopt.backends.get_backend("highs").solves_qps
    True
    """
    if isinstance(backend, Backend):
        return backend
    if not isinstance(backend, str):
        raise BackendError(f"a backend is a name or a Backend, not {backend!r}")
    return _load(backend)


def list_backends() -> list[Availability]:
    """The built-in and the registered backends, then the common solvers of Pyomo and qpsolvers.

    Returns
    -------
    list of Availability

    Examples
    --------
    >>> [entry.name for entry in psvopt.backends.list_backends()][:5]
    ['simplex', 'highs', 'glop', 'clarabel', 'pdlp']
    """
    entries = list(map(_availability, _paths()))
    for family, (_, solvers) in _FAMILIES.items():
        tried = [_availability(f"{family}:{solver}") for solver in solvers.split()]
        entries += [entry for entry in tried if entry.version] or tried[:1]
    return entries


def with_own_classes(name: str) -> str | Backend:
    """``module:Class`` as an instance. It runs code, so it must never come from a stored file."""
    if ":" not in name or name.partition(":")[0] in _FAMILIES:
        return name
    sys.path.append("")  # a command does not look in the current folder
    return _instantiate(name, name)


def _paths() -> dict[str, str]:
    plugins = {it.name: f"{it.module}:{it.attr}" for it in entry_points(group=ENTRY_POINT_GROUP)}
    return _BUILT_IN | {name: plugins[name] for name in sorted(plugins.keys() - _BUILT_IN)}


def _instantiate(name: str, path: str, *arguments: str) -> Backend:
    try:
        backend = resolve_name(path)(*arguments)
        if not isinstance(backend, Backend):
            raise TypeError(f"{path} does not make a Backend")
        backend.version()
    except Exception as error:
        raise BackendError(f"the backend {name!r} is unavailable: {error}") from error
    return backend


@cache
def _load(name: str) -> Backend:
    family, _, solver = name.partition(":")
    if family in _FAMILIES and solver:
        return _instantiate(name, _FAMILIES[family][0], solver)
    if path := _BUILT_IN.get(name) or _paths().get(name):
        return _instantiate(name, path)
    choices = ", ".join(["auto", *_paths(), *(f"{it}:<solver>" for it in _FAMILIES)])
    raise BackendError(f"unknown backend {name!r}; choose from {choices}")


def _availability(name: str) -> Availability:
    try:
        backend = get_backend(name)
    except BackendError as error:
        return Availability(name, None, str(error.__cause__) or repr(error.__cause__))
    return Availability(name, backend.version(), None, backend.solves_qps, backend.solves_integers)
