import pickle

import numpy as np
import pytest
from hypothesis import given

import psvopt
from psvopt import formulations
from psvopt.data.class_pairs import class_pairs
from psvopt.data.samples import as_samples
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Deadline
from tests import oracle
from tests.families import LP_BACKENDS, XOR, integer_sets, slab
from tests.liars import LIES, Liar

every_backend = pytest.mark.parametrize("backend", LP_BACKENDS)


def separable(X, y, backend="simplex"):
    answer = psvopt.is_separable(X, y, backend)
    assert answer.certificate.status == ("unbounded" if answer else "optimal")
    assert psvopt.check(formulations.separability(X, y), answer.certificate)
    return bool(answer)


@every_backend
@given(integer_sets(separable=False))
def test_small_sets_agree_with_the_oracle(backend, data):
    X, y = data
    truth = oracle.is_separable(X, y)
    assert separable(X, y, backend) == separable(X + 1e7, y, backend) == truth
    assert separable(X * np.geomspace(1e-8, 1e8, X.shape[1]), y, backend) == truth


@every_backend
@pytest.mark.parametrize("offset", [1e7, 1e12, 4e15])
def test_offsets(backend, offset):
    assert not separable(XOR[0] + offset, XOR[1], backend)
    assert separable([[offset], [offset + 1]], [0, 1], backend)


def test_neighbouring_floats_are_separable():
    X = [[-3], [-2], [-1], [1], [np.nextafter(1, 2)]]
    assert separable(X, [0, 0, 0, 0, 1])
    assert {3, 4} <= set(psvopt.reduce(X, [0, 0, 0, 0, 1]).indices)
    assert psvopt.reduce(X, [0, 0, 0, 0, 1], exact=True).indices.tolist() == [3, 4]


@pytest.mark.parametrize(
    "options", [{}, {"backend": "highs"}, {"algorithm": "paper"}, {"exact": True}]
)
def test_one_wrong_label_among_many_is_found(options):
    X, y = slab(5000, 3)
    assert separable(X, y)
    y[4321] *= -1
    assert not separable(X, y)
    with pytest.raises(psvopt.NotSeparableError, match="4321") as caught:
        psvopt.reduce(X, y, **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert len(error.rows) <= 5 and not oracle.is_separable(X[error.rows], y[error.rows])
    assert psvopt.check(formulations.separability(X, y), error.certificate)


@pytest.mark.parametrize("X", [[[1, 2], [0, 0], [1, 2]], [[1, 2], [1, 2], [1, 2]]])
def test_a_point_with_both_labels(X):
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X, [0, 0, 1])
    assert np.array(X)[caught.value.rows].tolist() == [[1, 2], [1, 2]]


def test_the_pair_of_classes_that_clashes_is_named():
    X, y = [[9], [0], [2], [1]], ["far", "even", "even", "odd"]
    answer = psvopt.is_separable(X, y)
    assert (bool(answer), answer.classes, answer.rows.tolist()) == (
        False,
        ("even", "odd"),
        [1, 2, 3],
    )


@pytest.mark.parametrize("lie", LIES)
def test_a_liar_changes_no_answer(lie):
    assert not separable(*XOR, Liar(LIES[lie]))
    assert separable(*slab(30, 2), Liar(LIES[lie]))


def test_a_separator_stops_at_its_deadline():
    (pair,) = class_pairs(as_samples([[0], [1], [2]], [0, 1, 0]))
    with pytest.raises(psvopt.UnprovedError):
        Separator(pair, Settings(), deadline=Deadline.after(0)).require()
