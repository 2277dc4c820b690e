import _thread
import contextlib
import threading

import numpy as np
import pytest

import psvopt
from psvopt import Problem, formulations
from psvopt._native.simplex import Batch, State
from psvopt.backends import Outcome, get_backend
from psvopt.backends.simplex import backend, starting
from tests.families import about, slab

simplex = get_backend("simplex")


def assert_agrees_with_highs(problem):
    ours, theirs = psvopt.solve(problem, "simplex"), psvopt.solve(problem, "highs")
    assert ours.attempts[0].claim == ours.status == theirs.status != "unknown"
    assert ours.attempts[0].recovery in ("", "polishing")
    assert ours.objective == about(theirs.objective)


@pytest.mark.parametrize("shape", [(300, 8), (8, 300), (70, 90)])
@pytest.mark.parametrize("density", [0.1, 1])
@pytest.mark.parametrize("seed", range(3))
def test_degenerate_lps_of_every_shape(shape, density, seed):
    rng = np.random.default_rng(seed)
    A = rng.integers(-3, 4, shape) * (rng.random(shape) < density)
    at = A @ rng.integers(0, 2, shape[1])
    low, high = (at + sign * rng.choice([0, 0, 1, np.inf], shape[0]) for sign in (-1, 1))
    bounds = rng.choice([0, 0, -np.inf], shape[1]), rng.choice([1, 5, np.inf], shape[1])
    assert_agrees_with_highs(Problem(rng.integers(-3, 4, shape[1]), A, low, high, *bounds))


def test_18_on_a_grid_where_every_step_is_degenerate():
    X = np.array(np.meshgrid(*[range(4)] * 4)).reshape(4, -1).T
    for i in range(0, len(X), 17):
        assert_agrees_with_highs(formulations.discardability(X, X @ [1, 2, 1, 1] > 7, i))


def test_the_basis_has_the_size_of_the_smaller_side():
    problem = formulations.separability(*slab(100_000, 10))
    assert State(*starting.region_of(problem)).inverse.shape == (13, 13)


def test_blands_rule_ends_without_perturbation():
    """The last resort, reached here by pretending that every round of perturbation is used up."""
    problem = formulations.discardability(*slab(300, 6), 0)
    s, claims = State(*starting.region_of(problem)), psvopt.backends.Claims.blank(problem, 1)
    batch = Batch(s, -problem.c[None], -np.inf, *vars(claims).values())
    assert not batch.run(0)
    s.settlings = 10
    assert batch.run(10**9)
    assert np.array_equal(s.low, s.lower) and np.array_equal(s.high, s.upper)
    assert Outcome(claims.outcomes[0]).name.lower() == psvopt.solve(problem, "highs").status


def test_a_batch_depends_neither_on_threads_nor_on_pauses(monkeypatch):
    region = formulations.version_space(*slab(200, 4))
    objectives = formulations.version_space(*slab(3000, 4, seed=1)).A
    one, three = (simplex.solve_many(region, objectives, 1.0, threads) for threads in (1, 3))
    for name, array in vars(one).items():
        assert np.array_equal(array, getattr(three, name))
    monkeypatch.setattr(backend, "_WORK_BETWEEN_PAUSES", 20_000)
    paused = simplex.solve_many(region, objectives, 1.0)
    optimal = one.outcomes == Outcome.OPTIMAL
    assert 0 < optimal.sum() < len(objectives)
    assert np.array_equal(paused.outcomes, one.outcomes)
    assert np.allclose(paused.points[optimal], one.points[optimal])


def test_each_objective_of_a_large_batch_gets_its_own_answer():
    rng = np.random.default_rng(0)
    box, objectives = rng.uniform(1, 2, 60), rng.normal(size=(3001, 60))
    region = Problem(np.zeros(60), np.vstack([np.eye(60)] * 2), *np.tile([-box, box], 2))
    claims = simplex.solve_many(region, objectives, threads=2)
    assert np.allclose(claims.points, -np.sign(objectives) * box)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_batch(threads, monkeypatch):
    region, seen, start = formulations.version_space(*slab(1000, 60)), [], backend.Batch
    timers = [threading.Timer(0.05, _thread.interrupt_main)]

    def interrupted(s, objectives, cutoff, outcomes, *answers):
        seen.append(outcomes)
        with contextlib.suppress(IndexError):
            timers.pop().start()
        return start(s, objectives, cutoff, outcomes, *answers)

    monkeypatch.setattr(backend, "Batch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        simplex.solve_many(region, formulations.version_space(*slab(8000, 60)).A, threads=threads)
    assert (np.concatenate(seen) > 0).sum() < 2000
