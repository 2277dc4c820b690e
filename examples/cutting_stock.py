"""Cutting stock by column generation (Gilmore and Gomory): the fewest rolls that meet the orders.

The LP has a variable for each way to cut a roll. It starts with a few, and its duals price more.
"""

import numpy as np

import psvopt

ROLL = 100
WIDTHS, ORDERS = np.array([45, 36, 31, 14]), np.array([97, 610, 395, 211])


def best_pattern(prices):
    """The pieces of the highest total price that fit on a roll: a knapsack problem."""
    best = [np.zeros(len(WIDTHS), int)]
    for room in range(1, ROLL + 1):
        pieces = zip(WIDTHS, np.eye(len(WIDTHS), dtype=int), strict=True)
        longer = [best[room - width] + piece for width, piece in pieces if width <= room]
        best.append(max([best[-1], *longer], key=prices.__matmul__))
    return best[-1]


one_width_each = np.diag(ROLL // WIDTHS)
solver = psvopt.Solver(psvopt.Problem(np.ones(len(WIDTHS)), one_width_each, ORDERS, lower=0))
while True:
    result = solver.solve()
    print(f"{len(result.x)} patterns: {result.objective:.2f} rolls, in {result.iterations} pivots")
    pattern = best_pattern(result.duals)
    if result.duals @ pattern <= 1 + 1e-9:  # no pattern is worth more than the roll that it takes
        break
    solver.add_columns(1, pattern, lower=0)

for rolls, pattern in zip(result.x, solver.problem.A.T, strict=True):
    if rolls:
        print(f"{rolls:7.2f} rolls cut into {np.repeat(WIDTHS, pattern.astype(int))}")
np.testing.assert_allclose(result.objective, 452.25)
