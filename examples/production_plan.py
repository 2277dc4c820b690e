"""A production plan kept in pandas, and what psvopt says when one demand is mistyped."""

import numpy as np
import pandas as pd

import psvopt

plants = pd.Index(["Leeds", "Hull"], name="plant")
products = pd.Index(["chair", "table", "shelf"], name="product")
months = pd.period_range("2030-01", periods=6, freq="M", name="month")

hours = pd.Series({"table": 3.0, "chair": 1.0, "shelf": 1.5})  # any order will do
capacity = pd.Series({"Leeds": 260.0, "Hull": 180.0})
cost = pd.DataFrame([[20, 55, 30], [22, 50, 33]], plants, products)
opening = pd.Series({"chair": 30, "table": 0, "shelf": 10})
season = np.array([0.7, 0.8, 1.0, 1.3, 1.4, 0.9])
demand = pd.DataFrame(np.outer([120, 50, 80], season).round(), products, months)


def plan(demand):
    model = psvopt.Model("plan")
    make = model.variable("make", [plants, products, months], lower=0)
    stock = model.variable("stock", [products, months], lower=0)
    before = psvopt.concatenate([opening, stock[:, :-1]], axis="month")
    model.require(before + make.sum("plant") - stock == demand, name="balance")
    load = (hours * make).sum("product")
    model.require(load <= capacity, name="capacity")
    swings = psvopt.absolute(load[:, 1:] - load[:, :-1])
    model.minimize((cost * make).sum() + 1.5 * stock.sum() + 0.2 * swings.sum())
    return model, make


model, make = plan(demand)
result = psvopt.solve(model)
print(f"The plan costs {result.objective:,.0f}, and makes:", result[make.sum("plant")], sep="\n")
print("An hour more would save:", abs(result.dual("capacity")).round(2), sep="\n")
print("Hours to spare:", result.slack("capacity").round(2), sep="\n")

demand.loc["table", "2030-04"] = 650  # for 65
print(psvopt.solve(plan(demand)[0]).explain())
