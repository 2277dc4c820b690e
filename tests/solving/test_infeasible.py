"""Conflicts and repairs hold exactly, and a repair lists only what must change."""

import numpy as np
import pytest

import psvopt
from psvopt.solving import repairs
from tests.shared import shared
from tests.solving.test_result import subsystem


def plan(seed, decimals=None):
    """Products over weeks, with stock that decays and one demand that is far too large."""
    rng = np.random.default_rng(seed)
    demand, capacity = rng.uniform(200, 400, (4, 12)), rng.uniform(1200, 1500, 12)
    demand[rng.integers(4), rng.integers(12)] *= 40
    hours = rng.uniform(0.8, 1.2, 4)
    if decimals is not None:
        demand, capacity, hours = (it.round(decimals) for it in (demand, capacity, hours))
    model = psvopt.Model()
    make, stock = (model.variable(name, (4, 12), 0) for name in ("make", "stock"))
    before = psvopt.concatenate([np.zeros(4), stock[:, :-1]], axis=1)
    model.require(0.97 * before + make - stock == demand, name="balance")
    model.require(hours @ make <= capacity, name="capacity")
    return model


@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("backend", ["highs", "glop", "clarabel"])
def test_a_repair_lists_only_real_changes_and_is_enough_exactly(backend, decimals):
    for seed in range(6):
        repair = psvopt.solve(plan(seed, decimals), backend).repair
        assert all(abs(it.value / it.limit.value - 1) > 1e-6 for it in repair.changes)
        assert all(float(str(it).split()[-1]) == it.value for it in repair.changes)
        assert repair.verify()
        assert psvopt.solve(repair.problem, exact=True).status == "optimal"


@pytest.mark.parametrize("supply", [7.8e10, 7.8e13])
def test_one_unit_in_a_large_limit_is_a_real_change(supply):
    problem = psvopt.Problem([1, 1], [[1, 1], [1, 1]], [-np.inf, supply + 1], [supply, np.inf], 0)
    (change,) = psvopt.solve(problem, exact=True).repair.changes
    assert abs(change.value - change.limit.value) == 1
    assert str(change).endswith(f"becomes {change.value:.0f}")


def test_an_equality_that_needs_a_third_is_met_exactly():
    repair = psvopt.solve(psvopt.Problem([0], [[3], [1]], [1, 500], [1, 500])).repair
    assert [(it.limit.value, it.value) for it in repair.changes] == [(500, pytest.approx(1 / 3))]
    assert psvopt.solve(repair.problem, exact=True).status == "optimal"


def test_a_conflict_keeps_a_bound_whose_weight_looks_like_rounding():
    A = [[1e15 + 1, -1], [1e15, -1]]
    problem = psvopt.Problem([0, 0], A, [5, -np.inf], [np.inf, 0], upper=[1, np.inf])
    limits = psvopt.solve(problem, exact=True).conflict.limits
    assert [limit.is_bound for limit in limits] == [False, False, True]
    assert psvopt.solve(subsystem(problem, limits), exact=True).status == "infeasible"


@pytest.mark.parametrize("seed", range(3))
def test_the_conflict_of_a_plan_is_infeasible_exactly(seed):
    result = psvopt.solve(plan(seed))
    conflict = subsystem(result.problem, result.conflict.limits)
    assert psvopt.solve(conflict, exact=True).status == "infeasible"


def test_a_limit_that_fails_only_by_rounding_is_not_listed(monkeypatch):
    """The elastic LP has a step for it only where that LP is settled in rationals."""
    prove = repairs.prove
    monkeypatch.setattr(repairs, "prove", lambda lp, backend: prove(lp, backend, exact=lp.c.any()))
    orders = np.random.default_rng(0).uniform(100, 200, 7)
    model = psvopt.Model()
    make, spare = model.variable("make", 7, lower=orders), model.variable("spare", upper=3)
    model.require(make.sum() <= orders.sum() * (1 - 4e-16), name="total")
    model.require(spare >= 5, name="reserve")
    repair = psvopt.solve(model).repair
    assert np.count_nonzero(repair.certificate.x[8:]) == 2
    assert list(map(str, repair.changes)) == ["constraint reserve >= 5 becomes 3"]


@pytest.mark.parametrize("name", ["galenet", "bgdbg1", "IC-bupa", "IC-wine-LB"])
def test_public_models_are_repaired_exactly(name):
    repair = psvopt.solve(psvopt.read_mps(shared("infeasible", f"{name}.mps.gz"))).repair
    assert repair.verify()
    assert psvopt.solve(repair.problem, exact=True).status in ("optimal", "unbounded")
