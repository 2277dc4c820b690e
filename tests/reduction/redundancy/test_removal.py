import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import ConvexHull

import psvopt
from benchmarks.families import halfspaces
from psvopt.reduction.redundancy import removal
from tests import oracle
from tests.liars import LIES, BatchLiar, Liar
from tests.shared import shared

INF = np.inf


def region(A, upper=None, lower=None, **bounds):
    return psvopt.Problem(
        np.zeros(np.shape(A)[1]), A, lower, upper, bounds.get("low"), bounds.get("high")
    )


def needed(problem, **options):
    """The kept rows of a removal that has passed its own check, with nothing undecided."""
    kept = psvopt.remove_redundant(problem, **options)
    verdict = kept.verify(options.get("exact", False))
    assert verdict, verdict.reason
    assert not len(kept.undecided)
    return kept.rows.tolist()


def tied_region(seed):
    """Small whole numbers, with equalities, ranges, bounds and multiples of rows."""
    rng = np.random.default_rng(seed)
    m, n = rng.integers(2, 9), rng.integers(1, 4)
    A, x = rng.integers(-2, 3, (m, n)), rng.integers(-1, 2, n)
    A[-1] = A[0] * rng.choice([1, 2, -3])
    lower = A @ x - rng.choice([0, 1, 2, INF, INF, INF, INF], m)
    upper = A @ x + rng.choice([-1, 0, 1, 2, INF], m, p=[0.04, 0.36, 0.3, 0.2, 0.1])
    low, high = x - rng.choice([0, 1, INF, INF], n), x + rng.choice([0, 2, INF, INF, INF], n)
    return region(A, upper, lower, low=low, high=high)


@pytest.mark.parametrize(
    ("options", "seeds"),
    [({}, range(60)), ({"exact": True}, range(120, 150)), ({"backend": "highs"}, range(160, 180))],
)
def test_small_regions_agree_with_the_oracle(options, seeds):
    empty = 0
    for problem in map(tied_region, seeds):
        kept = psvopt.remove_redundant(problem, **options)
        assert kept.verify() and kept.verify(exact=True) and not len(kept.undecided)
        assert kept.is_empty == (psvopt.solve(problem, "simplex").status == "infeasible")
        empty += kept.is_empty
        if kept.is_empty:  # any conflict will do, if it has no row to spare
            assert oracle.needed_rows(kept.problem) == list(range(len(kept.rows)))
        else:
            assert kept.rows.tolist() == oracle.needed_rows(problem)
    assert 0 < empty < len(seeds)


def test_single_lps_alone_agree_with_the_oracle(monkeypatch):
    monkeypatch.setattr(removal, "_WIDEST", 0)
    monkeypatch.setattr("psvopt.proofs.redundancy.sides._ALWAYS_DENSE", 0)
    for problem in map(tied_region, range(25)):
        kept = psvopt.remove_redundant(psvopt.Problem(**vars_of(problem)))
        assert kept.verify(exact=True)
        assert kept.is_empty or kept.rows.tolist() == oracle.needed_rows(problem)


def vars_of(problem):
    names = "c", "row_lower", "row_upper", "lower", "upper"
    return {name: getattr(problem, name) for name in names} | {"A": sparse.csr_array(problem.A)}


@pytest.mark.parametrize(("n", "d"), [(300, 2), (2000, 5), (40_000, 3)])
def test_the_facets_are_those_that_qhull_finds(n, d):
    A, b = halfspaces(n, d)
    facets = sorted(ConvexHull(A / b[:, None]).vertices)
    assert needed(region(A, b)) == needed(region(-A, lower=-b), n_jobs=1) == facets
    units = np.geomspace(1e-6, 1e6, d)
    assert needed(region(A * units, b + A @ np.full(d, 1e4))) == facets


def test_many_rows_in_a_flat_or_unbounded_region():
    A, b = halfspaces(5000, 3)
    facets = needed(region(A[:, :2], b))
    assert needed(region(A * [1, 1, 0], b)) == facets
    assert needed(region(A, b, low=[-INF, -INF, 0], high=[INF, INF, 0])) == facets
    flat = region(np.vstack([A, [0, 0, 1]]), [*b, 0], [*b - INF, 0])
    assert needed(flat) == [*facets, 5000]
    lying = np.flatnonzero(A[:, 0] > 0)
    hull = ConvexHull(np.vstack([A[lying] / b[lying, None], np.zeros(3)])).vertices
    assert needed(region(A[lying], b[lying])) == sorted(set(hull) - {len(lying)})


def test_a_cone_loses_the_rows_that_only_touch_its_apex():
    A = np.column_stack([halfspaces(150, 2)[0], -np.ones(150)])
    assert needed(region(np.vstack([A, A]), 0)) == sorted(ConvexHull(A[:, :2]).vertices)


def test_one_row_among_many_empties_the_region():
    A, b = halfspaces(5000, 3)
    b[4321] = -50
    kept = psvopt.remove_redundant(region(A, b))
    assert kept.is_empty and 4321 in kept.rows and len(kept.rows) <= 4
    assert kept.verify(exact=True) and "no feasible point" in kept.explain(kept.removed[0])


