import os
import signal
import subprocess

import highspy
import numpy as np
import pytest

import psvopt
from psvopt import Problem
from psvopt.backends import Outcome, get_backend
from psvopt.backends import pyomo as through_pyomo
from psvopt.testing.problems import open_polygon, slow_problem
from tests import oracle
from tests.families import slab
from tests.formats.problems import random_problem
from tests.pyomo_solvers import THROUGH_PYOMO

every_solver = pytest.mark.parametrize("backend", THROUGH_PYOMO)


@every_solver
@pytest.mark.parametrize("seed", range(3))
def test_empty_rows_and_columns_and_odd_names_are_translated(backend, seed, capfd):
    problem = random_problem(seed, variables=["dual", "a b", "costs", *"1234567"])
    claim = get_backend(backend).solve(problem)
    expected = psvopt.solve(problem, "highs").objective
    assert problem.objective(claim.x) == pytest.approx(expected, rel=1e-6)
    assert psvopt.solve(problem, backend).objective == pytest.approx(expected, rel=1e-9)
    assert capfd.readouterr() == ("", "")


@every_solver
def test_an_empty_row_that_fails_is_infeasible(backend):
    problem = Problem([1], [[0], [1]], row_lower=1)
    assert get_backend(backend).solve(problem).status == "infeasible"


@every_solver
def test_a_batch_builds_one_model(backend, monkeypatch):
    built, build = [], through_pyomo.link_to_pyomo
    monkeypatch.setattr(through_pyomo, "link_to_pyomo", lambda p: built.append(p) or build(p))
    region, objectives, _ = open_polygon(False, 0.0)
    claims = get_backend(backend).solve_many(region, np.vstack([objectives[:2], [0, 0]]))
    assert list(claims.outcomes) == [Outcome.OPTIMAL, Outcome.UNBOUNDED, Outcome.OPTIMAL]
    assert len(built) == 1


@pytest.mark.parametrize("backend", THROUGH_PYOMO[1:])
def test_a_program_that_overruns_leaves_no_file(backend, monkeypatch, tmp_path):
    solver, run = get_backend(backend), subprocess.run

    def overrun(command, **options):
        if any(str(tmp_path) in word for word in command):
            assert 5 < options["timeout"] <= 11
            raise subprocess.TimeoutExpired(command, options["timeout"])
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", overrun)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert solver.solve(slow_problem(), 9.5).out_of_time
    assert not list(tmp_path.iterdir())


def test_ctrl_c_inside_highs_reaches_the_caller(monkeypatch):
    run = highspy.Highs.run

    def interrupted(highs):
        highs.cbSimplexInterrupt += lambda _: os.kill(os.getpid(), signal.SIGINT)
        return run(highs)

    monkeypatch.setattr(highspy.Highs, "run", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            psvopt.solve(slow_problem(), "pyomo:highs")
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(
    ("name", "cause"), [("pyomo:no_such_solver", "finds no usable"), ("pyomo", "pyomo:<solver>")]
)
def test_an_unknown_solver_is_refused_quietly(name, cause, capfd):
    with pytest.raises(psvopt.BackendError, match=cause):
        get_backend(name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("backend", THROUGH_PYOMO)
def test_a_reduction_runs_on_any_solver_that_pyomo_knows(backend):
    X, y = slab(40, 2)
    reduction = psvopt.reduce(X, y, backend=backend)
    assert (reduction.indices.tolist(), len(reduction.undecided)) == (oracle.psvs(X, y), 0)


def test_scip_takes_integers_and_refuses_what_it_could_not_prove():
    pytest.importorskip("pyscipopt")
    scip = get_backend("pyomo:scip_direct").with_options({"limits/nodes": 50})
    problem = Problem([1, 2], [[2, 2], [0, 0]], row_lower=[1, -1], lower=0, integer=True)
    assert scip.solve(problem).x.tolist() == [1, 0]
    with pytest.raises(psvopt.BackendError, match="none of SCIP's duals"):
        psvopt.solve(problem.relaxed(), scip)
