from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from psvopt import Infeasible, InputError, Optimal, Problem, Unbounded, check, formulations
from tests.families import XOR

INF = np.inf
# max 3a + 2b with a + b <= 4 and a + 3b <= 9, a <= 3: the optimum is 11, at (3, 1).
PLAN = Problem([3, 2], [[1, 1], [1, 3]], None, [4, 9], 0, [3, INF], maximize=True)
OPEN = Problem([-1, 0], [[1, -1]], None, [1], 0)
EMPTY = Problem([0, 0], [[1, 1], [1, 1]], [3, -INF], [INF, 2])
BOWL = Problem([-2, 0], [[1, 1]], None, [0], Q=[[2, 0], [0, 2]])
TROUGH = Problem([0, -1], Q=[[2, 0], [0, 0]])
both_ways = pytest.mark.parametrize("exact", [False, True])

TRUE_PROOFS = [
    (PLAN, Optimal([3, 1], [2, 0])),
    (replace(PLAN, c=-PLAN.c, maximize=False, offset=5), Optimal([3, 1], [-2, 0])),
    (OPEN, Unbounded([0, 0], [1, 1])),
    (replace(OPEN, c=-OPEN.c, maximize=True), Unbounded([1, 0], [1, 2])),
    (EMPTY, Infeasible([1, -1])),
    (replace(EMPTY, maximize=True), Infeasible([1, -1])),
    (Problem([0], [[1]], [2], None, 0, 1), Infeasible([1])),
    (Problem([1], lower=2, upper=1), Infeasible([])),
    (Problem([]), Optimal([], [])),
    (BOWL, Optimal([0.5, -0.5], [-1])),
    (TROUGH, Unbounded([5, 0], [0, 1])),
]
FORGERIES = {
    "zero ray": (OPEN, Unbounded([0, 0], [0, 0]), "zero|not improve"),
    "reversed ray": (OPEN, Unbounded([0, 0], [-1, -1]), "column 0"),
    "NaN ray": (OPEN, Unbounded([0, 0], [np.nan, 1]), "NaN at position 0"),
    "infinite ray": (OPEN, Unbounded([0, 0], [1, INF]), "infinity"),
    "bad ray": (OPEN, Unbounded([0, 0], [1, 0.5]), "row 0"),
    "bad ray scaled down": (OPEN, Unbounded([0, 0], [1e-14, 5e-15]), "row 0"),
    "bad ray that underflows": (OPEN, Unbounded([0, 0], [1e-320, 0]), "row 0"),
    "bad ray beside a huge one": (
        Problem([-1, 0], [[1e-200, 0]], None, [1]), Unbounded([0, 0], [1e-200, 1]), "small|row 0",
    ),
    "level ray": (OPEN, Unbounded([0, 0], [0, 1]), "not improve"),
    "ray from an infeasible point": (OPEN, Unbounded([5, 0], [1, 1]), "row 0"),
    "ray that curves": (BOWL, Unbounded([0, 0], [1, -1]), "Q times"),
    "gain of rounding": (
        Problem([-1, 1], [[1, -1]], 0, 0), Unbounded([0, 0], [1 + 1e-12, 1]), "noise|row 0",
    ),
    "infeasible point": (PLAN, Optimal([3, 1.001], [2, 0]), "row 0"),
    "point beyond a bound": (PLAN, Optimal([4, 0], [2, 0]), "column 0"),
    "feasible but not optimal": (PLAN, Optimal([3, 0], [2, 0]), "row 0"),
    "no duals": (PLAN, Optimal([3, 1], [0, 0]), "column 1"),
    "duals of the wrong sign": (PLAN, Optimal([3, 1], [-2, 0]), "row 0"),
    "dual on a slack row": (PLAN, Optimal([3, 1], [0.5, 0.5]), "row 1"),
    "violation hidden by a huge point": (
        replace(EMPTY, A=[[1, -1], [1, -1]]), Optimal([1e13 + 3, 1e13], [0, 0]), "row",
    ),
    "cost hidden by huge duals": (
        Problem([1, 0], [[1, 1], [1, 1]], [0, -INF], [INF, 0]),
        Optimal([0, 0], [1e13, -1e13]), "column",
    ),
    "cost hidden far along a flat direction": (
        Problem([-1, 0], Q=[[1, -1], [-1, 1]]), Optimal([1e15, 1e15], []), "cancel|column",
    ),
    "dual hidden far along a flat direction": (
        Problem([0, 0, -1], [[1, 0, -1]], 0, 0, Q=[[1, -1, 0], [-1, 1, 0], [0, 0, 0]]),
        Optimal([1e15, 1e15, 1e15], [1]), "cancel|column",
    ),
    "zero multipliers": (EMPTY, Infeasible([0, 0]), "zero|not contradict"),
    "reversed multipliers": (EMPTY, Infeasible([-1, 1]), "row 0"),
    "multipliers that do not cancel": (EMPTY, Infeasible([1, -0.9]), "column 0"),
    "no gap": (replace(EMPTY, row_upper=[INF, 3]), Infeasible([1, -1]), "not contradict"),
    "gap of rounding": (
        replace(EMPTY, row_upper=[INF, 3]), Infeasible([1 + 1e-12, -1]), "noise|column",
    ),
    "proof of another shape": (PLAN, Optimal([3, 1, 0], [2, 0]), "shape"),
    "proof of another problem": (replace(PLAN, c=[1, 2]), Optimal([3, 1], [2, 0]), "column 0"),
    "proof for the other sense": (replace(PLAN, maximize=False), Optimal([3, 1], [2, 0]), "row 0"),
    "optimum of crossed bounds": (
        Problem([0], lower=1, upper=1 - 1e-12), Optimal([1], []), "above its upper",
    ),
    "nothing": (PLAN, None, "no certificate"),
}  # fmt: skip


