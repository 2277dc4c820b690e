"""What the lossless methods promise, against the hard-margin QP itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import psvopt
from psvopt import formulations
from tests.families import XOR, integer_sets, slab

LOSSLESS = ["psv", "minimal", "hull"]


def hard_margin(X, y):
    result = psvopt.solve(formulations.hard_margin(X, y))
    assert result.status == "optimal"
    return result.x


def future_rows(X, y, rng):
    """Rows labelled by some hyperplane of the version space, anywhere in the whole space."""
    region = formulations.version_space(X, y)
    costs = rng.random(len(y)) ** 8 @ region.A
    problem = psvopt.Problem(c=costs, A=region.A, row_lower=region.row_lower, lower=region.lower)
    u = psvopt.solve(problem).x
    points = np.round(X[rng.integers(len(X), size=6)] + rng.normal(size=(6, X.shape[1])), 1)
    levels = points @ u[:-1] + u[-1]
    return points[abs(levels) > 0.1], (levels[abs(levels) > 0.1] > 0).astype(int)


@given(integer_sets(), st.integers(0, 1000))
def test_the_methods_are_nested_and_give_the_same_svm_whatever_rows_come_later(data, seed):
    X, y = data
    new_X, new_y = future_rows(X, y, np.random.default_rng(seed))
    whole = hard_margin(np.vstack([X, new_X]), np.append(y, new_y))
    psv, minimal, hull = found = [psvopt.reduce(X, y, method) for method in LOSSLESS]
    assert all(kept.lossless and kept.verify() for kept in found)
    assert set(minimal.indices) <= set(psv.indices) <= set(hull.indices)
    for rows in map(list, {tuple(kept.indices) for kept in found}):
        few = hard_margin(np.vstack([X[rows], new_X]), np.append(y[rows], new_y))
        np.testing.assert_allclose(few, whole, rtol=1e-6, atol=1e-6)


@given(integer_sets(), st.booleans())
def test_a_witness_makes_its_row_a_support_vector(data, exact):
    X, y = data
    kept = psvopt.reduce(X, y, exact=exact)
    for i in kept.indices:
        point, label = kept.witness(i)
        assert label != y[i]
        # The SVM of the two points alone suits every row, so it is that of all.
        gap = (2 * y[i] - 1) * (X[i] - point)
        scores = (X - (X[i] + point) / 2) @ (2 * gap / (gap @ gap))
        assert ((2 * y - 1) * scores >= 1 - 1e-9).all()


def test_a_witness_among_several_classes_has_the_other_label():
    X, y = np.arange(6.0)[:, None], list("aabbcc")
    kept = psvopt.reduce(X, y)
    point, label = kept.witness(3, "c")
    assert label == "c" and 3 < point[0] <= 4
    assert kept.witness(2)[1] == "a"
    with pytest.raises(psvopt.InputError, match="discardable"):
        kept.witness(3, "a")


@pytest.mark.parametrize("method", LOSSLESS)
def test_inseparable_data_is_pointed_to_other_methods(method):
    with pytest.raises(psvopt.NotSeparableError, match='method="auto"'):
        psvopt.reduce(*XOR, method)


@pytest.mark.parametrize("method", LOSSLESS)
def test_rows_of_zero_weight_are_left_out_first(method):
    X, y = slab(80, 2)
    weights = np.arange(80) % 4
    y = np.where(weights == 0, -y, y)
    rows = np.flatnonzero(weights)
    kept = psvopt.reduce(X, y, method, sample_weight=weights)
    expected = rows[psvopt.reduce(X[rows], y[rows], method).indices]
    np.testing.assert_array_equal(kept.indices, expected)
    assert kept.verify() and "weight is zero" in str(kept.explain(0))
    assert [i for i in range(80) if kept.explain(i).kept] == list(expected)


def test_algorithm_4_calls_a_discardable_row_a_psv():
    """On the line, 0 is negative and 1, 2 and 3 are positive. The row at 2 is tested."""
    X, y = np.arange(4.0)[:, None], [-1, 1, 1, 1]
    problem = formulations.discardability(X, y, 2)
    # The standard form (27) has the variables w+, w-, omega and the slacks, which are the basis.
    A = np.column_stack([problem.A[:, 0], -problem.A[:, 0], problem.A[:, 1], np.eye(3)])
    costs, basis = np.array([0, 0, -1, 0, 0, 0]), [3, 4, 5]
    reduced_costs = costs - costs[basis] @ np.linalg.solve(A[:, basis], A)
    assert (reduced_costs < 0).any()  # from which Algorithm 4 concludes "unbounded"
    result = psvopt.solve(problem, exact=True)
    assert (result.status, result.objective) == ("optimal", 0)
    assert list(psvopt.reduce(X, y).indices) == [0, 1]
