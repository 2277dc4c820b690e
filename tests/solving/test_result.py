import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import psvopt
from psvopt._base.arrays import dense
from tests.shared import shared
from tests.solving.test_solve import random_lp


@pytest.fixture
def workshop():
    model = psvopt.Model()
    make = model.variable("make", 2, lower=0, upper=[3, np.inf])
    model.require(np.array([[1, 1], [1, 3]]) @ make <= [4, 9], name="hours")
    model.maximize([3, 2] @ make + 1)
    return model, make


def test_values_duals_and_reduced_costs_by_block_and_by_name(workshop):
    model, make = workshop
    result = psvopt.solve(model)
    assert (result.status, result.objective) == ("optimal", 12)
    assert result[make].tolist() == result["make"].tolist() == result.x.tolist() == [3, 1]
    assert (result["make[1]"], result[2 * make[0] + 1], result[psvopt.sum_squares(make)]) == (
        1,
        7,
        10,
    )
    assert (result.dual("hours").tolist(), result.dual("hours[0]")) == ([2, 0], 2)
    assert (result.reduced_cost(make).tolist(), result.reduced_cost("make[0]")) == ([1, 0], 1)
    assert "hours[0] binds, dual 2" in result.explain()
    with pytest.raises(KeyError, match="hours"):
        result.dual("ours")


def test_explain_names_the_limits_that_conflict(workshop):
    model, make = workshop
    model.require(make[1] >= 3.5, name="order")
    result = psvopt.solve(model)
    assert [str(limit) for limit in result.conflict.limits] == [
        "constraint hours[1] <= 9",
        "constraint order >= 3.5",
        "bound make[0] >= 0",
    ]
    assert "order >= 3.5" in result.explain()


def test_explain_names_the_variables_that_run_away(workshop):
    model, make = workshop
    model.maximize(make.sum() - model.variable("debt", upper=0))
    result = psvopt.solve(model)
    assert result.runaway == {"debt": -1}
    assert "debt at the rate -1" in result.explain()


def test_an_objective_whose_terms_cancel_keeps_its_digits():
    model = psvopt.Model()
    x = model.variable("x", 2)
    model.require(3 * x[0] + 4 * x[1] >= 7e7 + 1)
    model.minimize(psvopt.sum_squares(x - 1e7))
    assert psvopt.solve(model).objective == pytest.approx(1 / 25, rel=1e-6)


def subsystem(problem, limits):
    sides = {
        (is_bound, relation): np.full(
            problem.shape[is_bound], -np.inf if relation == ">=" else np.inf
        )
        for is_bound in (False, True)
        for relation in (">=", "<=")
    }
    for limit in limits:
        sides[limit.is_bound, limit.relation][limit.index] = limit.value
    return psvopt.Problem(0 * problem.c, problem.A, *sides.values())


def status_of(problem, limits):
    return psvopt.solve(subsystem(problem, limits)).status


def assert_irreducible(result):
    limits = result.conflict.limits
    assert result.conflict.irreducible
    assert status_of(result.problem, limits) == "infeasible"
    for i in range(len(limits)):
        assert status_of(result.problem, limits[:i] + limits[i + 1 :]) == "optimal"


@pytest.mark.parametrize("backend", ["simplex", "highs", "clarabel"])
def test_a_conflict_is_irreducible(backend):
    results = [psvopt.solve(random_lp(seed), backend) for seed in range(80)]
    infeasible = [result for result in results if result.status == "infeasible"]
    assert len(infeasible) > 10
    for result in infeasible:
        assert_irreducible(result)


@pytest.mark.parametrize("name", ["galenet", "itest2", "bgprtr", "IC-bupa"])
def test_conflicts_of_public_models_are_irreducible(name):
    problem = psvopt.read_mps(shared("infeasible", f"{name}.mps.gz"))
    assert_irreducible(psvopt.solve(problem, "simplex"))


def test_slacks_are_distances_to_the_nearer_limit():
    A, low, high = np.ones((4, 1)), [1, 2, -np.inf, -np.inf], [9, 2, 5, np.inf]
    result = psvopt.solve(psvopt.Problem([0], A, low, high))
    assert result.slacks.tolist() == [1, 0, 3, np.inf]
    assert result.slack("row[2]") == result.by_name("slacks")["row[2]"] == 3


def test_a_mistyped_demand_is_explained_in_a_few_lines():
    products, weeks = pd.Index(list("ABCD"), name="product"), pd.RangeIndex(1, 31, name="week")
    demand = pd.DataFrame(20.0, products, weeks)
    demand.loc["C", 17] = 2000
    model = psvopt.Model()
    make, stock = (model.variable(name, [products, weeks], 0) for name in ("make", "stock"))
    before = psvopt.concatenate([np.zeros(4), stock[:, :-1]], axis=1)
    model.require(before + make - stock == demand, name="balance")
    model.require(make.sum("product") <= 100, name="capacity")
    result = psvopt.solve(model)
    (change,) = result.repair.changes
    assert (change.limit.name, change.value) == ("balance[C,17]", 20 + 17 * 20)
    assert result.repair.verify()
    assert psvopt.solve(result.repair.problem).status == "optimal"
    text = result.explain()
    assert len(result.conflict.limits) > 80 > 3 * len(text.splitlines())
    assert "stock[C,16] - stock[C,17] = 2000" in text
    assert "balance[C,17] == 2000 becomes 360" in text
    assert "and 15 more constraints of capacity" in text


def test_a_repair_is_the_least_by_another_solver():
    results = [psvopt.solve(random_lp(seed)) for seed in range(40)]
    infeasible = [result for result in results if result.status == "infeasible"]
    assert len(infeasible) > 5
    for result in infeasible:
        p, repair = result.problem, result.repair
        lines = np.vstack([dense(p.A), np.eye(p.shape[1])])
        limits = np.concatenate([-p.row_lower, -p.lower, p.row_upper, p.upper])
        lines, limits = np.vstack([-lines, lines])[np.isfinite(limits)], limits[np.isfinite(limits)]
        costs = np.append(np.zeros(p.shape[1]), np.ones(len(limits)))
        bounds = [(None, None)] * p.shape[1] + [(0, None)] * len(limits)
        least = linprog(costs, np.hstack([lines, -np.diag(abs(limits))]), limits, bounds=bounds)
        shares = [abs(change.value / change.limit.value - 1) for change in repair.changes]
        assert sum(shares) == pytest.approx(least.fun)
        assert psvopt.solve(repair.problem).status in ("optimal", "unbounded")
        assert not dataclasses.replace(repair, problem=p).verify()


def test_limits_of_zero_move_only_if_they_must():
    model = psvopt.Model()
    x = model.variable("x", upper=0)
    model.require(abs(x - 5) <= 0, name="hit")
    (change,) = psvopt.solve(model).repair.changes
    assert (change.limit.value, change.value) == (0, 5)


def test_crossed_bounds_are_repaired():
    result = psvopt.solve(psvopt.Problem([1], lower=50, upper=7))
    assert list(map(str, result.repair.changes)) == ["bound x[0] >= 50 becomes 7"]
