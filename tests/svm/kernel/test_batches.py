"""Problems that share a kernel matrix get the optima, and the proofs, of those trained alone."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from psvopt import SVM
from psvopt.data.kernels import Kernel
from psvopt.proofs.margins.batches import Batch, Gram
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.kernel import batches
from psvopt.svm.linear import training as by_features
from psvopt.svm.training import Trainer


def blobs(width, count=150, classes=6, spread=1.0):
    X, y = make_blobs(count, width, centers=classes, center_box=(-1, 1), random_state=width)
    return X * spread + 3, y


def refuse(*arguments):
    raise AssertionError("a problem was left to be trained alone")


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize(
    ("kernel", "width", "C"),
    [("linear", 3, 10), ("linear", 120, 1e3), ("rbf", 3, 100), ("rbf", 120, 1), ("poly", 2, 0.1)],
)
def test_the_optima_are_those_of_lone_problems(kernel, width, C, multi_class, monkeypatch):
    (X, y), weights = blobs(width, 100, 10), np.arange(100) % 7 / 2
    svm = SVM(C, kernel, gamma=1 / width, multi_class=multi_class)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train", refuse)
        shared = svm.fit(X, y, weights).objective_
    assert svm.verify(X, y, weights)
    monkeypatch.setattr(batches, "MAX_ROWS", 0)
    assert shared == pytest.approx(svm.fit(X, y, weights).objective_, rel=1e-7)


@pytest.mark.parametrize(("kernel", "width"), [("rbf", 3), ("linear", 120)])
def test_groups_of_classes_take_turns_if_no_matrix_holds_all(kernel, width, monkeypatch):
    (X, y), weights = blobs(width, 150, 10), np.arange(150) % 7 * (np.arange(150) > 9)
    whole = SVM(1, kernel).fit(X, y, weights)
    monkeypatch.setattr(batches, "MAX_ROWS", 100)
    monkeypatch.setattr("psvopt.svm.fitting._ROWS_A_GROUP", 30)
    monkeypatch.setattr(Trainer, "train", refuse)
    assert SVM(1, kernel).fit(X, y, weights).dual_coef_ == pytest.approx(whole.dual_coef_, abs=1e-6)


def test_pairs_that_rounding_defeats_are_left_to_the_linear_trainer(monkeypatch):
    X, y = blobs(3)
    X[y == 2] *= [1e9, 1e-6, 1]
    alone, train = [], by_features.train
    monkeypatch.setattr(by_features, "train", lambda *given: alone.append(1) or train(*given))
    assert SVM(1).fit(X, y).verify(X, y) and 0 < len(alone) < 15


@pytest.mark.parametrize("C", [1e2, 1e5, 1e9])
def test_verify_agrees_where_the_penalty_magnifies_its_allowance(C):
    X, y = make_blobs(90, 250, centers=3, center_box=(-1, 1), random_state=0)
    assert SVM(C).fit(X.round(), y).verify(X.round(), y)


def test_a_hard_margin_and_the_threads():
    X, y = make_blobs(300, 8, centers=12, random_state=0)
    one, two = (SVM(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)
    assert one.verify(X, y) and one.score(X, y) == 1


@pytest.mark.parametrize("is_regression", [False, True])
def test_wide_rows_are_generated_until_none_is_missing(is_regression, monkeypatch):
    X = np.random.default_rng(0).normal(size=(900, 200))
    y = X[:, :5].sum(axis=1)
    dual = Dual(np.sign(y).astype(int), 1.0)
    if is_regression:
        dual = Dual(np.repeat([1, -1], len(y)), 1.0, np.append(y, -y) - 0.5)
    expected = by_features.train(X, dual).objective
    monkeypatch.setattr(by_features, "train", refuse)
    machine = Trainer.suited_to(Kernel("linear"), X).train(X, dual)
    assert machine.objective == pytest.approx(expected, rel=2e-8) and machine.gap <= 1e-8


def solved(kernel, offset=0.0):
    """Two problems on the same eight rows."""
    X = np.random.default_rng(0).normal(size=(8, 2)) + offset
    signs = np.append(np.resize([1, -1], 8), np.repeat([1, -1], 4))
    gram = Gram.of(kernel, X, signs[:8], 1, lambda: None)
    batch = Batch(Dual(signs, 5.0), np.arange(16) % 8, np.array([0, 8, 16]))
    fits, values = batches.solve(gram, batch, 1e-8, True, lambda: None), np.zeros(16)
    values[fits.support] = fits.values
    return X, gram, batch, values, fits.intercepts


@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("rbf", 0.5)], ids=lambda it: it.name)
def test_a_fault_fails_its_own_problem_alone(kernel):
    _, gram, batch, values, levels = solved(kernel)

    def passes(values=values, levels=levels, **changes):
        changed = replace(batch, dual=batch.dual._replace(**changes))
        with np.errstate(all="ignore"):
            return (gram.measure(changed, values, levels)[1] <= 1e-8).tolist()

    is_first = np.arange(16) < 8
    assert passes() == [True, True]
    for factor in (np.nan, np.inf, -1, 0, 0.999, 1.001):
        with np.errstate(invalid="ignore"):
            assert passes(values * np.where(is_first, factor, 1)) == [False, True]
    for shift in (np.nan, np.inf, 1e-3):
        assert passes(levels=np.add(levels, [0, shift])) == [True, False]
    assert passes(targets=np.where(is_first, np.nan, 1)) == [False, True]
    assert passes(penalties=np.where(is_first, 5, 4.999)) == [True, False]
    assert passes(total=1e-3) == passes(total=100.0) == [False, False]


@pytest.mark.parametrize("offset", [0, 1e3, 1e6])
@pytest.mark.parametrize("noise", [0, 1e-13, 1e-6])
def test_the_gap_is_no_less_than_in_rationals(noise, offset):
    X, gram, batch, values, levels = solved(Kernel("linear"), offset)
    values *= 1 - noise * np.random.default_rng(1).random(16)
    _, gaps, normals = gram.measure(batch, values, levels)
    exact = np.vectorize(Fraction, otypes=[object])
    for k, part in enumerate((slice(8), slice(8, 16))):
        rows, w, b, signs = exact(X), exact(normals[k]), exact(values[part]), batch.dual.signs[part]
        primal = w @ w / 2 + 5 * np.maximum(1 - signs * (rows @ w + Fraction(levels[k])), 0).sum()
        surplus = b.sum()
        side = signs == (1 if surplus > 0 else -1)
        b[side] *= 1 - surplus / b[side].sum()
        dual = abs(b).sum() - (b @ rows) @ (b @ rows) / 2
        assert 1 - dual / primal <= gaps[k] and (offset or gaps[k] < 1e-8 + 100 * noise)
