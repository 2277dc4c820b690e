"""The hard-margin methods under a kernel."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.preprocessing import PolynomialFeatures

import psvopt
from psvopt import formulations
from psvopt.data.monomials import Monomials
from tests.families import XOR, slab

QUADRATIC = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}


def disc(n, seed=0):
    X = np.round(np.random.default_rng(seed).uniform(-1, 1, (n, 2)), 3)
    return X, (X**2).sum(axis=1) > 0.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("degree", "coef0"), [(2, 1), (2, 0), (3, 1)])
def test_the_feature_map_and_the_gram_form_agree(degree, coef0, seed):
    X, y = disc(120, seed)

    def kernel(A, B):
        return polynomial_kernel(A, B, degree, 1, coef0)

    mapped = psvopt.reduce(X, y, kernel="poly", degree=degree, coef0=coef0)
    assert mapped.lossless and mapped.verify(exact=True) and len(mapped.indices) < 120
    for gram in (
        psvopt.reduce(X, y, kernel=kernel),
        psvopt.reduce(kernel(X, X), y, kernel="precomputed"),
    ):
        np.testing.assert_array_equal(gram.indices, mapped.indices)
        assert not gram.lossless and not gram.verify(exact=True)


def test_certificates_pass_on_24_and_on_25():
    X, y = disc(40)
    K, mapped = (
        polynomial_kernel(X, X, 2, 1, 1),
        PolynomialFeatures(include_bias=False).fit_transform(X),
    )
    by_map, by_gram = psvopt.reduce(X, y, **QUADRATIC), psvopt.reduce(K, y, kernel="precomputed")
    for i in range(len(y)):
        assert psvopt.check(
            formulations.discardability(mapped, y, i), by_map.explain(i).certificate
        )
        assert psvopt.check(
            formulations.kernel_discardability(K, y, i), by_gram.explain(i).certificate
        )


def test_monomials_are_products_of_the_decimals_as_typed():
    mapped, is_exact = Monomials(2, True).of(np.array([[0.1, 0.7]]))
    assert is_exact and mapped.tolist() == [[0.01, 0.07, 0.49]]
    assert not Monomials(2, True).of(np.array([[1 / 3]]))[1]


def test_an_offset_does_not_swamp_the_monomials():
    X, y = disc(120)
    far = psvopt.reduce(np.round(X + 1e6, 3), y, **QUADRATIC)
    assert far.lossless
    np.testing.assert_array_equal(far.indices, psvopt.reduce(X, y, **QUADRATIC).indices)


def test_monomials_that_truly_depend_on_each_other_stay_lossless():
    X, y = disc(150)
    kept = psvopt.reduce(np.column_stack([X, np.arange(150) % 2]), y, **QUADRATIC)
    assert kept.lossless and len(kept.indices) < 150


def test_monomials_that_only_seem_to_depend_on_each_other_are_not_lossless():
    X, y = disc(150)
    near_copy = X[:, 0] + 1e-9 * np.random.default_rng(0).normal(size=150)
    kept = psvopt.reduce(np.column_stack([X, near_copy]), y, **QUADRATIC)
    assert not kept.lossless or len(kept.indices) == 150


@pytest.mark.parametrize("method", ["psv", "hull", "psvh"])
def test_an_rbf_kernel_keeps_every_row_and_says_what_to_use(method):
    kept = psvopt.reduce(*XOR, method, kernel="rbf", gamma=1)
    assert len(kept.indices) == 4 and kept.lossless and kept.verify(exact=True)
    assert "working-set" in kept.notes[0]
    problem = formulations.kernel_discardability(rbf_kernel(XOR[0], gamma=1), XOR[1], 2)
    assert psvopt.check(problem, kept.explain(2).certificate)


def test_no_kernel_separates_a_point_with_two_labels():
    X, y = [[1.0], [0.0], [2], [-0.0]], [0, 0, 1, 1]
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X, y, kernel="rbf")
    assert list(caught.value.rows) == [1, 3]
    assert psvopt.check(formulations.separability(X, y), caught.value.certificate)


@pytest.mark.parametrize("method", ["psv", "working-set"])
@pytest.mark.parametrize(
    ("K", "cause"),
    [
        (np.ones((4, 3)), "square"),
        (np.triu(np.ones((4, 4))), "not symmetric"),
        (1 - np.eye(4), "not positive semidefinite"),
    ],
)
def test_a_bad_gram_matrix_is_refused(method, K, cause):
    with pytest.raises(psvopt.InputError, match=cause):
        psvopt.reduce(K, XOR[1], method, kernel="precomputed")


def test_one_bad_value_in_a_large_gram_matrix_is_found():
    K = np.eye(2100)
    K[1, 3] = K[3, 1] = 2
    with pytest.raises(psvopt.InputError, match="not positive semidefinite"):
        psvopt.reduce(K, np.arange(2100) % 2, "relabel", kernel="precomputed")


def test_a_gram_matrix_in_single_precision_is_taken():
    X, y = slab(100, 2)
    kept = psvopt.reduce((X @ X.T).astype(np.float32), y, kernel="precomputed")
    np.testing.assert_array_equal(kept.indices, psvopt.reduce(X, y).indices)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((30_000, 40), {"kernel": "poly", "degree": 6}, "monomials.*GiB.*working-set"),
        ((30_000, 2), {"kernel": rbf_kernel}, "GiB.*working-set"),
        ((20, 2), {"kernel": rbf_kernel, "exact": True}, "cannot be exact"),
        ((20, 2), {"kernel": "poly", "exact": True}, "15 digits"),
        ((20, 2), {"kernel": lambda A, B: 1.0}, "shape"),
    ],
)
def test_what_cannot_be_done_is_refused(shape, options, cause):
    with pytest.raises(psvopt.InputError, match=cause):
        psvopt.reduce(*slab(*shape), **options)


def test_a_witness_needs_the_linear_kernel():
    kept = psvopt.reduce(*XOR, **QUADRATIC)
    with pytest.raises(psvopt.InputError, match="feature space"):
        kept.witness(0)


def test_a_gram_matrix_with_no_clear_rank_decides_nothing():
    rng = np.random.default_rng(0)
    X = rng.random((300, 2))
    noisy = X.sum(axis=1) + rng.normal(0, 0.2, 300) > 1  # separable by theorem, all the same
    unscaled = (X * [1, 300] + [0, 100]).astype(np.float32)
    for K, y in ((rbf_kernel(X), noisy), (unscaled @ unscaled.T, X[:, 0] > 0.5)):
        with pytest.warns(UserWarning, match="no clear rank"):
            reduction = psvopt.reduce(K, y, kernel="precomputed")
        assert len(reduction.indices) == len(reduction.undecided) == 300
        assert "not proved separable" in reduction.verify().reason
    with pytest.raises(psvopt.NotSeparableError, match="numerical rank of the Gram matrix, 2"):
        psvopt.reduce(X @ X.T, noisy, kernel="precomputed")
