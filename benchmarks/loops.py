"""Scenarios, controllers and frontiers on a `Solver`, proofs included, against unchecked peers.

python -m benchmarks.loops [--write] [TABLE]...
"""

import time

import numpy as np
import pandas as pd
from scipy import sparse

import psvopt
from benchmarks.measuring import publish_chosen, seconds, timed

STEPS = 300


def cart():
    """A double integrator, in typed numbers."""
    return np.array([[1, 0.1], [0, 1]]), np.array([[0.005], [0.1]]), 33, np.array([4.0, 0.0])


def plant(states=6, inputs=2, horizon=12, digits=None):
    """A random system that is barely stable."""
    rng = np.random.default_rng(0)
    A = np.eye(states) + 0.2 * rng.normal(size=(states, states))
    A *= 0.98 / abs(np.linalg.eigvals(A)).max()
    B = 0.3 * rng.normal(size=(states, inputs))
    if digits:
        A, B = A.round(digits), B.round(digits)
    return A, B, horizon, 2 * rng.normal(size=states)


def controller(A, B, horizon, start, limits=50):
    model, limits = psvopt.Model(), np.asarray(limits)
    x = model.variable("x", (horizon + 1, len(A)), -limits, limits)
    u = model.variable("u", (horizon, B.shape[1]), -1, 1)
    model.require(x[0] == start, name="start")
    model.require(x[1:] == x[:-1] @ A.T + u @ B.T, name="motion")
    model.minimize(psvopt.sum_squares(x) + 0.1 * psvopt.sum_squares(u))
    return model.build()


def steered(system, step, noise, states=None):
    """The mean time of a step after the first, the states and the inputs. Given states are met."""
    A, B, _, state, *_ = system
    rng, total, met, inputs = np.random.default_rng(1), 0.0, [], []
    for k in range(STEPS):
        met.append(state if states is None else states[k])
        start = time.perf_counter()
        inputs.append(step(met[-1]))
        total += (time.perf_counter() - start) * (k > 0)
        state = A @ state + B @ inputs[-1] + noise * rng.normal(size=len(A))
    return total / (STEPS - 1), met, np.array(inputs)


def our_step(system):
    solver = psvopt.Solver(controller(*system))

    def step(state):
        solver.update(row_lower={"start": state}, row_upper={"start": state})
        return solver.solve()["u"][0]

    return step


def osqp_step(system):
    import osqp

    problem, peer = controller(*system), osqp.OSQP()
    A = sparse.vstack([sparse.csr_array(problem.A), sparse.eye_array(problem.shape[1])])
    low = np.append(problem.row_lower, problem.lower)
    high = np.append(problem.row_upper, problem.upper)
    Q, A = sparse.csc_matrix(problem.Q), sparse.csc_matrix(A)
    peer.setup(Q, problem.c, A, low, high, eps_abs=1e-6, eps_rel=1e-6, verbose=False)
    first = problem.variables.locate("u").start

    def step(state):
        low[: len(state)] = high[: len(state)] = state
        peer.update(l=low, u=high)
        return peer.solve(raise_error=True).x[first : first + system[1].shape[1]]

    return step


def plan(first=0, hours=96, units=4, dearer=1.0, efficiency=0.9, closed=()):
    """Units with ramp limits and a battery meet a load. An hour has the same data in any window."""
    rng, every = np.random.default_rng(0), np.arange(first + hours)
    noise = rng.random((len(every), units + 1))[first:]
    time = pd.Index(every[first:], name="hour")
    fleet = pd.Index([f"unit {k}" for k in range(units)], name="unit")
    load = pd.Series(units * (30 + 12 * np.sin(time / 4) + 6 * noise[:, 0]), time).round(1)
    cost = pd.DataFrame(20 + 3 * np.arange(units) + 25 * noise[:, 1:], time, fleet).round(2)
    cost.iloc[:4, 0] *= dearer
    cost = cost.drop(columns=list(closed))

    model = psvopt.Model()
    make = model.variable("make", [time, cost.columns], 0, 60)
    store, draw = (model.variable(name, time, 0, 5 * units) for name in ("store", "draw"))
    level = model.variable("level", time, 0, 20 * units)
    model.require(make.sum("unit") + draw - store == load, name="load")
    model.require(level == level.shift(1, "hour") + efficiency * store - draw, name="battery")
    model.require((make - make.shift(1, "hour"))[1:].between(-15, 15), name="ramp")
    model.minimize((cost * make).sum())
    return model


def market(assets=300, factors=12):
    rng = np.random.default_rng(0)
    F, own = 0.05 * rng.normal(size=(assets, factors)), 0.05 + 0.15 * rng.random(assets)
    return F, own, 0.02 + 0.1 * rng.random(assets)


