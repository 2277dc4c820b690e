import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import psvopt
from psvopt import formulations
from tests import oracle
from tests.families import LP_BACKENDS, blobs, integer_sets, shuttle, slab, uci_iris
from tests.liars import LIES, BatchLiar, Liar

every_backend = pytest.mark.parametrize("backend", LP_BACKENDS)
both_algorithms = pytest.mark.parametrize("algorithm", ["fast", "paper"])


def kept(X, y, **options):
    """The kept rows of a reduction that has passed its own check, with nothing undecided."""
    reduction = psvopt.reduce(X, y, **options)
    assert reduction.lossless and not len(reduction.undecided)
    assert reduction.verify(), reduction.verify().reason
    return reduction.indices.tolist()


def assert_explained(reduction, X, y, rows, exact=False):
    for i in rows:
        explanation = reduction.explain(i)
        assert explanation.kept == (i in reduction.indices)
        assert explanation.certificate.status == ("unbounded" if explanation.kept else "optimal")
        assert psvopt.check(formulations.discardability(X, y, i), explanation.certificate, exact)


@cache
def exact_psvs_of_iris(species):
    return kept(*uci_iris("setosa", species), exact=True)


@every_backend
@both_algorithms
@pytest.mark.parametrize(("species", "count"), [("versicolor", 37), ("virginica", 36)])
def test_uci_iris(species, count, backend, algorithm):
    X, y = uci_iris("setosa", species)
    rows = kept(X, y, backend=backend, algorithm=algorithm)
    assert len(rows) == count
    assert rows == exact_psvs_of_iris(species)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e7,
        lambda X: X * [1e-8, 1e8, 1 / 3, 1],
        lambda X: X @ np.random.default_rng(0).normal(size=(4, 4)) + 5,
        lambda X: np.column_stack([X, (X[:, 0] + X[:, 1]).round(1), (X[:, 2] / 4).round(3)]),
    ],
)
def test_the_ties_of_iris_survive_a_change_of_coordinates(change):
    X, y = uci_iris("setosa", "versicolor")
    assert kept(change(X), y) == kept(X, y)
    assert_explained(psvopt.reduce(change(X), y), change(X), y, range(100))


def test_shuttle():
    X, y = shuttle(1, 5)
    rows = kept(X, y)
    assert (len(rows), len(X)) == (600, 36_566)
    assert kept(X[::-1] + 1e7, y[::-1], random_state=1) == sorted(len(X) - 1 - np.array(rows))
    with pytest.raises(psvopt.NotSeparableError):
        psvopt.reduce(*shuttle(1, 4))


@every_backend
@both_algorithms
@settings(max_examples=30)
@given(integer_sets())
def test_small_sets_agree_with_the_oracle(backend, algorithm, data):
    assert kept(*data, backend=backend, algorithm=algorithm) == oracle.psvs(*data)


@pytest.mark.parametrize("exact", [False, True])
@given(integer_sets())
def test_every_row_has_a_certificate_of_18(exact, data):
    X, y = data[0] / 10, data[1]
    reduction = psvopt.reduce(X, y, exact=exact)
    assert reduction.indices.tolist() == oracle.psvs(X, y)
    assert reduction.verify(exact=True)
    assert_explained(reduction, X, y, range(len(X)), exact)


@every_backend
@given(integer_sets(), st.randoms(use_true_random=False))
def test_order_offset_and_scales_change_nothing(backend, data, random):
    X, y = data
    truth, order = oracle.psvs(X, y), np.array(random.sample(range(len(X)), len(X)))
    powers = np.array([random.randint(-8, 8) for _ in X.T])
    scaled = X * 10.0 ** np.maximum(powers, 0) / 10.0 ** np.maximum(-powers, 0)
    assert sorted(order[kept(X[order], y[order], backend=backend)]) == truth
    assert kept(X + 1e7, y, backend=backend) == truth
    assert kept(scaled, y, backend=backend) == truth


def grid(n, d, seed=0):
    X = np.random.default_rng(seed).integers(0, 12, (n, d)).astype(float)
    return X, X @ np.arange(1, d + 1) > 3 * d * (d + 1)


