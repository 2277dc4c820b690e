import numpy as np

from psvopt.solving.caller import Deadline
from psvopt.solving.projection import Box, project


def test_a_projection_ends_when_time_is_up():
    one, free = Box(np.ones(1), np.ones(1)), Box(np.full(2, -np.inf), np.full(2, np.inf))
    sums = [
        project(np.ones((1, 2)), one, np.array([0.25, 0.25]), free, 0, deadline).sum()
        for deadline in (Deadline(), Deadline.after(0))
    ]
    assert sums == [1, 0.5]
