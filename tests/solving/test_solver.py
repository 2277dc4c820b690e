import copy
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import psvopt
from psvopt import InputError, Problem, Solver
from psvopt.backends import get_backend, highs
from psvopt.solving import solver as solver_module
from psvopt.solving.recovery import Remedy
from psvopt.testing.problems import slow_problem
from tests.liars import LIES, Liar
from tests.solving.test_solve import assert_same, floats_only  # noqa: F401

WARM = ["simplex", "highs", "glop"]
INF = np.inf


def small():
    return Problem([3, 2], [[1, 1], [1, 3]], row_lower=[4, 6], lower=0)


def change_at_random(solver, rng):
    (m, n), k = solver.problem.shape, rng.integers(1, 3)
    store = rng.choice([np.array, sparse.csr_array])

    def entries(*shape):
        return store(rng.integers(-3, 4, shape) * (rng.random(shape) < 0.7))

    def bounds(count):
        return rng.choice([-INF, -2, -1, 0, 0, 1], count), rng.choice([1, 1, 2, 5, 5, INF], count)

    match rng.integers(7):
        case 0:
            solver.update(c=rng.integers(-3, 4, n))
        case 1:
            solver.update(None, *bounds(m))
        case 2:
            solver.update(None, None, None, *bounds(n))
        case 3:
            solver.add_rows(entries(k, n), *bounds(k))
        case 4:
            solver.add_columns(rng.integers(-3, 4, k), entries(m, k), *bounds(k))
        case 5:
            solver.remove_rows(rng.random(m) < 0.25)
        case 6:
            solver.remove_columns(np.flatnonzero(rng.random(n) < 0.2))


@pytest.mark.parametrize("backend", [*WARM, "clarabel"])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.usefixtures("floats_only")
def test_any_run_of_changes_gives_the_answer_of_a_fresh_solve(backend, store):
    rng, results = np.random.default_rng(0), []
    solver = Solver(Problem([1, 1], store([[1, 2]]), 1, 3, maximize=store is np.array), backend)
    for _ in range(80 if backend in WARM else 15):
        for _ in range(rng.integers(4)):
            change_at_random(solver, rng)
        results.append(solver.solve())
        assert results[-1].problem is solver.problem
    for result in results:
        assert_same(result, psvopt.solve(result.problem))
    assert sum(it.attempts[0].recovery is Remedy.AFRESH for it in results) <= 2
    assert sum(it.attempts[0].claim != it.status for it in results) <= 2
    assert len({result.status for result in results}) >= (3 if backend in WARM else 2)


@pytest.mark.parametrize("backend", WARM)
def test_a_small_change_takes_few_iterations(backend):
    solver = Solver(slow_problem(), backend)
    first = solver.solve()
    tight, slack = np.flatnonzero(first.duals), np.flatnonzero(first.duals == 0)
    changes = [
        lambda: None,
        lambda: solver.update(c=first.problem.c * np.linspace(1, 1.001, 60)),
        lambda: solver.update(row_upper=first.problem.row_upper * 1.01),
        lambda: solver.add_rows(np.ones(60), upper=1000),
        lambda: solver.add_columns(0.001, np.ones(61), lower=0),
        lambda: solver.remove_rows(slack[0]),
        lambda: solver.remove_columns(np.flatnonzero(first.x == 0)[0]),
    ]
    counts = [change() or solver.solve().iterations for change in changes]
    assert max(counts) <= 2 < len(tight) <= first.iterations


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.update(c=[0, 0], row_lower=[1, np.nan]), r"NaN at row 1 \(row\[1\]\)"),
        (lambda s: s.update(row_lower=0, c=[1, INF]), "c has infinity at column 1"),
        (lambda s: s.update(upper=[1]), "2 entries are needed"),
        (lambda s: s.add_rows([[1, 2, 3]]), "a new row needs 2 entries"),
        (lambda s: s.add_rows([[1, np.nan]]), "NaN at row 2"),
        (lambda s: s.add_rows([1, 1], lower=[1, 2]), "A adds 1"),
        (lambda s: s.add_rows([1, 1], lower=INF), "infinity"),
        (lambda s: s.add_rows([1, 1], name="row"), "used twice"),
        (lambda s: s.add_rows([1, 1], name=3), "some text"),
        (lambda s: s.add_columns([1, 2], [[1], [1]]), "A adds 1"),
        (lambda s: s.add_columns("a", [1, 1]), "not a number"),
        (lambda s: s.remove_rows([0, 2]), "no row 2"),
        (lambda s: s.remove_rows([0.5]), "by position"),
        (lambda s: s.remove_rows(None), "by position"),
        (lambda s: s.remove_columns([True]), "mask of 2"),
        (lambda s: s.remove_columns("y"), "nothing is named 'y'"),
    ],
)
def test_a_refused_change_leaves_the_solver_as_it_was(change, cause):
    solver = Solver(small())
    before = solver.solve()
    with pytest.raises(InputError, match=cause):
        change(solver)
    after = solver.solve()
    assert (after.problem, after.objective, after.iterations) == (before.problem, 8, 0)


