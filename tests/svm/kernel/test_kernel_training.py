import _thread
import gc
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.svm import SVC

import psvopt
from psvopt import SVM, formulations
from psvopt.data.kernels import Kernel
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.kernel import batches, shrinking, working_sets
from psvopt.svm.kernel.dual import KernelDual, Memory
from psvopt.svm.training import Trainer


def moons(count):
    return make_moons(count, noise=0.3, random_state=0)


@pytest.fixture
def small_steps(monkeypatch):
    """So that little data takes many bands and working sets."""
    monkeypatch.setattr(batches, "MAX_ROWS", 0)
    monkeypatch.setattr(shrinking, "_FIRST_ROWS", 60)
    monkeypatch.setattr(working_sets, "_WHOLE", 50)
    monkeypatch.setattr(working_sets, "_MIN_NEW", 16)
    monkeypatch.setattr(working_sets, "_MAX_NEW", 32)


def bounds_by_definition(svm, K, y, penalties):
    """The primal and the dual value, from the public attributes alone."""
    signs, beta = 2.0 * y - 1, svm.dual_coef_[0]
    scores = K[:, svm.support_] @ beta
    square = beta @ scores[svm.support_]
    assert abs(beta.sum()) < 1e-9 * abs(beta).sum()
    assert (beta * signs[svm.support_] > 0).all() and (abs(beta) <= penalties[svm.support_]).all()
    slack = np.maximum(1 - signs * (scores + svm.intercept_[0]), 0)
    return square / 2 + penalties @ slack, abs(beta).sum() - square / 2


@pytest.mark.parametrize("tol", [None, 1e-8])
@pytest.mark.parametrize("C", [1e-4, 1, 300])
def test_the_gap_is_the_one_that_is_claimed(C, tol, small_steps):
    X, y = moons(700)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    svm = SVM(C, "rbf", gamma=2, tol=tol).fit(X, y, weights)
    primal, dual = bounds_by_definition(svm, rbf_kernel(X, gamma=2), y, C * weights)
    assert svm.objective_[0] == pytest.approx(primal, rel=1e-9)
    assert (primal - dual) / primal - 1e-12 <= svm.gap_[0] <= (tol or 1e-4)


@pytest.mark.parametrize("count", [300, 2200])
@pytest.mark.parametrize("is_spoilt", [False, True])
def test_what_a_path_remembers_never_changes_an_optimum(count, is_spoilt):
    (X, y), kernel, memory, machine = moons(count), Kernel("rbf", gamma=2.0), Memory(), None
    trainer = Trainer(kernel, False, 1e-6, polishes=False, memory=memory)
    for C in (0.1, 1.0, 30.0):
        machine = trainer.train(X, Dual(2 * y - 1, C), machine)
        optimum = SVM(C, "rbf", gamma=2, tol=1e-8).fit(X, y).objective_[0]
        assert machine.objective == pytest.approx(optimum, rel=1e-6)
        assert memory.sums + machine.intercept == pytest.approx(machine.scores(X))
        memory.sums += is_spoilt * X[:, 0]


@pytest.mark.parametrize("seed", range(12))
def test_rows_rich_in_ties_have_the_optimum_of_clarabel(seed):
    rng = np.random.default_rng(seed)
    X, y, C = rng.integers(3, size=(30, 2)), np.arange(30) % 2, 10.0 ** rng.integers(-2, 4)
    values, vectors = np.linalg.eigh(rbf_kernel(X, gamma=0.5))
    features = vectors[:, values > 1e-12] * np.sqrt(values[values > 1e-12])
    expected = psvopt.solve(formulations.soft_margin(features, 2 * y - 1, C), "clarabel").objective
    assert SVM(C, "rbf", gamma=0.5).fit(X, y).objective_[0] == pytest.approx(expected, rel=1e-7)


def test_more_free_multipliers_than_a_working_set_holds(small_steps, monkeypatch):
    monkeypatch.setattr(working_sets, "MAX_WORKING_ROWS", 128)
    X, y = moons(500)
    svm = SVM(10, "rbf", gamma=200).fit(X, y)
    assert (abs(svm.dual_coef_) < 10).sum() > 300
    assert svm.decision_function(X) == pytest.approx(
        SVC(C=10, gamma=200).fit(X, y).decision_function(X), abs=5e-3
    )


