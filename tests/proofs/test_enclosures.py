"""The enclosure passes only what is an optimum in rationals, whatever it is given."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import psvopt
from psvopt import Optimal, Problem
from psvopt._native.check_enclosures import Enclosure
from psvopt.modeling.problem import altered
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.lp.enclosures import Kkt


def verdict_of(problem, sides, spoil=lambda inverse: inverse):
    """With the point of this active set, optimal or not."""
    kkt, n, sides = Kkt(problem), len(problem.c), np.array(sides)
    K, is_column = kkt.matrix.toarray(), np.arange(len(sides)) < n
    low, high = np.r_[problem.lower, problem.row_lower], np.r_[problem.upper, problem.row_upper]
    limits, members = np.where(sides < 0, low, high), np.flatnonzero((sides == 0) == is_column)
    z = np.where(is_column & (sides != 0), limits, 0)
    inverse = np.linalg.pinv(K[np.ix_(members, members)])
    for _ in range(3):
        z[members] += inverse @ (np.r_[-problem.sign * problem.c, limits[n:]] - K @ z)[members]
    certificate = Optimal(z[:n], -problem.sign * z[n:])
    enclosure = Enclosure(kkt.system, members, spoil(inverse), np.ones(len(z)))
    return kkt.verdict(problem, certificate, enclosure), certificate


@pytest.mark.parametrize("seed", range(2))
def test_of_all_active_sets_only_the_optimal_one_passes(seed):
    rng, sign = np.random.default_rng(seed), (-1) ** seed
    F, A, c = rng.normal(size=(3, 3)), rng.normal(size=(2, 3)), 3 * rng.normal(size=3)
    problem = Problem(c, A, -0.5, 0.5, -1, 1, sign * F @ F.T, maximize=sign < 0)
    tried = (verdict_of(problem, sides) for sides in product((-1, 0, 1), repeat=5))
    (passed,) = [certificate for verdict, certificate in tried if verdict]
    assert passed.x == pytest.approx(psvopt.solve(problem, exact=True).x, abs=1e-12)


def test_a_sign_that_only_the_floats_have_is_refused():
    """0.1 + 0.7 is below 0.7999999999999999 + 1e-16 in floats, and 0.8 in truth."""
    problem = Problem([-0.1, -0.7], [[1, 1]], row_upper=0.7999999999999999, Q=np.eye(2))
    assert problem.row_upper[0] >= 0.1 + 0.7
    assert not verdict_of(problem, [0, 0, 0])[0]
    assert verdict_of(replace(problem, row_upper=0.80000000001), [0, 0, 0])[0].proof == "exact"


def test_nothing_rests_on_the_inverse_or_on_an_earlier_problem():
    problem = Problem([-1, -1], [[1, 1]], 1, 1, Q=np.eye(2))
    verdict, certificate = verdict_of(problem, [0, 0, -1])
    assert verdict
    for factor in (0, -1, 0.4, np.nan):
        assert not verdict_of(problem, [0, 0, -1], lambda it, by=factor: by * it)[0]
    kkt = Kkt(problem)
    inverse = np.linalg.inv(kkt.matrix.toarray())
    enclosure = Enclosure(kkt.system, np.arange(3), inverse, np.ones(3))
    assert kkt.verdict(problem, certificate, enclosure)
    for change in ({"A": 2 * problem.A}, {"c": np.zeros(2)}, {"lower": np.ones(2)}):
        assert not kkt.verdict(altered(problem, **change), certificate, enclosure)
    with pytest.raises(Refusal, match="semidefinite"):
        Kkt(altered(problem, Q=np.array([[1.0, 2], [2, 1]])), kkt)


def test_rows_that_are_dependent_as_decimals_prove_nothing():
    problem = Problem([0, 0], [[0.1, 0.3], [0.3, 0.9]], [1, 3], [1, 3], Q=np.eye(2))
    assert not verdict_of(problem, [0, 0, -1, -1])[0]


@pytest.mark.parametrize(
    ("start", "proof"), [(2, "exact"), (np.nextafter(2, 3), "nearby"), (2.000001, None)]
)
def test_a_fixed_state_may_be_on_its_limit(start, proof):
    solver = psvopt.Solver(
        Problem([0, 0], [[1, 0], [1, -1]], [1, 0], [1, 0], None, [2, 9], np.eye(2))
    )
    solver.solve()
    solver.update(row_lower=[start, 0], row_upper=[start, 0])
    result = solver.solve()
    assert result.status == ("optimal" if proof else "infeasible")
    if proof:
        assert (result.proof, hasattr(result.certificate, "unrounded")) == (proof, False)
        assert psvopt.check(result.problem, result.certificate).proof == proof


def test_ties_at_plain_numbers_need_no_rationals():
    """A soft limit that is not met, and a trade that is too dear to make."""
    model = psvopt.Model()
    x, slack = model.variable("x", 3), model.variable("slack", lower=0)
    model.require(x.sum() <= 9 + slack)
    model.minimize(psvopt.sum_squares(x - [0.4, 1, 3]) + slack**2 + abs(x - 0.3).sum())
    result = psvopt.Solver(model).solve()
    assert (result.x.tolist(), result.proof, result._is_enclosed) == (
        [0.3, 0.5, 2.5, 0],
        "exact",
        True,
    )


def test_an_optimum_that_underflows_beside_a_large_one_passes_the_public_check():
    sides = [1, 5e-324]
    result = psvopt.Solver(Problem([0, 0], 3 * np.eye(2), sides, sides, Q=np.eye(2))).solve()
    assert (result.x[1], result._is_enclosed) == (0, True)
    assert psvopt.check(result.problem, result.certificate)
