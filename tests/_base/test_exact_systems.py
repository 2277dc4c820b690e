from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq_mat
from scipy import sparse

from psvopt._base.exact_systems import ExactSystem, basis_of
from psvopt._base.rationals import ExactMatrix, fractions, nearest_floats, objects, rationals
from psvopt._native.check_sums import allowances


def awkward_floats(rng, count):
    digits, exponents = rng.integers(1, 18, count), rng.integers(-30, 30, count)
    texts = map("{:.{}e}".format, rng.normal(size=count) * 10.0**exponents, digits - 1)
    edges = [0, 5e-324, 1e-310, 2.0**53, 2.0**53 + 2, 2.0**60, 1e22, 1e23, np.finfo(float).max]
    return np.array([*map(float, texts), *edges, *np.nextafter(10.0 ** np.arange(-9, 17), 0)])


def test_a_float_is_read_as_the_decimal_that_prints_it():
    values = awkward_floats(np.random.default_rng(0), 5000)
    assert fractions(rationals(values)).tolist() == [Fraction(repr(it)) for it in values.tolist()]
    assert (nearest_floats(rationals(values)) == values).all()


def test_only_numbers_of_twelve_digits_that_are_not_whole_may_move():
    values = awkward_floats(np.random.default_rng(1), 5000)
    for value, allowance in zip(values.tolist(), allowances(values, 0.0), strict=True):
        digits = next(k for k in range(1, 18) if float(f"{value:.{k - 1}e}") == value)
        unit = float(f"1e{int(f'{value:.{digits - 1}e}'.split('e')[1]) - digits + 1}")
        is_rounded = digits >= 12 and not (value % 1 == 0 and abs(value) <= 2**53)
        most = is_rounded * max(unit, 1e-14 * abs(value))
        assert 0.999 * most <= allowance <= most


def test_rounding_keeps_every_sign():
    huge = rationals(np.array([1e300]))[0] ** 2
    found = nearest_floats(objects([huge, -huge, 1 / huge, -1 / huge, 0 * huge]))
    assert found.tolist() == [np.inf, -np.inf, 5e-324, -5e-324, 0]


@pytest.mark.parametrize("seed", range(40))
def test_a_basis_has_the_rank_of_its_matrix_and_is_solved_exactly(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 70, 2)
    A = sparse.random_array((m, n), density=min(1, rng.uniform(1, 8) / n), rng=rng).toarray()
    A = [np.ceil(3 * A), np.round(A - 0.5 * (A > 0), 3), A * 10.0 ** rng.integers(-20, 20, (m, n))]
    A = np.vstack([A[seed % 3], -A[seed % 3][:3]])
    matrix, spare = ExactMatrix(A), (rng.random(len(A)) < 0.3, np.zeros(n, bool))
    rows, columns = basis_of(matrix, np.ones(n), *spare)
    assert len(rows) == fmpq_mat(*A.shape, matrix.dense().ravel().tolist()).rref()[1]
    basis, right = matrix.part(rows, columns), rationals(rng.normal(size=len(rows))) ** (1 + seed)
    assert (basis.dense().dot(ExactSystem(basis).solve(right)) == right).all()