@both_ways
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("problem", "certificate"), TRUE_PROOFS)
def test_a_true_proof_passes(problem, certificate, store, exact):
    assert check(replace(problem, A=store(problem.A)), certificate, exact)


@both_ways
@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_proof_is_refused_with_its_place(name, exact):
    problem, certificate, reason = FORGERIES[name]
    verdict = check(problem, certificate, exact)
    assert not verdict
    assert any(words in verdict.reason for words in reason.split("|")), verdict.reason


@pytest.mark.parametrize("omega", [1e-9, 1e-12, 1e-17, 1e-100])
def test_a_ray_that_improves_only_by_noise_is_refused(omega):
    problem = formulations.separability([[1.0], [1.0]], [0, 1])
    assert not check(problem, Unbounded([0, 0, 0], [1, -1, omega]))
    # The same, with the gain passed on through one more variable.
    A = np.block([[problem.A, np.zeros((2, 1))], [np.array([0, 0, 1, -1])]])
    relayed = Problem([0, 0, 0, 1], A, 0, None, maximize=True)
    assert not check(relayed, Unbounded(np.zeros(4), [1, -1, omega, omega]))


@pytest.mark.parametrize("offset", [1e7, 1e10, 1e13])
def test_shifted_xor_has_no_ray(offset):
    problem = formulations.separability(XOR[0] + offset, XOR[1])
    assert not check(problem, Unbounded(np.zeros(4), [1, -1, 0, 0.5]))
    assert not check(problem, Unbounded(np.zeros(4), [1, 0, -offset - 0.5, 0.5]))


def test_a_true_ray_beside_a_large_offset_passes():
    problem = formulations.separability([[1e13], [1e13 + 1]], [0, 1])
    assert check(problem, Unbounded([0, 0, 0], [2, -2e13 - 1, 1]))


@given(st.lists(st.integers(-12, 12), min_size=5, max_size=5), st.sampled_from([0, 1e-13, 1e-6]))
def test_rescaling_changes_no_verdict(exponents, error):
    rows, columns, length = np.split(10.0 ** np.array(exponents), [2, 4])
    A = np.array([[1, -1], [-2, 1]]) * rows[:, None] * columns
    problem = Problem([-1, 0] * columns, A, None, rows, 0)
    ray = np.array([1 + error, 1]) / columns * length
    assert bool(check(problem, Unbounded([0, 0], ray))) == (error < 1e-9)


def test_the_exact_check_reads_decimals_and_allows_nothing():
    problem = Problem([1, 1], [[1, 1]], [0.3], None, [0.1, 0.2])
    assert check(problem, Optimal([0.1, 0.2], [1]), exact=True)
    thirds = Problem([1], [[3]], [1])
    assert check(thirds, Optimal([1 / 3], [1 / 3]))
    assert not check(thirds, Optimal([1 / 3], [1 / 3]), exact=True)
    assert check(thirds, Optimal([Fraction(1, 3)], [Fraction(1, 3)]), exact=True)


def test_the_exact_check_proves_convexity():
    nearly = Problem([0, 0], Q=[[1, 1], [1, 1 - 1e-15]])
    assert "semidefinite" in check(nearly, Optimal([0, 0], []), exact=True).reason
    assert check(Problem([0, 0], Q=[[1, 1], [1, 1]]), Optimal([0, 0], []), exact=True)


