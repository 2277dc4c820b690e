"""Integer problems, from the backend's claim to the checked status."""

import csv
import os
import pickle
import signal
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import psvopt
from psvopt import Problem, Status
from psvopt.backends import Backend, Claim
from psvopt.solving.integer import search
from psvopt.testing.problems import market_split
from tests import vipr
from tests.integers import enumerated, knapsacks, random_problem, require_true
from tests.shared import shared

INF, ODD = np.inf, 2**53 + 1


class Says(Backend):
    name, solves_integers = "says", True

    def __init__(self, status, x=None, bound=None):
        self.claim = Claim(Status(status), x, bound=bound)

    def version(self):
        return "0"

    def solve(self, problem, time_limit=None):
        return self.claim


def liar(problem, seed):
    x = np.random.default_rng(seed).uniform(-1, 3, problem.shape[1])
    return Says([*Status][seed % 5], x if seed % 3 else None, 1e12 * problem.sign)


@pytest.mark.parametrize("kind", ["highs", "scip", "liar"])
def test_random_problems_have_the_answer_of_enumeration(kind, tmp_path):
    statuses, path = set(), tmp_path / "proof.vipr"
    for seed in range(len(kind), 200, 3 if kind == "liar" else 8):
        problem, exact = random_problem(seed), seed % 4 == 0
        result = psvopt.solve(problem, liar(problem, seed) if kind == "liar" else kind, exact=exact)
        best = enumerated(problem)
        require_true(result, best)
        statuses.add(result.status)
        assert psvopt.check(problem, result.certificate, exact)
        if result.status != "unbounded":
            psvopt.write_proof(result, path)
            proved = vipr.verify(path.read_text())
            own = best is not None and problem.sign * (best - Fraction(problem.offset))
            assert proved == "infeas" if best is None else proved[0] <= own <= proved[1]
            assert not exact or proved == "infeas" or proved[0] == proved[1]
    assert {"optimal", "infeasible"} <= statuses <= {"optimal", "infeasible", "unbounded"}


def test_a_better_point_in_the_tree_replaces_the_solvers():
    problem = knapsacks()
    result = psvopt.solve(problem, Says("optimal", np.zeros(18), bound=0))
    assert (result.status, result.claimed_bound, result.gap) == ("optimal", 0, 0)
    assert result.objective == result.bound == psvopt.solve(problem).objective > 0
    assert result.attempts[0].outcome == "recovered"


@pytest.mark.parametrize("switch", [0, 5e-9])
def test_a_big_m_that_leaks_pays_its_charge(switch):
    A = [[1, -1e9], [1, 0]]
    problem = Problem([1, 100], A, [-INF, 5], [0, INF], 0, [INF, 1], integer=[0, 1])
    result = psvopt.solve(problem, Says("optimal", [5, switch], bound=5))
    assert (result.status, result.objective, [*result.x]) == ("optimal", 105, [5, 1])
    assert [*result.duals] == [0, 1]
    assert "whole integers" in str(result.attempts[0])


def test_unbounded_needs_an_integer_point():
    def problem(side):
        return Problem([0, -1], [[2, 0]], side, side, 0, [9, INF], integer=True)

    result = psvopt.solve(problem(4))
    assert (result.status, result.x[0], result.runaway) == ("unbounded", 2, {"x[1]": 1})
    assert psvopt.solve(problem(3)).status == "infeasible"
    assert not psvopt.check(problem(3), psvopt.Unbounded([1.5, 0], [0, 1]))


def test_an_optimum_of_the_relaxation_holds_only_if_it_is_whole():
    assert psvopt.check(Problem([1], [[2]], 4, integer=True), psvopt.Optimal([2], [0.5]))
    verdict = psvopt.check(Problem([1], [[2]], 3, integer=True), psvopt.Optimal([1.5], [0.5]))
    assert "not whole" in verdict.reason


def test_rounded_numbers_may_move_for_the_point():
    problem = Problem([1], [[1 / 3]], 1, 1, 0, 0.3 / 0.1, integer=True)
    result = psvopt.solve(problem)
    assert (result.status, result.proof, result.objective) == ("optimal", "nearby", 3)
    assert psvopt.solve(problem, exact=True).status == "infeasible"


