"""Scenarios, warm QPs and factor models, against fresh solves and the public check."""

import pickle
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import psvopt
from benchmarks.loops import cart, controller, market, plan, plant, portfolio
from psvopt import InputError, Problem, Solver
from psvopt.solving.recovery import Recovery

INF = np.inf


def model_at_random(rng, is_qp):
    """Of some of eight labels, in any order. The data of a label is much the same each time."""
    fixed, model = np.random.default_rng(0), psvopt.Model()
    columns, rows = (pd.Index(list(it)) for it in ("abcdefgh", "pqrstu"))
    A = pd.DataFrame(fixed.integers(-3, 4, (6, 8)), rows, columns) + (rng.random((6, 8)) < 0.05)
    A = A.loc[rng.permutation(rows)[: rng.integers(3, 7)], rng.permutation(columns)[1:]]
    x = model.variable("x", A.columns, -2, rng.choice([3, 3, INF]))
    model.require(A @ x <= rng.integers(-1, 6), name="rows")
    goal = A.iloc[0] @ x + x.sum() + (psvopt.sum_squares(x[2:] - 0.7) if is_qp else 0)
    model.minimize(goal) if rng.random() < 0.7 else model.maximize(-goal)
    return model, x


def change_at_random(solver, x, rng):
    """Return the variable, which another model replaces."""
    problem, k = solver.problem, rng.integers(1, 3)
    m, n = (len(np.arange(len(it))[it.shown]) for it in (problem.constraints, problem.variables))
    digits = rng.choice([0, 2, 17])

    def numbers(*shape):
        return (2 * rng.normal(size=shape)).round(digits) * (rng.random(shape) < 0.8)

    def bounds(count):
        return rng.choice([-INF, -2, -1, 0, 1], count), rng.choice([1, 2, 5, 5, INF], count)

    match rng.integers(12):
        case 0 | 1:
            solver.update(c=numbers(n))
        case 2:
            solver.update(row_upper=bounds(m)[1] + abs(numbers(m)))
        case 3:
            solver.update(None, None, None, *bounds(n))
        case 4:
            solver.add_rows(numbers(k, n), *bounds(k))
        case 5:
            solver.add_columns(numbers(k), numbers(m, k), *bounds(k))
        case 6:
            solver.remove_rows(rng.random(m) < 0.25)
        case 7:
            solver.remove_columns(np.arange(x.size, n)[:2])
        case 8:
            solver.update(A=rng.choice([np.array, sparse.csr_array])(numbers(m, n)))
        case 9:
            factor = rng.integers(-2, 3, (rng.integers(2 * n) * (problem.Q is not None), n))
            solver.update(Q=problem.sign * factor.T @ factor)
        case 10:
            part = numbers(x.size) @ x
            solver.require(abs(part) <= 4 if k == 1 else part.between(-1, 3))
        case 11:
            model, x = model_at_random(rng, rng.random() < 0.6)
            solver.replace(model)
    return x


@pytest.mark.parametrize("backend", ["auto", "highs"])
def test_any_run_of_all_the_changes_gives_the_answer_of_a_fresh_solve(backend, seed=0, steps=60):
    rng, seen = np.random.default_rng(seed), Counter()
    model, x = model_at_random(rng, backend == "auto")
    solver = Solver(model, backend)
    for _ in range(steps):
        for _ in range(rng.integers(1, 3)):
            x = change_at_random(solver, x, rng)
        result, fresh = solver.solve(), psvopt.solve(solver.problem)
        assert result.status == fresh.status != "unknown"
        assert (result.objective or 0) == pytest.approx(fresh.objective or 0, rel=1e-9, abs=1e-12)
        assert psvopt.check(result.problem, result.certificate)
        seen[result.backend] += 1
    assert seen["active-set"] >= steps // 10 <= steps - seen["active-set"]


@pytest.mark.parametrize("backend", ["simplex", "highs", "glop"])
def test_a_scenario_keeps_the_basis_by_name(backend):
    size = {"hours": 48, "units": 3}
    for change in ({"dearer": 1.1}, {"efficiency": 0.89}, {"first": 1}, {"hours": 47}):
        solver, other = Solver(plan(**size), backend), plan(**size | change)
        solver.solve()
        solver.replace(other)
        warm, cold = solver.solve(), psvopt.solve(other, backend)
        assert warm.objective == pytest.approx(cold.objective)
        assert 10 * warm.iterations < cold.iterations


