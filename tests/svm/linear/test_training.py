import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_svmlight_file
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import psvopt
from psvopt import SVM
from psvopt.backends import get_backend
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.linear import interior, training, wide
from psvopt.svm.linear.interior import solve_interior
from psvopt.svm.linear.training import train
from tests.shared import shared
from tests.ties import objective, optimum, overlap, tied


def words(count, width, seed=0):
    """Counts of words, of which a few are common."""
    rng = np.random.default_rng(seed)
    places = np.repeat(np.arange(count), 12), (width ** rng.random(12 * count)).astype(int) - 1
    X = sparse.coo_array((np.ones(12 * count), places), (count, width)).tocsr()
    scores = X @ rng.normal(size=width) + rng.normal(size=count)
    return X, np.where(scores > np.median(scores), 1, -1)


@pytest.mark.parametrize("seed", range(40))
def test_it_is_the_optimum_of_clarabel_on_ties(seed):
    X, y, weights, C = tied(seed)
    svm, (w, _, best) = SVM(C).fit(X, y, weights), optimum(X, y, C * weights)
    assert svm.coef_[0] == pytest.approx(w, abs=1e-7)
    assert svm.objective_[0] == pytest.approx(best, rel=1e-9)
    returned = objective(X, 2 * y - 1, C * weights, svm.coef_[0], svm.intercept_[0])
    assert returned == pytest.approx(best, rel=1e-9)
    is_free = abs(svm.dual_coef_[0]) < C * weights[svm.support_]
    assert is_free.sum() <= X.shape[1] + 1


@pytest.mark.parametrize("form", [np.asarray, np.round, sparse.csr_array])
def test_a_band_gives_the_optimum_of_all_rows(form):
    X, signs = overlap(2500, 3)
    X, penalties = (
        form(X),
        np.random.default_rng(0).choice([0.5, 2, 1e4], 2500, p=[0.5, 0.499, 0.001]),
    )
    machine, (w, _, best) = train(X, Dual(signs, penalties)), optimum(X, signs, penalties)
    assert machine.normal == pytest.approx(w, abs=1e-7)
    assert machine.objective == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("C", [1e-6, 1, 1e8])
@pytest.mark.parametrize(("count", "width"), [(8, 20), (60, 6), (3000, 6)])
@pytest.mark.parametrize("kind", ["noisy", "apart", "whole numbers"])
def test_raw_columns_are_proved(kind, count, width, C):
    X, signs = overlap(count, width)
    X[:, 0] += 4 * signs * (kind == "apart")
    X = (X.round() if kind == "whole numbers" else X) * np.geomspace(1e9, 1e-6, width)
    stamps = 1.7e9 + np.arange(count)
    X = np.column_stack([X, stamps, X[:, 0], X[:, -1], np.full(count, 0.1)])
    svm = SVM(C).fit(X, signs)
    assert svm.gap_[0] <= 1e-8
    assert svm.verify(X, signs)
    if count < 100:
        exact = np.vectorize(Fraction, [object])
        w, b = exact(svm.coef_[0]), Fraction(svm.intercept_[0])
        assert objective(exact(X), signs, Fraction(C), w, b) == pytest.approx(
            svm.objective_[0], rel=1e-8
        )


@pytest.mark.parametrize("C", [None, 1e8])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_intercept_that_is_returned_is_the_one_that_is_proved(form, C):
    """At this offset the intercept's own rounding is more than the tolerance."""
    X, signs = np.array([[0, 0], [0.25, 1], [0.875, 0.5], [2, 3]]) + 1.7e9, [-1, -1, 1, 1]
    svm, exact = SVM(C).fit(form(X), signs), np.vectorize(Fraction, [object])
    margins = signs * (exact(X) @ exact(svm.coef_[0]) + Fraction(svm.intercept_[0]))
    assert float(margins.min()) == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("rare", [1, 500])
def test_a_rare_class_within_the_other_gives_no_normal_and_few_vectors(rare):
    X, signs = overlap(30_000, 4)[0], np.where(np.arange(30_000) < rare, 1, -1)
    X[:rare] /= 4
    machine = train(X, Dual(signs, 1.0))
    assert abs(machine.normal).max() < 1e-9
    assert (machine.intercept, machine.objective) == pytest.approx((-1, 2 * rare))
    assert len(machine.support) <= 2 * rare + 5


def test_interior_points_that_jam_start_again(monkeypatch):
    """Heavy centroids on a narrow margin can do that. Here the first start allows no step."""
    (X, signs), step, jammed = overlap(200, 3), interior.central_path.step, []

    def jamming(point, *rest):
        jammed[:] = jammed or [point]
        return (point, 0, 1.0) if point is jammed[0] else step(point, *rest)

    expected = train(X, Dual(signs, 1.0)).objective
    monkeypatch.setattr(interior.central_path, "step", jamming)
    assert train(X, Dual(signs, 1.0)).objective == pytest.approx(expected)


def test_the_unscaled_breast_cancer_set_has_a_hard_margin():
    X, y = load_breast_cancer(return_X_y=True)
    svm = SVM().fit(X, y)
    assert ((2 * y - 1) * svm.decision_function(X)).min() == pytest.approx(1, abs=1e-8)
    assert svm.objective_[0] == pytest.approx(292126013.4, rel=1e-8)


def test_a_hard_margin_on_many_rows_or_the_reason_why_not():
    X, signs = overlap(20_000, 3)
    with pytest.raises(psvopt.UnprovedError, match="no hyperplane"):
        train(X, Dual(signs, None))
    X[:, 0] = signs * abs(X[:, 0])
    assert (signs * train(X, Dual(signs, None)).scores(X)).min() == pytest.approx(1)


