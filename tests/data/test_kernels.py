import numpy as np
import pytest
from sklearn.svm import SVC

from psvopt import InputError
from psvopt.data.kernels import KERNELS, Kernel

X = np.random.default_rng(0).normal(size=(30, 3))


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(
    "options", [{}, {"gamma": "auto", "degree": 2, "coef0": 1.5}, {"gamma": 0.3, "degree": 0}]
)
def test_the_parameters_mean_what_they_mean_in_svc(name, options):
    svc = SVC(kernel=name, **options).fit(X, X[:, 0] > 0)
    K = Kernel(name, **options).gram(X)
    decisions = K[:, svc.support_] @ svc.dual_coef_[0] + svc.intercept_
    np.testing.assert_allclose(decisions, svc.decision_function(X), atol=1e-9)


def test_rbf_ignores_a_large_offset():
    kernel = Kernel(gamma=1)
    np.testing.assert_allclose(kernel.gram(X + 1e8), kernel.gram(X), atol=1e-6)


def test_equal_rows_get_equal_values():
    K = Kernel().gram(np.vstack([X, X[:1]]))
    np.testing.assert_array_equal(K[0], K[-1])


@pytest.mark.parametrize(
    "options",
    [{"name": "cubic"}, {"gamma": -1}, {"gamma": "big"}, {"degree": 1.5}, {"coef0": np.nan}],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(InputError, match=str(*options.values())):
        Kernel(**options)


def test_overflow_is_refused():
    with pytest.raises(InputError, match="overflows"):
        Kernel("poly", gamma=1e200).gram(X)
