"""The least risk for each expected return, from made-up monthly returns."""

import numpy as np
import pandas as pd

import psvopt

rng = np.random.default_rng(0)
assets = pd.Index(["bills", "bonds", "utilities", "banks", "software"], name="asset")
sector = pd.Series(["debt", "debt", "shares", "shares", "shares"], assets, name="sector")
swing = np.array([0.002, 0.01, 0.03, 0.045, 0.06])
noise = 0.6 * rng.normal(size=(600, 1)) + 0.8 * rng.normal(size=(600, 5))
returns = pd.DataFrame(0.002 + swing * (0.2 + noise), columns=assets)

model = psvopt.Model("portfolio")
held = model.variable("held", assets, lower=0)
model.require(held.sum() == 1, name="budget")
model.require(held.groupby(sector).sum() <= 0.8, name="spread")
model.require(returns.mean() @ held >= 0, name="target")
variance = psvopt.quad_form(held, returns.cov())
model.minimize(variance)

solver, frontier = psvopt.Solver(model), {}
for target in (0.004, 0.005, 0.006, 0.007, 0.008):
    solver.update(row_lower={"target": target})
    result = solver.solve()
    frontier[target] = {"risk": result[variance] ** 0.5, **result[held]}
print(pd.DataFrame(frontier).T.rename_axis("return").round(4))

solver.update(row_lower={"target": 0.03})
print(*solver.solve().repair.changes)  # the highest return that can be had
