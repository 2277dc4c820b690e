"""Data that was computed in floats, or printed with twelve digits, solves as it does elsewhere."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import psvopt
from psvopt import Problem
from psvopt.solving import last_digits
from psvopt.solving.caller import Deadline
from psvopt.solving.recovery import Recovery, Remedy
from tests.families import slab
from tests.solving.sensitive import padded

INF = np.inf
PRINTINGS = {
    "floats": lambda values: values,
    "twelve digits": np.vectorize(lambda value: float(f"{value:.12g}")),
}


def shares_as_rows(rng, printed, size):
    shares, c = printed(rng.dirichlet(np.ones(size))), rng.integers(1, 9, size)
    A = sparse.vstack([sparse.eye_array(size), np.ones((1, size))])
    return Problem(c, A, [*shares, 1], [*shares, 1]), c @ shares


def shares_as_bounds(rng, printed, size):
    shares, c = printed(rng.dirichlet(np.ones(size))), rng.integers(1, 9, size)
    bounds = [(shares, None), (0, shares), (shares, shares)][rng.integers(3)]
    return Problem(c, np.ones((1, size)), 1, 1, *bounds), c @ shares


def markov_chain(rng, printed, size):
    steps = rng.random((size, size)) * (rng.random((size, size)) < 5 / size)
    steps += np.roll(np.eye(size), 1, axis=1)
    steps, c = printed(steps / steps.sum(axis=1, keepdims=True)), rng.random(size)
    A, b = np.vstack([steps.T - np.eye(size), np.ones(size)]), np.eye(size + 1)[-1]
    return Problem(c, sparse.csr_array(A), b, b, 0), c @ np.linalg.lstsq(A, b)[0]


def redundant_equations(rng, printed, size):
    A, x = rng.normal(size=(size // 2 + 1, size)), rng.random(size)
    A = np.vstack([A, rng.normal(size=(3, len(A))) @ A])
    c = rng.normal(size=len(A)) @ A
    b = printed(A @ x)
    return Problem(printed(c), printed(A), b, b, [None, 0][rng.integers(2)]), c @ x


def balanced_transport(rng, printed, size):
    size = min(size, 20)
    supply, demand = (printed(1000 * rng.dirichlet(np.ones(size))) for _ in range(2))
    A = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    b = np.append(supply, demand)
    return Problem(np.ones(size**2), sparse.csr_array(A), b, b, 0), 1000


def exchange_rates(rng, printed, size):
    """Round the ring, the rates multiply to about 1."""
    prices = rng.uniform(1, 9, size)
    A = np.roll(np.diag(printed(prices / np.roll(prices, -1))), 1, axis=0) - np.eye(size)
    lower = np.where(np.arange(size) == 0, -1, 0)
    return Problem(A[0], A, lower, None, 0, maximize=True), 0


def crossed_bounds(rng, printed, size):
    upper = printed(rng.uniform(1, 2, size))
    return Problem(np.ones(size), lower=np.nextafter(upper, INF), upper=upper), upper.sum()


def least_variance(rng, printed, size):
    problem, _ = shares_as_bounds(rng, printed, size)
    shares = problem.lower if problem.lower.any() else problem.upper
    F = rng.normal(size=(size // 2 + 1, size))
    bounds = problem.lower, problem.upper
    return Problem(0 * shares, problem.A, 1, 1, *bounds, 2 * F.T @ F), np.sum((F @ shares) ** 2)


@pytest.mark.parametrize("printing", PRINTINGS)
@pytest.mark.parametrize(
    "build",
    [
        *(shares_as_rows, shares_as_bounds, markov_chain, redundant_equations),
        *(balanced_transport, exchange_rates, crossed_bounds, least_variance),
    ],
)
def test_rounding_makes_no_model_infeasible_or_unbounded(build, printing):
    for seed, size in enumerate([3, 3, 4, 7, 7, 12, 30, 60]):
        rng = np.random.default_rng(seed)
        problem, objective = build(rng, PRINTINGS[printing], size)
        result = psvopt.solve(padded(problem, rng, 10) if seed % 2 else problem)
        assert result.status == "optimal", (seed, result.attempts)
        assert result.objective == pytest.approx(objective, rel=1e-8, abs=1e-8)
        assert psvopt.check(result.problem, result.certificate).proof == result.proof


def test_only_exact_takes_rounded_shares_at_their_word():
    problem = Problem([1, 1, 1], [[1, 1, 1]], 1, 1, 0, 1 / 3)
    assert psvopt.solve(problem).proof == "nearby"
    assert psvopt.solve(problem, exact=True).status == "infeasible"


@pytest.mark.parametrize(
    ("third", "status"),
    [
        (0.333333333333, "optimal"),
        (0.333333333332, "infeasible"),
        (0.33333333333, "infeasible"),
        (0.33333333333333, "optimal"),
        (0.33333333333332, "infeasible"),
    ],
)
def test_a_number_of_twelve_digits_moves_by_its_last_one_at_most(third, status):
    assert psvopt.solve(Problem([1, 1, 1], [[1, 1, 1]], 1, 1, 0, third)).status == status


@pytest.mark.parametrize("backend", ["highs", "simplex", "glop", "clarabel"])
@pytest.mark.parametrize("short", [1e-11, 1e-7])
def test_a_tolerance_lets_every_number_move_but_no_further_than_it_must(backend, short):
    problem = Problem([1, 2], [[1, 1]], round(1 / short) + 1, None, 0, round(0.5 / short))
    result = psvopt.solve(problem, backend)
    assert (result.status, result.proof) == ("infeasible", "exact")
    assert f"solve with tolerance={short:g} " in result.explain()
    assert psvopt.solve(problem, backend, tolerance=short / 10).status == "infeasible"
    for tolerance in (short, 1e-3):
        result = psvopt.solve(problem, backend, tolerance=tolerance)
        assert (result.status, result.proof) == ("optimal", "nearby")
        assert result.objective == pytest.approx(1.5 / short, rel=1e-6)
        assert psvopt.check(problem, result.certificate, tolerance=tolerance)


def test_a_tolerance_reaches_every_way_in(tmp_path):
    problem = Problem([1], [[1]], 1.0001, None, 0, 1)
    assert psvopt.Solver(problem, tolerance=1e-4).solve().proof == "nearby"
    assert psvopt.linprog([1], [[-1]], [-1.0001], bounds=(0, 1), tolerance=1e-4).proof == "nearby"
    psvopt.write_proof(psvopt.solve(problem, tolerance=1e-4), tmp_path / "proof.json")
    assert not psvopt.check_proof(problem, tmp_path / "proof.json")
    assert psvopt.check_proof(problem, tmp_path / "proof.json", tolerance=1e-4).proof == "nearby"
    assert "tolerance" not in psvopt.solve(problem).explain()


@pytest.mark.parametrize("arguments", [{"tolerance": it} for it in (-1, 1, np.nan, "1e-9")])
def test_a_bad_tolerance_is_refused(arguments):
    with pytest.raises(psvopt.InputError, match="tolerance"):
        psvopt.solve(Problem([1], lower=0), **arguments)
    with pytest.raises(psvopt.InputError, match="takes no tolerance"):
        psvopt.solve(Problem([1], lower=0), exact=True, tolerance=1e-9)


def far_meetings(rng):
    B = rng.normal(size=(2, 4))
    yield Problem(rng.normal(size=4), Q=B.T @ B), "unbounded"
    A = np.vstack([B, [0.3, 0.7] @ B])
    b = A @ rng.random(4) + [0, 0, 1]
    yield Problem(np.zeros(4), A, b, b), "infeasible"
    steps, inflow = rng.dirichlet(np.ones(4), 4).T, np.eye(4)[0]
    yield Problem(np.ones(4), np.eye(4) - steps, inflow, inflow, 0), "infeasible"


@pytest.mark.parametrize("backend", ["auto", "clarabel"])
def test_rounding_gives_no_optimum_far_out(backend):
    for problem, status in (it for k in range(4) for it in far_meetings(np.random.default_rng(k))):
        result = psvopt.solve(problem, backend)
        assert result.proof == "exact" or "tolerance=1e-14 allows" in result.explain()
        assert result.status in (status, "unknown")
        result = psvopt.solve(problem, backend, tolerance=1e-14)
        assert result.status == status
        assert psvopt.check(problem, result.certificate, tolerance=1e-14)


def test_digits_that_no_float_holds_give_no_false_conflict():
    start = 17 * 10**17
    result = psvopt.solve(Problem([0, 0], [[1, -1]], 50, None, start, start + 100))
    assert result.status == "unknown"
    assert "1700000000000000100" in result.explain()


ODD, NEAR_ONE = 2**53 + 1, 1 + Fraction(1, 10**20)


def cancelling():
    model = psvopt.Model()
    model.require(model.variable("x", lower=0, upper=1) + ODD >= ODD + 1)
    return model.build()


@pytest.mark.parametrize(
    "problem",
    [
        Problem([0, -1], [[1, 0]], Fraction(1, 3), None, None, [1 / 3, INF]),
        Problem([0, -1], [[1, 0]], ODD, ODD - 1),
        Problem([-1, 0], [[ODD, 1 - ODD], [-1, 1]], None, 0, 0),
        Problem([-1, -1], Q=[[NEAR_ONE, -1], [-1, 1]]),
        Problem([0, 0], [[NEAR_ONE, -1], [1, -1]], [1, 0], [1, 0]),
        Problem([0], [[Fraction(1, 10**400)]], 1),
        cancelling(),
    ],
)
def test_a_status_that_only_the_floats_have_is_neither_given_nor_accepted(problem):
    assert psvopt.solve(problem).status in ("unknown", "optimal")
    assert psvopt.Solver(problem).solve().status in ("unknown", "optimal")
    of_the_floats = psvopt.solve(replace(problem), exact=True).certificate
    assert "a float cannot hold" in psvopt.check(problem, of_the_floats).reason


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize(("upper", "status"), [(1, "infeasible"), (INF, "unbounded")])
def test_a_tolerance_accepts_the_nearest_floats(upper, status, integer):
    problem = Problem([-1], [[Fraction(1, 3)]], 2, None, 0, upper, integer=integer)
    result = psvopt.solve(problem, proof_time=1)
    assert result.status == "feasible" or "only with tolerance=1e-14" in result.explain()
    result = psvopt.solve(problem, tolerance=1e-14)
    assert (result.status, result.proof) == (status, "nearby")
    assert psvopt.check(problem, result.certificate, tolerance=1e-14)


def test_huge_entries_that_cancel_do_not_let_rounded_numbers_absorb_anything():
    A = [[1 / 3, 1 / 7], [1 / 3, 1 / 7]]
    line = Problem([-1, 0], A, [1 / 9, -INF], [INF, 1 / 9], [0, -INF], [1, INF])
    assert not psvopt.check(line, psvopt.Optimal([0, 7 / 9], [1e16, -1e16]))
    apart = Problem([0, 0], [[1 / 3, -1 / 3], [1 / 3, -1 / 3]], [1, -INF], [INF, 0])
    assert not psvopt.check(apart, psvopt.Optimal([1e15, 1e15], [0, 0]))


@pytest.mark.parametrize("printing", PRINTINGS)
@pytest.mark.parametrize(("curved", "upper"), [(True, 1), (False, 1), (False, INF)])
def test_redundant_equations_change_no_answer(printing, curved, upper):
    for seed in range(12):
        rng, printed = np.random.default_rng(seed), PRINTINGS[printing]
        A, x, c = rng.normal(size=(2, 7)), rng.random(7), rng.normal(size=7)
        Q, more = np.eye(7) if curved else None, np.vstack([A, rng.random((2, 2)) @ A])
        truth = psvopt.solve(Problem(c, A, A @ x, A @ x, 0, upper, Q))
        b = printed(more @ x)
        result = psvopt.solve(Problem(c, printed(more), b, b, 0, upper, Q))
        assert result.objective == (truth.objective and pytest.approx(truth.objective))
        assert result.status in (truth.status, "unknown")


@pytest.mark.parametrize("size", [1e-12, 1e12])
def test_unrelated_rows_of_another_size_change_nothing(size):
    rng = np.random.default_rng(0)
    B, b = rng.integers(-5, 5, (2, 4)), rng.normal(size=2)
    A, Q = np.eye(24)[4:], sparse.block_diag([B.T @ B, np.zeros((20, 20))])
    result = psvopt.solve(Problem([*-b @ B, *[1 / size] * 20], A, size, Q=Q))
    assert result.objective == pytest.approx(20 - b @ b / 2)


def test_rows_that_a_ray_leaves_behind_do_not_make_it_a_hair(monkeypatch):
    """Or the search for a nearby optimum would take all the time that rationals get."""
    monkeypatch.setattr(last_digits, "nearby_optimum", None)
    problem = psvopt.formulations.separability(*slab(100_000, 10))
    assert psvopt.solve(problem, "simplex").status == "unbounded"


def test_a_ray_of_rounding_does_not_stand_because_time_ran_out(monkeypatch):
    def too_slow(*arguments):
        monkeypatch.setattr(Deadline, "passed", lambda self: True)

    problem = Problem([1, -0.30000000000000004], [[1, -0.3]], 0, lower=0)
    assert psvopt.solve(problem).status == "optimal"
    monkeypatch.setattr(last_digits, "nearby_optimum", too_slow)
    monkeypatch.setattr(Recovery, "search", lambda self: self.completed(ray, Remedy.NONE))
    ray = psvopt.Unbounded([0, 0], [0.3, 1])
    assert psvopt.solve(problem, "highs").status == "unknown"
