import numpy as np
import pytest

from psvopt.proofs.margins.dual import Dual
from psvopt.svm.intercepts import best_intercept


@pytest.mark.parametrize("seed", range(30))
def test_it_is_the_middle_of_the_best_intercepts(seed):
    rng = np.random.default_rng(seed)
    signs, sums = np.append([1, -1], rng.choice([1, -1], 5)), rng.integers(-4, 5, 7) * 1.0
    costs = rng.integers(1, 4, 7) * 0.1 if seed % 2 else 0.1
    grid = np.arange(-6.0, 7)
    loss = (costs * np.maximum(1 - signs * (sums + grid[:, None]), 0)).sum(axis=1)
    assert best_intercept(sums, Dual(signs, costs)) == grid[loss < loss.min() + 1e-9].mean()


def test_a_hard_margin_lies_midway():
    assert best_intercept(np.array([0.0, 1, 5, 9]), Dual(np.array([-1, -1, 1, 1]), None)) == -3
