import numpy as np
import pytest

from psvopt._base.arrays import first_non_finite
from psvopt._base.rows import taken


@pytest.mark.parametrize("order", "CF")
def test_threads_take_the_same_rows(order):
    rng = np.random.default_rng(0)
    X, rows = np.asarray(rng.random((1000, 50)), order=order), rng.integers(1000, size=50_001)
    assert np.array_equal(taken(X, rows, threads=2), X[rows])


@pytest.mark.parametrize("shape", [(2**23 + 1,), (1, 2**23 + 1), (2**21 + 1, 4)])
def test_the_last_of_very_many_values_is_looked_at(shape):
    values = np.zeros(shape)
    assert first_non_finite(values) is None
    values.flat[-1] = np.inf
    assert first_non_finite(values) == (tuple(size - 1 for size in shape), "infinity")
