"""Explaining an infeasible plan, and ranging a feasible one, against highspy.

python -m benchmarks.explaining [--write]
"""

import argparse
import time

import highspy
import numpy as np
from scipy import sparse

import psvopt
from benchmarks.measuring import publish, seconds, timed
from benchmarks.solving import loaded

PEER_SECONDS = 30.0
TOO_LOW, BINDING = 60, 200  # caps on the emissions of an average hour


def dispatch(hours, cap):
    """Four regions in a ring, each with coal, gas, wind and a store, under one cap on emissions."""
    rng, day, shape = np.random.default_rng(0), 2 * np.pi * np.arange(hours) / 24, (4, hours)
    demand = 100 + 30 * np.sin(day + rng.random((4, 1))) + 20 * rng.random(shape)
    breeze = 90 * rng.random(shape) ** 2 * (1 + np.sin(day / 5))
    most = {"coal": 90, "gas": 100, "wind": breeze.round(2), "charge": 20, "draw": 20, "level": 80}
    model = psvopt.Model()
    coal, gas, wind, charge, draw, level = (model.variable(it, shape, 0, most[it]) for it in most)
    flow = model.variable("flow", shape, -25, 25)
    before = psvopt.concatenate([np.zeros(4), level[:, :-1]], axis=1)
    supply = coal + gas + wind + draw - charge + flow - flow[[1, 2, 3, 0]]
    model.require(level == before + 0.9 * charge - 1.1 * draw, name="storage")
    model.require(supply == demand.round(2), name="balance")
    model.require(0.9 * coal.sum() + 0.4 * gas.sum() <= cap * hours, name="emissions")
    prices = (rng.uniform(*ends, shape).round(2) for ends in ((25, 30), (50, 59)))
    model.minimize((next(prices) * coal + next(prices) * gas).sum())
    return model.build()


def once(work):
    start = time.perf_counter()
    found = work()
    return time.perf_counter() - start, found


def solved(problem):
    highs = loaded(problem, sparse.csr_array(problem.A))
    highs.run()
    return highs


def row(task, ours, peer, theirs, is_done=True):
    more = "" if is_done else "over "
    return [task, seconds(ours), peer, more + seconds(theirs), f"{more}{theirs / ours:.3g}x"]


def conflicts(hours):
    problem, size = dispatch(hours, TOO_LOW), f"{hours:,} hours"
    result, highs = psvopt.solve(problem), solved(problem)
    ours, conflict = once(lambda: result.conflict)
    assert conflict.irreducible
    strategies = highspy.IisStrategy
    strategy = int(strategies.kIisStrategyFromLp) | int(strategies.kIisStrategyIrreducible)
    highs.setOptionValue("iis_strategy", strategy)
    highs.setOptionValue("iis_time_limit", PEER_SECONDS)
    theirs, (status, _) = once(highs.getIis)
    task = f"An irreducible `conflict` of {len(conflict.limits):,} limits, {size}"
    yield row(task, ours, "`getIis`", theirs, status == highspy.HighsStatus.kOk)

    ours, repair = once(lambda: result.repair)
    limits = problem.lower, problem.upper, problem.row_upper
    penalties = [np.where(it != 0, 1 / abs(it).clip(1e-9), -1.0) for it in limits]
    highs = solved(problem)
    highs.setOptionValue("time_limit", highs.getRunTime() + PEER_SECONDS)
    theirs, status = once(lambda: highs.feasibilityRelaxation(-1, -1, -1, *penalties))
    assert repair.verify()
    is_done = status == highspy.HighsStatus.kOk
    yield row(f"The `repair`, {size}", ours, "`feasibilityRelaxation`", theirs, is_done)


def ranges(hours):
    problem, size = dispatch(hours, BINDING), f"{hours:,} hours"
    result, highs = psvopt.solve(problem), solved(problem)
    theirs, (_, expected) = once(highs.getRanging)
    ours, found = timed(lambda: result.sensitivity().rhs_of("emissions"))
    assert found.lower <= BINDING * hours <= found.upper and expected.valid
    yield row(f"The range of the cap, {size}", ours, "`getRanging`", theirs)
    ours, _ = timed(lambda: [(it.cost, it.rhs) for it in [result.sensitivity()]])
    yield row(f"All {sum(problem.shape):,} ranges, {size}", ours, "`getRanging`", theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update its page in docs/performance")
    write = parser.parse_args().write
    psvopt.solve(dispatch(24, TOO_LOW)).explain()  # the imports
    rows = [*conflicts(100), *conflicts(1500), *ranges(1500)]
    heading = ["Task", "psvopt", "highspy's call", "Its time", "highspy / psvopt"]
    publish("explaining", heading, rows, write, page="explaining")