def test_a_variable_of_an_earlier_model_goes_by_its_labels():
    def stated(*labels):
        model = psvopt.Model()
        x = model.variable("x", list(labels), lower=pd.Series({it: ord(it) for it in labels}))
        model.minimize(x.sum())
        return model, x

    model, x = stated("a", "b")
    solver = Solver(model)
    solver.replace(stated("c", "b", "a")[0])
    assert solver.require([x.loc["a"] >= 100, abs(x.loc["b"] - 110) <= 1]) == ["c0", "c1"]
    result = solver.solve()
    assert result[x].to_dict() == {"a": 100, "b": 109}
    assert result.by_name("duals") == {"c0": 1, "c1": -1}
    solver.replace(stated("b", "c")[0])
    with pytest.raises(InputError, match=r"has no x\[a\]"):
        solver.solve()[x]
    for constraint, cause in [
        (x.sum() <= 1, r"no variable x\[a\]"),
        (abs(x.loc["b"]) >= 1, "not convex"),
        (x.loc["b"] <= np.nan, "NaN"),
        (x, "takes a comparison"),
    ]:
        with pytest.raises(InputError, match=cause):
            solver.require(constraint)
    assert solver.problem.shape == (0, 2)
    solver.require(0 * x.sum() >= 1)
    assert solver.solve().status == "infeasible"


def test_matrices_are_updated_whole_or_by_label():
    names = {"variables": ["a", "b"], "constraints": ["p", "q"]}
    solver = Solver(Problem([1, 1], [[1, 2], [3, 4]], 1, lower=0, **names))
    solver.update(A=pd.DataFrame({"b": {"q": 8, "p": 0}}), Q=pd.DataFrame({"b": {"b": 2}}))
    assert solver.problem.A.toarray().tolist() == [[1, 0], [3, 8]]
    assert solver.problem.Q.toarray().tolist() == [[0, 0], [0, 2]]
    for wrong, cause in [
        ({"A": np.eye(3)}, r"\(2, 2\) is needed"),
        ({"Q": np.ones((2, 3))}, r"\(2, 2\) is needed"),
        ({"A": [[1, np.nan], [1, 1]]}, "NaN at row 0"),
        ({"Q": -np.eye(2)}, "not convex"),
        ({"Q": [[1, 1], [0, 1]]}, "not symmetric"),
    ]:
        with pytest.raises(InputError, match=cause):
            solver.update(**wrong)


def test_every_change_keeps_the_integers():
    model = psvopt.Model()
    x, y = model.variable("x", upper=1.5), model.variable("y", upper=2.5, integer=True)
    model.maximize(x + y)
    solver = Solver(model)
    solver.add_columns([1, 1], upper=3.5, integer=[True, False])
    solver.require(abs(y) <= 9)
    solver.remove_columns("x")
    solver.update(Q=np.zeros((3, 3)))
    assert solver.problem.integer.tolist() == [True, True, False, False]
    assert solver.solve().x.tolist() == [2, 3, 3.5]


def steer(system, size, steps):
    A, B, horizon, state = system
    solver, state = Solver(controller(A, B, horizon, state)), size * state
    for _ in range(steps):
        solver.update(row_lower={"start": state}, row_upper={"start": state})
        yield (result := solver.solve())
        state = A @ state + B @ result["u"][0]


@pytest.mark.parametrize("size", [1, 1e-160, 1e-315, 0])
@pytest.mark.parametrize("system", [(*cart()[:2], 6, cart()[3]), plant(2, 1, 4)])
def test_a_controller_needs_no_rationals_however_small_its_state(
    system, size, monkeypatch, tmp_path
):
    with monkeypatch.context() as patch:
        patch.delattr(Recovery, "completed")
        patch.delattr(psvopt.Result, "_unrounded_objective")
        results = list(steer(system, size, 40))
        objectives = [it.objective for it in results]
    assert [it.backend for it in results] == ["clarabel"] + ["active-set"] * 39
    for result, objective in zip(results[::19], objectives[::19], strict=True):
        exact = psvopt.solve(result.problem, exact=True)
        assert result.x == pytest.approx(exact.x, rel=1e-9, abs=1e-321)
        assert objective == pytest.approx(exact.objective, rel=1e-9, abs=1e-321)
        assert (result.proof, result.exact_objective) == ("exact", exact.exact_objective)
        assert psvopt.check(result.problem, result.certificate)
        psvopt.write_proof(result, tmp_path / "proof.json")
        assert psvopt.check_proof(result.problem, tmp_path / "proof.json")


