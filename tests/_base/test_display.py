import numpy as np
from scipy import sparse

import psvopt


def plan(name="x"):
    model = psvopt.Model("plan")
    x = model.variable(name, 2, lower=0, upper=[np.inf, 5])
    model.require(x[0] - 2 * x[1] <= 4, name="wood")
    model.require(x[0] + x[1] == 3, name="staff")
    model.minimize(psvopt.sum_squares(x) - x[0] + 7)
    return model


def words(thing):
    return [" ".join(line.split()) for line in str(thing).split("\n")[1:]]


def test_a_model_and_its_problem_print_as_algebra():
    assert words(plan()) == words(plan().build())
    assert words(plan()) == [
        "minimise x[0]^2 + x[1]^2 - x[0] + 7",
        "wood: x[0] - 2 x[1] <= 4",
        "staff: x[0] + x[1] = 3",
        "with x[0] >= 0",
        "0 <= x[1] <= 5",
    ]


def test_a_large_problem_is_cut_off():
    size = 50_000
    problem = psvopt.Problem(np.ones(size), sparse.eye_array(size), upper=np.arange(size))
    assert len(str(problem)) < 1500
    assert "(50,000 terms)" in str(problem) and "49,988 more constraints" in str(problem)


def test_an_empty_or_invalid_model_still_prints():
    model = psvopt.Model()
    assert words(model) == ["minimise 0"]
    model.maximize(psvopt.sum_squares(model.variable("x", 2)))
    assert "not convex" in str(model)


def test_a_result_prints_its_values_or_its_ray():
    assert words(psvopt.solve(psvopt.Problem([1.0], lower=2))) == ["x[0] 2"]
    assert words(psvopt.solve(psvopt.Problem([1.0]))) == ["x[0] runs away at -1"]


def test_a_reduction_prints_its_classes():
    reduction = psvopt.reduce([[0], [1], [3]], ["a", "a", "b"])
    assert words(reduction) == ["class a kept 1 of 2", "class b kept 1 of 1", "rows 1, 2"]


def test_names_are_escaped():
    name = "<script>\x1b"
    model = plan(name)
    for thing in model, model.build(), psvopt.solve(model), psvopt.reduce([[0], [1]], [name, "b"]):
        assert "&lt;script&gt;" in thing._repr_html_() and "<script>" not in thing._repr_html_()
        assert "\x1b" not in str(thing)
