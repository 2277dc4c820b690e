from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import psvopt
from psvopt import formulations
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import features
from psvopt.proofs.margins import gaps
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import gap_of
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import sums_of

FORMS = ["dense", "sparse", "kernel"]


def measure(machine, X, signs, costs):
    return gaps.measure(machine, X, Dual(signs, costs))


def case(form, hard=False):
    """Clarabel's optimum, as a machine."""
    rng = np.random.default_rng(0)
    signs = np.resize([1, -1], 40)
    X = rng.normal(size=(40, 3)) + (3 if hard else 0.5) * signs[:, None]
    costs = None if hard else rng.uniform(0.5, 2, 40)
    problem = (
        formulations.hard_margin(X, signs) if hard else formulations.soft_margin(X, signs, costs)
    )
    result = psvopt.solve(problem, "clarabel")
    alpha = result.dual("margin").clip(0, costs)
    support = np.flatnonzero(alpha > 1e-12)
    beta = (signs * alpha)[support]
    if form == "kernel":
        kernel = Kernel("poly", 1.0, 1)
        return Machine(kernel, support, X[support], beta, result["b"]), X, signs, costs
    machine = Machine(Kernel("linear"), support, X[:0], beta, result["b"], result["w"])
    return machine, sparse.csr_array(X) if form == "sparse" else X, signs, costs


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_an_optimum_passes_and_no_other_intercept(form, hard):
    machine, *data = case(form, hard)
    assert measure(machine, *data).verdict(1e-9)
    for shift in (1e-5, -1e-5, np.nan, np.inf):
        assert not measure(replace(machine, intercept=machine.intercept + shift), *data).verdict(
            1e-8
        )


@pytest.mark.parametrize("form", FORMS)
def test_a_changed_row_label_weight_or_multiplier_is_refused(form):
    machine, X, signs, costs = case(form)
    alpha = abs(machine.coefficients)
    inside = machine.support[alpha > costs[machine.support] - 1e-9]
    for i in range(len(signs)):
        only = np.arange(len(signs)) == i
        assert not measure(machine, X, np.where(only, -signs, signs), costs).verdict(1e-8)
        if i in machine.support:
            moved = sparse.diags_array(1 + 0.01 * only) @ X
            assert not measure(machine, moved, signs, costs).verdict(1e-8)
        for factor in (0.99, 1.01) if i in inside else ():
            assert not measure(machine, X, signs, np.where(only, factor, 1) * costs).verdict(1e-8)
    for k in range(len(alpha)):
        for factor in (0.9, 1.1, -1, np.nan, np.inf):
            changed = machine.coefficients * np.where(np.arange(len(alpha)) == k, factor, 1)
            assert not measure(replace(machine, coefficients=changed), X, signs, costs).verdict(
                1e-8
            )


@pytest.mark.parametrize("form", FORMS)
def test_a_malformed_machine_is_refused_with_the_reason(form):
    machine, X, signs, costs = case(form)
    for support in (machine.support[::-1], machine.support + 40, machine.support - 40):
        assert "rising order" in measure(replace(machine, support=support), X, signs, costs).reason
    assert "features" in measure(machine, X[:, :2], signs, costs).reason
    assert "penalty" in measure(machine, X, signs, costs[1:]).reason
    assert not measure(
        replace(machine, coefficients=0 * machine.coefficients), X, signs, costs
    ).verdict(0.5)


def test_nan_in_a_row_without_a_multiplier_never_passes():
    machine, X, signs, costs = case("dense")
    for value in (np.nan, np.inf, -np.inf):
        X[np.setdiff1d(np.arange(40), machine.support)[0], 0] = value
        assert not measure(machine, X, signs, costs).verdict(1.0)


def test_a_hard_margin_that_is_scaled_down_is_refused():
    machine, *data = case("dense", hard=True)
    half = replace(machine, normal=machine.normal / 2, intercept=machine.intercept / 2)
    assert measure(half, *data).relative == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(20))
