import inspect
import pickle
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, load_svmlight_file, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

import psvopt
from psvopt import SVM, formulations
from psvopt._base import progress
from psvopt.data import grams
from psvopt.solving.caller import Caller
from tests.families import XOR, blobs, slab
from tests.shared import shared

IRIS = load_iris(return_X_y=True)


@pytest.mark.parametrize("backend", ["auto", "clarabel", "highs"])
def test_the_hard_margin_is_that_of_all_rows(backend):
    X, y = blobs(600, 3)
    svm, full = SVM(backend=backend).fit(X, y), psvopt.solve(formulations.hard_margin(X, y))
    assert svm.coef_[0] == pytest.approx(full["w"], rel=1e-8)
    assert svm.intercept_[0] == pytest.approx(full["b"], rel=1e-8)
    assert sorted(svm.support_) == np.flatnonzero(full.duals).tolist()
    (result,), (rows,) = svm.results_, svm.result_rows_
    assert psvopt.check(result.problem, result.certificate)
    assert rows.tolist() == sorted(svm.support_)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e6), (1e-6, 0), (1e6, 0)])
def test_units_and_offsets_do_not_matter(scale, offset):
    X, y = slab(2000, 3)
    plain, moved = SVM().fit(X, y), SVM().fit(scale * X + offset, y)
    assert moved.support_.tolist() == plain.support_.tolist()
    assert scale * moved.coef_ == pytest.approx(plain.coef_, rel=1e-5)


@pytest.mark.parametrize(("rows", "width"), [(1500, 15), (20, 300)])
def test_many_features(rows, width):
    X, y = blobs(rows, width)
    full = psvopt.solve(formulations.hard_margin(X, y))
    assert SVM().fit(X, y).coef_[0] == pytest.approx(full["w"], abs=1e-8)