def portfolio(F, own, mean):
    model = psvopt.Model()
    w = model.variable("w", len(F), lower=0)
    model.require(w.sum() == 1, name="budget")
    return model, w, psvopt.sum_squares(F.T @ w) + psvopt.sum_squares(own * w)


def by_target(F, own, mean, targets):
    model, w, risk = portfolio(F, own, mean)
    model.require(mean @ w >= 0, name="target")
    model.minimize(risk)
    solver = psvopt.Solver(model)
    return [solver.update(row_lower={"target": it}) or solver.solve().objective for it in targets]


def by_aversion(F, own, mean, aversions):
    model, w, risk = portfolio(F, own, mean)
    solver, found = psvopt.Solver(model), []
    for aversion in aversions:
        model.minimize(aversion * risk - mean @ w)
        solver.replace(model)
        found.append(solver.solve().objective)
    return found


def by_costs(F, own, mean, aversions):
    model, _, risk = portfolio(F, own, mean)
    model.minimize(risk)
    solver = psvopt.Solver(model)
    return [solver.update(c=-mean / it) or it * solver.solve().objective for it in aversions]


def with_cvxpy(F, own, mean, values, is_target):
    import cvxpy as cp

    w, value = cp.Variable(len(F), nonneg=True), cp.Parameter(nonneg=True)
    risk = cp.sum_squares(F.T @ w) + cp.sum_squares(cp.multiply(own, w))
    goal = cp.Minimize(risk if is_target else value * risk - mean @ w)
    problem, found = cp.Problem(goal, [cp.sum(w) == 1] + [mean @ w >= value] * is_target), []
    for value.value in values:
        found.append(problem.solve(cp.CLARABEL))
    return found


def scenarios():
    yield ["Change, by `replace`", "Iterations", "From the start", "Share"]
    size = {"hours": 336, "units": 6}
    for name, change in {
        "Four costs up by a tenth": {"dearer": 1.1},
        "The battery's efficiency, in every hour": {"efficiency": 0.895},
        "Two hours more": {"hours": 338},
        "Two hours fewer": {"hours": 334},
        "The horizon rolled on by an hour": {"first": 1},
        "The horizon rolled on by six hours": {"first": 6},
    }.items():
        solver, other = psvopt.Solver(plan(**size)), plan(**size | change)
        solver.solve()
        solver.replace(other)
        warm, cold = solver.solve(), psvopt.solve(other)
        np.testing.assert_allclose(warm.objective, cold.objective, rtol=1e-9)
        yield [name, warm.iterations, cold.iterations, f"{warm.iterations / cold.iterations:.1%}"]


def controllers():
    yield ["A step of", "`Solver`", "Warm OSQP", "`Solver` / OSQP"]
    for name, system, noise in (
        ("A cart, settling from its limits", cart(), 0),
        ("The cart, knocked about so that the active set keeps changing", cart(), 0.3),
        ("The cart, with a speed limit that it meets in a tie", (*cart(), [50, 1]), 0),
        ("A random plant, settling to 1e-22", plant(), 0),
        ("The plant, from 1e-300 into subnormal numbers", (*plant()[:3], 1e-300 * plant()[3]), 0),
        ("The plant in two decimals, with noise", plant(digits=2), 0.3),
    ):
        times = []
        for _ in range(5):
            ours, states, inputs = steered(system, our_step(system), noise)
            theirs, _, expected = steered(system, osqp_step(system), noise, states)
            np.testing.assert_allclose(inputs, expected, atol=1e-3)
            times.append((ours, theirs))
        ours, theirs = np.median(times, axis=0)
        yield [name, seconds(ours), seconds(theirs), f"{ours / theirs:.2f}x"]


def frontiers():
    yield ["30 points", "`Solver`", "CVXPY with Clarabel", "CVXPY / `Solver`"]
    F, own, mean = market()
    targets, aversions = np.linspace(0.07, 0.118, 30), np.logspace(-1, 3, 30)
    for name, sweep, risks, values in (
        ("Target returns, by `update`", by_target, own, targets),
        ("The same, with factor risk alone", by_target, 0 * own, targets),
        ("Aversions to risk, by `update(c=)`", by_costs, own, aversions),
        ("The same, by `replace`", by_aversion, own, aversions),
    ):
        ours, answers = timed(sweep, F, risks, mean, values)
        theirs, expected = timed(with_cvxpy, F, risks, mean, values, sweep is by_target)
        np.testing.assert_allclose(answers, expected, atol=1e-7)
        yield [name, seconds(ours), seconds(theirs), f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    publish_chosen([scenarios, controllers, frontiers], __doc__, page="solving")
