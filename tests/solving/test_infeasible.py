"""Conflicts and repairs hold exactly, and a repair lists only what must change."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import psvopt
from benchmarks.explaining import TOO_LOW, dispatch
from psvopt.cli.main import main
from psvopt.solving import iis, repairs
from tests.shared import shared
from tests.solving.test_result import assert_irreducible, subsystem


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
    for seed in range(3):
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
    monkeypatch.setattr(repairs, "prove", lambda lp, *rest: prove(lp, *rest, exact=lp.c.any()))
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


def test_a_cap_over_many_hours_is_explained_by_block_from_its_certificate(monkeypatch):
    monkeypatch.setattr(iis, "prove", lambda *_: pytest.fail("the conflict took a solve"))
    result = psvopt.solve(dispatch(100, TOO_LOW))
    rows = sum(limit.name.startswith("balance") for limit in result.conflict.limits)
    assert result.conflict.irreducible and rows > 100
    assert result.explain().startswith(f"Infeasible: emissions, against {rows} rows of balance")
    assert [change.limit.name for change in result.repair.changes] == ["emissions"]


def wide_conflict():
    """Any one order conflicts with the cap, and an interior point's proof uses them all."""
    model = psvopt.Model()
    x = model.variable("x", 8, lower=0)
    model.require(x >= np.arange(20, 28), name="order")
    model.require(x.sum() <= 10, name="cap")
    return model


def test_a_conflict_that_was_cut_short_says_so_and_can_go_on():
    result = psvopt.solve(wide_conflict(), "clarabel")
    text = result.explain(time_limit=0)
    assert text.startswith("Infeasible: cap, against 8 rows of order.")
    assert "before this conflict was shrunk to the end, and before the smallest change" in text
    assert result.explain() == text and not result.conflict.irreducible
    result = pickle.loads(pickle.dumps(result))
    assert "stopped" not in result.explain(time_limit=60)
    assert_irreducible(result)


@pytest.mark.parametrize("keeps_a_basis", [False, True])
def test_every_further_solve_keeps_to_the_time_limit(keeps_a_basis, monkeypatch):
    limits, prove = [], iis.prove
    for module in (iis, repairs):
        monkeypatch.setattr(module, "prove", lambda *it: limits.append(it[2]) or prove(*it))
    solver = psvopt.Solver(wide_conflict(), "clarabel")
    result = solver.solve(5) if keeps_a_basis else psvopt.solve(wide_conflict(), "clarabel", 5)
    assert result.repair and result.conflict
    assert len(limits) > 1 and limits[0] <= 5 and max(limits[1:]) <= 5


def test_ctrl_c_still_prints_the_conflict_and_writes_the_proof(tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(iis, "prove", interrupt)
    model, proof = tmp_path / "orders.mps", tmp_path / "proof.json"
    psvopt.write_mps(wide_conflict(), model)
    assert main(["solve", str(model), "--backend=clarabel", f"--proof={proof}", "--json"]) == 130
    answer = json.loads(capsys.readouterr().out)
    assert "cap, against 8 rows of order" in answer["explanation"] and len(answer["conflict"]) > 8
    assert psvopt.check_proof(wide_conflict(), proof)


def test_crossed_sides_of_a_row_and_of_a_bound_are_repaired_together():
    problem = psvopt.Problem([1, 1], [[1, 1]], 900, 30, lower=[50, 0], upper=[7, 40])
    repair = psvopt.solve(problem).repair
    assert [(it.limit.value, it.value) for it in repair.changes] == [(900, 30), (50, 7)]
    assert repair.verify()


def commitment(demand):
    """Each plant is off, or makes 40 to 100. One hour has this demand."""
    model = psvopt.Model()
    on, make = model.variable("on", (2, 5), binary=True), model.variable("make", (2, 5), 0)
    model.require(make <= 100 * on, name="most")
    model.require(make >= 40 * on, name="least")
    model.require(make.sum(0) == np.where(np.arange(5) == 3, demand, 120), name="balance")
    model.minimize(make.sum() + on.sum())
    return model


@pytest.mark.parametrize(("demand", "said"), [(210, "of the relaxation"), (20, "must be whole")])
def test_a_conflict_of_the_relaxation_is_told_from_one_of_integrality(demand, said):
    result = psvopt.solve(commitment(demand))
    assert said in result.explain(60) and result.conflict.needs_integers == (demand == 20)
    limits = result.conflict.limits
    assert all(limit.name.endswith("3]") for limit in limits)
    whole = replace(subsystem(result.problem, limits), integer=result.problem.integer)
    assert psvopt.solve(whole).status == "infeasible"
    with pytest.raises(psvopt.InputError, match="a repair takes no integer variables"):
        _ = result.repair


def test_a_point_that_is_not_proved_best_is_told_with_its_bound_and_has_no_ranges():
    result = psvopt.solve(commitment(120), proof_time=0)
    assert result.explain().startswith("Feasible, with the objective 610. It is not proved")
    assert f"the proved bound is {result.bound:g}" in result.explain()
    with pytest.raises(psvopt.InputError, match="takes no integer variables"):
        result.sensitivity()
