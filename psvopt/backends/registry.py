"""Backends by name. Each is imported when it is first asked for, as the solvers load slowly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points

from psvopt.backends.interface import Backend
from psvopt.errors import BackendError

ENTRY_POINT_GROUP = "psvopt.backends"
FOR_BATCHES = "simplex"  # the backend that suits many small dense LPs
_COMMON_IN_PYOMO = ("highs", "glpk", "cbc", "ipopt", "scip", "gurobi", "cplex", "xpress", "mosek")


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
    solves_qps : bool
        Whether it takes a quadratic objective.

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


def get_backend(backend: str | Backend) -> Backend:
    """The backend of a name.

    Parameters
    ----------
    backend : str or Backend
        A name from `list_backends`, or ``pyomo:<solver>``. An instance stands for itself.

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
    """The built-in and the registered backends, then the common solvers that Pyomo finds.

    Returns
    -------
    list of Availability

    Examples
    --------
    >>> [entry.name for entry in psvopt.backends.list_backends()][:5]
    ['simplex', 'highs', 'glop', 'clarabel', 'pdlp']
    """
    through_pyomo = [_availability(f"pyomo:{solver}") for solver in _COMMON_IN_PYOMO]
    found = [entry for entry in through_pyomo if entry.version] or through_pyomo[:1]
    return [*map(_availability, _factories()), *found]


def _simplex() -> Backend:
    from psvopt.backends.simplex.backend import Simplex

    return Simplex()


def _highs() -> Backend:
    from psvopt.backends.highs import Highs

    return Highs()


def _glop() -> Backend:
    from psvopt.backends.glop import Glop

    return Glop()


def _clarabel() -> Backend:
    from psvopt.backends.clarabel import Clarabel

    return Clarabel()


def _pdlp() -> Backend:
    from psvopt.backends.pdlp import Pdlp

    return Pdlp()


def _pyomo(solver: str) -> Backend:
    from psvopt.backends.pyomo import Pyomo

    return Pyomo(solver)


def _plugin(entry: EntryPoint) -> Backend:
    backend = entry.load()()
    if not isinstance(backend, Backend):
        raise TypeError(f"{entry.value} does not make a Backend")
    return backend


_BUILT_IN: dict[str, Callable[[], Backend]] = {
    "simplex": _simplex,
    "highs": _highs,
    "glop": _glop,
    "clarabel": _clarabel,
}


def _factories() -> dict[str, Callable[[], Backend]]:
    """A package may have registered ``pdlp`` before it was built in, so that name can be taken."""
    plugins = {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
    others = {name: partial(_plugin, plugins[name]) for name in sorted(plugins.keys() - _BUILT_IN)}
    return {**_BUILT_IN, "pdlp": _pdlp, **others}


@cache
def _load(name: str) -> Backend:
    family, _, solver = name.partition(":")
    factory = partial(_pyomo, solver) if family == "pyomo" and solver else _BUILT_IN.get(name)
    factory = factory or _factories().get(name)
    if factory is None:
        choices = ", ".join(["auto", *_factories(), "pyomo:<solver>"])
        raise BackendError(f"unknown backend {name!r}; choose from {choices}")
    try:
        backend = factory()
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
