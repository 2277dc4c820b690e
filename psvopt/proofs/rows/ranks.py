"""Whether columns depend on others exactly, or only up to rounding.

However small a direction is, a row that sticks out along it is a PSV. So a proof may leave out only
the columns that the others determine exactly.
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._base.decimals import as_wholes
from psvopt._base.duplicates import distinct
from psvopt._base.rationals import Rationals, as_flint, independent_columns, rationals
from psvopt.data.monomials import Monomials

_EXACT_SUMS_BELOW = 2**53
_ROWS_AT_ONCE = 20_000


def inexact_columns(X: Floats, columns: Ints) -> Ints:
    """The columns outside `columns` that are not exactly affine functions of those."""
    if len(columns) == X.shape[1]:
        return columns[:0]
    others = np.delete(np.arange(X.shape[1]), columns)
    others = np.array([k for k in others if (X[:, k] != X[0, k]).any()], int)
    if not len(others):
        return others
    sample = rows = np.arange(0, len(X), len(X) // (2 * len(columns) + 20) + 1)
    rank = -1
    while True:  # until the rows show the whole rank of `columns`
        known = _with_ones(X[np.ix_(rows, columns)])
        basis = independent_columns(known.T)
        rows, used = rows[basis], columns[independent_columns(known[basis])[1:] - 1]
        breaches = _first_breaches(X, sample, rows, used, np.setdiff1d(columns, used))
        breaches = np.setdiff1d(breaches, [-1, *rows])
        if not len(breaches) or len(used) == rank:
            return others[_first_breaches(X, sample, rows, used, others) >= 0]
        rows, rank = np.append(rows, breaches), len(used)


def remainders(values: Floats, factors: Rationals) -> Floats:
    """``factors[0] + values @ factors[1:]``, worked out exactly and only then rounded."""
    if factors.tolist() in ([0, 1, -1], [0, -1, -1]):  # a copy, however long its numbers
        copied = values[:, 0] * int(factors[1]) - values[:, 1]
        if not copied.any():
            return copied
    wholes, places = as_wholes(values)
    if np.isfinite(places).all():
        scaled = factors / np.array([1, *(10 ** int(count) for count in places)], object)
        numerators, denominator = as_flint(scaled[None]).numer_denom()
        numbers = [int(number) for number in numerators.entries()]
        sizes = [1, *map(int, abs(wholes).max(axis=0))]
        terms = sum(abs(number) * size for number, size in zip(numbers, sizes, strict=True))
        if max(terms, int(denominator)) < _EXACT_SUMS_BELOW:
            return (numbers[0] + wholes @ np.array(numbers[1:], float)) / int(denominator)
    exact = (as_flint(_with_ones(values)) * as_flint(factors[:, None])).entries()
    # What would round to 0 becomes the smallest float instead.
    return np.array([(int(v.p) / int(v.q) or 5e-324) if v else 0.0 for v in exact])


def exact_monomials(X: Floats, factors: list[list[int]]) -> Rationals:
    values = rationals(X)
    return np.column_stack([values[:, columns].prod(axis=1) for columns in factors])


def monomials_outrank(monomials: Monomials, X: Floats, dimension: int) -> bool:
    """Whether the rows' exact monomials, which floats cannot hold, span more than that dimension.

    They do not if all rows satisfy the linear relations of some rows that span no more.
    """
    if dimension >= (count := monomials.count(X.shape[1])):
        return False
    factors, rows = [[], *monomials.factors(X.shape[1])], distinct(X)[0]
    rows = rows[:: len(rows) // (2 * count + 20) + 1]
    while True:
        basis, nullity = as_flint(exact_monomials(X[rows], factors)).numer_denom()[0].nullspace()
        if count - nullity > dimension:
            return True
        relations = np.array(basis.tolist(), object)[:, :nullity]
        used = np.flatnonzero(relations.any(axis=1))
        features = sorted({k for place in used for k in factors[place]})
        own = [[features.index(k) for k in factors[place]] for place in used]
        cases, relations = distinct(X[:, features])[0], as_flint(relations[used])
        for part in slices(len(cases), 1 + _ROWS_AT_ONCE // len(used)):
            levels = as_flint(exact_monomials(X[cases[part]][:, features], own)) * relations
            if len(breaches := cases[part][np.array(levels.tolist(), bool).any(axis=1)]):
                rows = np.append(rows, breaches[:count])
                break
        else:
            return False


def _first_breaches(X: Floats, sample: Ints, basis: Ints, used: Ints, targets: Ints) -> Ints:
    """For each target column, a row that breaks the relation which the rows `basis` fix, or -1."""
    known = as_flint(_with_ones(X[np.ix_(basis, used)]))
    fitted = known.solve(as_flint(rationals(X[np.ix_(basis, targets)]))).transpose().tolist()
    found, parts = np.full(len(targets), -1), [sample]
    if len(sample) < len(X):
        parts += np.array_split(np.arange(len(X)), 1 + len(X) // _ROWS_AT_ONCE)
    for t, (target, line) in enumerate(zip(targets, fitted, strict=True)):
        factors = np.array([*line, line[0] * 0 - 1], object)
        counts = np.append(True, factors[1:] != 0)
        values = X[:, np.append(used, target)[counts[1:]]]
        for rows in parts:
            breaches = np.flatnonzero(remainders(values[rows], factors[counts]))
            if len(breaches):
                found[t] = rows[breaches[0]]
                break
    return found


def _with_ones(block: Floats) -> Rationals:
    return rationals(np.column_stack([np.ones(len(block)), block]))
