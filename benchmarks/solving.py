"""`solve` and `Solver`, checks included, against solvers that check nothing.

python -m benchmarks.solving [--write] [TABLE]...
"""

import time

import highspy
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import psvopt
from benchmarks.measuring import publish_chosen, seconds, timed

RESOLVES = 200


def packing(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    A, b = rng.random((rows, columns)), columns * (1 + rng.random(rows)) / 20
    return psvopt.Problem(rng.random(columns), A, row_upper=b, lower=0, upper=1, maximize=True)


def covering(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    A = sparse.random_array((rows, columns), density=5 / rows, rng=rng, format="csr")
    return psvopt.Problem(1 + rng.random(columns), A, row_lower=A @ rng.random(columns), lower=0)


def chebyshev(rows, columns, seed=0):
    """Minimise the largest error t of a linear fit. Each point gives two rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows // 2, columns - 1))
    y, ones = X @ rng.normal(size=columns - 1) + rng.normal(size=len(X)), np.ones((len(X), 1))
    A = np.block([[X, -ones], [-X, -ones]])
    return psvopt.Problem(np.eye(columns)[-1], A, row_upper=np.append(y, -y))


def storage(hours, digits=None):
    """Buy, charge, discharge and hold, for each hour. With `digits`, the data is typed."""
    rng, day = np.random.default_rng(0), 2 * np.pi * np.arange(hours) / 24
    price = 50 + 20 * np.sin(day) + 10 * rng.random(hours)
    demand = 30 + 10 * np.sin(day + 1) + 5 * rng.random(hours)
    if digits:
        price, demand = price.round(digits), demand.round(digits)
    one, last = sparse.eye_array(hours), sparse.eye_array(hours, k=-1)
    blocks = [[one, -one, one, None], [None, -0.9 * one, 1.1 * one, one - 0.999 * last]]
    c, b = np.append(price, np.zeros(3 * hours)), np.append(demand, np.zeros(hours))
    return psvopt.Problem(
        c, sparse.block_array(blocks), b, b, 0, np.repeat([99, 20, 20, 150], hours)
    )


def loaded(problem, A):
    """HiGHS with its default settings. `A` is the matrix in CSR form."""
    highs, (rows, columns) = highspy.Highs(), problem.shape
    highs.silent()
    highs.passModel(
        *(columns, rows, A.nnz, int(highspy.MatrixFormat.kRowwise), problem.sign, 0.0),
        *(problem.c, problem.lower, problem.upper, problem.row_lower, problem.row_upper),
        *(A.indptr, A.indices, A.data, np.zeros(columns, np.int32)),
    )
    return highs


def optimum(highs):
    highs.run()
    np.array(highs.getSolution().col_value)
    return highs.getObjectiveValue()


def costs_changed(problem, spread):
    rng = np.random.default_rng(1)
    size = RESOLVES, problem.shape[1]
    return rng.random(size) if spread is None else problem.c * (1 + spread * rng.normal(size=size))


def cuts(problem):
    """Rows, each of which cuts off the optimum that the ones before it leave."""
    rng, solver, found = np.random.default_rng(1), psvopt.Solver(problem), []
    for row in rng.random((RESOLVES, problem.shape[1])):
        found.append((row, 0.99 * row @ solver.solve().x))
        solver.add_rows(row, upper=found[-1][1])
    return found


def change_ours(solver, change):
    if isinstance(change, tuple):
        solver.add_rows(change[0], upper=change[1])
    else:
        solver.update(c=change)


def with_solver(problem, changes, backend):
    solver = psvopt.Solver(problem, backend)
    return [change_ours(solver, change) or solver.solve().objective for change in changes]


def with_solve(problem, changes):
    """Only the calls of `solve` are timed."""
    solver, total = psvopt.Solver(problem), 0.0
    for change in changes:
        change_ours(solver, change)
        start = time.perf_counter()
        psvopt.solve(solver.problem)
        total += time.perf_counter() - start
    return total


def with_highspy(problem, changes):
    highs, found = loaded(problem, sparse.csr_array(problem.A)), []
    columns = np.arange(problem.shape[1], dtype=np.int32)
    for change in changes:
        if isinstance(change, tuple):
            highs.addRow(-np.inf, change[1], len(columns), columns, change[0])
        else:
            highs.changeColsCost(len(columns), columns, change)
        found.append(optimum(highs))
    return found


def resolves():
    full, thin = packing(100, 300), covering(100, 300)
    yield [
        "200 re-solves of a 100 x 300 LP",
        "`Solver`",
        "On `highs`",
        "`solve` each time",
        "Warm highspy",
    ]
    for name, problem, changes in (
        ("Costs moved by 5%", full, costs_changed(full, 0.05)),
        ("Costs drawn anew", full, costs_changed(full, None)),
        ("A cut added", full, cuts(full)),
        ("Sparse, costs moved by 5%", thin, costs_changed(thin, 0.05)),
    ):
        ours, answers = timed(with_solver, problem, changes, "auto")
        on_highs, _ = timed(with_solver, problem, changes, "highs")
        warm, expected = timed(with_highspy, problem, changes)
        np.testing.assert_allclose(answers, expected, rtol=1e-6)
        others = on_highs, with_solve(problem, changes), warm
        yield [name, seconds(ours), *(f"{seconds(it)}, {it / ours:.1f}x" for it in others)]


def single():
    yield ["LP", "`solve`", "Peer", "Its time", "Peer / `solve`"]
    small = [packing(10, 10, seed) for seed in range(50)]
    psvopt.solve(small[0])

    def arrays(problem):
        return -problem.c, problem.A, problem.row_upper

    def from_arrays(c, A, b):
        return psvopt.solve(psvopt.Problem(c, A, row_upper=b, lower=0, upper=1)).objective

    ours, answers = timed(lambda: [from_arrays(*arrays(it)) for it in small])
    theirs, expected = timed(lambda: [linprog(*arrays(it), bounds=(0, 1)).fun for it in small])
    np.testing.assert_allclose(answers, expected, rtol=1e-6)
    yield row("10 x 10, dense", ours / len(small), "SciPy's `linprog`", theirs / len(small))
    psvopt.solve(chebyshev(4000, 5))
    for name, problems in {
        "Covering, 1,500 x 3,000, sparse; mean of 3": [covering(1500, 3000, it) for it in range(3)],
        "Storage plan, 40,000 columns, two decimals": [storage(10_000, 2)],
        "The same, in random floats": [storage(10_000)],
        "Chebyshev fit, 200,000 x 20": [chebyshev(200_000, 20)],
    }.items():
        ours, theirs = np.mean([against_highspy(problem) for problem in problems], axis=0)
        yield row(name, ours, "highspy", theirs)


def against_highspy(problem):
    A = sparse.csr_array(problem.A)
    ours, result = timed(psvopt.solve, problem)
    theirs, expected = timed(lambda: optimum(loaded(problem, A)))
    np.testing.assert_allclose(result.objective, expected, rtol=1e-6)
    return ours, theirs


def row(name, ours, peer, theirs):
    return [name, seconds(ours), peer, seconds(theirs), f"{theirs / ours:.3g}x"]


if __name__ == "__main__":
    publish_chosen([resolves, single], __doc__, page="solving")
