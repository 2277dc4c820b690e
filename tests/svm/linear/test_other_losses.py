"""Linear regression and one class, where they are degenerate or take the band method."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from psvopt import SVR, OneClassSVM
from psvopt.proofs.margins.gaps import measure
from psvopt.svm.linear.training import train
from tests.svm.test_one_problem import noisy, one_class, regression

exact = np.vectorize(Fraction, [object])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_that_count_twice_give_the_optimum_of_stacked_ones(form):
    X, y = noisy(3000)
    dual = regression(X, y, 1 + np.arange(3000) % 3, quantile=0.2)[1]
    once, twice = train(form(X), dual), train(np.vstack([X, X]), dual)
    assert once.normal == pytest.approx(twice.normal, abs=1e-8)
    assert measure(once, np.vstack([X, X]), dual).verdict(1e-8)


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.parametrize("count", [1, 30, 1500])
def test_a_constant_target_needs_no_normal(count, epsilon):
    X, y = noisy(count)[0], np.full(count, 3.3)
    svr = SVR(kernel="linear", epsilon=epsilon).fit(X, y)
    assert svr.predict(X) == pytest.approx(y)
    assert svr.objective_[0] == len(svr.support_) == 0
    assert svr.verify(X, y)


@pytest.mark.parametrize(("epsilon", "C"), [(0, 1), (0.1, 100), (0.1, 1e8)])
@pytest.mark.parametrize("count", [30, 1500])
def test_rows_that_a_plane_fits_exactly(count, epsilon, C):
    X = noisy(count)[0]
    y = X @ [1, -2, 3] + 5
    svr = SVR(kernel="linear", epsilon=epsilon, C=C).fit(X, y)
    assert abs(svr.predict(X) - y).max() == pytest.approx(epsilon, abs=1e-9)
    assert svr.verify(X, y)


@pytest.mark.parametrize(("scale", "offset"), [(1e5, 0), (1, 1e7), (1e4, 1.7e12)])
def test_the_bounds_hold_in_rationals_for_large_targets(scale, offset):
    X, y = noisy(60)
    dual = regression(X, scale * y + offset, 1.0)[1]
    machine = train(X, dual)
    gap, w, b = measure(machine, X, dual), exact(machine.normal), Fraction(machine.intercept)
    lacks = exact(dual.targets) - dual.signs * np.tile(exact(X) @ w + b, 2)
    assert gap.lower <= w @ w / 2 + np.maximum(lacks, 0).sum() <= gap.objective
    assert gap.relative <= 1e-8
    assert not measure(replace(machine, normal=machine.normal + 1), X, dual).verdict(1e-8)


def test_the_gap_counts_what_the_edges_of_the_tube_lose_to_rounding():
    X, y = noisy(2000)
    y += 1e9
    svr = SVR(kernel="linear").fit(X, y)
    w, b = exact(svr.coef_[0]), Fraction(svr.intercept_[0])
    primal = w @ w / 2 + np.maximum(abs(exact(y) - exact(X) @ w - b) - Fraction(0.1), 0).sum()
    assert primal <= svr.objective_[0] <= primal * (1 + 1e-12)


def test_one_far_outlier_does_not_make_the_model_zero():
    svm = OneClassSVM("linear", nu=0.4).fit([[1], [2], [3], [4], [1e9]])
    assert (svm.coef_[0, 0], svm.objective_[0]) == pytest.approx((3, -4.5))


@pytest.mark.parametrize("nu", [0.1, 1])
@pytest.mark.parametrize("count", [1, 40, 1500])
def test_one_class_around_zero_has_the_model_zero(count, nu):
    X, weights = noisy(count)[0], 0.1 + np.arange(count) % 3
    X -= np.average(X, axis=0, weights=weights)
    svm = OneClassSVM(kernel="linear", nu=nu).fit(X, sample_weight=weights)
    assert not svm.decision_function(X).any()
    assert svm.verify(X, sample_weight=weights)


def test_the_model_zero_is_refused_if_any_column_is_off_centre():
    X = noisy(200)[0] * [1e6, 1, 1e-6]
    dual = one_class(np.ones(200), 0.5)
    zero = train(X, dual)
    assert zero.objective == 0
    assert not measure(zero, X + np.array([0, 0, 1e-11]), dual).verdict(1e-8)
    for factor in (0.5, 0):
        lighter = replace(zero, coefficients=factor * zero.coefficients)
        assert not measure(lighter, X, dual).verdict(1e-8)


def test_one_class_finds_the_small_column_that_is_off_centre():
    X = noisy(200)[0] * [1e4, 1e4, 1] + [0, 0, 4]
    assert train(X, one_class(np.ones(200), 0.5)).normal[2] > 100


def test_with_nu_1_the_normal_is_the_sum_of_the_rows():
    X, weights = noisy(50)[0] + 1, np.full(50, 0.1)
    svm = OneClassSVM(kernel="linear", nu=1).fit(X, sample_weight=weights)
    assert svm.coef_[0] == pytest.approx(weights @ X)
    assert svm.decision_function(X).max() == pytest.approx(0, abs=1e-9)