def heavy_tails(n, d, seed=0):
    X = np.random.default_rng(seed).lognormal(sigma=3, size=(n, d))
    return X, X[:, 0] > X[:, 1]


@pytest.mark.parametrize("family", [slab, blobs, grid, heavy_tails])
def test_batches_and_screens_keep_the_exact_set(family):
    X, y = family(3000, 3)
    truth = kept(X, y, exact=True)
    assert kept(X, y, n_jobs=1) == kept(X, y, n_jobs=3, random_state=5) == truth
    assert kept(X, y, backend="highs") == truth
    assert_explained(psvopt.reduce(X, y), X, y, [*truth[:5], *range(5)])


@pytest.mark.parametrize(("rows", "exact"), [(200_000, False), (5000, True)])
def test_every_copy_of_a_psv_is_kept(rows, exact):
    points, labels = grid(30, 2)
    picks = np.random.default_rng(0).integers(30, size=rows)
    truth = np.flatnonzero(np.isin(picks, oracle.psvs(points, labels)))
    assert kept(points[picks], labels[picks], exact=exact) == truth.tolist()


def test_a_feature_that_is_nonzero_in_one_row_makes_it_a_psv():
    X, y = blobs(3000, 2)
    before, rare = kept(X, y), np.zeros(len(X))
    rare[1234] = 1e-12
    assert 1234 not in before
    assert kept(np.column_stack([X, rare]), y) == sorted([*before, 1234])
    disguised = np.column_stack([X, X[:, 0] + 1e4 * rare])
    assert psvopt.reduce(disguised, y).indices.tolist() == sorted([*before, 1234])


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [1], [2], [1e9], [1e9 + 1], [1e9 + 2]], [0, 0, 0, 1, 1, 1]),
        ([[0], [1], [1 + 1e-12], [2]], [0, 0, 1, 1]),
        (
            [[0, 0], [1, 0], [0, 1], [3, 3], [4, 3], [3, 4], [5, 5], [1e12, 3.5]],
            [0, 0, 0, 1, 1, 1, 1, 1],
        ),
        ([[1e-200], [2e-200], [3e-200], [4e-200]], [0, 0, 1, 1]),
        ([[1e200], [2e200], [3e200], [4e200]], [0, 0, 1, 1]),
        ([[0, 0.1], [0.1, 0.2], [0.2, 0.3], [1, 0], [0, 1]], [0, 0, 0, 1, 0]),
        (np.eye(4, 9), [0, 1, 0, 1]),
    ],
)
@pytest.mark.parametrize("exact", [False, True])
def test_extreme_geometry(X, y, exact):
    assert kept(X, y, exact=exact) == oracle.psvs(X, y)


def test_a_margin_at_the_level_of_noise_is_kept_until_exact_mode_settles_it():
    X, y = [[0, 0], [2, 2], [1, 1 + 3e-9], [2, 0]], [1, 1, 1, 0]
    reduction = psvopt.reduce(X, y)
    assert (reduction.indices.tolist(), reduction.undecided.tolist()) == ([0, 1, 2, 3], [2])
    assert reduction.explain(2).kept and reduction.explain(2).certificate is None
    assert reduction.verify() and reduction.verify(exact=True)
    assert kept(X, y, exact=True) == [0, 1, 3]


@both_algorithms
@pytest.mark.parametrize("lie", LIES)
def test_a_liar_drops_no_psv(lie, algorithm):
    X, y = grid(16, 2)
    reduction = psvopt.reduce(X, y, backend=Liar(LIES[lie]), algorithm=algorithm)
    assert set(oracle.psvs(X, y)) <= set(reduction.indices)
    assert reduction.verify(exact=True)


def test_false_batches_drop_no_psv():
    X, y = blobs(1500, 2)
    assert kept(X, y, backend=BatchLiar()) == kept(X, y)


