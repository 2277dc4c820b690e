"""An expression at a point has the value that NumPy gives the same formula."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import psvopt
from psvopt._base.arrays import dense
from psvopt.modeling.expressions import evaluate

FORMULAS = [
    lambda x, y, t: x + y - t,
    lambda x, y, t: 2 - x * np.arange(y.size) / 4,
    lambda x, y, t: x[:, :, 1:] - x[:, :, :-1],
    lambda x, y, t: y[:, None] - y + np.ones((2, 1, 1)),
    lambda x, y, t: x[1, ..., None, ::-2],
    lambda x, y, t: x[[0, 1, 1], [2, 0, 0]],
    lambda x, y, t: x[np.arange(x.size).reshape(x.shape) % 3 == 0],
    lambda x, y, t: (x + 1).sum(1),
    lambda x, y, t: x.sum((0, -1)) + np.sum(x) + np.mean(y),
    lambda x, y, t: np.mean(x + y, axis=0),
    lambda x, y, t: (x + 2).cumsum(1) + np.cumsum(y),
    lambda x, y, t: x.cumsum(),
    lambda x, y, t: x.T,
    lambda x, y, t: np.roll(x + 1, 4, 1) - np.roll(x, -1) + np.roll(y, shift=2, axis=-1),
    lambda x, y, t: x - x.mean(1, keepdims=True) + np.sum(y, keepdims=True),
    lambda x, y, t: y[:0].cumsum(),
    lambda x, y, t: sum((x * y)[1, :, 0]) + np.mean(y**2),
    lambda x, y, t: x.transpose(1, 0, 2).reshape(-1, 2),
    lambda x, y, t: np.transpose(np.reshape(x, (6, -1))) + np.ravel(x)[:6],
    lambda x, y, t: np.diff(x, axis=1),
    lambda x, y, t: np.concatenate([x, 2 * x[:, :1], np.ones(x.shape)], axis=1),
    lambda x, y, t: np.stack([y, -y, x[0, 0]], axis=-1),
    lambda x, y, t: np.hstack([t, y, [1, 2]]),
    lambda x, y, t: np.hstack([x[0], x[1]]),
    lambda x, y, t: np.vstack([y, x[1]]),
    lambda x, y, t: np.arange(6).reshape(2, 3) @ (x + 1),
    lambda x, y, t: [1, 2, 3] @ x[0] + x[1].T @ [3, 2, 1],
    lambda x, y, t: x @ np.ones((y.size, 2)),
    lambda x, y, t: sparse.csr_array(np.tri(3)) @ x[0] @ sparse.eye_array(y.size, k=1),
    lambda x, y, t: abs(x - y).sum(0),
    lambda x, y, t: x * y - x**2 / 2 + t,
    lambda x, y, t: np.sum((x - 1) ** 2 * np.arange(3)[:, None]) + (y**2).mean(),
    lambda x, y, t: np.arange(y.size) @ y**2 - y @ x[0, 1],
    lambda x, y, t: ((x - t) ** 2).mean(1).T / [3, 7] + y @ y,
    lambda x, y, t: np.concatenate([y, (y * t)[::-2] / 3]).cumsum(),
]


@pytest.mark.parametrize("length", [4, 70])
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_means_what_it_does_in_numpy(formula, length):
    rng, model = np.random.default_rng(0), psvopt.Model()
    shapes = {"x": (2, 3, length), "y": (length,), "t": ()}
    point = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    variables = [model.variable(name, shape) for name, shape in shapes.items()]
    expression = formula(*variables)
    flat = np.concatenate([it.ravel() for it in point.values()])
    value, expected = evaluate(expression, flat, model.build().variables), formula(**point)
    assert np.shape(value) == expression.shape == expected.shape
    np.testing.assert_allclose(value, expected, atol=1e-10)
    weights = rng.random(expected.shape)
    model.minimize((weights * expression).sum() + 1e4 * sum((it**2).sum() for it in variables))
    total = (weights * expected).sum() + 1e4 * flat @ flat
    assert model.build().objective(flat) == pytest.approx(total, rel=1e-12)


def test_results_and_names_have_the_shape_of_their_block():
    model = psvopt.Model()
    x = model.variable("x", (2, 3), lower=[[0], [1]], upper=[5, 6, 7])
    model.require(x <= 6.5, name="cap")
    model.maximize(x.sum())
    result = psvopt.solve(model)
    assert result[x].tolist() == result["x"].tolist() == [[5, 6, 6.5]] * 2
    assert result.dual("cap").tolist() == [[0, 0, 1]] * 2
    assert result.slack("cap").tolist() == [[1.5, 0.5, 0]] * 2
    assert result["x[1,2]"] == result["x[1, 2]"] == 6.5
    assert list(result.problem.variables)[2:4] == ["x[0,2]", "x[1,0]"]
    assert result.problem.lower.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_list_of_constraints_is_one_block_only_with_a_name():
    model = psvopt.Model()
    x = model.variable("x", 2)
    assert model.require([x >= 0, x.sum() <= 9]) == ["c0", "c1"]
    assert model.require((x[k] <= k + 1 for k in range(2)), name="cap") == "cap"
    with pytest.raises(psvopt.InputError, match="number 1 of the list"):
        model.require([x <= 0, abs(x) >= 1])
    model.maximize(x.sum())
    result = psvopt.solve(model)
    assert (result.x.tolist(), result.dual("cap").tolist()) == ([1, 2], [1, 1])


def test_a_small_block_that_is_spread_widely_turns_sparse():
    model = psvopt.Model()
    model.require(model.variable("x", 50)[:, None] <= np.ones(2000))
    assert model.build().A.nnz == 100_000


def test_a_copy_of_a_model_goes_on_with_its_own_variables():
    model = psvopt.Model()
    x = model.variable("x", (2, 2))
    model.require(abs(x) <= 1)
    twin, y = pickle.loads(pickle.dumps((model, x)))
    twin.require(y.sum() == 0)
    assert dense(twin.build().A)[4].tolist() == [1] * 4 + [0] * 4


def test_expressions_and_constraints_print_as_algebra():
    x = psvopt.Model().variable("x", 2)
    assert str(x[0] + 1 <= 2 * x[1]) == "Constraint: x[0] - 2 x[1] <= -1"
    assert str(abs(x - 1) <= 3).split("\n")[2] == "  [1]  |x[1] - 1| <= 3"
    assert "max(0, -x[0] + 1)" in str(psvopt.maximum(0, 1 - x))


def test_pandas_is_not_needed_and_may_come_later():
    script = (
        "import sys, psvopt; m = psvopt.Model(); x = m.variable('x', (2, 2), 0);"
        "m.require(x.sum(0) >= 1); m.minimize(abs(x).sum()); print(m.build().shape);"
        "print('pandas' in sys.modules); import pandas; s = pandas.Series([1, 2]);"
        "print((s @ x).shape, s @ s)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["(10, 8)", "False", "(2,) 5"]