@pytest.mark.parametrize(
    ("kernel", "width", "container"),
    [
        ("rbf", 150, np.asarray),
        ("rbf", 3000, sparse.csr_matrix),
        ("poly", 40, np.asarray),
        ("poly", 3000, sparse.csr_matrix),
        (laplacian_kernel, 5, np.asarray),
    ],
)
def test_wide_sparse_and_callable_kernels_give_the_model_of_svc(kernel, width, container):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(450, width)) * (rng.random((450, width)) < 30 / width)
    X, y = container(X), X.sum(axis=1) + rng.normal(size=450) > 0
    ours, theirs = (kind(C=2, kernel=kernel, coef0=1).fit(X, y) for kind in (SVM, SVC))
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=5e-3)
    assert ours.verify(X, y)


@pytest.mark.parametrize("C", [1e5, 1e8])
def test_a_huge_penalty_is_proved(C):
    X, y = moons(400)
    svm = SVM(C, "rbf", gamma=1).fit(X, y)
    primal, dual = bounds_by_definition(svm, rbf_kernel(X, gamma=1), y, np.full(len(y), C))
    assert primal - dual <= 1e-4 * primal


def test_a_huge_penalty_on_separable_rows_gives_the_hard_margin():
    X, y = make_moons(900, noise=0.05, random_state=0)
    soft, hard = (SVM(C, "rbf").fit(X, y) for C in (1e12, None))
    assert soft.objective_ == pytest.approx(hard.objective_, rel=1e-4)
    assert ((2 * y - 1) * hard.decision_function(X)).min() == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize(
    "options", [{"C": 1e18, "kernel": "rbf", "gamma": 0.01}, {"C": 1, "kernel": "precomputed"}]
)
def test_rounding_that_swamps_the_margin_is_named(options):
    X, y = moons(150)
    rows = (1e5 * X @ X.T + 1) ** 3 if options["kernel"] == "precomputed" else X
    with pytest.raises(psvopt.UnprovedError, match=r"rounding.*scale the features, lower C"):
        SVM(**options).fit(rows, y)


def test_a_kernel_that_is_indefinite_between_the_tested_rows_is_refused(monkeypatch):
    monkeypatch.setattr("psvopt.data.kernels._ROWS_TO_CHECK", 20)
    X, y = moons(200)
    K, rows = rbf_kernel(X, gamma=1), SVM(1, "rbf", gamma=1).fit(X, y).support_
    odd = rows[rows % 10 != 0]
    K[np.ix_(odd, odd)] = np.where(np.eye(len(odd)), 1, -0.4)
    with pytest.raises(psvopt.InputError, match="semidefinite"):
        SVM(1, "precomputed").fit(K, y)


def test_a_constant_hides_no_negative_eigenvalue_but_single_precision_may():
    X, y = moons(60)
    hidden = np.tanh(X @ X.T - 1) + 3e6
    for K in (hidden, hidden.round(2), np.float32(hidden)):
        with pytest.raises(psvopt.InputError, match="centred, it has the eigenvalue -"):
            SVM(0.01, "precomputed").fit(K, y)
    for K in (X @ X.T + 3e6, np.float32(X @ X.T + 3e3), np.float32(rbf_kernel(X, gamma=1e-5))):
        assert SVM(1, "precomputed").fit(K, y).verify(K, y)


def test_classes_that_overlap_are_refused_a_hard_margin_from_a_few_rows():
    rng, counts = np.random.default_rng(0), []
    kernel = Kernel(lambda A, B: counts.append(len(A) * len(B)) or rbf_kernel(A, B))
    X, signs = rng.normal(size=(9000, 3)), rng.choice([-1, 1], 9000)
    with pytest.raises(psvopt.UnprovedError, match="too narrow"):
        Trainer(kernel, False, 1e-4).train(X, Dual(signs, None))
    assert sum(counts) < 9000**2 / 10


def test_memory_is_far_below_rows_squared():
    X, y = make_moons(12_000, noise=0.15, random_state=0)
    SVM(1, "rbf").fit(X[:400], y[:400])
    tracemalloc.start()
    SVM(1, "rbf").fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(y) ** 2 / 10


def test_a_pair_s_rows_are_freed_without_the_garbage_collector(small_steps):
    gc.collect()
    gc.disable()
    try:
        SVM(1, "rbf").fit(moons(60)[0], np.arange(60) % 3)
        assert not any(type(it) is KernelDual for it in gc.get_objects())
    finally:
        gc.enable()


def test_the_time_limit_and_ctrl_c_end_a_long_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60_000, 5)), rng.integers(3, size=60_000)
    with pytest.raises(psvopt.UnprovedError, match="time ran out"):
        SVM(100, "rbf", time_limit=0.1).fit(X, y)
    threads, timer = threading.active_count(), threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        SVM(100, "rbf", n_jobs=2).fit(X, y)
    timer.join()
    assert threading.active_count() <= threads


def test_the_threads_do_not_change_the_model():
    X, y = moons(5000)
    one, two = (SVM(1, "rbf", n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)
