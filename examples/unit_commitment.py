"""Unit commitment: which power stations run in each hour, with a proof that no plan is cheaper."""

import pandas as pd

import psvopt

units = pd.DataFrame(
    {
        "least": [150, 60, 40, 10],  # MW, while it runs
        "most": [400, 220, 130, 80],
        "fuel": [18, 31, 38, 72],  # for each MWh
        "running": [900, 450, 300, 80],  # for each hour on
        "start": [9000, 2200, 900, 150],
        "was_on": [1, 0, 0, 0],
    },
    pd.Index(["coal", "combined", "gas", "peaker"], name="unit"),
)
hours = pd.Index(range(6, 18), name="hour")
demand = pd.Series([280, 360, 510, 620, 660, 580, 470, 390, 430, 560, 720, 640], hours)

model = psvopt.Model("commitment")
on = model.variable("on", [units.index, hours], binary=True)
starts = model.variable("starts", [units.index, hours], binary=True)
output = model.variable("output", [units.index, hours], lower=0)

before = psvopt.concatenate([units["was_on"], on[:, :-1]], axis="hour")
just_started = psvopt.concatenate([0 * units["was_on"], starts[:, :-1]], axis="hour")
model.require(output.sum("unit") == demand, name="demand")
model.require((units["most"] * on).sum("unit") >= demand + 50, name="reserve")
model.require(output >= units["least"] * on, name="least")
model.require(output <= units["most"] * on, name="most")
model.require(starts >= on - before, name="start")
model.require(on >= just_started, name="stay_on")  # for two hours at least
model.minimize((units["fuel"] * output + units["running"] * on + units["start"] * starts).sum())

result = psvopt.solve(model)
print(f"The plan is {result.status}, at {result.objective:,.0f}.")
print(f"It is proved that none costs less than {result.bound:,.0f}.")
print("Output in MW, and the price of a MWh with the same stations on:")
print(result[output].T.assign(price=result.dual("demand")))

relaxed = psvopt.solve(model.build().relaxed())
print(f"If stations could be partly on, it would cost {relaxed.objective:,.0f}.")
