from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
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


def by_definition(kernel, A, B):
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(A, B, "sqeuclidean"))
    return (kernel.gamma * A @ B.T + kernel.coef0) ** kernel.degree


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "width"), [(9, 4), (333, 1), (333, 7), (333, 120)])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_every_path_gives_the_kernels_values(name, rows, width, container):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(rows, width)), rng.normal(size=(201, width))
    kernel, coefficients = Kernel(name, 1 / width, 3, 0.5), rng.normal(size=(len(B), 3))
    expected = by_definition(kernel, A, B)
    for rough, digits in ((False, 1e-13), (True, 2e-5)):
        allowed = digits * abs(expected).max()
        found = kernel.between(container(A), container(B), rough, threads=2)
        np.testing.assert_allclose(found, expected, rtol=0, atol=allowed)
        for columns in (coefficients, coefficients[:, 0]):
            found = kernel.sums(container(A), container(B), columns, rough, threads=2)
            np.testing.assert_allclose(found, expected @ columns, rtol=0, atol=10 * allowed)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [3, 120])
@pytest.mark.parametrize("rough", [False, True])
def test_rbf_keeps_the_distances_within_clusters_that_lie_far_apart(container, width, rough):
    A = np.random.default_rng(0).normal(size=(300, width))
    A[:, 0] += 1e7 * (np.arange(300) % 3)
    kernel = Kernel(gamma=1 / width)
    found = kernel.between(container(A), container(A), rough)
    np.testing.assert_allclose(found, by_definition(kernel, A, A), rtol=0, atol=1e-8)


def test_the_compiled_exponential_is_right_to_the_last_digits():
    A, B = np.linspace(0, 2, 40_000)[:, None], np.zeros((1, 1))
    found = Kernel(gamma=1).between(B, A)[0]
    np.testing.assert_allclose(found, np.exp(-(A[:, 0] ** 2)), rtol=3e-15)


def test_gamma_counts_the_zeros_of_sparse_rows():
    rows = X * (X > 0.5)
    assert Kernel().fitted(sparse.csr_array(rows)).gamma == pytest.approx(1 / (3 * rows.var()))


@pytest.mark.parametrize("dtype", [np.float64, np.longdouble])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("apart", [0, 40, 1e7])
@pytest.mark.parametrize("width", [1, 7, 100])
@pytest.mark.parametrize("name", KERNELS)
def test_the_stated_error_bounds_that_of_the_sums(name, width, apart, container, dtype):
    rng = np.random.default_rng(0)
    A, values = rng.normal(size=(12, width)), rng.normal(size=12).astype(dtype)
    A[:, 0] += apart * (np.arange(12) % 3 - 1)
    kernel, rows = Kernel(name, 0.7 / width, 3, -0.3), container(A)
    found, lengths = kernel.sums(rows, rows, values), kernel.lengths(rows)
    bound = kernel.error(rows, 12, dtype) * (abs(values) @ lengths) * lengths
    exact = np.vectorize(lambda it: Decimal(float(it)) + Decimal(float(it - float(it))), [object])
    with localcontext(prec=60):
        B, gamma, exp = exact(A), Decimal(kernel.gamma), np.vectorize(Decimal.exp, [object])
        inner = gamma * (B @ B.T) + Decimal(kernel.coef0)
        K = {
            "linear": B @ B.T,
            "poly": inner**3,
            "sigmoid": 1 - 2 / (exp(2 * inner.clip(Decimal(-99), Decimal(99))) + 1),
            "rbf": exp(-gamma * ((B[:, None] - B) ** 2).sum(axis=2)),
        }[name]
        assert (abs(K @ exact(values) - exact(found)).astype(float) <= bound).all()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("width", "share"), [(5, 1), (130, 0.1), (170, 1), (2100, 0.01)])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_a_matrix_from_one_triangle_has_every_value(name, width, share, container, monkeypatch):
    monkeypatch.setattr("psvopt.data.kernel_blocks._FUSED_VALUES", 1)
    monkeypatch.setattr("psvopt.data.kernel_blocks._PRODUCT_VALUES", 1)
    rng = np.random.default_rng(0)
    A = rng.normal(size=(200, width)) * (rng.random((200, width)) < share)
    A[150::20, 0] += 300  # too far out for their distances to come from products
    kernel = Kernel(name, gamma := 1 / (width * share), 2, 1.0)
    squares = cdist(A, A, "sqeuclidean")
    expected = np.exp(-gamma * squares) if name == "rbf" else (gamma * A @ A.T + 1) ** 2
    np.testing.assert_allclose(kernel.among(container(A), 2, lambda: None), expected, 1e-11, 1e-13)
