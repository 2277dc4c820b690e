"""Data for the tests: generated families, and the public sets."""

import gzip

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

from benchmarks.families import blobs as blobs
from benchmarks.families import slab as slab
from tests.shared import shared

LP_BACKENDS = ["simplex", "highs", "glop"]
XOR = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])


def about(value, rel=1e-9, abs=1e-9):
    """For an objective, which is None unless there is an optimum."""
    return None if value is None else pytest.approx(value, rel=rel, abs=abs)


def uci_iris(*species):
    with gzip.open(shared("classification", "iris.data.gz"), "rt") as lines:
        rows = [line.strip().split(",") for line in lines if line.strip()[:-1]]
    rows = [row for row in rows if row[4].removeprefix("Iris-") in species]
    return np.array([row[:4] for row in rows], float), np.array([row[4] for row in rows])


def shuttle(*classes):
    table = np.loadtxt(shared("classification", "shuttle.trn.gz"))
    table = table[np.isin(table[:, -1], classes)]
    return table[:, :-1], table[:, -1]


@st.composite
def integer_sets(draw, separable=True):
    """Points of a small grid, so full of ties, with duplicates and needless columns."""
    d = draw(st.integers(1, 3))
    point = st.lists(st.integers(-3, 3), min_size=d, max_size=d)
    points = draw(st.lists(point, min_size=3, max_size=12 if separable else 7))
    X = np.array(points + draw(st.lists(st.sampled_from(points), max_size=2)), float)
    if separable:
        levels = X @ draw(point.filter(any))
        y = levels > draw(st.sampled_from(sorted(levels)))
    else:
        y = np.array(draw(st.lists(st.booleans(), min_size=len(X), max_size=len(X))))
    assume(y.any() and not y.all())
    if draw(st.booleans()):
        X = np.column_stack([np.full(len(X), 7.0), X])
    if draw(st.booleans()):
        X = np.column_stack([X, X[:, 0] - 2 * X[:, -1]])
    return X, y.astype(int)