def test_a_change_that_the_named_backend_cannot_take_is_refused():
    solver = Solver(Problem(np.ones(4000), lower=0), "simplex")
    with pytest.raises(psvopt.BackendError, match="dense basis"):
        solver.add_rows(sparse.eye_array(4000), 0)
    assert solver.problem.shape == (0, 4000)


def test_nothing_that_was_given_or_returned_is_shared():
    solver, costs = Solver(small()), np.array([1.0, 5.0])
    first = solver.solve()
    solver.update(c=costs)
    costs[:] = 0
    assert solver.solve().x.tolist() == [6, 0]
    assert (first.x.tolist(), first.problem.c.tolist(), first.objective) == ([0, 4], [3, 2], 8)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_goes_its_own_way(duplicate):
    solver = Solver(small(), "highs", {"presolve": "off"})
    solver.solve()
    other = duplicate(solver)
    other.remove_rows(0)
    assert (other.solve().objective, solver.solve().objective) == (4, 8)
    assert solver.solve().attempts[0].outcome == "held"


def test_names_outlive_removals():
    solver = Solver(small())
    solver.add_rows([0, 1], upper=1, name="cut")
    solver.add_rows([1, 0], upper=9)
    solver.add_rows([])
    solver.remove_rows(["row[0]"])
    assert solver.solve().by_name("duals") == {"row[1]": 3, "cut[0]": -7, "row_[0]": 0}


def test_labels_are_aligned_and_helpers_stay_out_of_sight():
    model, crops = psvopt.Model(), pd.Index(["oats", "rye"], name="crop")
    x = model.variable("x", [crops], lower=0)
    model.require(x <= pd.Series([5, 7], crops), name="field")
    model.require(x.sum() >= 1, name="any")
    model.minimize(psvopt.absolute(x - 9).sum())
    solver = Solver(model)
    solver.update(row_upper={"field": pd.Series({"rye": 2, "oats": 3})})
    assert solver.solve()[x].to_dict() == {"oats": 3, "rye": 2}
    solver.update(c=pd.Series({"rye": 4, "oats": 0}), row_lower={"any": 0})
    assert solver.solve().x.tolist() == [3, 0]
    solver.add_rows([1, 1], upper=2.5)
    solver.add_columns(-1, [0, 0, 0, 1], lower=0, upper=0.5)
    solver.update(c=[-1, 0, -3])
    solver.remove_rows(2)
    result = solver.solve()
    assert (result.x.tolist(), len(result.duals)) == ([2, 0, 0.5], 3)
    assert len(result.sensitivity().cost.lower) == 3
    assert result.sensitivity().rhs_of("field").lower.to_dict() == {"oats": 2, "rye": 0}
    for wrong, cause in [
        ({"field": pd.Series({"rye": 2})}, "oats"),
        ({"meadow": 1}, "nothing is named"),
        (pd.Series([1, 2, 3]), "would be ignored"),
    ]:
        with pytest.raises(InputError, match=cause):
            solver.update(row_upper=wrong)