@pytest.mark.parametrize(("a", "side", "tolerance"), [(1 / 3, 1, None), (1, 2.99, 0.01)])
def test_a_model_with_only_nearby_points_still_has_a_best_one(a, side, tolerance):
    problem = Problem([1, 2, 3], [[a] * 3], side, side, 0, 3, integer=True)
    result = psvopt.solve(problem, Says("optimal", [0, 0, 3]), tolerance=tolerance)
    assert (result.status, result.objective) == ("optimal", 3)
    empty = psvopt.solve(problem, exact=True).certificate.tree
    worst = psvopt.TreeProof(Status.OPTIMAL, psvopt.Optimal([0, 0, 3], [0]), Fraction(9), empty)
    assert "leaf" in psvopt.check(problem, worst, tolerance=tolerance).reason


@pytest.mark.parametrize(
    "problem",
    [
        Problem([1], [[3]], ODD, ODD, integer=True),
        Problem([1, 0], [[1, -1]], 1, 1, [0, ODD - 1], ODD, integer=True),
        Problem([0, -1], [[2, 0]], ODD, ODD, integer=True),
    ],
)
def test_a_number_that_no_float_holds_decides_no_status(problem):
    result = psvopt.solve(problem)
    assert result.status == "unknown" and "a float cannot hold" in result.attempts[-1].refusal
    assert not psvopt.check(problem, psvopt.solve(replace(problem)).certificate)


def test_numbers_near_the_end_of_floats():
    A = [[-6e-308, 1e300, 8e-160, 0], [8, 1e150, -5e-160, 4], [-9, -8, -4e300, 9e-308]]
    limits = [-INF, 2e150, 8e300], [2e300, INF, 8e300], [1e-9, 0, -3, 0], [1, 3, 2.5, INF]
    problem = Problem([-3e22, 0, 0, 6e300], A, *limits, maximize=True, integer=[1, 1, 1, 0])
    assert psvopt.solve(problem).status in ("unknown", "feasible", "optimal")


def test_a_cut_with_no_entries_closes_the_root():
    odd = Problem(np.zeros(31), [[2] * 31], 31, 31, 0, 1, integer=True)
    assert psvopt.solve(odd, Says("unknown")).status == "infeasible"


