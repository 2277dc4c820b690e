import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt import InputError, Model, Problem
from psvopt.modeling.problem import altered


@pytest.mark.parametrize(
    ("given", "mask"),
    [(None, [0, 0]), (False, [0, 0]), (True, [1, 1]), ([1, 0], [1, 0]), ([False, True], [0, 1])],
)
def test_the_mask_is_a_frozen_array_that_survives_copies(given, mask):
    problem = Problem([1, 2], integer=given)
    copies = altered(problem, offset=1.0), dataclasses.replace(problem, offset=1)
    for each in (problem, *copies, pickle.loads(pickle.dumps(problem))):
        assert each.integer.dtype == bool
        assert each.integer.tolist() == mask
        assert each.has_integers is any(mask)
        assert not each.integer.flags.writeable
    assert problem.relaxed().integer.tolist() == [False, False]
    assert not problem.relaxed().has_integers


@pytest.mark.parametrize("given", [[0, 2], [0.5, 1], [np.nan, 1], [True], [[1, 0]], "yes"])
def test_what_is_no_mask_is_refused(given):
    with pytest.raises(InputError, match="integer"):
        Problem([1, 2], integer=given)


def test_the_mask_follows_a_change_of_width_or_refuses_it():
    assert altered(Problem([1]), c=np.ones(3)).integer.shape == (3,)
    with pytest.raises(InputError, match=r"'x\[0\]' is one"):
        altered(Problem([1], integer=True), c=np.ones(3))


def test_masks_go_by_label():
    whole = pd.Series({"b": True, "a": False})
    assert Problem(pd.Series({"a": 1, "b": 2}), integer=whole).integer.tolist() == [False, True]
    model = Model()
    model.variable("x", ["a", "b"], integer=whole)
    model.variable("y", (2, ["a", "b"]), binary=whole)
    problem = model.build()
    assert problem.integer.tolist() == [False, True] * 3
    assert problem.upper.tolist() == [np.inf, np.inf, np.inf, 1, np.inf, 1]
    with pytest.raises(InputError, match="'c'"):
        model.variable("z", ["a", "c"], integer=whole)
    assert model.build().shape == problem.shape


def test_a_binary_keeps_its_own_bounds_too_and_helpers_stay_continuous():
    model = Model()
    on = model.variable("on", 3, lower=[-5, 1, 0], upper=[7, 7, 0], binary=True)
    model.minimize(psvopt.absolute(on[0] - 0.5))
    problem = pickle.loads(pickle.dumps(model)).build()
    assert (problem.lower[:3].tolist(), problem.upper[:3].tolist()) == ([0, 1, 0], [1, 1, 0])
    assert problem.integer.tolist() == [True, True, True, False]
    assert "3 variables (3 integer)" in repr(model)
    assert "MILP" in repr(problem)
    assert str(model).splitlines()[-1].split() == ["integer", "on[0],", "on[1],", "on[2]"]


def test_remove_redundant_refuses_integers_but_takes_the_relaxation():
    problem = Problem([1], [[2], [1]], row_upper=[3, 4], integer=True)
    with pytest.raises(InputError, match=r"remove_redundant takes no integer .*relaxed\(\)"):
        psvopt.remove_redundant(problem)
    assert psvopt.remove_redundant(problem.relaxed()).rows.tolist() == [0]
