"""Regression and one class are instances of the problem that the trainers solve."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import QuantileRegressor
from sklearn.svm import SVR, OneClassSVM

from psvopt.data.kernels import Kernel
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import measure
from psvopt.svm.training import Trainer

KERNELS = [Kernel("linear"), Kernel("rbf", 0.3)]


def noisy(count, width=3):
    rng = np.random.default_rng(count)
    X = rng.normal(size=(count, width))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(size=count) / 3


def regression(X, y, C, epsilon=0.1, quantile=0.5):
    signs = np.repeat([1, -1], len(y))
    costs = 2 * np.where(signs > 0, quantile, 1 - quantile) * np.resize(C, len(signs))
    return X, Dual(signs, costs, np.append(y, -y) - epsilon)


def one_class(weights, nu):
    return Dual(np.ones(len(weights), int), weights, 0.0, nu * weights.sum())


def trained(kernel, X, dual):
    """With a check that the gap tells the optimum from its neighbours."""
    trainer = Trainer.suited_to(kernel, X, None if kernel.name == "linear" else 1e-7)
    machine = trainer.train(X, dual)
    assert measure(machine, X, dual, tol=trainer.tol).verdict(trainer.tol)
    for other in (
        dual._replace(total=dual.total + dual.penalties.sum() / 3),
        dual._replace(targets=np.nan),
    ):
        assert not measure(machine, X, other).verdict(1e-7)
    moved = replace(machine, intercept=machine.intercept + 50 + abs(machine.scores(X)).max())
    assert not measure(moved, X, dual).verdict(1e-4)
    return machine


def bounds_of(peer, kernel, X, dual, linear_term):
    """Its dual and its primal value, between which the optimum lies."""
    values, vectors, scores = (
        peer.dual_coef_[0],
        peer.support_vectors_,
        peer._decision_function(X).ravel(),
    )
    half = values @ kernel.between(vectors, vectors) @ values / 2
    slack = dual.penalties @ np.maximum(
        dual.targets - dual.signs * np.resize(scores, len(dual.signs)), 0
    )
    return linear_term - half, half + slack + dual.total * peer.intercept_[0]


def assert_within(machine, low, high):
    assert low - 1e-7 * abs(low) <= machine.objective <= high + 1e-7 * abs(high)
    assert machine.objective == pytest.approx(low, rel=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-3, 0), (1e4, 1e6)])
@pytest.mark.parametrize(("count", "C"), [(12, 1), (200, 0.001), (200, 30), (900, 0.3)])
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda it: it.name)
def test_regression_has_the_optimum_of_svr(kernel, count, C, scale, offset):
    (X, y), weights = noisy(count), 1 + np.arange(count) % 3 / 2
    y, C, epsilon = scale * y + offset, scale * C, scale / 10
    peer = SVR(**kernel.parameters, C=C, epsilon=epsilon, tol=1e-6 * scale).fit(X, y, weights)
    (rows, dual), values = regression(X, y, C * weights, epsilon), peer.dual_coef_[0]
    gain = values @ y[peer.support_] - epsilon * abs(values).sum()
    assert_within(trained(kernel, rows, dual), *bounds_of(peer, kernel, rows, dual, gain))


@pytest.mark.parametrize("quantile", [0.1, 0.75])
def test_a_quantile_is_that_of_the_linear_program(quantile):
    X, y = noisy(301)
    machine = trained(KERNELS[0], *regression(X, y, 1e5, 0.0, quantile))
    peer = QuantileRegressor(quantile=quantile, alpha=0).fit(X, y)
    assert machine.scores(X) == pytest.approx(peer.predict(X), abs=1e-6)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda it: it.name)
def test_rows_within_the_tube_need_no_support_vector(kernel):
    machine = trained(kernel, *regression(*noisy(50), 1.0, epsilon=20))
    assert (machine.objective, machine.gap, len(machine.support)) == (0, 0, 0)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("count", "nu"), [(10, 0.5), (300, 0.1), (300, 0.001), (5000, 0.123)])
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda it: it.name)
def test_one_class_has_the_optimum_of_one_class_svm(kernel, count, nu, is_weighted):
    X, weights = noisy(count)[0] + 4, 1 + is_weighted * np.arange(count) % 3 / 2
    peer, dual = OneClassSVM(**kernel.parameters, nu=nu, tol=1e-8), one_class(weights, nu)
    peer.fit(X, sample_weight=weights)
    assert_within(trained(kernel, X, dual), *bounds_of(peer, kernel, X, dual, 0.0))


def test_wide_sparse_rows_have_the_optima_of_dense_ones():
    X, y = noisy(120, 600)
    X = abs(X) * (abs(X) > 1.5)
    for rows, dual in (regression(X, y, 0.01), (X, one_class(np.ones(120), 0.3))):
        wide, dense = (trained(KERNELS[0], it, dual) for it in (sparse.csr_array(rows), rows))
        assert wide.objective == pytest.approx(dense.objective, rel=2e-8)