def test_variables_without_bounds(tmp_path):
    """The twins can grow together for free, so no leaf holds in floats."""
    base = knapsacks(n=9, m=2)
    A = np.block([[base.A, np.zeros((2, 2))], [base.A[:1] / 7 // 1, 3 * np.array([[1, -1]])]])
    sides = [-INF, -INF, 0.5], [*base.row_upper, 0.5]
    whole = np.arange(11) < 9
    problem = Problem(
        [*base.c, 0.1, -0.1], A, *sides, 0, np.where(whole, 1, INF), maximize=True, integer=whole
    )
    result = psvopt.solve(problem)
    assert result.status == "optimal" and len(result.certificate.tree.fractions) > 1
    psvopt.write_proof(result, tmp_path / "proof.vipr")
    assert vipr.verify((tmp_path / "proof.vipr").read_text())[1] == -result.exact_objective


@pytest.mark.parametrize(("row", "side", "lower"), [([2, -2], 1, 0), ([0.5, -0.4], -2.15, None)])
def test_a_side_that_the_divisor_does_not_divide(row, side, lower, tmp_path):
    result = psvopt.solve(Problem([0, 0], [row], side, side, lower, integer=True), Says("unknown"))
    psvopt.write_proof(result, tmp_path / "proof.vipr")
    assert vipr.verify((tmp_path / "proof.vipr").read_text()) == "infeas"


def test_an_endless_dive_is_given_up():
    odd_and_even = Problem([0, 0, 0], [[1, -2, 0], [1, 0, -2]], [0, 1], [0, 1], integer=True)
    result = psvopt.solve(odd_and_even, Says("unknown"), proof_time=None)
    assert result.status in ("unknown", "infeasible")


def test_scip_ends_on_an_equation_of_large_numbers():
    row, side = [9679269616, 6081485204, 2415372273, 6129092849], -12047034244
    problem = Problem(
        [5, 8, 7, -3], [row], side, side, [-1, -1, -2, -1], [0, 2, 1, 2], integer=True
    )
    require_true(result := psvopt.solve(problem, "scip"), enumerated(problem))
    assert result.status != "unknown"


def far_from_proved():
    problem = market_split()
    return replace(problem, offset=-5.0), Says("optimal", np.zeros(62), bound=1e9)


def require_feasible(result):
    assert result.status == "feasible" and result.gap > 1e-6
    assert -5 <= result.bound < -4 <= result.objective
    assert psvopt.check(result.problem, result.certificate)
    assert not psvopt.check(result.problem, replace(result.certificate, status=Status.OPTIMAL))


@pytest.mark.parametrize("limits", [{"proof_time": 0.5}, {"time_limit": 0.5, "proof_time": None}])
def test_when_time_runs_out_the_point_is_feasible(limits):
    require_feasible(psvopt.solve(*far_from_proved(), **limits))


def test_tightening_many_big_ms_stops_when_time_runs_out(monkeypatch):
    n, model, cuts = 5000, psvopt.Model(), []

    def pulse(self):
        cuts.append(self.draft.log.forms.count // 2)
        if cuts[-1]:
            raise search._Stop

    monkeypatch.setattr(search.Search, "pulse", pulse)
    x, on = model.variable("x", n, 0, 40), model.variable("on", n, binary=True)
    model.require([x <= 1000 * on, x[0] + x[1] >= 10])
    model.minimize((x + 50 * on).sum())
    result = psvopt.solve(model, Says("optimal", np.ones(2 * n)))
    assert result.status == "feasible" and 0 < cuts[-1] < n / 4


def test_a_backend_that_uses_up_the_time_keeps_its_point():
    assert psvopt.solve(*far_from_proved(), time_limit=0).status == "feasible"


def test_when_memory_runs_out_the_point_is_feasible(monkeypatch):
    monkeypatch.setattr(search, "MAX_ENTRIES", 10_000)
    require_feasible(psvopt.solve(*far_from_proved(), proof_time=None))


def test_ctrl_c_loses_no_point(monkeypatch):
    pulse = search.Search.pulse

    def interrupting(self):
        if self.draft.entries > 10_000:
            os.kill(os.getpid(), signal.SIGINT)
        pulse(self)

    monkeypatch.setattr(search.Search, "pulse", interrupting)
    require_feasible(psvopt.solve(*far_from_proved(), proof_time=None))


def test_a_tree_that_cannot_close_the_gap_still_raises_the_bound(monkeypatch):
    problem = knapsacks(n=40, m=8)
    whole = psvopt.solve(problem, Says("unknown"))
    monkeypatch.setattr(search, "MAX_ENTRIES", whole.certificate.tree.multipliers.nnz // 8)
    part = psvopt.solve(problem, Says("optimal", whole.x))
    assert (whole.status, part.status) == ("optimal", "feasible")
    assert whole.bound < part.bound < psvopt.solve(problem.relaxed()).objective - 10


def test_with_no_time_for_a_proof_there_is_no_bound(tmp_path):
    result = psvopt.solve(knapsacks(), proof_time=0)
    assert (result.status, result.bound, result.gap) == ("feasible", INF, INF)
    psvopt.write_proof(result, tmp_path / "proof.json")
    assert psvopt.check_proof(result.problem, tmp_path / "proof.json")
    with pytest.raises(psvopt.InputError, match="proof_time must be"):
        psvopt.solve(knapsacks(), proof_time=-1)


def test_a_result_can_be_pickled():
    result = pickle.loads(pickle.dumps(psvopt.solve(knapsacks())))
    assert result.status == "optimal" and psvopt.check(result.problem, result.certificate)


@pytest.mark.parametrize("name", ["p0033", "flugpl", "egout", "gen", "p0548", "vpm1"])
def test_public_models(name):
    with shared("integer", "expected.tsv").open() as file:
        known = {it["name"]: it["objective"] for it in csv.DictReader(file, delimiter="\t")}
    result = psvopt.solve(psvopt.read_mps(shared("integer", f"{name}.mps.gz")), proof_time=60)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(float(known[f"{name}.mps.gz"]), rel=1e-6)