@pytest.mark.parametrize("C", [0.1, 1e6])
def test_wide_sparse_rows_give_the_dense_answer(C):
    X, signs = words(200, 700)
    X = sparse.hstack([X, 1.7e9 + 1e4 * np.arange(200)[:, None]], format="csr")
    dense = train(X.toarray(), Dual(signs, C))
    assert train(X, Dual(signs, C)).objective == pytest.approx(dense.objective, rel=2e-8)


@pytest.mark.parametrize("C", [1e-4, 1, 100, None])
def test_text_beside_a_large_column_gives_the_dense_answer(C, monkeypatch):
    if C != 1e-4:  # descent needs no help unless very few rows lie on the margin
        monkeypatch.delattr(wide, "_by_band")
    X, signs = words(250, 3000)
    X = sparse.hstack([X, 1e6 * np.arange(250)[:, None] % 7e6], format="csr")
    dense = train(X[:, X.sum(axis=0) > 0].toarray(), Dual(signs, C))
    assert train(X, Dual(signs, C)).objective == pytest.approx(dense.objective, rel=2e-8)


def test_where_descent_stalls_a_band_of_sparse_rows_will_do(monkeypatch):
    monkeypatch.setattr(wide, "MAX_TO_FACTOR", 1500)
    X, signs = words(4000, 20_000)
    numbers = 100 * np.random.default_rng(0).normal(size=(4000, 10)) + 10 * signs[:, None]
    X = sparse.hstack([X, numbers], format="csr")
    assert SVM(1e-5).fit(X, signs).verify(X, signs)


@pytest.mark.parametrize("shape", [(150, 600), (700, 510)])
@pytest.mark.parametrize("scaled", ["rows", "columns"])
def test_sparse_rows_of_any_scales_are_proved(shape, scaled):
    rng = np.random.default_rng(0)
    X = sparse.random_array(shape, density=0.02, rng=rng)
    scales = 10 ** rng.uniform(-6, 9, (shape[0], 1) if scaled == "rows" else shape[1])
    X, y = sparse.csr_array(X * scales), rng.integers(2, size=shape[0])
    assert SVM(1).fit(X, y).verify(X, y)


def test_rare_categories_leave_the_problems_small(monkeypatch):
    rng, sizes = np.random.default_rng(0), []
    chances = np.arange(1, 26) ** -3.0
    X = np.eye(25)[rng.choice(25, 40_000, p=chances / chances.sum())]
    X = scale(np.column_stack([X, rng.normal(size=(40_000, 3))]))
    signs = np.where(
        scale(X @ (rng.normal(size=28) * abs(X).mean(axis=0))) > rng.normal(size=40_000), 1, -1
    )
    monkeypatch.setattr(
        training,
        "solve_interior",
        lambda X, *rest, **named: sizes.append(len(X)) or solve_interior(X, *rest, **named),
    )
    assert train(X, Dual(signs, 100.0)).gap <= 1e-8
    assert 0 < sum(sizes) < 8000


def test_wide_sparse_rows_are_never_made_dense():
    X, signs = words(1000, 200_000)
    SVM(1).fit(X[:20], signs[:20])
    tracemalloc.start()
    try:
        svm = SVM(1).fit(X, signs)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 1000 * 200_000 / 20
    assert svm.verify(X, signs)


@pytest.mark.parametrize("backend", ["clarabel", "highs"])
def test_a_named_backend_solves_the_band(backend):
    solver, sizes = get_backend(backend), []

    class Watched(type(solver)):
        def solve(self, problem, *arguments, **options):
            sizes.append(problem.shape[0])
            return super().solve(problem, *arguments, **options)

    X, signs = overlap(5000, 2)
    assert train(X, Dual(signs, 1.0), backend=Watched()).normal == pytest.approx(
        train(X, Dual(signs, 1.0)).normal
    )
    assert 0 < max(sizes) < 1000


def test_a_polynomial_kernel_with_few_monomials_is_that_of_svc():
    X, signs = overlap(300, 2)
    options = {"C": 1, "kernel": "poly", "degree": 3, "coef0": 1}
    svm, svc = SVM(**options).fit(X, signs), SVC(**options, tol=1e-8).fit(X, signs)
    assert svm.gap_[0] <= 1e-8
    assert svm.decision_function(X) == pytest.approx(svc.decision_function(X), abs=1e-3)
    assert SVM(**options, gamma=1).fit(100 * X + 300, signs).gap_[0] <= 1e-8


def test_threads_and_a_start_do_not_change_the_answer():
    X, signs = overlap(120_000, 5)
    alone = train(X, Dual(signs, 1.0))
    assert train(X, Dual(signs, 1.0), threads=2).normal.tolist() == alone.normal.tolist()
    for C in (1e-5, 2.0):
        started = train(X, Dual(signs, 1.0), start=train(X, Dual(signs, C)))
        assert started.normal == pytest.approx(alone.normal, abs=1e-8)


def test_a_tolerance_that_floats_cannot_reach_is_an_error():
    with pytest.raises(psvopt.UnprovedError, match="above 1e-17"):
        SVM(1, tol=1e-17).fit(*overlap(50, 2))


def test_ijcnn1_has_its_known_optimum():
    X, y = load_svmlight_file(shared("classification", "ijcnn1.gz"))
    assert SVM(1).fit(X, y).objective_[0] == pytest.approx(8590.159910, rel=1e-9)