def test_a_limit_that_would_not_be_convex_is_refused():
    model = psvopt.Model()
    x = model.variable("x")
    model.require(psvopt.absolute(x) <= 1, name="near")
    model.minimize(x)
    solver = Solver(model)
    with pytest.raises(InputError, match=r"near holds an absolute value.*non-convex"):
        solver.update(row_lower={"near": 0.5})
    solver.update(row_upper={"near": INF})
    assert solver.solve().status == "unbounded"
    solver.update(row_upper={"near": 2})
    assert solver.solve().objective == -2


def test_a_qp_is_changed_until_it_is_an_lp():
    solver = Solver(Problem([0, 0], [[1, 1]], 2, Q=np.eye(2)))
    solver.add_columns(0.5, [1], lower=0)
    assert solver.solve().x == pytest.approx([0.5, 0.5, 1])
    solver.remove_columns([0, 1])
    assert (solver.solve().objective, solver.problem.Q) == (pytest.approx(1), None)


@pytest.mark.parametrize("lie", ["always optimal", "crash"])
def test_a_backend_without_sessions_is_solved_afresh_and_checked(lie):
    solver = Solver(small(), Liar(LIES[lie]))
    solver.add_rows([0, 1], upper=1)
    assert solver.solve().objective == 11


def test_a_session_that_goes_wrong_is_caught_and_replaced(monkeypatch):
    solver = Solver(small(), "highs")
    solver.solve()
    monkeypatch.setattr(highs._Session, "change", lambda *_: None)
    solver.update(c=[1, 5])
    result = solver.solve()
    assert (result.objective, result.attempts[0].recovery) == (6, Remedy.AFRESH)
    assert solver.solve().attempts[0].outcome == "held"


@pytest.mark.parametrize("backend", WARM)
def test_a_time_limit_is_for_one_call(backend):
    solver = Solver(slow_problem(), backend)
    solver.solve()
    solver.add_rows(np.ones(60), upper=1)
    assert solver.solve(time_limit=0).attempts[0].out_of_time
    assert solver.solve().attempts[0].outcome == "held"


def test_limits_that_grow_huge_get_a_new_scaling_and_then_restart():
    solver = Solver(slow_problem())
    before = solver.solve()
    solver.update(row_upper=1e15 * solver.problem.row_upper)
    results = [solver.solve() for _ in range(3)]
    assert [it.objective for it in results] == pytest.approx([1e15 * before.objective] * 3)
    assert results[-1].iterations == 0


def test_the_clock_of_highs_does_not_run_on():
    session = get_backend("highs").open_session(slow_problem())
    session.solve(100)
    session.solve(100)
    assert session.highs.getOptionValue("time_limit")[1] > 100


def test_auto_moves_to_highs_when_the_problem_outgrows_the_simplex(monkeypatch):
    monkeypatch.setattr(solver_module, "_MAX_OWN_BASIS", 2)
    solver = Solver(small())
    assert solver.solve().backend == "simplex"
    solver.add_rows([0, 1], upper=1)
    solver.add_columns(1, lower=0)
    assert (solver.solve().backend, solver.solve().objective) == ("highs", 11)


def test_a_rounded_number_forbids_an_exact_proof():
    solver = Solver(small())
    assert solver.solve(exact=True).exact_objective == 8
    solver.add_rows([1, 0], lower=Fraction(1, 3))
    with pytest.raises(InputError, match="1/3"):
        solver.solve(exact=True)


def test_a_solver_that_was_pickled_before_it_had_a_tolerance_opens():
    solver = Solver(small())
    del solver._tolerance
    assert pickle.loads(pickle.dumps(solver)).solve().objective == 8
