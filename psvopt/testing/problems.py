"""Problems whose answers are known by construction, and unique where they are optimal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status

_INF = np.inf


class Known(NamedTuple):
    problem: Problem
    status: Status
    x: Floats | None = None
    duals: Floats | None = None


class Change(NamedTuple):
    """`after` starts with these rows and columns of `before`."""

    before: Problem
    after: Known
    rows: Ints
    columns: Ints


def known_problems() -> Iterator[tuple[str, Known]]:
    """Each problem in both senses, with and without a constant."""
    for name, known in _minimisations().items():
        for sense, turned in (("min", known), ("max", _maximised(known))):
            yield f"{name}-{sense}", turned
            shifted = altered(turned.problem, offset=-1000.5)
            yield f"{name}-{sense}-constant", turned._replace(problem=shifted)


def changes() -> Iterator[tuple[str, Change]]:
    """Each way to arrive at each known LP from another one."""
    for name, known in known_problems():
        problem, (m, n) = known.problem, known.problem.shape
        if problem.Q is not None or problem.has_integers or problem.offset or not m:
            continue
        rows, columns = np.arange(m), np.arange(n)
        boxed = altered(problem, c=-problem.c, lower=np.full(n, -9.0), upper=np.full(n, 9.0))
        moved = altered(boxed, row_lower=problem.row_lower - 4, row_upper=problem.row_upper + 3)
        yield f"vectors-{name}", Change(moved, known, rows, columns)
        fewer = _part(boxed, rows[:-1], columns[:-1])
        yield f"added-{name}", Change(fewer, known, rows[:-1], columns[:-1])
        more = _part(boxed, np.append(m - 1, rows), np.append(n - 1, columns))
        yield f"removed-{name}", Change(more, known, rows + 1, columns + 1)


def _part(problem: Problem, rows: Ints, columns: Ints) -> Problem:
    return Problem(
        *(problem.c[columns], problem.A[rows][:, columns]),
        *(problem.row_lower[rows], problem.row_upper[rows]),
        *(problem.lower[columns], problem.upper[columns]),
        maximize=problem.maximize,
    )


def _minimisations() -> dict[str, Known]:
    mixed, curved = _every_kind_of_bound(None), _every_kind_of_bound(np.eye(6) + 0.5)
    compressed = altered(mixed.problem, A=sparse.csr_array(mixed.problem.A))
    box = Problem([1, -2], lower=[-3, 0], upper=[5, 4])
    wedge = Problem([-1, 1, 1], [[1, -2, 0], [1, 1, 1]], [1, 2], [1, _INF], 0, [_INF, _INF, 3])
    clash = Problem([1, 1], [[1, 2], [2, 1], [1, 1]], [4, 5, -_INF], [_INF, 9, 2], lower=0)
    # Rounding the relaxation's optimum, (2.25, 3.75, 0), gives no optimum and no feasible point.
    rows, whole = [[1, 1, 1], [5, 9, 0]], [True, True, False]
    lots = Problem([-5, -8, -1], rows, None, [6, 45], [-0.5, 0, 0], [_INF, 7.5, 0.5], integer=whole)
    odd = Problem([1, 1], [[2, 2]], 3, 3, 0, 5, integer=True)
    return {
        "optimal": mixed,
        "optimal-sparse": mixed._replace(problem=compressed),
        "optimal-no-rows": Known(box, Status.OPTIMAL, np.array([-3.0, 4.0]), np.zeros(0)),
        "optimal-qp": curved,
        "unbounded": Known(wedge, Status.UNBOUNDED),
        "infeasible": Known(clash, Status.INFEASIBLE),
        "infeasible-by-bounds": Known(altered(wedge, upper=np.full(3, 0.5)), Status.INFEASIBLE),
        "optimal-integer": Known(lots, Status.OPTIMAL, np.array([0, 5, 0.5])),
        "infeasible-integer": Known(odd, Status.INFEASIBLE),
    }


def _every_kind_of_bound(Q: Floats | None) -> Known:
    """Rows that bind below, above, at each end of a range and as an equation, and two that don't.

    The costs are made from the duals, so these are the duals.
    """
    A = np.array(
        [
            [2.0, 1, 0, -1, 0, 1],
            [1, 3, 1, 0, 1, 0],
            [0, 1, -2, 1, 0, 2],
            [1, 0, 1, 4, -1, 0],
            [-1, 2, 0, 1, 3, 1],
            [1, 1, 1, 1, 1, 1],
            [3, 0, -1, 0, 2, 0],
        ]
    )
    x, duals = np.array([1.5, -2, 3, 0.5, -1, 4]), np.array([2, -1, 0.5, -3, -1.5, 0, 0])
    c = A.T @ duals + [0, 0, 0, 0, 0, -2] - (0 if Q is None else Q @ x)
    row_lower = A @ x - [0, _INF, 0, 2, 0, 1, _INF]
    row_upper = A @ x + [_INF, 0, 3, 0, 0, 1, _INF]
    lower, upper = [0, -_INF, 1, -_INF, -5, -_INF], [_INF, _INF, 7, 2, 0, 4]
    return Known(Problem(c, A, row_lower, row_upper, lower, upper, Q), Status.OPTIMAL, x, duals)


def _maximised(known: Known) -> Known:
    problem = known.problem
    Q = None if problem.Q is None else -problem.Q
    return known._replace(
        problem=altered(problem, c=-problem.c, Q=Q, maximize=True),
        duals=None if known.duals is None else -known.duals,
    )


def open_polygon(maximize: bool, offset: float) -> tuple[Problem, Floats, list[Known]]:
    """A region, objectives to minimise over it, and their answers. Its own objective is a decoy."""
    A, row_lower, row_upper = [[1, 1], [1, -1], [1, 3]], [2, -_INF, 3], [_INF, 3, _INF]
    region = Problem([5, -7], A, row_lower, row_upper, [0, -_INF], None, None, offset, maximize)
    rows = [
        ([2, 3], [1.5, 0.5], [1.5, 0, 0.5]),
        ([0, -1], None, None),
        ([-1, 3], [3, 0], [0, -1.5, 0.5]),
        ([3, 1], [0, 2], [1, 0, 0]),
        ([-2, 1], None, None),
        ([2, 3], [1.5, 0.5], [1.5, 0, 0.5]),
    ]
    answers = [
        Known(region, Status.UNBOUNDED)
        if x is None
        else Known(region, Status.OPTIMAL, np.array(x, float), np.array(duals, float))
        for _, x, duals in rows
    ]
    return region, np.array([costs for costs, _, _ in rows], float), answers


def market_split() -> Problem:
    """Points are found at once, but no solver proves one optimal (Cornuéjols and Dawande)."""
    shares = np.random.default_rng(0).integers(100, size=(6, 50))
    A, halves = np.c_[shares, np.eye(6), -np.eye(6)], shares.sum(axis=1) // 2
    whole = np.arange(62) < 50
    return Problem(~whole, A, halves, halves, 0, np.where(whole, 1, _INF), integer=whole)


def slow_problem() -> Problem:
    """An LP that no solver finishes in a microsecond."""
    rng = np.random.default_rng(0)
    A = rng.random((60, 60))
    return Problem(rng.random(60), A, row_upper=1 + rng.random(60), lower=0, maximize=True)
