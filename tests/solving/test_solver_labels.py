"""A `Solver` takes labelled data by its labels."""

import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt._base.arrays import dense

S = pd.Series


@pytest.fixture
def solver():
    names = {"variables": ["wheat", "oats"], "constraints": ["land", "seed"]}
    return psvopt.Solver(psvopt.Problem([1, 1], [[1, 1], [1, 0]], None, [4, 3], 0, **names))


def test_a_series_updates_as_a_dict_does(solver):
    solver.update(c=S({"oats": 2, "wheat": 3}), row_upper=S({"seed": 7}))
    assert (solver.problem.c.tolist(), solver.problem.row_upper.tolist()) == ([3, 2], [4, 7])
    solver.update(c=S([5, 6]))
    assert solver.problem.c.tolist() == [5, 6]


def test_new_rows_and_columns_go_by_name(solver):
    solver.add_rows(S({"oats": 5}), upper=6, name="water")
    cuts = pd.DataFrame({"oats": [1, 2], "wheat": [3, 4]}, ["a", "b"])
    solver.add_rows(cuts, upper=S({"b": 9, "a": 8}))
    crops = pd.DataFrame({"rye": [7, 8], "hemp": [9, 0]}, ["water", "land"])
    solver.add_columns(S({"hemp": -1, "rye": -2}), crops, upper=S({"rye": 1, "hemp": 2}))
    problem = solver.problem
    assert dense(problem.A).T.tolist() == [
        [1, 1, 0, 3, 4],
        [1, 0, 5, 1, 2],
        [0, 0, 9, 0, 0],
        [8, 0, 7, 0, 0],
    ]
    assert problem.row_upper.tolist() == [4, 3, 6, 8, 9]
    assert (problem.c[2:].tolist(), problem.upper[2:].tolist()) == ([-1, -2], [2, 1])


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_a_mask_goes_by_name(solver, dtype):
    solver.remove_rows(S({"seed": True, "land": False}, dtype=dtype))
    solver.remove_columns(S({"oats": False, "wheat": True}, dtype=dtype))
    assert [*solver.problem.constraints, *solver.problem.variables] == ["land", "oats"]


def test_the_labels_of_one_block_serve_as_names():
    model = psvopt.Model()
    x = model.variable("x", ["a", "b"])
    model.require(x + model.variable("t") <= S({"a": 1, "b": 2}), name="cap")
    solver = psvopt.Solver(model)
    solver.add_rows(S({"b": 3, "a": 4}))
    solver.remove_rows(S({"b": False, "a": True}))
    assert dense(solver.problem.A).tolist() == [[0, 1, 1], [4, 3, 0]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.update(c=S({"oat": 2, "wheat": 3})), "nothing is named 'oat'"),
        (lambda s: s.update(c=S([2, 3], [1, 0])), "to_numpy"),
        (lambda s: s.update(c=S([2, 3], ["oats", "oats"])), "'oats' twice"),
        (lambda s: s.update(c={"oats": S({"wheat": 3})}), "a label for each entry"),
        (lambda s: s.add_rows(S({"land": 1, "seed": 1})), "nothing is named 'land'"),
        (lambda s: s.add_rows(np.eye(2), S({"a": 0, "b": 0}), S({"a": 1, "c": 1})), "lacks 'b'"),
        (lambda s: s.remove_rows(S({"land": True, "sea": False})), "nothing is named 'sea'"),
    ],
)
def test_labels_that_do_not_fit_are_refused(solver, change, cause):
    with pytest.raises(psvopt.InputError, match=cause):
        change(solver)
