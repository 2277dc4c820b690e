"""A direction is left out only where it is exactly null."""

import json
from dataclasses import replace

import numpy as np
import pytest

import psvopt
from psvopt import formulations
from psvopt.backends import get_backend
from psvopt.data.class_pairs import ClassPair
from psvopt.data.monomials import Monomials
from psvopt.data.samples import as_samples
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.ranks import monomials_outrank
from psvopt.proofs.rows.reductions import monomials_fault
from psvopt.proofs.rows.spans import Span
from psvopt.reduction.engine import near_null
from psvopt.reduction.methods.psv import choose_linear
from psvopt.reduction.settings import Settings
from tests import oracle
from tests.families import slab
from tests.liars import Liar

E = 10**11
SIX_ROWS = [
    [0, -2 * E, -E, -3 * E, 3],
    [E, -2 * E, 3 * E, 0, E - 2],
    [2 * E, -E, -3 * E, 3 * E, 2 * E - 3],
    [E, 3 * E, -3 * E, 2 * E, E],
    [3 * E, 3 * E, -3 * E, 3 * E, 3 * E],
    [0, 3 * E, -E, E, 0],
]
SIX_LABELS = [-1, 1, -1, -1, -1, -1]


def with_sum(n=40):
    X, y = slab(n, 2)
    return np.column_stack([X, X[:, 0] / 3 + X[:, 1] / 7]), y


def nearly_flat(kind, seed):
    rng = np.random.default_rng(seed)
    grid, small = rng.integers(-3, 4, (2, 16, 3))
    U, y = rng.random((16, 3)), grid @ [1, 2, 3] > 0
    large = np.column_stack([grid * 1e14, grid[:, 0] * 1e14 + small[:, 0]])
    if kind == "but for one row":
        large[0, -1] += 1e14
    if kind in ("whole numbers", "but for one row"):
        return large, y
    if kind == "moved grid":
        return grid * 1e14 + small, y
    noise = 10 ** -rng.uniform(11.5, 14) * rng.normal(size=16) if kind == "noisy sum" else 0
    U = U.round(2) if kind == "sum of decimals" else U
    return np.column_stack([U, U.sum(axis=1) + noise]), U.sum(axis=1) > np.median(U.sum(axis=1))


@pytest.mark.parametrize("name", ["psv", "minimal", "hull"])
def test_large_whole_numbers_hide_no_direction(name):
    reduction = psvopt.reduce(SIX_ROWS, SIX_LABELS, name)
    assert reduction.indices.tolist() == list(range(6))
    assert reduction.lossless and reduction.verify()


@pytest.mark.parametrize(
    "kind",
    ["whole numbers", "but for one row", "moved grid", "sum", "noisy sum", "sum of decimals"],
)
def test_no_exact_psv_of_nearly_flat_rows_is_dropped(kind):
    dropped = 0
    for seed in range(4):
        X, y = nearly_flat(kind, seed)
        reduction, truth = psvopt.reduce(X, y), psvopt.reduce(X, y, exact=True)
        assert set(truth.indices) <= set(reduction.indices)
        assert reduction.verify()
        dropped += len(X) - len(reduction.indices)
    assert dropped


def test_the_rows_in_doubt_are_undecided_and_the_feature_is_named(tmp_path):
    X, y = with_sum(24)
    reduction, plain = psvopt.reduce(X, y), psvopt.reduce(X[:, :2], y)
    assert reduction.indices.tolist() == oracle.psvs(X, y)
    assert set(reduction.undecided) == set(reduction.indices) - set(plain.indices) != set()
    assert "up to rounding, but not exactly" in reduction.notes[0]
    assert reduction.verify(exact=True)
    psvopt.write_proof(reduction, tmp_path / "proof.json")
    assert psvopt.check_proof((X, y), tmp_path / "proof.json")
    for i in np.delete(np.arange(len(X)), reduction.undecided):
        assert psvopt.check(formulations.discardability(X, y, i), reduction.explain(i).certificate)


def test_too_many_rows_in_doubt_are_all_kept(monkeypatch):
    monkeypatch.setattr(near_null, "_MAX_WORK", 100)
    reduction = psvopt.reduce(*with_sum())
    assert len(reduction.indices) == 40 and reduction.verify()


def test_the_checker_refuses_a_proof_at_the_numerical_rank(tmp_path):
    X, y = with_sum()
    choice = choose_linear(as_samples(X, y), Settings(), exact_rank=False)
    forged = replace(psvopt.reduce(X, y), indices=choice.indices, _evidence=choice.evidence)
    assert "only up to rounding" in forged.verify().reason
    psvopt.write_proof(forged, tmp_path / "proof.json")
    assert "only up to rounding" in psvopt.check_proof((X, y), tmp_path / "proof.json").reason


@pytest.mark.parametrize(
    "extra",
    [
        lambda X, kinds: -X[:, :1],
        lambda X, kinds: kinds,
        lambda X, kinds: (kinds - kinds.mean(axis=0)) / kinds.std(axis=0),
        lambda X, kinds: np.column_stack([3 * kinds[:, 0] + 0.25 * kinds[:, 1], kinds]),
    ],
)
def test_an_exact_dependence_costs_no_row(extra):
    X, y = slab(3000, 2)
    kinds = np.eye(4)[np.where(np.arange(3000) == 1234, 3, np.arange(3000) % 3)]
    X = np.column_stack([X, extra(X, kinds)])
    reduction = psvopt.reduce(X, y)
    assert len(reduction.indices) < 60 and not len(reduction.undecided)
    assert reduction.verify() and "Null directions" in reduction.notes[0]


