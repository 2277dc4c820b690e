"""The batch checks, against `check` on (18) itself and against forgeries."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings

import psvopt
from psvopt import formulations
from psvopt._native import check_drops
from psvopt.proofs.rows import screens
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.hyperplanes import check_keeps
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.spans import Span
from tests import oracle
from tests.families import blobs, integer_sets


def pair_of(X, y):
    return Pair.of(np.array(X, float), np.where(np.array(y) > 0, 1, -1), np.arange(len(X[0])))


@settings(max_examples=25)
@given(integer_sets())
def test_some_support_drops_a_row_just_when_it_is_discardable(data):
    X, y = data
    pair, psvs, size = pair_of(X, y), oracle.psvs(X, y), np.linalg.matrix_rank(X - X[0]) + 1
    supports = np.array(list(combinations(range(len(X)), size)))
    for i in range(len(X)):
        proved, weights = DropChecker(pair).check(np.full(len(supports), i), supports)
        assert proved.any() == (i not in psvs)
        for support, weight in zip(supports[proved][:3], weights[proved], strict=False):
            duals = np.zeros(len(X))
            duals[support] = weight / weight[y[support] != y[i]].sum()
            optimum = psvopt.Optimal(np.zeros(X.shape[1] + 1), np.delete(duals, i))
            assert psvopt.check(formulations.discardability(X, y, i), optimum)
            assert ExactPair(X, pair.signs).drop_weights(i, support[weight > 1e-12])


@settings(max_examples=25)
@given(integer_sets())
def test_a_normal_keeps_a_row_just_when_its_ray_passes_check(data):
    X, y = data
    pair, rows = pair_of(X, y), np.arange(len(X))
    normals = np.random.default_rng(0).integers(-2, 3, X.shape).astype(float)
    for i, proved in enumerate(check_keeps(pair, rows, normals, rows)):
        ray = psvopt.Unbounded(np.zeros(X.shape[1] + 1), [*pair.signs[i] * normals[i], 0.5])
        assert proved == bool(psvopt.check(formulations.discardability(X, y, i), ray))


@pytest.mark.parametrize(
    ("lift", "dropped"), [(0, False), (1e-15, False), (1e-4, True), (-1e-4, False)]
)
def test_a_tie_is_not_dropped_on_noise(lift, dropped):
    pair = pair_of([[0, 1], [2, 1], [1, 1 + lift], [1, -1]], [1, 1, 1, 0])
    assert DropChecker(pair).check(np.array([2]), np.array([[0, 1, 3]]))[0][0] == dropped


def test_a_row_just_outside_the_cone_is_not_dropped():
    pair = pair_of([[0, 0], [1, 1], [2, 2 + 1e-10], [5, 0]], [0, 1, 1, 1])
    assert not DropChecker(pair).check(np.array([2, 2]), np.array([[0, 1, 3], [0, 1, -1]]))[0].any()


def test_a_far_row_is_not_dropped_on_terms_that_cancel():
    pair = pair_of([[-2, -5, -4], [2, -5, -4], [2, -4, -5], [-3e8, -2e8, 2e8]], [0, 0, 1, 0])
    assert not DropChecker(pair).check(np.array([3]), np.array([[0, 1, 2]]))[0][0]


def near_miss(width, size, miss):
    """Whole numbers up to `size`, of which row 0 misses a face by about ``size ** (1 - width)``."""
    edges = size * np.eye(width - 1, width) - np.eye(width - 1, width, 1)
    row = edges.sum(axis=0) + miss * np.eye(width)[0]
    X = np.vstack([row, np.zeros(width), -edges, np.eye(width)[-1]])
    return X, np.array([1, 1, *[0] * (width - 1), 1])


@pytest.mark.parametrize("miss", [-1, 0, 1])
@pytest.mark.parametrize(("width", "size"), [(3, 10**8), (4, 90_000), (6, 1000), (9, 100)])
@pytest.mark.parametrize("divisor", [1, 100])
def test_whole_and_short_numbers_have_no_allowance(width, size, miss, divisor):
    X, y = near_miss(width, size, miss)
    face = np.arange(1, width + 1)[None]
    assert DropChecker(pair_of(X / divisor, y)).check(np.array([0]), face)[0][0] == (miss == 0)
    reduction = psvopt.reduce(X / divisor, y)
    assert reduction.verify() and (miss >= 0 or 0 in reduction.indices)


@pytest.mark.parametrize("miss", [-1, 0])
def test_a_rounded_column_buys_the_whole_ones_no_allowance(miss):
    X, y = near_miss(6, 1000, miss)
    X, y = np.vstack([X, np.random.default_rng(0).integers(1000, size=(9, 6))]), [*y, *[1] * 9]
    rounded = np.random.default_rng(0).random(len(X))
    rounded[0] = 6 * rounded[1] - rounded[2:7].sum()
    checker = DropChecker(pair_of(np.column_stack([X, rounded]), y))
    assert checker.check(np.array([0]), np.arange(1, 7)[None])[0][0] == (miss == 0)


@pytest.mark.parametrize("width", [2, 3, 5])
def test_what_the_compiled_check_proves_holds_in_rationals(width):
    rng, proved = np.random.default_rng(width), 0
    for size in 10 ** np.arange(0, 15, 2):
        X = rng.integers(-1, 2, (12, width)) * size + rng.integers(2, size=(12, width))
        checker = DropChecker(pair_of(X / 10, rng.integers(2, size=12)))
        cases = np.array([rng.permutation(12)[: width + 2] for _ in range(2000)])
        cases[::2, -1] = -1
        rows, supports = cases[:, 0].copy(), cases[:, 1:].copy()
        grades, weights = check_drops.grade(checker.pair, rows, supports, np.zeros(width, bool))
        holds = grades == check_drops.PROVED
        assert checker.check_exactly(rows[holds], np.where(weights > 0, supports, -1)[holds]).all()
        proved += holds.sum()
    assert proved > 50


@pytest.mark.parametrize(("miss", "dropped"), [(2e-15, True), (1e-13, False)])
def test_rounded_numbers_may_move_by_1e_14(miss, dropped):
    X = np.array([[1, 1], [2, 2], [3, 3 * (1 + miss)], [4, 1]]) / [7, 13]
    checker = DropChecker(pair_of(X, [0, 1, 1, 1]))
    assert checker.check(np.array([2]), np.array([[0, 1, 3]]))[0][0] == dropped


def test_an_index_beyond_the_rows_reaches_no_compiled_loop():
    pair = pair_of([[0], [1], [2]], [0, 1, 1])
    for rows, supports in ([3], [[0, 1]]), ([2], [[0, 3]]), ([-1], [[0, 1]]):
        with pytest.raises(IndexError):
            DropChecker(pair).check(np.array(rows), np.array(supports))
    with pytest.raises(IndexError):
        screens.unscreened(pair, [], np.array([3]))


@pytest.fixture(scope="module")
def screened():
    X, y = blobs(30_000, 3)
    reduction = psvopt.reduce(X, y)
    return pair_of(X, y), reduction, reduction._evidence.proofs[0, 1]


def test_screens_prove_most_rows_and_no_psv(screened):
    pair, reduction, proof = screened
    checked_screens = [screens.check_screen(pair, screen) for screen in proof.screens]
    left = screens.unscreened(pair, checked_screens, np.arange(len(pair.X)))
    assert len(left) < len(pair.X) / 10
    assert set(reduction.indices) <= set(left)


@pytest.mark.parametrize(
    "forge",
    [
        lambda s: replace(s, duals=s.duals * 0),
        lambda s: replace(s, duals=s.duals / 1.2),
        lambda s: replace(s, duals=-s.duals),
        lambda s: replace(s, duals=s.duals * np.nan),
        lambda s: replace(s, supports=s.supports[::-1]),
        lambda s: replace(s, transform=s.transform / 1.2),
        lambda s: replace(s, transform=s.transform * [1, 1, 0]),
        lambda s: replace(s, centre_rows=s.centre_rows[:1]),
        lambda s: replace(s, centre_rows=np.arange(100)),
    ],
)
def test_a_forged_screen_drops_no_psv(screened, forge):
    pair, reduction, proof = screened
    checked_screens = [
        checked_screen
        for s in proof.screens
        if (checked_screen := screens.check_screen(pair, forge(s)))
    ]
    assert (
        screens.unscreened(pair, checked_screens, reduction.indices).tolist()
        == reduction.indices.tolist()
    )


@pytest.mark.parametrize(
    ("forge", "fault"),
    [
        (lambda p: replace(p, psvs=p.psvs[1:], normals=p.normals[1:]), "is dropped"),
        (lambda p: replace(p, supports=np.roll(p.supports, 1, axis=0)), "is dropped"),
        (lambda p: replace(p, screens=()), "is dropped"),
        (lambda p: replace(p, normals=-p.normals), "called a PSV"),
        (lambda p: replace(p, normals=p.normals * np.nan), "called a PSV"),
        (lambda p: replace(p, separator=-p.separator), "own side"),
        (lambda p: replace(p, span=Span(np.arange(2), 0, np.zeros((2, 1)))), "depend on others"),
    ],
)
def test_verify_refuses_a_changed_proof(screened, forge, fault):
    _, reduction, proof = screened
    evidence = replace(reduction._evidence, proofs={(0, 1): forge(proof)})
    assert fault in replace(reduction, _evidence=evidence).verify().reason


def test_verify_refuses_changed_indices(screened):
    reduction = screened[1]
    verdict = replace(reduction, indices=reduction.indices[1:]).verify()
    assert verdict.reason == f"row {reduction.indices[0]} is dropped without a proof"
