"""The interior-point method's work on each row.

A row's multiplier is its cost times its `share`, and ``rest = 1 - share``. Its margin is
``1 + surplus - slack``. All four stay positive, while ``share * surplus`` and ``rest * slack`` are
led to zero. A point holds the four as its rows, and so does a direction, with `rest` unused.
"""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import compiled

SHARE, REST, SURPLUS, SLACK = range(4)


def centred(margins: Floats, product: Floats) -> Floats:
    """The point that has these margins, and both of its products equal to `product`."""
    distance = abs(margins - 1)
    smaller = product + product**2 / (np.hypot(product, distance / 2) + distance / 2)
    surplus, slack = smaller + distance * (margins > 1), smaller + distance * (margins < 1)
    return np.array([product / surplus, product / slack, surplus, slack])


@compiled
def predict(point: Floats, margins: Floats, costs: Floats, yields: Floats, loads: Floats) -> None:
    """`yields` are how fast the multipliers fall as the margins rise, and `loads` their values
    after a step that aims at products of zero, if the margins stayed."""
    share, rest, surplus, slack = point[SHARE], point[REST], point[SURPLUS], point[SLACK]
    for i in range(len(costs)):
        ease = share[i] * rest[i] / (slack[i] * share[i] + surplus[i] * rest[i])
        yields[i] = costs[i] * ease
        loads[i] = costs[i] * (share[i] + ease * (1 - margins[i]))


@compiled
def correct(
    point: Floats, direction: Floats, targets: Floats, yields: Floats, aims: Floats, loads: Floats
) -> None:
    """Aim at the products `targets` instead, less the second-order terms of `direction`."""
    share, rest, first, second = point[SHARE], point[REST], aims[0], aims[1]
    change, of_surplus, of_slack = direction[SHARE], direction[SURPLUS], direction[SLACK]
    for i in range(len(targets)):
        one = (targets[i] - change[i] * of_surplus[i]) / share[i]
        other = (targets[i] + change[i] * of_slack[i]) / rest[i]
        first[i], second[i] = one, other
        loads[i] += yields[i] * (one - other)


@compiled
def follow(point: Floats, margins: Floats, aims: Floats, direction: Floats) -> None:
    """The direction to these `margins`. Its `REST` is the inverse of the longest step."""
    share, rest, surplus, slack = point[SHARE], point[REST], point[SURPLUS], point[SLACK]
    for i in range(len(margins)):
        per_share, per_rest = 1 / share[i], 1 / rest[i]
        up, down = surplus[i] * per_share, slack[i] * per_rest
        change = (1 - margins[i] + aims[0, i] - aims[1, i]) / (up + down)
        of_surplus = aims[0, i] - surplus[i] - up * change
        of_slack = aims[1, i] - slack[i] + down * change
        direction[SHARE, i], direction[SURPLUS, i], direction[SLACK, i] = (
            change,
            of_surplus,
            of_slack,
        )
        direction[REST, i] = max(
            -change * per_share, change * per_rest, -of_surplus / surplus[i], -of_slack / slack[i]
        )


@compiled
def gap_after(point: Floats, direction: Floats, length: float, costs: Floats) -> float:
    total = 0.0
    for i in range(len(costs)):
        change = length * direction[SHARE, i]
        surplus = point[SURPLUS, i] + length * direction[SURPLUS, i]
        slack = point[SLACK, i] + length * direction[SLACK, i]
        total += costs[i] * (
            (point[SHARE, i] + change) * surplus + (point[REST, i] - change) * slack
        )
    return total
