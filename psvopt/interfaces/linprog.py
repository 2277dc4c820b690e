"""`linprog`: SciPy's call, with a checked answer."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, OptimizeWarning

from psvopt._base.arrays import Floats, Mask, Matrix, as_floats, as_matrix, require_finite
from psvopt._base.labels import aligned
from psvopt._base.rounding import first_rounded
from psvopt.backends import Backend, get_backend
from psvopt.backends.interface import Options
from psvopt.errors import InputError
from psvopt.modeling.names import Block, Names
from psvopt.modeling.problem import Problem, altered, as_mask
from psvopt.solving.caller import require_time_limit
from psvopt.solving.result import Result
from psvopt.solving.solve import solve

_LIMIT_REACHED = 1
_CODES = {"optimal": 0, "feasible": _LIMIT_REACHED, "infeasible": 2, "unbounded": 3, "unknown": 4}
_METHODS: dict[str, dict[str, str]] = {
    "highs": {},
    "highs-ds": {"solver": "simplex"},
    "highs-ipm": {"solver": "ipm"},
    "simplex": {},
    "revised simplex": {},
    "interior-point": {},
}
_EDGE_WEIGHTS = {"steepest-devex": -1, "dantzig": 0, "devex": 1, "steepest": 2}


class _NotNumbersError(InputError, TypeError):
    """SciPy raises a TypeError for these."""


def linprog(
    c: Any,
    A_ub: Any = None,
    b_ub: Any = None,
    A_eq: Any = None,
    b_eq: Any = None,
    bounds: Any = (0, None),
    method: str = "highs",
    callback: None = None,
    options: dict[str, Any] | None = None,
    x0: Any = None,
    integrality: Any = None,
    *,
    backend: str | Backend = "auto",
    tolerance: float | None = None,
    proof_time: float | None = 10.0,
) -> OptimizeResult:
    """Minimise ``c @ x`` as `scipy.optimize.linprog` does, and check the answer's proof.

    Unlike in SciPy, Series and DataFrames are aligned by label, and ``x`` has the order of `c`.

    Parameters
    ----------
    c : array_like of shape (n,)
        The costs.
    A_ub, b_ub : array_like, optional
        ``A_ub @ x <= b_ub``. The matrix may be sparse.
    A_eq, b_eq : array_like, optional
        ``A_eq @ x == b_eq``. The matrix may be sparse.
    bounds : pair or sequence of pairs, default (0, None)
        The least and the most, for all variables or for each. None is no bound.
    method : str, default "highs"
        ``highs-ds`` and ``highs-ipm`` choose that algorithm of HiGHS. SciPy's other names leave
        the choice to `backend`.
    callback : None
        Refused, as by SciPy's HiGHS methods.
    options : dict, optional
        SciPy's, such as `time_limit`, `maxiter`, `presolve` and `disp`, or the backend's own. One
        that is not understood is left out with an `OptimizeWarning`.
    x0 : array_like, optional
        Left out with a warning, as by SciPy's HiGHS methods.
    integrality : int or array_like, optional
        1 for an integer variable and 0 for a continuous one. SciPy's semi-continuous kinds, 2 and
        3, are refused. As in SciPy, only the method ``highs`` takes it.
    backend : str or Backend, default "auto"
        As for `solve`.
    tolerance, proof_time : float, optional
        As for `solve`.

    Returns
    -------
    scipy.optimize.OptimizeResult
        With SciPy's fields and signs. `status` is 0 for optimal, 2 for infeasible and 3 for
        unbounded, each with a proof; 1 at a limit, and 4 if nothing was proved. It also has
        `proof`, `certificate`, the `problem` that it is about, and the whole `Result` as `result`.
        With integers, 1 comes with a proved point if one was found, `mip_dual_bound` and `mip_gap`
        are proved, and the marginals are those with the integers fixed.

    Raises
    ------
    InputError
        A `ValueError`, for bad arrays, an unknown method or semi-continuous variables.
    NotImplementedError
        For a callback.

    Examples
    --------
    >>> answer = psvopt.linprog([-1, -2], A_ub=[[1, 1], [1, 3]], b_ub=[4, 9])
    >>> print(answer.status, answer.fun, answer.x, answer.ineqlin.marginals)
    0 -6.5 [1.5 2.5] [-0.5 -0.5]
    >>> bool(psvopt.check(answer.problem, answer.certificate))
    True
    """
    method = str(method).lower()
    if method not in _METHODS:
        raise InputError(f"Unknown solver {method!r}: choose from {', '.join(_METHODS)}")
    if callback is not None:
        raise NotImplementedError("psvopt.linprog calls no callback")
    whole, unused = (integrality, None) if method == "highs" else (None, integrality)
    for name, is_given in (("x0", x0 is not None), ("integrality", np.any(unused))):
        if is_given:
            note = f"{name} is left out: the method {method!r} does not use it"
            warnings.warn(note, OptimizeWarning, stacklevel=2)
    problem = _problem(c, A_ub, b_ub, A_eq, b_eq, bounds, whole)
    chosen = "highs" if backend == "auto" else backend
    given, own = _options({**_METHODS[method], **(options or {})}, chosen)
    result = solve(
        problem,
        chosen if own else backend,
        time_limit=given.get("time_limit"),
        options=own,
        log=bool(given.get("disp")),
        tolerance=tolerance,
        proof_time=proof_time,
    )
    first = result.attempts[0]
    is_spent = first.claim == "unknown" and (first.iterations or 0) >= given.get("maxiter", np.inf)
    if is_spent and not problem.has_integers:
        unproved = Result(problem, None, None, result.attempts[:1])
        return _answer(unproved, _LIMIT_REACHED, "The iteration limit was reached.")
    code = _CODES[result.status]
    if result.status == "unknown" and result.attempts[-1].out_of_time:
        code = _LIMIT_REACHED
    if result.status == "feasible" and result.gap <= own.get("mip_rel_gap", 0):
        code = _CODES["optimal"]  # as near as was asked, and that is proved
    told = ". ".join([f"The problem's status is {result.status}", *map(str, result.attempts)])
    return _answer(result, code, f"{told}.")


def _options(options: Options, chosen: str | Backend) -> tuple[Options, Options]:
    """Those of SciPy's options that are understood, and the backend's own for them."""
    understood, own = {}, dict[str, Any]()
    for name, value in options.items():
        if (value := value.item() if isinstance(value, np.generic) else value) is None:
            continue
        backend = get_backend(chosen)
        try:
            if name in ("disp", "presolve") and value not in (True, False):
                raise InputError("it must be True or False")
            if name == "time_limit":
                require_time_limit(value)
            elif name != "disp":
                translated = _for_highs(name, value) if backend.name == "highs" else {name: value}
                backend.with_options(translated)
                own |= translated
            understood[name] = value
        except InputError as error:
            warnings.warn(f"the option {name!r} is left out: {error}", OptimizeWarning, 3)
    return understood, own


def _for_highs(name: str, value: Any) -> dict[str, Any]:
    if name == "maxiter":
        return {"simplex_iteration_limit": value, "ipm_iteration_limit": value}
    if name == "presolve":
        return {name: "on" if value else "off"}
    if name == "simplex_dual_edge_weight_strategy":
        return {name: _EDGE_WEIGHTS.get(value, value)}
    return {name: value}


def _problem(
    c: Any, A_ub: Any, b_ub: Any, A_eq: Any, b_eq: Any, bounds: Any, integrality: Any
) -> Problem:
    arguments = {"c": (c, "n"), "A_ub": (A_ub, "un"), "A_eq": (A_eq, "en")}
    arguments |= {"b_ub": (b_ub, "u"), "b_eq": (b_eq, "e"), "bounds": (bounds, "n2")}
    arguments |= {"integrality": (integrality, "n")}
    (c, A_ub, A_eq, b_ub, b_eq, bounds, integrality), _ = aligned(arguments)
    costs = _vector(c, "c")
    if not len(costs):
        raise InputError("c must have at least one entry")
    above, most = _rows(A_ub, b_ub, "ub", len(costs))
    equal, value = _rows(A_eq, b_eq, "eq", len(costs))
    if sparse.issparse(above) or sparse.issparse(equal):
        A = sparse.vstack([sparse.csr_array(above), sparse.csr_array(equal)])
    else:
        A = np.vstack([above, equal])
    sides = np.append(np.full(len(most), -np.inf), value), np.append(most, value)
    names = Names([Block("ub", len(most)), Block("eq", len(value))])
    whole = _integer(integrality, len(costs))
    problem = Problem(
        costs, A, *sides, *_bounds(bounds, len(costs)), integer=whole, constraints=names
    )
    given = {"c": c, "A_ub": A_ub, "b_ub": b_ub, "A_eq": A_eq, "b_eq": b_eq}
    rounded = next(filter(None, map(first_rounded, given.values(), given)), None)
    return altered(problem, rounded=rounded or _rounded_bound(bounds))


def _integer(integrality: Any, columns: int) -> Mask | None:
    if integrality is None or not (kinds := _vector(integrality, "integrality")).any():
        return None
    if np.isin(kinds, (2, 3)).any():
        raise InputError(
            "psvopt takes no semi-continuous variable (integrality 2 or 3): state it with a binary "
            "one, as lower * on <= x <= upper * on"
        )
    if len(kinds) not in (1, columns):
        raise InputError(f"integrality has {len(kinds)} entries, but c has {columns}")
    return np.broadcast_to(as_mask(kinds, "integrality"), columns)


def _rounded_bound(bounds: Any) -> str | None:
    is_plain = isinstance(bounds, np.ndarray) and bounds.dtype != object
    numbers = bounds if is_plain else [it for it in np.array(bounds, object).flat if it is not None]
    return first_rounded(numbers, "bounds")


def _vector(given: Any, what: str) -> Floats:
    try:
        vector = np.atleast_1d(as_floats(given, what).squeeze())
    except InputError as error:
        raise _NotNumbersError(error) from None
    if vector.ndim != 1:
        raise InputError(f"{what} must be a vector, but its shape is {vector.shape}")
    return vector


def _rows(A: Any, b: Any, kind: str, columns: int) -> tuple[Matrix, Floats]:
    matrix = np.zeros((0, columns)) if A is None else as_matrix(A, f"A_{kind}")
    sides = np.zeros(0) if b is None else _vector(b, f"b_{kind}")
    if matrix.shape != (len(sides), columns):
        raise InputError(
            f"A_{kind} has shape {matrix.shape}, but b_{kind} has {len(sides)} entries and c has "
            f"{columns}"
        )
    require_finite(matrix, f"A_{kind}")
    require_finite(sides, f"b_{kind}")
    return matrix, sides


def _bounds(given: Any, columns: int) -> tuple[Floats, Floats]:
    pairs = np.atleast_2d(as_floats([] if given is None else given, "bounds"))
    if not pairs.size:
        pairs = np.array([[0, np.inf]])
    if pairs.shape not in ((columns, 2), (1, 2), (2, 1)):
        raise InputError(
            f"bounds has shape {pairs.shape}, but one pair or {columns} pairs are needed"
        )
    pairs = np.broadcast_to(pairs.reshape(-1, 2), (columns, 2))
    lower, upper = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs).T
    is_empty = (lower == np.inf) | (upper == -np.inf)  # as infeasible as bounds that cross
    return np.where(is_empty, 1.0, lower), np.where(is_empty, 0.0, upper)


def _answer(result: Result, code: int, message: str) -> OptimizeResult:
    problem, x = result.problem, None
    parts: dict[str, Any] = dict.fromkeys(("ineqlin", "eqlin", "lower", "upper"), (None, None))
    if result.status in ("optimal", "feasible"):
        vectors = result.x, result.duals, result.reduced_costs
        x, duals, costs = (np.asarray(it) + 0.0 for it in vectors)  # writable, and with no -0
        left = problem.row_upper - problem.A @ x
        ub, eq = map(problem.constraints.locate, ("ub", "eq"))
        on_lower, on_upper = (abs(x - it) <= 1e-9 * abs(x) for it in (problem.lower, problem.upper))
        parts = {
            "ineqlin": (left[ub], duals[ub]),
            "eqlin": (left[eq], duals[eq]),
            "lower": (x - problem.lower, np.where(on_lower, costs.clip(min=0), 0.0)),
            "upper": (problem.upper - x, np.where(on_upper, costs.clip(max=0), 0.0)),
        }
    tree, is_mip = getattr(result.certificate, "tree", None), problem.has_integers
    return OptimizeResult(
        x=x,
        fun=result.objective,
        slack=parts["ineqlin"][0],
        con=parts["eqlin"][0],
        **{name: OptimizeResult(residual=it[0], marginals=it[1]) for name, it in parts.items()},
        status=code,
        success=code == 0,
        message=message,
        nit=result.iterations or 0,
        crossover_nit=0,
        mip_node_count=0 if tree is None else len(tree.signs),
        mip_dual_bound=result.bound if is_mip else 0.0,
        mip_gap=result.gap if is_mip else 0.0,
        proof=result.proof,
        certificate=result.certificate,
        problem=problem,
        result=result,
    )
