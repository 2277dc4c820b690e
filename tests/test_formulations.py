import numpy as np
import pytest

import psvopt
from psvopt import formulations
from psvopt._base.arrays import dense

X, Y = [[0.1, 0.0], [0.3, 1.0], [2.0, 2.0]], ["a", "a", "b"]


def test_18_has_the_differences_as_they_were_typed():
    problem = formulations.discardability(X, Y, 1)
    assert problem.A.tolist() == [[0.2, 1, 0], [1.7, 1, 1]]
    assert list(problem.variables) == ["w[0]", "w[1]", "omega"]
    assert (problem.c.tolist(), problem.maximize) == ([0, 0, 1], True)
    assert (problem.row_upper.tolist(), problem.lower.tolist()) == ([0, 0], [-np.inf, -np.inf, 0])


def test_20_and_8_have_a_row_for_each_point():
    signed = [[-0.1, 0, -1], [-0.3, -1, -1], [2, 2, 1]]
    assert formulations.separability(X, Y).A.tolist() == [[*row, -1] for row in signed]
    hard = formulations.hard_margin(X, Y)
    assert (hard.A.tolist(), hard.row_lower.tolist()) == (signed, [1, 1, 1])
    assert dense(hard.Q).diagonal().tolist() == [1, 1, 0]


def test_26_trades_slack_for_margin():
    result = psvopt.solve(formulations.soft_margin([[-1], [1]], [0, 1], C=0.25))
    assert result["w"] == pytest.approx([0.5])
    assert result["slack"].sum() == pytest.approx(1)


def test_25_with_the_linear_kernel_agrees_with_18():
    rows = np.array([[0, 0], [1, 0], [0, 1], [-1, -1], [2, 2], [3, 1], [4, 4]])
    y = rows.sum(axis=1) > 2
    statuses = [
        [psvopt.solve(build(data, y, i)).status for i in range(len(y))]
        for build, data in (
            (formulations.discardability, rows),
            (formulations.kernel_discardability, rows @ rows.T),
        )
    ]
    assert statuses[0] == statuses[1]
    assert set(statuses[0]) == {"optimal", "unbounded"}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: formulations.discardability(X, Y, 3), "no row 3"),
        (lambda: formulations.separability(X, [1, 2, 3]), "two classes"),
        (lambda: formulations.kernel_discardability(X, Y, 0), "square"),
        (lambda: formulations.soft_margin(X, Y, 0), "C must be a positive"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(psvopt.InputError, match=message):
        build()