def test_several_classes_keep_what_any_pair_keeps():
    rng = np.random.default_rng(0)
    y = rng.choice(["a", "b", "c"], 45)
    X = rng.integers(0, 5, (45, 2)) + np.array(
        [{"a": [0, 0], "b": [9, 0], "c": [0, 9]}[c] for c in y]
    )
    reduction, truth = psvopt.reduce(X, y), set()
    for pair in ("ab", "ac", "bc"):
        rows = np.flatnonzero(np.isin(y, list(pair)))
        truth |= set(rows[oracle.psvs(X[rows], y[rows])])
        for position, i in enumerate(rows):
            explanation = reduction.explain(i, pair.replace(y[i], ""))
            problem = formulations.discardability(X[rows], y[rows], position)
            assert psvopt.check(problem, explanation.certificate)
    assert kept(X, y) == kept(X, y, exact=True) == sorted(truth)
    assert all(reduction.explain(i).certificate.status == "unbounded" for i in truth)


LINE = [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    "labels",
    [(0, 1), ("b", "a"), (True, False), (0.5, -2.5), (1, "1"), ((1, 2), (3, 4)), (b"x", b"y")],
)
def test_labels_are_any_values(labels):
    reduction = psvopt.reduce(LINE, [labels[0]] * 2 + [labels[1]] * 2)
    assert (reduction.indices.tolist(), reduction.y.tolist()) == ([1, 2], list(labels))


def test_rows_come_back_in_the_kind_of_container_that_they_came_in():
    frame = pd.DataFrame(
        {"size": [0, 1, 2, 3], "kind": pd.Categorical(list("aabb"))}, index=list("wxyz")
    )
    reduction = psvopt.reduce(frame[["size"]], frame["kind"])
    assert reduction.X.equals(frame[["size"]].loc[["x", "y"]])
    assert reduction.y.equals(frame["kind"].loc[["x", "y"]])
    assert psvopt.reduce(sparse.coo_matrix(LINE), [0, 0, 1, 1]).X.toarray().tolist() == [[1], [2]]
    assert psvopt.reduce(np.array(LINE, np.float32, order="F"), [0, 0, 1, 1]).X.dtype == np.float32
    assert pickle.loads(pickle.dumps(reduction)).verify()


def test_blas_is_limited_during_a_reduction_and_not_after_it():
    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    psvopt.reduce(LINE, [0, 0, 1, 1])
    during = set()
    with threadpool_limits(2):
        before = limits()
        psvopt.reduce(*slab(500, 4), progress=lambda *_: during.update(limits()))
        assert 1 in during and limits() == before


def test_progress_reaches_the_end():
    reports = []
    psvopt.reduce(*slab(5000, 4), progress=lambda done, total: reports.append((done, total)))
    assert len(reports) > 2 and reports[-1] == (5000, 5000)


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], [0, 1], {}, "NaN at row 1, column 1"),
        (sparse.csr_array([[0, np.inf], [2, 0]]), [0, 1], {}, "infinity at row 0, column 1"),
        (pd.DataFrame({"a": [0, 1], "b": [None, 2.0]}), [0, 1], {}, r"row 0, column 1 \(b\)"),
        (pd.DataFrame({"a": [0, 1], "b": [1, "two"]}), [0, 1], {}, "'two' at row 1, column 1"),
        ([[0, 1], [2]], [0, 1], {}, "row 1 has 1 values"),
        (np.array(LINE) + 2**60, [0, 0, 1, 1], {}, "row 1, column 0, which a float cannot hold"),
        (pd.DataFrame({"a": [0.5, 1], "t": [2**60, 2**60 + 1]}), [0, 1], {}, "row 1, column 1"),
        (np.array(LINE) * 1e-310, [0, 0, 1, 1], {}, "too small or too large"),
        ([0, 1], [0, 1], {}, "two dimensions"),
        (LINE, [0, 1], {}, "4 rows, but y has 2"),
        ([], [], {}, "no rows"),
        (LINE, ["a"] * 4, {}, "only one class, 'a'"),
        (LINE, [0, 0, np.nan, 1], {}, "no label at row 2"),
        (LINE, ["a", None, "b", "b"], {}, "no label at row 1"),
        (LINE, [0, 0, 1, 1], {"backend": "gurobi"}, "simplex, highs, glop"),
        (LINE, [0, 0, 1, 1], {"method": "best"}, "choose from psv"),
        (LINE, [0, 0, 1, 1], {"algorithm": "slow"}, "fast, paper"),
        (LINE, [0, 0, 1, 1], {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_named(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        psvopt.reduce(X, y, **options)
