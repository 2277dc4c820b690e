from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import block_diag

from psvopt import InputError, Model, Problem, absolute, check, solve, to_pyomo
from psvopt.solving.auditing import audit
from tests.formats.problems import random_problem

# The optimum is 11, at (3, 1).
NAMES = {"variables": ["rye", "bun"], "constraints": ["oven", "flour"]}
PLAN = Problem([3, 2], [[1, 1], [1, 3]], None, [4, 9], 0, [3, np.inf], maximize=True, **NAMES)


def test_an_optimum_is_accepted_with_a_proof():
    report = audit(PLAN, [3, 1])
    assert (report.feasible, report.optimal, report.gap, report.optimum) == (True, True, 0, 11)
    assert check(PLAN, report.certificate)
    assert "The tolerance is 1e-06, and the values were taken as exact" in report.explain()


def test_the_optimum_of_nearly_parallel_rows_is_accepted():
    A = block_diag([[[100000, -100001], [-99999, 100000]], np.eye(100, 101) + np.eye(100, 101, 1)])
    sides = np.r_[1, 0, np.full(100, -np.inf)], np.r_[np.inf, np.inf, np.full(100, 5)]
    problem = Problem(np.r_[1, 0, np.ones(101)], A, *sides, lower=0)
    assert audit(problem, np.r_[100000, 99999, np.zeros(101)]).optimal
    assert not audit(problem, np.r_[100000, 100000, np.zeros(101)]).feasible


def test_a_feasible_point_has_its_true_gap():
    report = audit(PLAN, {"bun": 3})
    assert (report.feasible, report.optimal, report.gap, report.objective) == (True, False, 5, 6)
    assert not report
    assert "since no value was given: 1 variable" in report.explain()


def test_violations_are_named_the_worst_first():
    report = audit(PLAN, pd.Series({"bun": 2.5, "rye": 3.25}))
    found = [(it.name, it.is_bound, it.amount) for it in report.violations]
    assert found == [("oven", False, 1.75), ("flour", False, 1.75), ("rye", True, 0.25)]
    assert (report.feasible, report.optimal, report.gap) == (False, False, -3.75)
    assert "constraint flour is 10.75, above 9 by 1.75" in report.explain()


@pytest.mark.parametrize("form", ["{:.6g}", "{:.8g}", "{:.6f}", "{:.15g}"])
@pytest.mark.parametrize("seed", range(6))
def test_a_rounded_optimum_is_told_from_a_wrong_one(tmp_path, seed, form):
    problem = random_problem(seed, quadratic=seed > 3)
    best = solve(problem).x
    heaviest = np.arange(len(best)) == abs(problem.c * best).argmax()
    for step in (0, 0.01, -0.01):
        (tmp_path / "x").write_text("\n".join(map(form.format, best * (1 + step * heaviest))))
        assert audit(problem, tmp_path / "x").optimal == (step == 0)


def shift(length):
    names = ["start", "end", "fee"]
    return Problem([0, 0, 0], [[-1, 1, 0]], row_lower=length, lower=0, variables=names)


@pytest.mark.parametrize("time", [1e6, 123456.0, 123456.5, 1.7e12, 1.7e15])
def test_values_from_python_are_exact(time):
    report = audit(shift(0.25), {"start": time, "end": time, "fee": 1234.56})
    assert [violation.amount for violation in report.violations] == [0.25]
    assert "taken as exact" in report.explain()
    assert audit(shift(0.25), {"start": time, "end": time + 0.25, "fee": 1234.56}).optimal


@pytest.mark.parametrize(
    "form",
    ["name,value\nstart,{0}\nend,{0}\nfee,1234.56\n", '{{"start":{0},"end":{0},"fee":1234.56}}'],
)
@pytest.mark.parametrize(
    ("time", "hidden", "seen"),
    [
        *((time, 1e-7, 1e-5) for time in ("1e6", "1e+06", "1000000", "1000000.0", "1700000001")),
        ("1.23457e+06", 10, 11),
        ("1234.56", 0.01, 0.011),
        ("1234.5600", 1e-4, 1.1e-4),
    ],
)
def test_a_value_in_a_file_is_no_coarser_than_it_is_printed(tmp_path, form, time, hidden, seen):
    (tmp_path / "x").write_text(form.format(time))
    assert audit(replace(shift(hidden), upper=1e10), tmp_path / "x").feasible
    assert not audit(shift(seen), tmp_path / "x").feasible


def test_many_values_of_one_length_show_that_a_whole_one_was_rounded_too(tmp_path):
    best = np.r_[100.000004, 99.999994, 1e-5, np.arange(1, 20) / 23]
    problem = Problem(np.zeros(22), [[1, -1, -1, *[0] * 19]], 0, 0)
    np.savetxt(tmp_path / "x", best, "%.8g")
    assert (tmp_path / "x").read_text().split()[:2] == ["100", "99.999994"]
    assert audit(problem, tmp_path / "x").feasible


