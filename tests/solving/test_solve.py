import csv
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import psvopt
from psvopt import Problem, formulations
from psvopt.solving.recovery import Recovery
from tests.families import LP_BACKENDS, XOR, about, slab
from tests.liars import LIES, Liar
from tests.shared import shared

INF = np.inf
every_backend = pytest.mark.parametrize("backend", [*LP_BACKENDS, "clarabel"])
qp_backends = pytest.mark.parametrize("backend", ["highs", "clarabel"])


@pytest.fixture
def floats_only(monkeypatch):
    """Rational pivots would otherwise settle every problem, and hide a fault before them."""
    monkeypatch.setattr(Recovery, "_in_rationals", lambda self: None)


def random_lp(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(0, 7), rng.integers(1, 7)

    def sides(count):
        low = rng.integers(-3, 2, count).astype(float)
        high = low + rng.integers(0, 5, count)
        return np.where(rng.random(count) < 0.4, -INF, low), np.where(
            rng.random(count) < 0.5, INF, high
        )

    A = rng.integers(-3, 4, (m, n)) * (rng.random((m, n)) < 0.7)
    store = sparse.csr_array if seed % 2 else np.array
    return Problem(rng.integers(-3, 4, n), store(A), *sides(m), *sides(n), None, 2, seed % 3 == 0)


def rescaled(problem, seed):
    rng = np.random.default_rng(seed)
    rows, columns = (10.0 ** rng.integers(-8, 9, size) for size in problem.shape)
    A = sparse.csr_array(problem.A).toarray() * rows[:, None] * columns
    sides = problem.row_lower * rows, problem.row_upper * rows
    bounds = problem.lower / columns, problem.upper / columns
    return Problem(problem.c * columns, A, *sides, *bounds, None, problem.offset, problem.maximize)


def assert_same(result, truth):
    assert result.status == truth.status, result.explain()
    assert psvopt.check(result.problem, result.certificate)
    assert result.objective == about(truth.objective)


@pytest.fixture(scope="module")
def truths():
    found = [psvopt.solve(random_lp(seed), exact=True) for seed in range(120)]
    assert all(psvopt.check(truth.problem, truth.certificate, exact=True) for truth in found)
    assert min(np.unique([truth.status for truth in found], return_counts=True)[1]) > 15
    assert {truth.status for truth in found} == {"optimal", "unbounded", "infeasible"}
    return found


@every_backend
def test_random_lps_agree_with_their_exact_answers(backend, truths, floats_only):
    for truth in truths:
        assert_same(psvopt.solve(truth.problem, backend), truth)


@pytest.mark.parametrize("backend", LP_BACKENDS)
def test_scales_from_1e_minus_8_to_1e8_change_no_answer(backend, truths):
    for seed, truth in enumerate(truths):
        assert_same(psvopt.solve(rescaled(truth.problem, seed), backend), truth)


@pytest.mark.parametrize("lie", LIES)
def test_a_liar_causes_no_wrong_status(lie, truths, floats_only):
    for truth in truths[:25]:
        result = psvopt.solve(truth.problem, Liar(LIES[lie]))
        if result.status == "unknown":
            assert (result.certificate, result.attempts[0].outcome) == (None, "failed")
        else:
            assert_same(result, truth)


@pytest.mark.parametrize("lie", LIES)
def test_rationals_settle_a_problem_whatever_the_backend_says(lie, truths):
    for truth in truths[:25]:
        assert_same(psvopt.solve(truth.problem, Liar(LIES[lie])), truth)


def test_unknown_says_what_was_claimed_and_why_it_was_refused(floats_only):
    result = psvopt.solve(Problem([1], [[1]], [1]), Liar(LIES["always optimal"]))
    assert (result.status, result.objective, result.x, result.certificate) == (
        "unknown",
        None,
        None,
        None,
    )
    assert "liar claimed optimal, but row 0 (row[0]) is violated" in result.explain()
    with pytest.raises(psvopt.UnprovedError):
        result["x"]


def test_a_missing_ray_is_recovered_on_the_same_backend(floats_only):
    def without_rays(problem, claim, rng):
        return replace(claim, ray=None, multipliers=None)

    for problem in (Problem([-1, 0], [[1, -1]], 1, 1), Problem([1], [[1], [1]], [2, 0], [3, 1])):
        (record,) = psvopt.solve(problem, Liar(without_rays)).attempts
        assert (record.backend, record.outcome) == ("liar", "recovered")


@every_backend
@pytest.mark.parametrize("offset", [1e7, 1e10, 1e13])
def test_an_offset_changes_no_status(backend, offset):
    def status(X, y):
        return psvopt.solve(formulations.separability(X, y), backend).status

    assert status(XOR[0] + offset, XOR[1]) == "optimal"
    assert status([[offset], [offset + 1]], [0, 1]) == "unbounded"


@every_backend
@pytest.mark.parametrize(
    ("problem", "status", "objective"),
    [
        (Problem([]), "optimal", 0),
        (Problem([], np.zeros((1, 0)), 1, 2), "infeasible", None),
        (Problem([1, -1], lower=0), "unbounded", None),
        (Problem([1, -2], np.zeros((2, 2)), -1, 1, -1, 3, offset=4), "optimal", -3),
        (Problem([1], lower=2, upper=1), "infeasible", None),
        (Problem([-1, -1], [[1, -1], [-1, 1]], [1, 1], None, 0), "infeasible", None),
        (Problem([-1, 0], [[1e-11, 1]], None, 1, 0), "optimal", -1e11),
        (Problem([-1, 0], [[1, -1], [-1, 1 + 1e-11]], None, [0, 1], 0), "optimal", -1e11),
        (Problem([0], [[1], [1]], [1e11 + 1, -INF], [INF, 1e11]), "infeasible", None),
        (Problem([1, -1e-13], lower=0), "unbounded", None),
    ],
)
def test_awkward_models(backend, problem, status, objective):
    result = psvopt.solve(problem, backend)
    assert (result.status, result.objective) == (status, about(objective, rel=1e-4))


@qp_backends
@given(st.integers(0, 10**6))
def test_random_qps_agree_with_their_exact_answers(backend, seed):
    lp = random_lp(seed)
    F = np.random.default_rng(seed).integers(-2, 3, (2, lp.shape[1]))
    problem = replace(lp, Q=lp.sign * F.T @ F)
    truth = psvopt.solve(problem, exact=True)
    assert psvopt.check(problem, truth.certificate, exact=True)
    assert_same(psvopt.solve(problem, backend), truth)


@qp_backends
def test_the_svms_are_solved_exactly(backend):
    X, y = [[0.1, 0], [0.1, 1], [0.4, 0], [0.4, 1], [0.9, 3]], [0, 0, 1, 1, 1]
    hard = psvopt.solve(formulations.hard_margin(X, y), backend, exact=True)
    assert hard.certificate.x.tolist() == [Fraction(20, 3), 0, Fraction(-5, 3)]
    assert hard.exact_objective == Fraction(200, 9)
    soft = formulations.soft_margin(*slab(60, 3), C=2.5)
    assert psvopt.check(soft, psvopt.solve(soft, backend, exact=True).certificate, exact=True)


@qp_backends
@pytest.mark.parametrize("exact", [False, True])
def test_an_offset_leaves_the_svms_objective_as_it_is(backend, exact):
    X, y = slab(25, 3)
    X = np.round(X * 100)
    for build in (formulations.hard_margin, lambda X, y: formulations.soft_margin(X, y, 0.01)):
        near, far = (
            psvopt.solve(build(X + offset, y), backend, exact=exact) for offset in (0, 1e7)
        )
        assert far.objective == pytest.approx(near.objective, rel=1e-6)


def test_rationals_solve_a_qp_with_no_help_from_floats():
    class Mute(Liar):
        solves_qps = True

    for seed in range(40):
        lp = random_lp(seed)
        F = np.random.default_rng(seed).integers(-2, 3, (2, lp.shape[1]))
        problem = replace(lp, Q=lp.sign * F.T @ F)
        assert_same(psvopt.solve(problem, Mute(LIES["crash"])), psvopt.solve(problem))


def test_a_qp_whose_columns_differ_widely_but_curve_alike(floats_only):
    X, y = slab(30, 12)
    problem = formulations.soft_margin(X * np.geomspace(1, 1e-9, 12), y, 100)
    assert psvopt.solve(problem).status == "optimal"


@pytest.mark.parametrize("backend", ["simplex", "glop"])
def test_a_backend_that_cannot_take_a_problem_names_one_that_can(backend):
    with pytest.raises(psvopt.BackendError, match=r"no QP.*'clarabel' or 'highs'"):
        psvopt.solve(Problem([1], Q=[[1]]), backend)


def test_bad_arguments_are_named():
    with pytest.raises(psvopt.BackendError, match=r"dense basis.*'highs'"):
        psvopt.solve(Problem(np.ones(4000), sparse.eye_array(4000), 0), "simplex")
    with pytest.raises(psvopt.BackendError, match=r"'cplex'.*simplex, highs, glop"):
        psvopt.solve(Problem([1]), "cplex")
    with pytest.raises(psvopt.InputError, match="time_limit"):
        psvopt.solve(Problem([1]), time_limit=-1)


@pytest.mark.parametrize(
    ("folder", "backend"),
    [
        *product(["cases", "netlib", "infeasible"], [*LP_BACKENDS, "clarabel", "auto"]),
        *product(["qp"], ["highs", "clarabel", "auto"]),
    ],
)
def test_small_public_models(folder, backend):
    with shared(folder, "expected.tsv").open() as table:
        listed = list(csv.DictReader(table, delimiter="\t"))
    found, expected = {}, {}
    for row in listed:
        if row["status"] == "refused" or int(row.get("nonzeros", 0)) > 700:
            continue
        problem = psvopt.read_mps(shared(folder, row["name"]))
        if problem.Q is None or backend not in ("simplex", "glop"):
            result = psvopt.solve(problem, backend)
            objective = float(row["objective"]) if row["objective"] else None
            found[row["name"]] = result.status, result.objective, result.proof
            expected[row["name"]] = row["status"], about(objective, rel=1e-6), "exact"
    assert found == expected != {}
