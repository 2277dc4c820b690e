"""What the backends themselves say of integer problems."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import psvopt
from psvopt import BackendError, Problem
from psvopt._base.processes import Crashed
from psvopt.backends import get_backend, highs
from psvopt.backends.isolation import isolated
from psvopt.testing.judging import require_feasible
from psvopt.testing.problems import market_split, slow_problem

KNAPSACK = Problem([5, 8], [[1, 1], [5, 9]], None, [6, 45], 0, maximize=True, integer=True)


@pytest.mark.parametrize("backend", ["simplex", "glop", "clarabel", "pdlp"])
def test_a_backend_for_lps_refuses_and_names_those_that_can(backend):
    with pytest.raises(BackendError, match="takes no integer variables; use 'highs' or 'scip'"):
        psvopt.solve(KNAPSACK, backend)


@pytest.mark.parametrize("backend", ["auto", "highs", "scip", "pyomo:highs"])
def test_an_integer_qp_is_refused(backend):
    with pytest.raises(psvopt.InputError, match=r"integer variables .* quadratic objective"):
        psvopt.solve(Problem([1], Q=[[1]], integer=True), backend)


@pytest.mark.parametrize("backend", ["highs", "scip"])
def test_a_batch_keeps_the_integers_and_far_bounds_are_taken(backend):
    claims = get_backend(backend).solve_many(KNAPSACK, np.array([[-5.0, -8.0]]))
    assert claims.points.round(9).tolist() == [[0, 5]]
    far = Problem([1], [[2]], 1, 1e30, -1e30, 1e30, integer=True)
    assert get_backend(backend).solve(far).x.tolist() == [1]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
@pytest.mark.parametrize("backend", ["highs", "scip", "pyomo:highs"])
def test_ctrl_c_keeps_the_best_point(backend):
    problem, solver = market_split(), get_backend(backend)
    solver.solve(KNAPSACK)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    press = threading.Timer(0.6, os.kill, (os.getpid(), signal.SIGINT))
    try:
        press.start()
        claim = solver.solve(problem, 20)
    finally:
        press.cancel()
        signal.signal(signal.SIGINT, before)
    assert (claim.status, claim.interrupted, claim.out_of_time) == ("unknown", True, False)
    require_feasible(problem, claim.x)


def test_scip_takes_its_own_parameters_quietly(capfd):
    claim = get_backend("scip").with_options({"limits/nodes": 1}).solve(market_split(), 20)
    assert claim.message == "node limit"
    with pytest.raises(BackendError, match="no option 'gap'; the nearest: 'limits/gap'"):
        get_backend("scip").with_options({"gap": 0.1})
    with pytest.raises(BackendError, match="refuses 1 for its option 'limits/gapp'"):
        get_backend("scip").with_options({"limits/gapp": 1})
    assert capfd.readouterr() == ("", "")


def test_scip_proves_lps_too():
    assert psvopt.solve(slow_problem(), "scip").attempts[0].outcome == "held"
    assert psvopt.solve(Problem([1], [[1], [1]], [2, 0], [3, 1]), "scip").status == "infeasible"
    assert psvopt.solve(Problem([1, 1], [[1, -1]], 1, 1), "scip").status == "unbounded"


@pytest.mark.parametrize("backend", ["highs", "pyomo:highs"])
def test_entries_on_which_the_presolve_of_highs_crashes_end_in_an_answer(backend):
    script = f"""
import numpy as np, psvopt
A = 10**14 * np.array([[3, 8, -3, 2], [5, -1, -4, -5], [1, -2, -9, -2]])
A += [[3, 1, 3, 3], [1, -3, -2, -1], [0, -3, 3, 2]]
low = [-3200000000000008, -600000000000001, -1199999999999992]
high = [-3200000000000008, -599999999999998, np.inf]
c = [10**14, 699999999999999, -399999999999999, 799999999999997]
bounds = [1, 0, -2.5, -1e9], [1, 1.5, 3, np.inf]
problem = psvopt.Problem(c, A, low, high, *bounds, maximize=True, integer=[1, 1, 1, 0])
assert psvopt.solve(problem, {backend!r}).status != "unknown"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_crash_of_highs_on_numbers_far_apart_spares_the_caller():
    script = """
import psvopt
A = [[0, 1, -4e8, -4, -3], [3, -2e14, 1, -1e5, 4e-12]]
c, upper = [3e8, 2e-6, 0, 3e-6, 1], [1e9, 1, 1e12, 3, 2]
problem = psvopt.Problem(c, A, None, [-1, -2], 0, upper, integer=[1, 1, 1, 1, 0])
result = psvopt.solve(problem)
print(result.status, result.objective)
"""
    # The second row needs x[1] = 1 or x[3] = 1. The first then holds with x[2] = 1, which is free.
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "optimal 2e-06\n"


def test_highs_sends_its_log_and_its_points_from_the_helper_process(monkeypatch, capsys):
    def crashing(function, *arguments, **keywords):
        isolated(function, *arguments, **keywords)
        raise Crashed("the process ended")

    monkeypatch.setattr(highs, "_MAX_SAFE_RATIO", 0)
    monkeypatch.setattr(highs, "isolated", crashing)
    claim = get_backend("highs").with_options({}, log=True).solve(KNAPSACK)
    assert (claim.status, claim.message) == ("unknown", "the process ended")
    require_feasible(KNAPSACK, claim.x)
    assert "Running HiGHS" in capsys.readouterr().out
