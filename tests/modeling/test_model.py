import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import psvopt
from psvopt._base.arrays import dense

A = np.array([[1.0, 2, 0], [0, 3, 4]])


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix])
def test_blocks_are_laid_out_in_order(form):
    model = psvopt.Model()
    x, t = model.variable("x", 3, lower=0), model.variable("t", upper=5)
    model.require(form(A) @ x + 1 <= [7, 8], name="capacity")
    model.require(x.sum() == 2 * t, name="total")
    model.require((x[1:] - t).between(-1, [1, 2]))
    model.maximize([1, 2, 3] @ x - t / 2 + 4)
    problem = model.build()
    assert dense(problem.A).tolist() == [
        [1, 2, 0, 0], [0, 3, 4, 0], [1, 1, 1, -2], [0, 1, 0, -1], [0, 0, 1, -1],
    ]  # fmt: skip
    assert problem.row_lower.tolist() == [-np.inf, -np.inf, 0, -1, -1]
    assert problem.row_upper.tolist() == [6, 7, 0, 1, 2]
    assert problem.lower.tolist() == [0, 0, 0, -np.inf]
    assert (problem.c.tolist(), problem.offset, problem.maximize) == ([1, 2, 3, -0.5], 4, True)
    assert list(problem.variables) == ["x[0]", "x[1]", "x[2]", "t"]
    assert problem.constraints.locate("capacity") == slice(0, 2)
    assert problem.constraints.locate("capacity[1]") == 1
    assert problem.constraints[2] == "total"


@pytest.mark.parametrize("size", [3, 100])
def test_a_quadratic_objective_has_the_value_of_its_formula(size):
    rng = np.random.default_rng(0)
    F, g, point = rng.normal(size=(4, size)), rng.normal(size=4), rng.normal(size=size + 1)
    model = psvopt.Model()
    x, t = model.variable("x", size), model.variable("t")
    model.minimize(3 - t + psvopt.sum_squares(F @ x - g) / 2 + x @ (F.T @ F) @ x + (t - 1) ** 2)
    v, s = point[:-1], point[-1]
    expected = 3 - s + np.sum((F @ v - g) ** 2) / 2 + np.sum((F @ v) ** 2) + (s - 1) ** 2
    assert model.build().objective(point) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("constraint", "matrix", "upper"),
    [
        (lambda x, s: s * x <= 1, np.diag([1, 2, 3]), [1, 1, 1]),
        (lambda x, s: s - x <= 0, -np.eye(3), [-1, -2, -3]),
        (lambda x, s: s >= +x, np.eye(3), [1, 2, 3]),
        (lambda x, s: np.sum(x) <= 1, [[1, 1, 1]], [1]),
        (lambda x, s: np.mean(3 * x) <= 1, [[1, 1, 1]], [1]),
        (lambda x, s: np.dot(pd.DataFrame(A), x) <= 1, A, [1, 1]),
        (lambda x, s: np.dot(x, s) <= 1, [[1, 2, 3]], [1]),
        (lambda x, s: pd.DataFrame(A) @ x <= 1, A, [1, 1]),
        (lambda x, s: s @ x <= 1, [[1, 2, 3]], [1]),
    ],
)
def test_pandas_operators_and_numpy_functions_mean_what_they_do_on_arrays(
    constraint, matrix, upper
):
    model = psvopt.Model()
    model.require(constraint(model.variable("x", 3), pd.Series([1, 2, 3])))
    problem = model.build()
    assert np.array_equal(dense(problem.A), matrix)
    assert problem.row_upper.tolist() == upper


def test_a_large_block_stays_sparse():
    model = psvopt.Model()
    x = model.variable("x", 100_000)
    model.require(np.arange(1, 100_001) * x >= 1)
    assert model.build().A.nnz == 100_000


def test_later_changes_to_an_array_do_not_reach_the_model():
    matrix, model = A.copy(), psvopt.Model()
    model.require(matrix @ model.variable("x", 3) <= 1)
    matrix[0, 0] = 9
    assert model.build().A[0, 0] == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m, x: m.variable("x"), "already has a variable named 'x'"),
        (lambda m, x: m.variable("z", 2, lower=[1, 2, 3]), "lower bound of 'z'"),
        (lambda m, x: m.variable("z", 2.5), "whole number"),
        (lambda m, x: m.require(A.T @ x <= 1), "2 coefficients with 3 entries"),
        (lambda m, x: m.require(x <= [1, 2]), r"\(3,\) and \(2,\)"),
        (lambda m, x: m.require(0 <= x <= 1), "between"),
        (lambda m, x: m.require(True), "comparison"),
        (lambda m, x: m.require(psvopt.sum_squares(x) <= 1), "must be linear"),
        (lambda m, x: m.require(psvopt.stack([x, x**2]).between(0, 1)), "must be linear"),
        (lambda m, x: x**2 * x, "only by numbers"),
        (lambda m, x: psvopt.quad_form(x**2, np.eye(3)), "only by numbers"),
        (lambda m, x: abs(x**2), "absolute takes affine"),
        (lambda m, x: psvopt.maximum(x, x**2), "maximum takes affine"),
        (lambda m, x: m.minimize(x @ psvopt.Model().variable("x", 3)), "another model"),
        (lambda m, x: m.require(psvopt.Model().variable("x", 3) <= 1), "another model"),
        (lambda m, x: m.require(np.max(x) <= 1), "numpy.max"),
        (lambda m, x: m.require(sparse.csr_matrix(np.eye(3)) + x <= 1), "use @"),
        (lambda m, x: m.require([x <= 1, True]), "comparison"),
        (lambda m, x: m.require(A.dot(x).sum() <= 1), "write A @ x"),
        (lambda m, x: psvopt.solve(psvopt.Problem([0]))[x], "another model"),
        (lambda m, x: m.minimize(x), "scalar"),
        (lambda m, x: m.maximize(psvopt.sum_squares(x)), "not convex"),
        (lambda m, x: m.require([[1, np.nan, 1]] @ x <= 1, "cap"), r"NaN.*cap\[0\].*x\[1\]"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    model = psvopt.Model()
    x = model.variable("x", 3)
    with pytest.raises(psvopt.InputError, match=message):
        mistake(model, x)
        model.build()
