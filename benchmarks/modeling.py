"""Stating a labelled transport model: ``python -m benchmarks.modeling [--write]``."""

import argparse

import linopy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import xarray as xr

import psvopt
from benchmarks.measuring import publish, seconds, timed


def data(size):
    rng = np.random.default_rng(0)
    plants = pd.Index([f"plant {i}" for i in range(size)], name="plant")
    markets = pd.Index([f"market {j}" for j in range(size)], name="market")
    cost = pd.DataFrame(rng.uniform(1, 9, (size, size)).round(2), plants, markets)
    capacity = pd.Series(rng.uniform(2, 3, size), plants)
    return cost, capacity, pd.Series(rng.uniform(1, 2, size), markets)


def in_psvopt(cost, capacity, demand):
    model = psvopt.Model()
    ship = model.variable("ship", [cost.index, cost.columns], lower=0)
    model.require(ship.sum("market") <= capacity, name="supply")
    model.require(ship.sum("plant") >= demand, name="demand")
    model.minimize((cost * ship).sum())
    return model


def in_linopy(cost, capacity, demand):
    model = linopy.Model()
    ship = model.add_variables(lower=0, coords=[cost.index, cost.columns], name="ship")
    model.add_constraints(ship.sum("market") <= capacity, name="supply")
    model.add_constraints(ship.sum("plant") >= demand, name="demand")
    model.add_objective((xr.DataArray(cost) * ship).sum())
    return model


def in_pyomo(cost, capacity, demand):
    plants, markets, costs = list(cost.index), list(cost.columns), cost.to_dict("index")
    m = pyo.ConcreteModel()
    m.ship = pyo.Var(plants, markets, domain=pyo.NonNegativeReals)
    m.supply = pyo.Constraint(
        plants, rule=lambda m, p: pyo.quicksum(m.ship[p, k] for k in markets) <= capacity[p]
    )
    m.demand = pyo.Constraint(
        markets, rule=lambda m, k: pyo.quicksum(m.ship[p, k] for p in plants) >= demand[k]
    )
    terms = (costs[p][k] * m.ship[p, k] for p in plants for k in markets)
    m.cost = pyo.Objective(expr=pyo.quicksum(terms))
    return m


def linopy_arrays(*given):
    arrays = in_linopy(*given).matrices
    return arrays.A, arrays.b, arrays.c, arrays.lb, arrays.ub


def require_same_optimum():
    small = data(8)
    ours, theirs = psvopt.solve(in_psvopt(*small)).objective, in_linopy(*small)
    theirs.solve("highs", io_api="direct", output_flag=False)
    others = [theirs.objective.value, psvopt.solve(in_pyomo(*small)).objective]
    np.testing.assert_allclose(others, ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="plants, and markets")
    parser.add_argument("--no-pyomo", action="store_true", help="leave out the slow peer")
    parser.add_argument("--write", action="store_true", help="update docs/performance/modeling.md")
    args = parser.parse_args()
    require_same_optimum()
    given = data(args.size)
    works = {
        ("psvopt", "the model"): in_psvopt,
        ("psvopt", "the solver's arrays"): lambda *given: in_psvopt(*given).build(),
        ("linopy", "the model"): in_linopy,
        ("linopy", "the solver's arrays"): linopy_arrays,
    } | ({} if args.no_pyomo else {("Pyomo", "the model"): in_pyomo})
    times = {key: timed(work, *given)[0] for key, work in works.items()}
    rows = [
        [tool, stage, seconds(time), f"{time / times['psvopt', stage]:.3g}"]
        for (tool, stage), time in times.items()
    ]
    heading = ["Tool", "From pandas to", "Time", "Times psvopt's"]
    publish("transport", heading, rows, args.write, page="modeling")


if __name__ == "__main__":
    main()