def test_a_warm_qp_honours_the_arguments_of_solve():
    solver = Solver(Problem([-1, -1], [[1, 3]], row_upper=1, Q=np.eye(2)))
    solver.solve()
    assert solver.solve(exact=True).certificate.x.tolist() == [Fraction(7, 10), Fraction(1, 10)]
    solver.update(row_upper=9)
    assert solver.solve(time_limit=0).attempts[0].out_of_time
    solver.update(lower=5)
    assert solver.solve().status == "infeasible"


def test_a_few_long_squares_get_helpers_that_stay_out_of_sight():
    F, own, mean = market(60, 3)
    model, w, risk = portfolio(F, own, mean)
    model.minimize(risk + psvopt.sum_squares(w.sum() - 2))
    Q = 2 * (F @ F.T + np.diag(own**2) + 1)
    direct = Problem(np.full(60, -4), np.ones((1, 60)), 1, 1, 0, None, Q, 4)
    solver, expected = Solver(model), psvopt.solve(direct)
    result, problem = solver.solve(), solver.problem
    assert (problem.shape, problem.Q.nnz) == ((5, 64), 64)
    for name in ("x", "objective", "duals", "reduced_costs", "slacks"):
        assert getattr(result, name) == pytest.approx(getattr(expected, name), abs=1e-12)
    assert result[risk] + 1 == pytest.approx(result.objective)
    assert problem.objective(result.x) == pytest.approx(result.objective)
    assert problem.gradient(result.x) == pytest.approx(direct.gradient(result.x))
    assert len(result.by_name()) == 60
    assert psvopt.check(model, psvopt.Optimal(result.x, result.duals))
    for change in ({"c": -mean}, {"Q": np.eye(60)}):
        solver.update(**change)
        direct = replace(direct, **change)
        assert solver.solve().x == pytest.approx(psvopt.solve(direct).x, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_with_more_unknowns_than_targets_is_met_and_not_unbounded(seed):
    rng, model = np.random.default_rng(seed), psvopt.Model()
    F, b = rng.normal(size=(2, 200)).round(6), rng.normal(size=2).round(7)
    w, t = model.variable("w", 200), model.variable("t", lower=1)
    model.minimize(psvopt.sum_squares(F @ w - b) + t)
    solver = Solver(model)
    for cost in (1, 3):
        solver.update(c={"t": cost})
        result = solver.solve()
        assert (result.status, result.proof) == ("optimal", "exact")
        assert result.objective == pytest.approx(cost)
        assert F @ result[w] == pytest.approx(b)


def test_one_cost_of_a_long_square_is_replaced_and_the_others_stay():
    model = psvopt.Model()
    w = model.variable("w", 60, 0, 5)
    model.minimize((w.sum() - 2) ** 2)
    solver = Solver(model)
    solver.update(c={"w[0]": -6})
    assert solver.problem.gradient(np.zeros(60)).tolist() == [-6] + [-4] * 59
    assert solver.solve().x == pytest.approx([3] + [0] * 59)


@pytest.mark.parametrize("copied", [deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_a_copy_of_a_problem_cannot_change_under_its_enclosure(copied, stored):
    problem = copied(Problem([0, 0], stored([[1.0, 1]]), 2, Q=stored(np.eye(2))))
    for matrix in (problem.A, problem.Q):
        with pytest.raises(ValueError, match="read-only"):
            matrix[0, 0] = 0.1
    assert Solver(problem).solve().x.tolist() == [1, 1]


def test_squares_that_are_convex_only_together_get_their_dense_q():
    model = psvopt.Model()
    x = model.variable("x", 64, np.arange(64) == 0, np.arange(64) != 1)
    model.minimize(psvopt.sum_squares(x) - x.sum() ** 2 / 64)
    assert psvopt.solve(model).objective == pytest.approx(0.5)