@pytest.mark.parametrize("shape", ["ovr", "ovo"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_several_classes_and_weights_are_as_in_svc(kernel, shape):
    X, y = IRIS
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    options = {"C": 2, "kernel": kernel, "degree": 2, "class_weight": {0: 1, 1: 3, 2: 1}}
    svm = SVM(**options, decision_function_shape=shape).fit(X, y, weights)
    svc = SVC(**options, decision_function_shape=shape, tol=1e-8).fit(X, y, weights)
    assert svm.decision_function(X) == pytest.approx(svc.decision_function(X), abs=1e-3)
    assert (svm.predict(X) == svc.predict(X)).all()
    assert hasattr(svm, "coef_") == (kernel == "linear")


def test_the_attributes_are_laid_out_as_in_svc():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=90)
    X = rng.normal(size=(90, 2)) + 2 * np.eye(3, 2)[y]
    svm, svc = SVM(C=1).fit(X, y), SVC(kernel="linear", tol=1e-9).fit(X, y)
    for name in ("support_", "n_support_", "support_vectors_", "dual_coef_", "coef_", "intercept_"):
        assert getattr(svm, name) == pytest.approx(getattr(svc, name), abs=1e-4), name


def test_the_forms_of_a_kernel_agree():
    X, y = make_moons(400, noise=0.25, random_state=0)
    expected = SVC(gamma=1, tol=1e-8).fit(X, y).decision_function(X)
    K = rbf_kernel(X, gamma=1)
    for kernel, rows in (("rbf", X), ("precomputed", K), (lambda a, b: rbf_kernel(a, b, 1), X)):
        svm = SVM(1, kernel, gamma=1).fit(rows, y)
        assert svm.decision_function(rows) == pytest.approx(expected, abs=1e-4)
        assert len(svm.result_rows_[0]) < 200


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
def test_a_hard_margin_with_a_kernel(kernel):
    X, _ = blobs(500, 2)
    X = X[abs(X[:, 1] ** 2 - 1) > 0.3] / 5
    signs = np.sign(X[:, 1] ** 2 - 1 / 25)
    svm = SVM(kernel=kernel, degree=2, coef0=1, gamma=2).fit(X, signs)
    assert (signs * svm.decision_function(X)).min() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("padding", [0, 20])
def test_a_clash_names_the_users_rows_and_labels(padding):
    X = np.pad(np.vstack([[9, 9], XOR[0]]), ((0, 0), (0, padding)))
    with pytest.raises(psvopt.NotSeparableError) as caught:
        SVM().fit(X, list("baabb"), [0, 1, 1, 1, 1])
    assert (caught.value.rows.tolist(), caught.value.classes) == ([1, 2, 3, 4], ("a", "b"))


def test_a_class_of_zero_weight_is_left_out():
    X, y = IRIS
    svm = SVM().fit(X, y, y != 1)
    assert svm.classes_.tolist() == [0, 2]
    assert set(y[svm.support_]) == {0, 2}


def test_frames_sparse_rows_pickles_and_a_grid_search():
    X, y = IRIS
    expected = SVM(C=1).fit(X, y).decision_function(X)
    for rows in (pd.DataFrame(X, columns=list("abcd")), sparse.csr_array(X)):
        svm = pickle.loads(pickle.dumps(SVM(C=1).fit(rows, y)))
        assert svm.decision_function(rows) == pytest.approx(expected)
    assert GridSearchCV(SVM(), {"C": [1e-3, 1]}, cv=2).fit(X, y).best_params_ == {"C": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be"),
        ({"C": 1, "tol": 0}, "tol must be"),
        ({"C": 1, "n_jobs": 0}, "n_jobs must be"),
        ({"kernel": "cubic"}, "unknown kernel"),
        ({"backend": "glop"}, "cannot take"),
        ({"decision_function_shape": "x"}, "ovr or ovo"),
        ({"kernel": "precomputed"}, "square"),
        ({"kernel": lambda a, b: -a @ b.T}, "semidefinite"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(psvopt.InputError, match=message):
        SVM(**options).fit(*blobs(30, 2))


@pytest.mark.parametrize("backend", ["clarabel", "highs"])
def test_an_interval_of_intercepts_gives_its_middle(backend):
    svm = SVM(0.01, backend=backend).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert svm.intercept_ == pytest.approx([-0.12])
    ours, theirs = SVM(1e-3, "rbf", backend).fit(*IRIS), SVC(C=1e-3).fit(*IRIS)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)


def test_pairs_that_start_from_few_rows_give_the_model_of_svc():
    X, y = make_moons(900, noise=0.3, random_state=0)
    X[:3], y[:3] = 9 + X[:3], 2
    svm = SVM(1, "rbf").fit(X, y)
    assert (svm.predict(X) == SVC().fit(X, y).predict(X)).all()


def test_a_time_limit_ends_the_fit():
    with pytest.raises(psvopt.UnprovedError, match="time ran out"):
        SVM(1, time_limit=0).fit(*IRIS)
    with pytest.raises(psvopt.InputError, match="time_limit"):
        SVM(1, time_limit=-1).fit(*IRIS)


@pytest.mark.parametrize(("count", "width", "degree"), [(3000, 9, 4), (6000, 3, 40)])
def test_the_search_for_a_clash_keeps_the_time_limit(count, width, degree, monkeypatch):
    def fail(*arguments):
        raise psvopt.UnprovedError("no margin")

    def ask(self, problem, *arguments):
        limits.append(self.deadline.seconds_left())
        return real_ask(self, problem, *arguments)

    def factor(K):
        factored.append(len(K))
        return real_factor(K)

    rng, limits, factored = np.random.default_rng(0), [], []
    real_ask, real_factor = Caller.ask, grams.factor
    monkeypatch.setattr(SVM, "_train", fail)
    monkeypatch.setattr(Caller, "ask", ask)
    monkeypatch.setattr(grams, "factor", factor)
    with pytest.raises(psvopt.UnprovedError, match="no margin; give C"):
        svm = SVM(kernel="poly", degree=degree, coef0=1, time_limit=0.5, n_jobs=1)
        svm.fit(rng.normal(size=(count, width)), rng.integers(2, size=count))
    assert limits or factored
    assert max(limits, default=0) <= 0.5 and max(factored, default=0) < 1000


def test_a_clash_is_named_within_a_time_limit():
    with pytest.raises(psvopt.NotSeparableError, match="numerical rank"):
        SVM(kernel=lambda A, B: A @ B.T, time_limit=30).fit(*XOR)


def test_an_infinite_penalty_is_the_hard_margin():
    X, y = blobs(50, 2)
    assert SVM(np.inf).fit(X, y).coef_.tolist() == SVM().fit(X, y).coef_.tolist()


def test_a_clash_points_to_the_soft_margin():
    with pytest.raises(psvopt.NotSeparableError, match="give C"):
        SVM().fit(*XOR)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_verify_refuses_any_change(kernel):
    X, y = IRIS[0].copy(), IRIS[1]
    weights = 1.0 + np.arange(len(y)) % 3
    svm = SVM(1, kernel, degree=2).fit(X, y, weights)
    assert svm.verify(X, y, weights).residual == pytest.approx(svm.gap_.max(), abs=1e-12)
    inside = svm.support_[abs(svm.dual_coef_).max(axis=0).argmax()]
    is_inside, is_first = np.arange(len(y)) == inside, np.arange(len(y)) == 0
    assert 0 not in svm.support_
    for changed in (
        (X + is_inside[:, None], y, weights),
        (np.where(is_first[:, None], X[-1], X), y, weights),
        (X, np.where(is_first, 1, y), weights),
        (X, y + 1, weights),
        (X, y, weights * (1 - is_inside / 1.1)),
        (X[:-60], y[:-60], weights[:-60]),
        (X[:, :3], y, weights),
    ):
        assert not svm.verify(*changed)
    for name in ("dual_coef_", "intercept_"):
        other = pickle.loads(pickle.dumps(svm))
        setattr(other, name, getattr(svm, name) * 0.9)
        assert "for the classes 0 and 1" in other.verify(X, y, weights).reason


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_warm_start_ends_where_a_cold_one_does(kernel):
    X, y = make_moons(900, noise=0.3, random_state=0)
    warm = SVM(kernel=kernel, warm_start=True, tol=1e-8)
    for C, rows in ((1, ...), (30, ...), (0.1, ...), (0.1, slice(500)), (1, slice(None, None, -1))):
        found = warm.set_params(C=C).fit(X[rows], y[rows]).objective_
        assert found == pytest.approx(SVM(C, kernel, tol=1e-8).fit(X[rows], y[rows]).objective_)
    assert warm.fit(*IRIS).verify(*IRIS)


def test_a_warm_start_saves_work():
    X, y = make_moons(1500, noise=0.3, random_state=0)
    calls = []

    def kernel(A, B):
        calls.append(len(A) * len(B))
        return rbf_kernel(A, B)

    svm = SVM(1, kernel, warm_start=True).fit(X, y)
    coefficients, cold = svm.dual_coef_, sum(calls)
    np.testing.assert_array_equal(svm.fit(X, y).dual_coef_, coefficients)
    assert sum(calls) - cold < 0.8 * cold


@pytest.mark.parametrize("backend", ["auto", "clarabel"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "precomputed"])
def test_the_results_are_made_on_demand_and_have_the_objective(kernel, backend):
    X, y = IRIS
    rows = rbf_kernel(X) if kernel == "precomputed" else X
    svm = SVM(5, kernel, backend, degree=2).fit(rows, 2 - y).set_params(C=1).fit(rows, y, 1 + y)
    assert "results_" not in vars(svm)
    assert [result.objective for result in svm.results_] == pytest.approx(svm.objective_)
    assert all(psvopt.check(it.problem, it.certificate) for it in svm.results_)
    assert set(np.concatenate(svm.result_rows_)) == set(svm.support_)
    assert backend in ("auto", svm.results_[0].backend)


@pytest.mark.parametrize("kind", [SVM, psvopt.ReducedSVC])
def test_no_value_changes_on_its_way_in(kind):
    X, y, fit = np.arange(5.0)[:, None], [0, 0, 0, 1, 1], kind(C=1).fit
    hidden = np.ma.masked_equal(X, 1)
    for rows, labels, message in (
        (hidden, y, "NaN"),
        (X, np.ma.masked_equal([0, 0, 7, 1, 1], 7), "no label at row 2"),
        (X, [2**63, 2**63, 2**63 + 1, -1, -1], "would change the labels"),
        (X, [1, "1", 1, 0, 0], "would change the labels"),
        (X.astype(int) + 2**60, y, "cannot hold"),
        (pd.DataFrame({"x": X[:, 0], "colour": list("rgbrg")}), y, "colour.*get_dummies"),
    ):
        with pytest.raises(ValueError, match=message):
            fit(rows, labels)
    with pytest.raises(ValueError, match="NaN"):
        fit(X, y).predict(hidden)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_nanoseconds_that_lie_far_apart_are_rounded_with_a_warning(container):
    stamps = 1_700_000_000_000_000_001 + 10**12 * np.arange(6)[:, None]
    with pytest.warns(UserWarning, match="cannot hold.*rounded numbers"):
        svm = SVM(C=1).fit(container(stamps), [0, 0, 0, 1, 1, 1])
    assert svm.predict(container(stamps[3:4])).tolist() == [1]


def test_a_terminal_shows_the_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.001)
    SVM(1, "rbf").fit(*IRIS)
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress.Meter, "__call__", lambda *_, **__: time.sleep(0.3))
    SVM(1, "rbf").fit(*blobs(30, 2))
    assert "training:" in capsys.readouterr().err


