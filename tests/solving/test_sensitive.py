"""Every default answer is a theorem about the model's own numbers."""

import pickle
import time
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import psvopt
from psvopt import Infeasible, Optimal, Problem, Unbounded
from psvopt._base import exact_systems
from psvopt.backends.highs import Highs
from psvopt.backends.interface import OUT_OF_TIME
from psvopt.solving import proving
from tests.shared import shared
from tests.solving.sensitive import FAMILIES, hilbert, padded

INF = np.inf


def cases(family, count):
    """Alone, beside whole numbers, and beside rounded ones."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        problem, status, objective = family(rng)
        yield (
            padded(problem, rng, rounded=seed % 3 == 2) if seed % 3 else problem,
            status,
            objective,
        )


@pytest.mark.parametrize("backend", ["highs", "simplex", "glop", "clarabel"])
def test_no_sensitive_model_is_wrong_and_few_are_unknown(backend):
    statuses = []
    for problem, status, objective in (it for family in FAMILIES for it in cases(family, 6)):
        if problem.Q is None or backend in ("highs", "clarabel"):
            result = psvopt.solve(problem, backend)
            statuses.append(result.status)
            if result.status != "unknown":
                assert (result.status, result.proof) == (status, "exact")
                assert result.objective == (objective and pytest.approx(objective, rel=1e-12))
                assert psvopt.check(problem, result.certificate).proof == "exact"
    assert statuses.count("unknown") <= 0.02 * len(statuses)


def damaged(certificate, rng):
    def noisy(vector):
        size = 10.0 ** rng.integers(-16, -5)
        dropped = rng.random(len(vector)) < rng.choice([0, 0.3])
        return np.where(dropped, 0, vector * (1 + size * rng.normal(size=len(vector))))

    return type(certificate)(*map(noisy, vars(certificate).values()))


def neighbours(problem):
    """Problems of the same shape that differ by one unit in one number."""
    for name in ("c", "row_lower", "row_upper", "upper"):
        for k in np.flatnonzero(np.isfinite(getattr(problem, name)))[:2]:
            for step in (-1, 1):
                vector = getattr(problem, name).copy()
                vector[k] += step
                yield replace(problem, **{name: vector})


@pytest.mark.parametrize("family", FAMILIES)
def test_no_false_certificate_passes_for_a_theorem(family):
    rng, refused = np.random.default_rng(0), 0
    for seed in range(2):
        problem = family(np.random.default_rng(seed))[0]
        certificate = psvopt.solve(problem).certificate
        for other in [problem, *neighbours(problem)]:
            truth = psvopt.solve(other, exact=True)
            for claim in (certificate, *(damaged(certificate, rng) for _ in range(4))):
                verdict = psvopt.check(other, claim)
                refused += not verdict
                if verdict.proof == "exact":
                    assert claim.status == truth.status
                elif verdict:
                    assert isinstance(claim, Optimal) and 0 < verdict.residual <= 1e-9
                if verdict.proof == "exact" and isinstance(claim, Optimal):
                    claimed = psvopt.Result(other, claim, 0, ()).objective
                    assert claimed == pytest.approx(truth.objective, rel=2e-6, abs=1e-6)
    assert refused


def test_rows_that_are_nearly_parallel_give_no_conflict_and_no_ray():
    A = [[100000, -100001], [-99999, 100000]]
    assert not psvopt.check(Problem([1, 0], A, [1, 0], None, 0), Infeasible([0.99999, 1]))
    assert not psvopt.check(Problem([-1, 0], A, None, [1, 0], 0), Unbounded([0, 0], [1.00001, 1]))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_proof_survives_a_file_and_a_pickle(family, tmp_path):
    for problem, _, _ in cases(family, 4):
        result = pickle.loads(pickle.dumps(psvopt.solve(problem)))
        assert all(vector.dtype == float for vector in vars(result.certificate).values())
        psvopt.write_proof(result, tmp_path / "proof.json")
        assert psvopt.check_proof(problem, tmp_path / "proof.json").proof == "exact"


def test_the_answer_is_the_rounding_of_the_exact_one():
    H = hilbert(8)
    result = psvopt.solve(Problem(np.eye(8)[4], H, H.sum(axis=1), H.sum(axis=1), 0))
    assert (result.x.tolist(), result.exact_objective) == ([1] * 8, 1)
    assert psvopt.solve(Problem([1], [[3]], [1])).exact_objective == Fraction(1, 3)


def test_a_matrix_that_is_semidefinite_only_to_rounding_gives_no_optimum_at_zero():
    n = 10**8
    saddle = Problem([0, 0], Q=[[n, n + 1], [n + 1, n + 2]])
    assert "semidefinite" in psvopt.check(saddle, Optimal([0, 0], [])).reason
    assert psvopt.solve(saddle).status != "optimal"


@pytest.mark.parametrize(("limit", "value"), [("MAX_BLOCK", 20), ("MAX_BITS", 64)])
def test_a_block_that_is_too_large_counts_as_rounded_and_no_other(monkeypatch, limit, value):
    monkeypatch.setattr(exact_systems, limit, value)
    rng = np.random.default_rng(0)
    A = sparse.block_diag([rng.integers(1, 99, (40, 40)), [[1000, -1001], [-999, 1000]]], "csr")
    b = np.append(rng.integers(1, 99, 40), [1, 0])
    result = psvopt.solve(Problem(np.eye(42)[40], A, b, b))
    assert (result.proof, result.objective) == ("nearby", 1000)
    assert "40 lines form a block that is too large for rationals" in result.explain()


@pytest.mark.parametrize("time_limit", [None, 1.0])
def test_auto_gives_up_on_a_backend_that_stalls(monkeypatch, time_limit):
    monkeypatch.setattr(Highs, "solve", lambda _, problem, limit: time.sleep(limit) or OUT_OF_TIME)
    monkeypatch.setattr(proving, "_FIRST_SECONDS", 0.3 if time_limit is None else 99)
    psvopt.solve(Problem([1], lower=2), "glop")
    result = psvopt.solve(Problem([1], lower=2), time_limit=time_limit)
    assert (result.objective, result.attempts[0].out_of_time) == (2, True)


def test_highs_proves_klein3():
    problem = psvopt.read_mps(shared("infeasible", "klein3.mps.gz"))
    result = psvopt.solve(problem, "highs", time_limit=30)
    assert (result.status, result.proof) == ("infeasible", "exact")
