"""Sensitive LPs and QPs whose answers are known by construction, in whole and short numbers."""

from dataclasses import replace
from fractions import Fraction
from math import lcm

import numpy as np
from scipy import sparse

from psvopt import Problem

INF = np.inf


def parallel_rows(rng):
    """Two rows with a determinant of 1 meet far out, or with a side turned, nowhere."""
    n = int(10 ** rng.uniform(3, 7.5))
    A, kind = [[n, -n - 1], [1 - n, n]], rng.integers(4)
    if kind == 0:
        return Problem([1, 0], A, [1, 0], None, 0), "optimal", n
    if kind == 1:
        return Problem([1, 0], A, None, [1, 0], 0, maximize=True), "optimal", n
    if kind == 2:
        return Problem([1, 0], A, [1, 0], None, 0, [n - 1, INF]), "infeasible", None
    return Problem([-1, 0], A, [1, 0], None, 0), "unbounded", None


def big_m(rng):
    big = 10.0 ** rng.integers(8, 15)
    if rng.random() < 0.5:
        return Problem([0, 1000], [[1, -big]], None, 0, [3, 0], [INF, 1]), "optimal", 3000 / big
    return Problem([1, 1], [[1, -big]], None, 0, [big + 1, 0], [INF, 1]), "infeasible", None


def tiny_costs(rng):
    big = 10 ** int(rng.integers(9, 15))
    cap = INF if rng.random() < 0.5 else 1e12
    problem = Problem([big, -big - 1], [[1, -1]], [0], None, 0, [INF, cap])
    return (problem, "unbounded", None) if cap == INF else (problem, "optimal", -1e12)


def timestamps(rng):
    """Jobs in a row, with a deadline that is just met or just missed."""
    start, lengths = 17 * 10 ** int(rng.integers(8, 15)), rng.integers(1, 9, 6)
    late, A = rng.integers(2), np.diff(np.eye(7), axis=0)
    span = np.eye(7)[6] - np.eye(7)[0]
    problem = Problem(span, A, lengths, None, start, start + lengths.sum() - late)
    return (problem, "infeasible", None) if late else (problem, "optimal", lengths.sum())


def growing_chain(rng):
    size, factor = int(rng.integers(10, 50)), int(rng.integers(2, 11))
    A, last = np.eye(size)[1:] - factor * np.eye(size)[:-1], np.eye(size)[-1]
    if rng.random() < 0.5:
        return Problem(last, A, 0, None, np.eye(size)[0]), "optimal", factor ** (size - 1)
    problem = Problem(last, A, None, 0, 0, [1] + [INF] * (size - 1), maximize=True)
    return problem, "optimal", factor ** (size - 1)


def hilbert(size):
    return lcm(*range(1, 2 * size)) // (np.add.outer(np.arange(size), np.arange(size)) + 1)


def hilbert_rows(rng):
    size = int(rng.integers(6, 15))
    H, x = hilbert(size), rng.integers(1, 4, size)
    if rng.random() < 0.3:
        x[size // 2] = -1
        return Problem(np.ones(size), H, H @ x, H @ x, 0), "infeasible", None
    return Problem(np.eye(size)[size // 2], H, H @ x, H @ x, 0), "optimal", x[size // 2]


def hilbert_bowl(rng):
    """The least value is 0, and a row that cuts the least point off makes it known."""
    size = int(rng.integers(5, 12))
    H, x = hilbert(size), rng.integers(1, 4, size)
    pull = np.eye(size, dtype=int)[size // 2]
    offset = float(x @ H @ x) / 2
    problem = Problem(pull - H @ x, pull[None], [x @ pull], None, 0, Q=H, offset=offset)
    return problem, "optimal", x @ pull


def narrow_valley(rng):
    """Q has a determinant of 1, or of 0."""
    n = int(10 ** rng.uniform(2, 7))
    if rng.random() < 0.5:
        return Problem([0, -1], Q=[[1, -n], [-n, n * n + 1]]), "optimal", Fraction(-1, 2)
    return Problem([0, -1], Q=[[1, -n], [-n, n * n]]), "unbounded", None


def transport(rng, size=12):
    supply = rng.integers(10**9, 2 * 10**9, size) * 10 ** int(rng.integers(4))
    demand, short = rng.permutation(supply), rng.integers(2)
    demand[0] += short
    A = sparse.vstack(
        [sparse.kron(np.eye(size), np.ones(size)), sparse.kron(np.ones(size), np.eye(size))]
    )
    sides = np.append(np.full(size, -INF), demand), np.append(supply, np.full(size, INF))
    problem = Problem(np.ones(size**2), A, *sides, 0)
    return (problem, "infeasible", None) if short else (problem, "optimal", supply.sum())


FAMILIES = [
    *(parallel_rows, big_m, tiny_costs, timestamps, growing_chain),
    *(hilbert_rows, hilbert_bowl, narrow_valley, transport),
]


def padded(problem, rng, count=100, rounded=False):
    """Beside unrelated rows whose variables are best at 0, and in another order."""
    chain = np.eye(count, count + 1) + np.eye(count, count + 1, 1)
    chain, caps, costs = (
        it * (rng.uniform(1, 2, it.shape) if rounded else 1)
        for it in (chain, np.full(count, 5.0), np.ones(count + 1))
    )
    A = sparse.block_diag([sparse.csr_array(problem.A), chain], "csr")
    rows, columns = (rng.permutation(size) for size in A.shape)
    Q = problem.Q
    if Q is not None:
        Q = sparse.block_diag([Q, np.zeros((count + 1, count + 1))], "csr")[columns][:, columns]
    return replace(
        problem,
        c=np.append(problem.c, problem.sign * costs)[columns],
        A=A[rows][:, columns],
        row_lower=np.append(problem.row_lower, caps - INF)[rows],
        row_upper=np.append(problem.row_upper, caps)[rows],
        lower=np.append(problem.lower, 0 * costs)[columns],
        upper=np.append(problem.upper, costs + INF)[columns],
        Q=Q,
        variables=None,
        constraints=None,
    )