@pytest.mark.parametrize("svm", [SVM(1, "rbf"), psvopt.SVMCV([1], "rbf", 2)])
def test_listing_or_showing_an_estimator_solves_nothing(svm, monkeypatch):
    solved, solve = [], psvopt.solve
    monkeypatch.setattr("psvopt.svm.quadratic.solve", lambda *it: solved.append(1) or solve(*it))
    svm.fit(*IRIS)
    assert "results_" in dir(svm) and "results_" in svm._repr_html_()
    assert repr(inspect.getmembers(svm)) and pickle.dumps(svm) and not solved
    assert svm.results_[-1] is svm.results_[1:][1] and len(solved) == 2
    assert len(pickle.loads(pickle.dumps(svm.results_))) == 3


@pytest.mark.parametrize("kind", [SVM, psvopt.SVMCV])
def test_one_job_is_one_thread_of_blas_too(kind):
    seen = set()

    def kernel(A, B):
        seen.update(it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas")
        return A @ B.T

    X, y = blobs(20, 2)
    with threadpool_limits(2):
        svm = kind(1, kernel, n_jobs=1).fit(X, y)
        assert svm.score(X, y) == 1 and svm.verify(X, y) and svm.decision_function(X).any()
    assert seen == {1}


def test_a_margin_too_narrow_for_floats_is_refused_without_a_reduction(monkeypatch):
    X, y = load_svmlight_file(shared("classification", "svmguide1.gz"))
    monkeypatch.delattr("psvopt.interfaces.estimators.hard_margins.space_of")
    with pytest.raises(psvopt.UnprovedError, match=r"too narrow.*C=1"):
        SVM(kernel="rbf").fit(X.toarray() / X.toarray().std(axis=0), y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_equal_rows_of_two_classes_have_no_rbf_margin(container):
    X = np.eye(200)[[*range(200), 7]]
    with pytest.raises(psvopt.NotSeparableError, match="C=1") as caught:
        SVM(kernel="rbf").fit(container(X), np.arange(201) % 2)
    assert caught.value.rows.tolist() == [7, 200]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"kernel": "poly", "degree": 1}, {"kernel": "rbf"}])
