"""Least absolute deviations shrug off the outliers that pull least squares away."""

import numpy as np
import pandas as pd

import psvopt

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["age", "dose", "weight"])
truth = pd.Series({"age": 2.0, "dose": -1.0, "weight": 0.0})
y = X @ truth + 5 + 0.1 * rng.normal(size=200)
y[X["dose"] > 1.3] += 30

model = psvopt.Model("regression")
slope, intercept = model.variable("slope", X.columns), model.variable("intercept")
errors = X @ slope + intercept - y

model.minimize(psvopt.absolute(errors).sum())
robust = psvopt.solve(model)
model.minimize((errors**2).sum())
squares = psvopt.solve(model)

print(pd.DataFrame({"truth": truth, "L1": robust[slope], "L2": squares[slope]}).round(2))
print("Outliers found:", (robust[abs(errors)] > 5).sum(), "of", (X["dose"] > 1.3).sum())