def test_one_row_that_breaks_a_dependence_by_its_last_digit_is_kept():
    X, y = slab(3000, 2)
    X, deep = np.column_stack([X, X[:, 0]]), abs(X - 0.2).sum(axis=1).argmin()
    X[deep, 2] = np.nextafter(X[deep, 2], 1)
    assert deep in psvopt.reduce(X, y).indices


def test_a_rank_is_not_taken_modulo_a_prime():
    X = np.array([[0.0], [1], [2**31 - 1], [2**31]])  # modulo 2^31 - 1, the square is x itself
    assert monomials_outrank(Monomials(2, False), X, 1)
    assert not monomials_outrank(Monomials(2, False), X[[0, 1, 1, 0]], 1)


def test_drops_on_short_numbers_hold_for_the_true_monomials():
    X = np.random.default_rng(0).normal(size=(2000, 2)).round(9)
    reduction = psvopt.reduce(X, (X**2).sum(axis=1) > 1, kernel="poly", degree=2, coef0=1)
    assert reduction.lossless and len(reduction.indices) < 100 and reduction.verify()


def test_a_tie_that_only_rounded_monomials_make_drops_no_psv():
    """Rows 1 to 3 lie on a circle, and row 0 misses it by 1 in a square of 2.5e19."""
    X = np.array([(5, 0), (3, 4), (3, -4), (0, 5), (1, 2)]) * 10**9 + np.eye(5, 2, 1, int)
    y, (a, b) = [1, 1, 1, 0, 1], X.T.astype(object)
    reduction = psvopt.reduce(X, y, kernel="poly", degree=2, coef0=0)
    assert 0 in oracle.psvs(np.column_stack([a * a, a * b, b * b]), y)
    assert 0 in reduction.indices or not reduction.lossless


def test_the_checker_works_out_the_true_monomials_of_a_drop():
    X = np.array([(5, 0), (3, 4), (3, -4), (0, 5), (1, 2)], float) * 10**9
    monomials, signs, none = Monomials(2, True), np.array([1, 1, 1, -1, 1]), np.zeros(0, int)
    span, kept = Span(np.arange(3), 0, np.zeros((3, 0))), np.arange(1, 5)
    proof = PairProof(X[0], span, none, X[:0], kept, np.array([0]), np.array([[1, 2, 3, -1]]))
    for miss in (0, 1):
        X[0, 1] = miss
        mapped = ClassPair((0, 1), (0, 1), monomials.of(X)[0], signs, np.arange(5))
        assert bool(monomials_fault(monomials, X, mapped, proof)) == miss


def test_monomials_that_one_row_makes_independent_are_not_lossless(tmp_path):
    X, y = slab(3000, 1)
    X, deep = np.column_stack([X, X]), int(abs(X[1::2] - 0.2).argmin()) * 2 + 1
    options = {"kernel": "poly", "degree": 2, "coef0": 1}
    assert psvopt.reduce(X, y, **options).lossless
    X[deep, 1] = np.nextafter(X[deep, 1], 1)
    reduction = psvopt.reduce(X, y, **options)
    assert not reduction.lossless
    contents = replace(reduction._evidence, lossless=True).stored(reduction.indices)
    header = {"format": "psvopt-proof", "version": 1}
    (tmp_path / "proof.json").write_text(json.dumps(header | contents, default=np.ndarray.tolist))
    assert "only if rounded" in psvopt.check_proof((X, y), tmp_path / "proof.json").reason


def test_a_gram_matrix_of_whole_numbers_hides_no_direction():
    X, y = np.column_stack([np.arange(-4, 5) * 10**7, np.arange(9) % 2]), np.arange(9) > 4
    with pytest.warns(UserWarning, match="no clear rank"):
        reduction = psvopt.reduce(X @ X.T, y, kernel="precomputed")
    assert len(reduction.undecided) == 9 and not reduction.lossless
    assert psvopt.reduce(X[:, :1] @ X.T[:1], y, kernel="precomputed").indices.tolist() == [4, 5]


@pytest.mark.parametrize("seed", range(8))
def test_verify_exactly_asks_no_backend_and_agrees_with_an_exact_reduction(seed):
    grid = np.random.default_rng(seed).integers(-3, 4, (14, 2))
    X, y, calls = grid / 3, grid @ [1, 2] > 0, []
    reduction = psvopt.reduce(X, y, backend=Liar(lambda _, claim, __: calls.append(1) or claim))
    truth, proved = set(oracle.psvs(X, y)), set(reduction.indices) - set(reduction.undecided)
    calls.clear()
    assert bool(reduction.verify(exact=True)) == (proved <= truth <= set(reduction.indices))
    assert not calls


def test_verify_exactly_needs_no_lp_where_ties_are_exact(monkeypatch):
    X, y = slab(4000, 3)
    reductions = psvopt.reduce(X, y), psvopt.reduce(X.round(1), X.round(1).sum(axis=1) > 1.55)
    monkeypatch.delattr("psvopt.reduction.engine.exact.solve_exactly")
    for name in ("solve", "solve_many"):
        monkeypatch.setattr(type(get_backend("simplex")), name, None)
    assert all(reduction.verify(exact=True) for reduction in reductions)


def test_psvh_takes_a_column_that_is_a_rounded_sum():
    X = np.random.default_rng(0).normal(size=(100, 2))
    X, y = np.column_stack([X, X.sum(axis=1)]), X[:, 0] > 0
    assert np.array_equal(psvopt.reduce(X, y, "psvh").indices, psvopt.reduce(X, y).indices)
