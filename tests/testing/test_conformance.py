import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import psvopt
from psvopt import Status
from psvopt.backends import Backend, Claim, Outcome, Session, get_backend
from psvopt.testing import CHECKS, check_backend
from psvopt.testing.problems import known_problems
from tests.pyomo_solvers import THROUGH_PYOMO

EXAMPLE = Path(__file__).parents[2] / "examples" / "linprog_backend.py"


@pytest.mark.parametrize("check", CHECKS, ids=str)
@pytest.mark.parametrize("backend", ["simplex", "highs", "glop", "clarabel", "pdlp"])
def test_the_built_in_backends_conform(backend, check):
    check(backend)


@pytest.mark.parametrize("backend", THROUGH_PYOMO)
def test_solvers_conform_through_pyomo(backend):
    check_backend(backend, rays=False)


def test_scip_conforms_quietly(capfd):
    check_backend("scip", rays=False)
    assert capfd.readouterr() == ("", "")


def test_the_example_conforms_and_is_short():
    check_backend(runpy.run_path(str(EXAMPLE))["Linprog"](), rays=False)
    assert len(EXAMPLE.read_text().splitlines()) < 60


def test_the_known_answers_hold_exactly():
    for name, known in known_problems():
        if known.duals is not None:
            assert psvopt.check(known.problem, psvopt.Optimal(known.x, known.duals), True), name


class Faulty(Backend):
    """HiGHS, with its claims or its batches spoiled."""

    name = "faulty"

    def __init__(self, spoil=lambda problem, claim: claim, spoil_batch=None):
        self.spoil, self.spoil_batch = spoil, spoil_batch

    def version(self):
        return "1"

    def solve(self, problem, time_limit=None):
        return self.spoil(problem, get_backend("highs").solve(problem, time_limit))

    def solve_many(self, problem, objectives, cutoff=-np.inf, threads=1):
        claims = get_backend("highs").solve_many(problem, objectives)
        if self.spoil_batch:
            self.spoil_batch(problem, claims)
        return claims


def scaling(field, factor):
    def spoil(problem, claim):
        vector = getattr(claim, field)
        return claim if vector is None else replace(claim, **{field: factor(problem) * vector})

    return spoil


def calling(status, instead):
    return lambda _, claim: Claim(instead) if claim.status == status else claim


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (scaling("duals", lambda p: -1), "optimal-min: .*signs are reversed"),
        (scaling("duals", lambda p: p.sign), "optimal-max: .*signs are reversed"),
        (scaling("x", lambda p: 1.01 if p.offset else 1), "optimal-min-constant: x should"),
        (scaling("x", lambda p: np.nan), "should be finite"),
        (scaling("ray", lambda p: p.sign), "unbounded-max: .*does not improve"),
        (scaling("ray", lambda p: 0), "is zero"),
        (scaling("ray", lambda p: np.array([1, 0, 0])), "leaves the feasible region"),
        (scaling("multipliers", lambda p: p.sign), "infeasible-max: .*prove nothing"),
        (calling(Status.UNBOUNDED, Status.INFEASIBLE), "claimed infeasible, but .* unbounded"),
        (calling(Status.OPTIMAL, Status.UNKNOWN), "claimed unknown, but .* optimal"),
        (calling(Status.UNKNOWN, Status.INFEASIBLE), "out of time, it claimed infeasible"),
        (lambda _, claim: replace(claim, duals=None), "gave no duals"),
        (lambda *_: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_fault_is_found_even_with_rays_waived(spoil, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_backend(Faulty(spoil), rays=False)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda p, c: np.multiply(c.duals, p.sign, out=c.duals), "many-max: .*reversed"),
        (lambda p, c: c.outcomes.fill(Outcome.CUTOFF), "above the cutoff"),
        (lambda p, c: c.outcomes.fill(Outcome.UNKNOWN), "ended as UNKNOWN"),
        (lambda p, c: c.points.fill(9), "x should be"),
    ],
)
def test_a_fault_in_a_batch_is_found(spoil, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_backend(Faulty(spoil_batch=spoil))


class Forgetful(Session):
    """Takes no notice of a change."""

    def __init__(self, problem):
        self.problem = problem

    def solve(self, time_limit=None):
        return get_backend("highs").solve(self.problem)

    def change(self, problem, rows, columns):
        pass


@pytest.mark.parametrize(
    ("member", "faulty", "complaint"),
    [
        ("open_session", Forgetful, "session-vectors-optimal-min: x should"),
        ("with_options", lambda *_, **__: get_backend("highs"), "accepted an option"),
        ("spoil", lambda _, claim: replace(claim, iterations=-1), "a count above 0"),
        ("spoil", lambda _, claim: replace(claim, out_of_time=True), "had no time limit"),
    ],
)
def test_a_fault_in_a_session_an_option_or_a_count_is_found(member, faulty, complaint):
    backend = Faulty()
    setattr(backend, member, faulty)
    with pytest.raises(AssertionError, match=complaint):
        check_backend(backend)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda p, _: get_backend("highs").solve(p.relaxed()), "x should be"),
        (lambda p, c: replace(c, bound=c.bound - p.offset), "the bound should be"),
        (lambda p, c: replace(c, bound=p.sign * c.bound), "the bound should be"),
    ],
)
def test_a_fault_with_integers_is_found(spoil, complaint):
    backend = Faulty(spoil)
    backend.solves_integers = True
    (check,) = (it for it in CHECKS if it.name == "optimal-integer-max-constant")
    with pytest.raises(AssertionError, match=complaint):
        check(backend)


def test_a_missing_ray_fails_unless_it_is_declared():
    rayless = Faulty(lambda _, claim: replace(claim, ray=None))
    check_backend(rayless, rays=False)
    with pytest.raises(AssertionError, match="pass rays=False"):
        check_backend(rayless)
