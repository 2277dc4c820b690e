import numpy as np
import pytest
from scipy import sparse

from psvopt._base.least_squares import small_step


@pytest.mark.parametrize("seed", range(30))
def test_a_singular_square_matrix_gets_a_short_step(seed, capfd):
    """Some have no transversal, and in the others whole rows cancel."""
    rng = np.random.default_rng(seed)
    M = np.ceil(3 * sparse.random_array((200, 200), density=0.02, rng=rng).toarray())
    if seed % 2:
        M += np.eye(200)
        M[100:] = M[:100] = M[:100] + M[100:]
    right = M @ rng.normal(size=200)
    step = small_step(sparse.csr_array(M), right)
    np.testing.assert_allclose(M @ step, right, atol=1e-5)
    assert capfd.readouterr() == ("", "")