def flat_lp(rng, exponent):
    """An LP in short decimals, its certificate, and a direction along which nothing changes."""
    A = rng.integers(-4, 5, (3, 5)).astype(float)
    A[:, :3] = np.eye(3)
    A[:, 4] = -A[:, :4].sum(axis=1)
    x, y = rng.integers(1, 9, 5), rng.integers(1, 4, 3)
    c, y = (np.array([float(f"{v:.0f}e{exponent}") for v in part]) for part in (A.T @ y, y))
    return Problem(c, A, A @ x, None, 0), x, y, np.ones(5)


@pytest.mark.parametrize("kind", ["plain", "capped", "curved", "constant", "maximised"])
@pytest.mark.parametrize("exponent", [-12, 0, 9])
def test_along_a_flat_direction_the_float_verdict_is_the_exact_one(kind, exponent):
    rng = np.random.default_rng(0)
    for distance in 10.0 ** np.arange(0, 16):
        problem, x, y, flat = flat_lp(rng, exponent)
        x = x + distance * flat
        if kind == "capped":
            problem = replace(problem, upper=[INF, INF, INF, INF, x[4]])
        elif kind == "curved":
            Q = np.zeros((6, 6))
            Q[5, 5], x = problem.c[0], np.append(x, 1)
            A = np.column_stack([problem.A, np.zeros(3)])
            problem = Problem([*problem.c, -Q[5, 5]], A, problem.row_lower, None, 0, Q=Q)
        elif kind == "constant":
            problem = replace(problem, offset=10.0 ** (exponent + 9))
        elif kind == "maximised":
            problem, y = replace(problem, c=-problem.c, maximize=True), -y
        for slack in (0, 0.5, 1e3, 1e6):
            certificate = Optimal(x + slack * np.eye(len(x))[rng.integers(3)], y)
            assert bool(check(problem, certificate, exact=True)) == (slack == 0)
            assert bool(check(problem, certificate)) == (slack == 0), (distance, slack)


@pytest.mark.parametrize("side", [1, 0])
def test_a_slack_of_a_million_is_a_gap_however_far_out(side):
    problem = Problem([1, -1], [[1, -1]], [side], lower=0)
    verdict = check(problem, Optimal([1e15 + 1e6, 1e15], [1]))
    assert not verdict
    assert "duality gap is 1e+06" in verdict.reason


def test_a_small_reduced_cost_counts_over_the_way_to_its_bound():
    problem = Problem([1, -1 - 1e-10], [[1, -1]], [1], None, 0, [INF, 1e15])
    assert "duality gap" in check(problem, Optimal([1, 0], [1])).reason


@pytest.mark.parametrize("optimum", [0, 1e-12])
def test_an_optimum_of_about_zero_may_be_missed_by_rounding(optimum):
    problem = Problem([1, -1], [[1, -1], [0, 3]], [optimum, 1], [INF, 1])
    assert check(problem, Optimal([np.nextafter(1 / 3 + optimum, 1), 1 / 3], [1, 0]))


@pytest.mark.parametrize("far", [1e10, 1e31, np.finfo(float).max])
def test_a_bound_that_is_written_for_infinity_spoils_no_proof(far):
    clash = Problem([0, 0], [[3, 3], [1, 1], [1, 0]], [9, -far, -far], [far, 2, far], -far, far)
    assert check(clash, Infeasible([1 / 3, -1 - 2e-16, 0]))
    assert not check(replace(clash, row_upper=[far, 3, far]), Infeasible([1 / 3, -1 - 2e-16, 0]))
    thirds = Problem([1], [[3], [1]], [1, -far], far, -far, far)
    assert check(thirds, Optimal([1 / 3], [1 / 3 + 1e-16, 0]))


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_every_row_of_a_tall_problem_counts(store):
    A = np.random.default_rng(0).uniform(0.1, 1, (30_000, 2))
    sides, duals = np.zeros(len(A)), np.zeros(len(A))
    A[[7, 20_000]], sides[[7, 20_000]], duals[[7, 20_000]] = np.eye(2), 1, 1
    problem = Problem([1, 1], store(A), sides)
    assert check(problem, Optimal([1, 1], duals))
    assert "row 20000 " in check(problem, Optimal([1, 1.5], duals)).reason
    sides[29_999] = A[29_999].sum() + 1e-8
    assert "row 29999 " in check(replace(problem, row_lower=sides), Optimal([1, 1], duals)).reason


def test_the_exact_check_refuses_a_problem_that_was_rounded_on_its_way_in():
    problem = Problem([1], [[3]], [1], upper=[Fraction(1, 3)])
    with pytest.raises(InputError, match="upper"):
        check(problem, Infeasible([1]), exact=True)