def test_the_bounds_hold_in_rationals_at_any_scale_and_offset(seed):
    rng = np.random.default_rng(seed)
    scales, C = 10.0 ** rng.integers(-6, 10, 3), 10.0 ** rng.integers(-6, 9)
    X = scales * (np.tile(rng.normal(size=(6, 3)), (2, 1)) + 10.0 ** rng.integers(9, size=3))
    signs, w = np.repeat([1, -1], 6), rng.normal(size=3) / scales
    beta = signs * C * np.tile(rng.random(6), 2) * (1 - 1e-15 * rng.random(12))
    gap = gap_of(sums_of(X, Dual(signs, C), w, -w @ X[0], (np.arange(12), beta, None)), w)

    exact = np.vectorize(Fraction, [object])
    margins = signs * (exact(X) @ exact(w) + Fraction(-w @ X[0]))
    primal = exact(w) @ exact(w) / 2 + Fraction(C) * np.maximum(1 - margins, 0).sum()
    alpha = abs(exact(beta)).reshape(2, 6)
    alpha = (alpha * min(alpha.sum(axis=1)) / alpha.sum(axis=1)[:, None]).ravel()
    v = (signs * alpha) @ exact(X)
    dual = alpha.sum() - v @ v / 2
    assert primal <= gap.objective <= primal * (1 + 1e-12)
    assert dual - 1e-4 * max(abs(dual), alpha.sum()) <= gap.lower <= dual


def test_the_sums_of_chunks_add_up():
    machine, X, signs, costs = case("dense")
    parts = []
    for start in range(0, 50, 10):
        rows, own = slice(start, start + 10), machine.support // 10 == start // 10
        multipliers = machine.support[own] - start, machine.coefficients[own]
        model = machine.normal, machine.intercept
        parts.append(sums_of(X[rows], Dual(signs[rows], costs[rows]), *model, (*multipliers, None)))
    gap = gap_of(sum(parts[1:], parts[0]), machine.normal)
    assert gap.verdict(1e-9)
    assert gap.objective == pytest.approx(measure(machine, X, signs, costs).objective, rel=1e-12)


@pytest.mark.parametrize(("degree", "coef0"), [(1, 0), (2, 0), (3, 0), (1, 2), (3, 0.5)])
def test_a_polynomial_kernel_is_the_product_of_its_features(degree, coef0):
    X, kernel = np.random.default_rng(0).normal(size=(5, 3)), Kernel("poly", 0.7, degree, coef0)
    mapped = features(kernel, X)
    assert mapped @ mapped.T + coef0**degree == pytest.approx((0.7 * X @ X.T + coef0) ** degree)


@pytest.mark.parametrize("epsilon", [0, 0.1])
def test_the_objective_is_within_its_gap_of_the_models_own(epsilon):
    X = np.random.default_rng(0).normal(size=(30, 110))
    y, exact = 1e7 + X[:, 0], np.vectorize(Fraction, [object])
    svr = psvopt.SVR("linear", 1e-6, epsilon).fit(X, y)
    w, b = exact(svr.coef_[0]), Fraction(svr.intercept_[0])
    errors = np.maximum(abs(exact(y) - exact(X) @ w - b) - Fraction(epsilon), 0)
    primal = w @ w / 2 + Fraction(1e-6) * errors.sum()
    assert svr.objective_[0] * (1 - svr.gap_[0]) <= primal <= svr.objective_[0]


@pytest.mark.parametrize("C", [1e5, 1e8])
def test_so_is_that_of_a_kernel_whose_sums_cancel(C):
    rng, exact = np.random.default_rng(0), np.vectorize(Fraction, [object])
    X, signs = rng.integers(-9, 10, (40, 2)), np.resize([1, -1], 40)
    K = (X @ X.T / 64 + 1) ** 2
    svm = psvopt.SVM(C, "precomputed").fit(K, signs)
    sums = exact(K[:, svm.support_]) @ (b := exact(svm.dual_coef_[0]))
    slack = np.maximum(1 - signs * (sums + Fraction(svm.intercept_[0])), 0)
    primal = b @ sums[svm.support_] / 2 + Fraction(C) * slack.sum()
    assert svm.objective_[0] * (1 - svm.gap_[0]) <= primal <= svm.objective_[0]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_loss_that_underflows_does_not_make_the_model_zero_optimal(kernel):
    X = np.random.default_rng(0).normal(size=(30, 2))
    zero = psvopt.SVR(kernel, 1e-170, 0).fit(X, np.zeros(30))
    assert zero.verify(X, np.zeros(30)) and not zero.verify(X, 1e-170 * (X[:, 0] + 50))


def test_nor_does_a_mean_of_one_class_that_underflows():
    X, weights = np.array([[-1.0], [1.0]]), np.full(2, 1e-200)
    zero = Machine(Kernel("linear"), np.arange(2), X[:0], weights, 0.0, np.zeros(1))
    dual = Dual(np.ones(2, int), 2 * weights, 0.0, 1e-200)
    assert gaps.measure(zero, X, dual).verdict(1e-8)
    assert not gaps.measure(zero, 1e-200 * (X + 2), dual).verdict(1e-8)
