"""Regression and one class with a kernel, on the matrix of all rows and by working sets."""

from dataclasses import replace

import numpy as np
import pytest

from psvopt import SVR, OneClassSVM
from psvopt.data.kernels import Kernel
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.kernel import batches
from psvopt.svm.training import Trainer

X = np.random.default_rng(0).normal(size=(90, 2))
Y = np.sin(2 * X[:, 0]) + X[:, 1] ** 2 / 3


@pytest.fixture(params=[batches.MAX_ROWS, 0], ids=["matrix", "working sets"])
def route(request, monkeypatch):
    monkeypatch.setattr(batches, "MAX_ROWS", request.param)


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1e-2, 1e5)])
def test_the_unit_of_the_targets_does_not_matter(scale, offset, route):
    scaled = SVR(C=10 * scale, epsilon=scale / 10).fit(X, scale * Y + offset).predict(X)
    assert (scaled - offset) / scale == pytest.approx(SVR(C=10).fit(X, Y).predict(X), abs=1e-5)


@pytest.mark.parametrize("offset", [1e6, 1e11])
def test_the_gap_covers_the_rounding_of_large_targets(offset, route):
    y = (8 * Y).round()
    exact, moved = SVR().fit(X, y), SVR().fit(X, y + offset)
    assert moved.objective_ == pytest.approx(exact.objective_, rel=1e-4)
    assert moved.objective_ * (1 - moved.gap_) <= exact.objective_


@pytest.mark.parametrize("count", [1, 30])
def test_a_constant_target_is_met_exactly(count, route):
    svr = SVR(epsilon=0).fit(X[:count], y := np.full(count, 0.1))
    assert svr.predict(X[:1])[0] == 0.1 and not svr.gap_.any() and svr.verify(X[:count], y)


@pytest.mark.parametrize("count", [1, 90])
def test_a_nu_of_one_gives_each_row_its_weight(count, route):
    weights = np.linspace(0.1, 0.7, count)
    svm = OneClassSVM(nu=1, gamma=1).fit(X[:count], sample_weight=weights)
    assert svm.dual_coef_[0] == pytest.approx(weights) and svm.verify(X[:count], None, weights)


def test_the_two_entries_of_a_row_share_its_kernel_values():
    shapes = []
    kernel = Kernel(lambda A, B: shapes.append((A, B)) or Kernel("rbf", 1.0).between(A, B))
    svr = SVR(kernel.name).fit(X, Y)
    shapes.clear()
    assert svr.verify(X, Y)
    assert sum(len(A) for A, B in shapes if len(A) != len(B) == len(svr.support_)) == len(X)


@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("rbf", 0.5)], ids=lambda it: it.name)
@pytest.mark.parametrize(
    "dual",
    [
        Dual(np.repeat([1, -1], 90), 2.0, np.append(Y, -Y) - 0.1),
        Dual(np.ones(90, int), 1.0, 0.0, 20.5),
    ],
    ids=["regression", "one class"],
)
def test_a_named_backend_solves_them_too(kernel, dual):
    trainer = Trainer.suited_to(kernel, X)
    named = replace(trainer, backend="clarabel").train(X + 3, dual)
    assert named.objective == pytest.approx(trainer.train(X + 3, dual).objective, rel=trainer.tol)
