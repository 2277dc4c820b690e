"""The problem that is proved is the one that was typed."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import psvopt
from psvopt._base.arrays import dense


def model_of(row, lower=0, upper=None):
    model = psvopt.Model()
    model.require(row(model.variable("x", 2, lower, upper)))
    return model


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    "row",
    [
        lambda x: x + 0.1 + 0.2 <= 0.3,
        lambda x: 0 * x + 0.1 == 0.3 - (0 * x + 0.2),
        lambda x: 3 * (x + 0.1) <= [0.3, np.inf],
        lambda x: (x + np.array([0.1, 0.2])).sum() <= 0.3,
        lambda x: (x + 0.1 + 0.2).between(0.3, 0.3),
        lambda x: (x + 1e9 + 0.1 + 0.2) / 10 <= 100000000.03,
    ],
)
def test_constants_on_both_sides_count_as_typed(row, exact):
    assert psvopt.solve(model_of(row), exact=exact).status == "optimal"


def test_random_decimals_give_the_numbers_that_fractions_give():
    rng = np.random.default_rng(0)
    for _ in range(50):
        wholes = [rng.integers(-999, 999, shape).astype(object) for shape in [(2, 2), 2, 2, 2]]
        A, a, b, c = exact = [it * Fraction(1, 10 ** int(rng.integers(4))) for it in wholes]
        F, f, g, h = (it.astype(float) for it in exact)
        problem = model_of(lambda x: F @ (f * x + g) + h * x <= h).build()  # noqa: B023
        assert dense(problem.A).tolist() == (A * a + np.diag(c)).astype(float).tolist()
        assert problem.row_upper.tolist() == (c - A @ b).astype(float).tolist()
        assert problem.rounded is None


@pytest.mark.parametrize(
    "row", [lambda x: x + (0.1 + 0.2) <= 0.3, lambda x: (x + (0.1 + 0.2)).between(-1, 0.3)]
)
def test_computed_constants_that_cancel_are_measured_against_their_size(row):
    result = psvopt.solve(model_of(row))
    assert (result.status, result.x.tolist()) == ("optimal", [0, 0])


def test_but_they_are_taken_exactly_for_an_exact_proof():
    assert (
        psvopt.solve(model_of(lambda x: x + (0.1 + 0.2) <= 0.3), exact=True).status == "infeasible"
    )


def test_large_whole_numbers_keep_their_difference():
    assert model_of(lambda x: x + 1e16 >= 1e16 + 2).build().row_lower.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (lambda: psvopt.Problem([1], [[3]], [1], upper=[Fraction(1, 3)]), "upper has 1/3"),
        (lambda: psvopt.Problem([1], [[1]], [2**53 + 1], upper=[2**53]), "9007199254740993"),
        (lambda: psvopt.Problem([Decimal("0.12345678901234567891")], lower=0), "c has 0.123"),
        (lambda: model_of(lambda x: x >= 0, upper=Fraction(1, 3)), "upper bound of 'x' has 1/3"),
        (lambda: model_of(lambda x: Fraction(2, 3) * x >= 1), "2/3"),
        (lambda: model_of(lambda x: [[1, Fraction(2, 7)]] @ x >= 1), "2/7"),
        (lambda: model_of(lambda x: abs(x - Fraction(2, 9)) <= 1), "2/9"),
        (lambda: model_of(lambda x: x.between(0, 2**60 + 1)), str(2**60 + 1)),
        (lambda: model_of(lambda x: x - 1e-20 >= 1), "constants -1e-20 and -1"),
    ],
)
def test_a_number_that_floats_change_is_refused_only_for_an_exact_proof(given, named):
    result = psvopt.solve(given())
    assert result.status == "optimal"
    with pytest.raises(psvopt.InputError, match=named):
        psvopt.solve(given(), exact=True)
    with pytest.raises(psvopt.InputError, match=named):
        psvopt.check(given(), result.certificate, exact=True)


def test_fractions_that_are_decimals_are_taken_exactly():
    model = psvopt.Model()
    x = model.variable("x", lower=Fraction(1, 10))
    model.minimize(Decimal("0.3") * x + 3 * x / 3)
    assert psvopt.solve(model, exact=True).exact_objective == Fraction(13, 100)


@pytest.mark.parametrize(
    ("row", "factor", "limit"),
    [
        (lambda x: x / 0.87 >= 1, 100 / 87, 1),
        (lambda x: (x + 1) / 0.87 >= 5, 100 / 87, 5 - 100 / 87),
        (lambda x: (49 * x - 4.9) / 49 >= 0, 1, 0.1),
        (lambda x: 0.3 * x / 3 >= 1, 0.1, 1),
    ],
)
def test_a_quotient_is_rounded_once_and_then_taken_exactly(row, factor, limit):
    model = psvopt.Model()
    x = model.variable("x")
    model.require(row(x))
    model.minimize(x)
    expected = Fraction(repr(limit)) / Fraction(repr(factor))
    assert psvopt.solve(model, exact=True).exact_objective == expected