def test_of_rounded_multiples_and_sums_the_first_stays():
    A, b = halfspaces(200, 3)
    facets = needed(region(A, b))
    more = np.vstack([A, 3 * A, A[facets] + A[facets][::-1]])
    assert needed(region(more, [*b, *3 * b, *b[facets] + b[facets][::-1]])) == facets


def test_a_degenerate_polytope_keeps_its_facets_and_loses_what_touches_it():
    A = np.array([*product([1, -1], repeat=5), *np.eye(5), *np.eye(5) + np.eye(5)[::-1] * 0.5])
    assert needed(region(A[:-3], 1)) == list(range(32))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("A", "b", "rows"),
    [
        ([[1, 0], [0, 1], [1, 1]], [0.1, 0.2, 0.3], [0, 1]),
        ([[1, 0], [0, 1], [1, 1]], [1, 1, 2 - 1e-10], [0, 1, 2]),
        ([[1, 0], [0, 1], [1, 1]], [1, 1, np.nextafter(2, 0)], [0, 1, 2]),
        ([[1, 0], [1, 1e-14]], [1, 5], [0, 1]),
        ([[10**7, 10**7 + 1], [10**7 + 1, 10**7 + 2]], [0, 10**7], [0, 1]),
        ([[1], [1]], [1 + 1e-14, 1], [1]),
        ([[0, 0], [0, 0], [1, 1]], [0, 3, INF], []),
        ([[1], [0], [0]], [1, -1, -1], [1]),
        ([[1e-200], [2e-200]], [1, 1], [1]),
        ([[1], [1]], [1e30, 1], [1]),
        ([[1, 0], [0, 3], [9, 9]], [1e300, 1e300, 1], [0, 1, 2]),
        (np.zeros((0, 2)), [], []),
        (np.zeros((2, 0)), [1, 0], []),
    ],
)
def test_extreme_rows(A, b, rows, exact):
    assert needed(region(A, b), exact=exact) == rows


def test_crossed_sides_or_bounds_are_the_whole_conflict():
    assert needed(region([[1], [1], [1]], [5, 0, 0], [0, 1, 1])) == [1]
    assert needed(region([[1]], 5, low=1, high=0)) == []


def test_a_model_keeps_its_names_its_objective_and_its_optimum():
    model = psvopt.Model("plan")
    x = model.variable("x", 2, lower=0)
    model.require(x <= [4, 9], name="stock")
    model.require(x.sum() <= 6, name="hours")
    model.require(x.sum() >= -1, name="silly")
    model.maximize([3, 1] @ x - psvopt.sum_squares(x) / 10 + 1)
    kept = pickle.loads(pickle.dumps(psvopt.remove_redundant(model)))
    assert list(kept.problem.constraints) == ["stock[0]", "hours"]
    assert psvopt.solve(kept.problem).objective == pytest.approx(psvopt.solve(model).objective)
    assert kept.explain(1) == "stock[1] is removed: it follows from hours, the bounds."
    assert "would be feasible" in kept.explain(0) and "removed  stock[1], silly" in str(kept)
    with pytest.raises(psvopt.InputError, match="no row 4"):
        kept.explain(4)


def test_exact_refuses_what_floats_have_rounded():
    with pytest.raises(psvopt.InputError, match="1/3"):
        psvopt.remove_redundant(region([[1]], [Fraction(1, 3)]), exact=True)


@pytest.mark.parametrize("liar", [BatchLiar(), *map(Liar, LIES.values())])
def test_a_liar_removes_no_needed_row(liar):
    problem = region(*(part.round(1) for part in halfspaces(8, 2)))
    assert needed(problem, backend=liar) == oracle.needed_rows(problem)


def test_a_netlib_model_keeps_its_optimum():
    problem = psvopt.read_mps(shared("netlib", "sc50b.mps.gz"))
    kept = psvopt.remove_redundant(problem)
    assert kept.verify(exact=True) and not len(kept.undecided) and len(kept.removed)
    assert psvopt.solve(kept.problem).objective == pytest.approx(psvopt.solve(problem).objective)


def test_a_region_that_is_empty_by_a_last_digit_is_decided_and_passes_both_checks():
    A = np.array([[0, 1, 2], [2, -1, 2], [-1, 2, 1], [-1, -1, -2]]) / 10
    problem = region(A, [0.1, INF, 0.9, INF], [0.1, 0.30000000000000004, -0.1, -0.1])
    kept = psvopt.remove_redundant(problem, exact=True)
    assert kept.is_empty and not len(kept.undecided)
    assert kept.verify(exact=True) and kept.verify()


@pytest.mark.parametrize("seed", [63, 221, 236])
def test_a_point_that_had_to_be_completed_still_holds_once_other_rows_have_gone(seed):
    rng = np.random.default_rng(seed)
    A = 1e8 * rng.integers(-2, 3, (30, 4))
    problem = region(A, A @ rng.integers(-1, 2, 4) + rng.integers(0, 3, 30))
    assert psvopt.remove_redundant(problem).verify()