def test_a_model_that_gives_one_class_names_class_weight(options):
    X, y = np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) < 10
    with pytest.warns(UserWarning, match="False and True has w = 0.*class_weight") as caught:
        assert not SVM(1, gamma=0.01, **options).fit(X, y).predict(X).any()
    assert caught[0].filename == __file__
    assert SVM(1, gamma=0.01, class_weight="balanced", **options).fit(X, y).predict(X).any()
    SVM(1e-12, **options).fit(*blobs(2, 2, 1)[:1], [0, 1])


@pytest.mark.parametrize("odd", ["y", "sample_weight"])
def test_pandas_rows_never_meet_by_position(odd):
    X, weights = pd.DataFrame(IRIS[0], np.arange(150) * 3), np.linspace(0.1, 3, 150)
    given = {"y": pd.Series(IRIS[1], X.index), "sample_weight": pd.Series(weights, X.index)}
    svm, groups = SVM(1).fit(X, **given), pd.Series(np.arange(150) % 4, X.index)
    search = psvopt.SVMCV([1], cv=GroupKFold(2))
    for call in (
        lambda **it: SVM(1).fit(X, **it).coef_,
        lambda **it: svm.score(X, **it),
        lambda **it: svm.verify(X, **it).residual,
        lambda **it: search.fit(X, **it, groups=groups.reindex(it[odd].index)).scores_,
        lambda **it: psvopt.ReducedSVC().fit(X, **it).score(X, **it),
        lambda **it: psvopt.reduce(X, method="aggregate", **it).y,
        lambda **it: psvopt.Reducer("aggregate").partial_fit(X, **it).X_,
    ):
        shuffled = given[odd].sample(frac=1, random_state=0)
        np.testing.assert_array_equal(call(**given | {odd: shuffled}), call(**given))
        with pytest.raises(psvopt.InputError, match="labels of"):
            call(**given | {odd: given[odd].rename({0: 1})})
    assert GridSearchCV(svm, {"C": [1]}, error_score="raise").fit(X, **given).best_score_ > 0.9


@pytest.mark.parametrize("kind", [SVM, psvopt.ReducedSVC])
@pytest.mark.parametrize("names", [list("abcd"), [400, 500, 600, 700], [0, 1, 2, 3]])
def test_columns_in_another_order_are_refused(kind, names):
    X = pd.DataFrame(IRIS[0], columns=names)
    with pytest.raises(ValueError, match="order"):
        kind(C=1).fit(X, IRIS[1]).predict(X[names[::-1]])
