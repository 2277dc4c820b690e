import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import psvopt
from psvopt import absolute, maximum, minimum

rng = np.random.default_rng(0)
X, y = rng.normal(size=(30, 3)), rng.normal(size=30)


def test_least_absolute_deviations_agree_with_the_lp_written_out():
    model = psvopt.Model()
    w = model.variable("w", 3)
    model.require(absolute(w).sum() <= 0.2, name="budget")
    model.minimize(absolute(X @ w - y).sum())
    result = psvopt.solve(model)
    split = np.hstack([X, -X, np.eye(30), -np.eye(30)])
    is_error = np.arange(66) >= 6
    expected = linprog(is_error, [~is_error], [0.2], split, y)
    assert result.objective == pytest.approx(expected.fun)
    assert result.dual("budget") == pytest.approx(expected.ineqlin.marginals[0])
    assert result[absolute(X @ w - y)].sum() == pytest.approx(expected.fun)
    assert (len(result.x), len(result.reduced_costs), len(result.duals), len(result.slacks)) == (
        3,
        3,
        1,
        1,
    )
    assert list(result.by_name()) == ["w[0]", "w[1]", "w[2]"]
    assert "_absolute" not in f"{result} {result.explain()} {model}"
    assert psvopt.check(model, result.certificate)


def test_a_squared_hinge_is_convex():
    model, signs = psvopt.Model(), np.sign(y)
    w = model.variable("w", 3)
    model.minimize(psvopt.sum_squares(maximum(0, 1 - signs * (X @ w))) + (w**2).sum())
    expected = minimize(lambda v: (np.maximum(0, 1 - signs * (X @ v)) ** 2).sum() + v @ v, [0] * 3)
    assert psvopt.solve(model).objective == pytest.approx(expected.fun)


def test_maxima_nest_and_a_replaced_objective_leaves_no_helper():
    model = psvopt.Model()
    x = model.variable("x", 2, -9, 9)
    model.maximize(minimum(4 - maximum(*abs(x - [1, 2])), x[0], 7))
    assert psvopt.solve(model).objective == 2.5
    model.minimize(x.sum())
    assert model.build().shape == (0, 2)


def test_the_slack_of_a_limit_on_a_maximum_is_measured_from_the_maximum():
    model = psvopt.Model()
    x = model.variable("x", 2, 1, 1)
    model.require(maximum(x, 0) <= 5, name="cap")
    assert psvopt.solve(model, "clarabel").slack("cap") == pytest.approx([4, 4])


def test_helpers_stay_out_of_rays_and_conflicts():
    model = psvopt.Model()
    x = model.variable("x", lower=0)
    model.minimize(abs(3 * x) - 4 * x)
    assert psvopt.solve(model).runaway == {"x": 1}
    model.require(abs(x - 5) <= 1, name="near")
    model.require(x <= 2, name="cap")
    conflict = psvopt.solve(model).conflict
    assert ([limit.name for limit in conflict.limits], conflict.irreducible) == (
        ["near", "cap"],
        True,
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m, x: m.maximize(abs(x).sum()), r"\|x\[0\]\|: absolute\(\) can only be minimised"),
        (lambda m, x: m.minimize([1, -1] @ maximum(x, 0)), r"max\(x\[1\], 0\)"),
        (lambda m, x: m.minimize(minimum(x, 0).sum()), "can only be maximised"),
        (lambda m, x: m.require(abs(x) >= 1, "far"), r"far\[0\] is not convex.*from above"),
        (lambda m, x: m.require(maximum(x, 0) == 1), "not convex"),
        (lambda m, x: m.require(abs(x).between(1, 2)), "not convex"),
        (lambda m, x: m.require(x <= abs(x[::-1])), "not convex"),
        (lambda m, x: abs(abs(x) - 1), "neither convex nor concave"),
        (lambda m, x: maximum(-abs(x), x), "neither convex nor concave"),
        (lambda m, x: m.minimize(psvopt.sum_squares(abs(x) - 1)), "not convex"),
        (lambda m, x: m.minimize(maximum(*x) ** 2), "never changes sign"),
        (lambda m, x: m.minimize(psvopt.sum_squares(abs(x) + x)), "in a product"),
        (lambda m, x: maximum(x), "two or more"),
        (lambda m, x: m.require(abs(psvopt.Model().variable("z")) <= 1), "another model"),
        (lambda m, x: psvopt.quad_form(x, np.ones((2, 3))), "square"),
    ],
)
def test_a_use_that_is_not_convex_is_refused_with_the_reason(mistake, message):
    model = psvopt.Model()
    with pytest.raises(psvopt.InputError, match=message):
        mistake(model, model.variable("x", 2))
