import numpy as np
import pytest

from psvopt import Problem
from psvopt.backends import residuals

PLAN = Problem([3, 2], [[1, 1], [1, 3]], None, [4, 9], 0, [3, np.inf], maximize=True)
OPEN = Problem([-1, 0], [[1, -1]], None, [1], 0)
EMPTY = Problem([0, 0], [[1, 1], [1, 1]], [3, -np.inf], [np.inf, 2])


@pytest.mark.parametrize("error", [0, 1e-12, 1e-3])
def test_a_distance_is_of_the_size_of_the_error(error):
    found = [
        residuals.of_point(PLAN, np.array([3, 1 + error])),
        residuals.of_duals(PLAN, np.array([3, 1 - error]), np.array([2.0, 0]))[1],
        residuals.of_duals(PLAN, np.array([3.0, 1]), np.array([2, -error]))[0],
        residuals.of_ray(OPEN, np.array([1, 1 - error])),
        residuals.of_multipliers(EMPTY, np.array([1, -1 + error])),
    ]
    assert error / 20 <= min(found) <= max(found) <= 2 * error


def test_an_answer_that_gains_nothing_is_as_far_as_can_be():
    assert residuals.of_ray(OPEN, np.array([0.0, 1])) == 1
    assert residuals.of_multipliers(EMPTY, np.zeros(2)) == 1