def test_a_float_sum_neither_hides_a_violation_nor_makes_one():
    problem = Problem([0, 0, 0], [[1, 1, -1]], row_lower=0.3, row_upper=0.3)
    assert audit(problem, [1e15, 0.3, 1e15]).feasible  # 0.25 in floats
    assert not audit(replace(problem, row_lower=0.25, row_upper=0.25), [1e15, 0.3, 1e15]).feasible


def test_a_fixed_variable_that_is_left_out_is_at_its_value():
    report = audit(replace(PLAN, lower=[3, 0]), {"bun": 1})
    assert (report.optimal, report.x.tolist()) == (True, [3, 1])
    assert "no value was given" not in report.explain()


@pytest.mark.parametrize("x", [[3.0001, 1], [3, 1.0001], [3, 0.9999], [2.9999, 1.0001]])
def test_short_values_are_taken_as_exact(x):
    assert not audit(PLAN, x).optimal
    assert audit(PLAN, x, tolerance=1e-3).optimal


@pytest.mark.parametrize("far", [1e6, 1e12, 1e15])
def test_far_along_a_flat_direction_nothing_is_hidden(far):
    problem = Problem([1, -1], [[1, -1]], [1], lower=0)
    assert audit(problem, [far + 1, far]).optimal
    slack = audit(problem, [far + 1.5, far])
    assert (slack.feasible, slack.optimal, slack.gap) == (True, False, 0.5)
    assert not audit(problem, [far + 0.5, far]).optimal


def test_small_units_hide_nothing():
    assert not audit(replace(PLAN, c=PLAN.c * 1e-9), [0, 3]).optimal
    assert not audit(replace(PLAN, A=PLAN.A * 1e-9, row_upper=[4e-9, 9e-9]), [3, 2]).feasible
    assert not audit(replace(PLAN, row_upper=[4e-9, 9e-9], upper=3e-9), [3e-9, 2e-9]).feasible
    assert not audit(replace(PLAN, offset=1e12), [0, 3]).optimal


def test_a_problem_with_no_optimum_has_no_optimal_point():
    endless = audit(Problem([-1], lower=0), [5])
    assert (endless.feasible, endless.optimal, endless.gap) == (True, False, np.inf)
    empty = audit(Problem([1], [[1]], row_lower=2, upper=1), [1])
    assert (empty.feasible, empty.gap, empty.status) == (False, None, "infeasible")
    assert not audit(PLAN, [1e308, 1e308]).feasible


def test_with_no_proof_nothing_is_called_optimal():
    report = audit(PLAN, [3, 1], time_limit=0)
    assert (report.feasible, report.optimal, report.gap) == (True, False, None)
    assert "No optimum was proved" in report.explain()


def test_duals_that_come_with_the_point_need_no_solve():
    assert audit(PLAN, solve(PLAN), time_limit=0).optimal
    assert audit(PLAN, solve(PLAN, exact=True), time_limit=0).optimal


def test_a_model_takes_its_blocks_by_name():
    model = Model()
    ship = model.variable("ship", [pd.Index(["a", "b c"]), pd.Index(["p", "q"])], lower=0)
    model.require(ship.sum() >= 2)
    model.minimize((ship * np.array([[3, 1], [2, 4]])).sum())
    frame = solve(model)[ship]
    for values in (frame, frame.iloc[::-1], frame.to_numpy()):
        assert audit(model, {"ship": values}).optimal
    assert audit(model, {"ship[b c,p]": 2}).gap == 2


def test_the_columns_that_psvopt_adds_need_no_values():
    model = Model()
    x = model.variable("x", 2)
    model.require(x.sum() == 4)
    model.minimize(absolute(x - np.array([1, 2])).sum() + 0.5 * x[0])
    assert audit(model, solve(model).x).optimal
    assert audit(model, {"x[0]": 2, "x[1]": 2}).gap == 0.5


def test_a_pyomo_model_is_audited():
    assert audit(to_pyomo(PLAN), [3, 0]).gap == 2


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ({"rey": 3}, "no variable 'rey'; the closest names are 'rye'"),
        ({"rye": "three"}, "the value of 'rye' is not a number"),
        ({"rye": np.nan}, "the value of 'rye' is missing or NaN"),
        ([3, np.inf], "a value is infinite"),
        ([3, 1, 0], "3 values, but the model has 2 variables"),
        ([], "0 values, but the model has 2 variables"),
        ([[3, 1]], "one dimension"),
    ],
)
def test_a_bad_point_is_refused(x, cause):
    with pytest.raises(InputError, match=cause):
        audit(PLAN, x)
