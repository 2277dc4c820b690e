"""Time limits, Ctrl-C, and the ways of the solvers' libraries on which the backends rely."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import psvopt
from psvopt.backends import get_backend
from psvopt.backends.isolation import isolated
from tests.families import slab

BACKENDS = ["simplex", "highs", "glop", "clarabel", "pdlp"]
HARD = """
import numpy as np, psvopt
from scipy import sparse
rng = np.random.default_rng(0)
A = sparse.random_array((2900, 9000), density=0.008, rng=rng, data_sampler=rng.normal)
b = A @ rng.random(9000)
problem = psvopt.Problem(rng.random(9000), A, b, b, 0)
"""


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_time_limit_ends_a_long_solve(backend):
    scope = {}
    exec(HARD, scope)
    result = psvopt.solve(scope["problem"], backend, time_limit=0.3)
    assert result.status == "unknown"
    assert result.attempts[-1].out_of_time
    assert "time limit" in result.explain()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
@pytest.mark.parametrize("backend", BACKENDS)
def test_ctrl_c_ends_a_long_solve(backend):
    script = f"""{HARD}
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
psvopt.solve(psvopt.Problem([1], lower=0), {backend!r})
try:
    print("ready", flush=True)
    psvopt.solve(problem, {backend!r})
except KeyboardInterrupt:
    print(psvopt.solve(psvopt.Problem([1], lower=0), {backend!r}).status)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(0.7)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "optimal\n"
            assert child.returncode == 0
        finally:
            child.kill()


@pytest.mark.parametrize("order", [("highs", "glop"), ("glop", "highs")])
def test_highs_and_glop_load_in_either_order(order):
    script = f"""
import psvopt
for name in {order}:
    assert psvopt.solve(psvopt.Problem([1], [[1]], [2]), name).attempts[0].outcome == "held"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_helper_process_that_dies_or_hangs_costs_one_call():
    with pytest.raises(RuntimeError, match="the process ended"):
        isolated(os._exit, 1, limit=None)
    with pytest.raises(TimeoutError, match="stopped after 2 s"):
        isolated(time.sleep, 600, limit=0)
    with pytest.raises(RuntimeError, match="invalid literal"):
        isolated(int, "x", limit=None)
    assert isolated(os.getpid, limit=None) == isolated(os.getpid, limit=None) != os.getpid()


def test_a_qp_on_which_highs_corrupts_its_memory_ends_quietly(capfd):
    X, y = slab(300, 4)
    problem = psvopt.formulations.soft_margin(X * [1e-6, 1e-2, 1e2, 1e6], y, 1)
    assert psvopt.solve(problem, "highs", time_limit=5).status in ("optimal", "unknown")
    assert capfd.readouterr() == ("", "")


def test_highs_drops_tiny_coefficients_unless_they_are_scaled():
    problem = psvopt.Problem([-1], [[1e-13]], None, [1], 0)
    assert get_backend("highs").solve(problem).status == "unbounded"
    result = psvopt.solve(problem, "highs")
    assert (result.objective, result.attempts[0].outcome) == (pytest.approx(-1e13), "held")


@pytest.mark.parametrize("maximize", [False, True])
def test_glop_gives_rays_and_multipliers_in_both_senses(maximize):
    glop = get_backend("glop")
    unbounded = psvopt.Problem([1, 1], [[1, -1]], 1, 1, maximize=maximize)
    assert np.sign(glop.solve(unbounded).ray).tolist() == [1 if maximize else -1] * 2
    infeasible = psvopt.Problem([1], [[1], [1]], [2, 0], [3, 1], maximize=maximize)
    assert np.sign(glop.solve(infeasible).multipliers).tolist() == [1, -1]
