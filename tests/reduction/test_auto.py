import inspect
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import psvopt
from psvopt import InputError, Reducer
from psvopt.reduction.names import METHODS
from psvopt.reduction.settings import KEYWORDS, Settings
from tests.families import blobs

X, Y = blobs(60, 2)
NOISY = np.where(np.arange(60) % 7, Y, -Y)


@pytest.mark.parametrize(
    ("y", "options", "method"),
    [
        (Y, {}, "psv"),
        (Y, {"kernel": "poly", "degree": 2, "coef0": 1}, "psv"),
        (Y, {"C": 1.0}, "aggregate"),
        (Y, {"kernel": "rbf"}, "working-set"),
        (NOISY, {}, "aggregate"),
        (NOISY, {"C": (0.1, 1)}, "aggregate"),
        (NOISY, {"kernel": "poly", "degree": 1}, "working-set"),
    ],
)
def test_auto_gives_the_answer_of_the_method_that_it_names(y, options, method):
    found = psvopt.reduce(X, y, "auto", **options)
    assert found.method == method and found.verify()
    assert np.array_equal(found.X, psvopt.reduce(X, y, method, **options).X)


def test_a_reducer_remembers_that_no_c_was_given():
    for options, method in (({}, "psv"), ({"C": 1.0}, "aggregate")):
        reducer = Reducer("auto", **options)
        for copy in (clone(reducer), pickle.loads(pickle.dumps(reducer))):
            assert (copy.fit(X, Y).method_, copy.proved_) == (method, True)


def test_a_stream_goes_on_as_auto_began():
    assert Reducer("auto").partial_fit(X, Y).partial_fit(X, NOISY).method_ == "aggregate"
    assert Reducer("auto").fit(X, Y).partial_fit(X, Y).method_ == "psv"
    with pytest.warns(UserWarning, match="only with their weights") as caught:
        Reducer("auto").fit_resample(X, NOISY)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("options", [{}, {"kernel": "poly", "degree": 1, "sample_weight": 2}])
def test_a_clash_ends_with_a_call_that_works(options):
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X, NOISY, **options)
    call = str(caught.value).rpartition(": ")[2]
    found = eval(call, {"psvopt": psvopt, "X": X, "y": NOISY, **options})
    assert np.array_equal(found.weights, psvopt.reduce(X, NOISY, "auto", **options).weights)


@pytest.mark.parametrize(
    ("method", "C", "message"),
    [
        ("psv", (1, 2), "only aggregate takes a range"),
        ("aggregate", (2, 1), r"\(low, high\)"),
        ("aggregate", (1, 2, 3), r"\(low, high\)"),
        ("aggregate", (0, 1), "positive, finite"),
        ("auto", "1", "positive, finite"),
    ],
)
def test_a_bad_range_is_named(method, C, message):
    with pytest.raises(InputError, match=message):
        psvopt.reduce(X, Y, method, C=C)


@pytest.mark.filterwarnings("ignore:relabel")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_weights_and_a_promise(method):
    weights = 1.0 + np.arange(60) % 3
    found = psvopt.reduce(X, Y, method, sample_weight=weights, class_weight={1: 2})
    assert found.weights.shape == (len(found.y),) and found.promise.endswith(".")
    if method != "aggregate":
        own = (weights * np.where(Y == 1, 2, 1))[found.indices]
        assert np.array_equal(found.weights[: len(own)], own)
    assert ("heuristic" in found.promise) == (not found.verify())


def test_the_defaults_agree():
    for entry in (psvopt.reduce, Reducer):
        given = inspect.signature(entry).parameters
        assert all(given[name].default == getattr(Settings, name) for name in KEYWORDS)


def test_what_a_kernel_rules_out_is_named():
    with pytest.raises(psvopt.InputError, match="do without exact"):
        psvopt.reduce([[0], [1]], [0, 1], "auto", kernel="rbf", exact=True)
    with pytest.raises(psvopt.InputError, match="needs the linear kernel"):
        psvopt.reduce(sparse.eye_array(2), [0, 1], "aggregate", kernel="precomputed")
