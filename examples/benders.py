"""Benders decomposition: build plants now, and ship from them in each scenario of demand.

A master LP picks the capacities. A scenario that cannot be served returns Farkas multipliers, a
ray of its dual LP, which psvopt has checked; they give a feasibility cut. A scenario that can be
served returns duals, which give a cut on its cost.
"""

import numpy as np
from scipy import sparse

import psvopt

PLANTS, MARKETS, SCENARIOS = 3, 5, 4
rng = np.random.default_rng(0)
building, shipping = rng.uniform(2, 4, PLANTS), rng.uniform(1, 9, PLANTS * MARKETS)
demands = rng.uniform(10, 50, (SCENARIOS, MARKETS))
sent = np.kron(np.eye(PLANTS), np.ones(MARKETS))
received = np.kron(np.ones(PLANTS), np.eye(MARKETS))
# Every row is "at least": -sent >= -capacity, and received >= demand.
rows = np.vstack([-sent, received])

# The master's variables are the capacities, and then a bound on each scenario's cost.
master = psvopt.Solver(psvopt.Problem([*building, *[1 / SCENARIOS] * SCENARIOS], lower=0))
scenario = psvopt.Solver(psvopt.Problem(shipping, rows, lower=0))
while True:
    plan, cuts = master.solve(), []
    capacity, estimates = np.split(plan.x, [PLANTS])
    for own, demand in zip(np.eye(SCENARIOS), demands, strict=True):
        scenario.update(row_lower=np.append(-capacity, demand))
        result = scenario.solve()
        if result.status == "infeasible":
            weights, on_estimates = result.certificate.multipliers, np.zeros(SCENARIOS)
        elif result.objective > own @ estimates * (1 + 1e-9):
            weights, on_estimates = result.duals, own
        else:
            continue
        master.add_rows([*weights[:PLANTS], *on_estimates], lower=weights[PLANTS:] @ demand)
        cuts.append("cost" if result.status == "optimal" else "feasibility")
    print(f"lower bound {plan.objective:8.3f}; cuts: {', '.join(cuts) or 'none'}")
    if not cuts:
        break
print("capacities:", capacity.round(2))

limits = np.vstack([np.eye(PLANTS), np.zeros((MARKETS, PLANTS))])
whole = psvopt.Problem(
    c=np.append(building, np.tile(shipping, SCENARIOS) / SCENARIOS),
    A=sparse.hstack([np.tile(limits, (SCENARIOS, 1)), sparse.block_diag([rows] * SCENARIOS)]),
    row_lower=np.hstack([np.zeros((SCENARIOS, PLANTS)), demands]).ravel(),
    lower=0,
)
np.testing.assert_allclose(plan.objective, psvopt.solve(whole).objective)
print("One LP over all scenarios has the same optimum.")
