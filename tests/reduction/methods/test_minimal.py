import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import linprog

import psvopt
from tests.families import LP_BACKENDS, integer_sets

# Three points level with each other as decimals, though not as floats; a copy; the other class.
X = np.array([[0, 0.1], [0.1, 0.2], [0.2, 0.3], [0, 0.1], [1, 0]])
Y = [0, 0, 0, 0, 1]


def is_implied(Z, row):
    least = linprog(row, A_ub=-Z, b_ub=-np.ones(len(Z)), bounds=(None, None))
    return least.status == 0 and least.fun > 1 - 1e-9


@given(integer_sets())
def test_every_row_follows_from_the_kept_ones_and_none_of_those_from_the_rest(data):
    X, y = data
    Z = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(len(X))])
    kept = psvopt.reduce(X, y, "minimal").indices
    assert all(is_implied(Z[kept], row) for row in Z)
    assert not any(is_implied(Z[kept[kept != i]], Z[i]) for i in kept)
    assert not any((X[:i] == X[i]).all(axis=1).any() for i in kept)


@pytest.mark.parametrize("backend", [*LP_BACKENDS, "clarabel"])
def test_a_crowded_face_gives_its_corners_on_every_backend(backend):
    face = np.array([[i, j, 0] for i in range(4) for j in range(4)]) / 10
    kept = psvopt.reduce(np.vstack([face, [0, 0, 1]]), [0] * 16 + [1], "minimal", backend)
    assert list(kept.indices) == [0, 3, 12, 15, 16]
    assert kept.verify(exact=True)


def test_a_drop_is_explained_by_exact_weights():
    kept = psvopt.reduce(X, Y, "minimal")
    assert list(kept.indices) == [0, 2, 4]
    assert "1/2, 1/2" in str(kept.explain(1)) and sorted(kept.explain(1).rows) == [0, 2]
    assert "copy" in str(kept.explain(3))


def test_a_row_that_is_only_nearly_between_two_others_is_kept():
    near = X.copy()
    near[1, 1] = np.nextafter(0.2, 0)
    assert 1 in psvopt.reduce(near, Y, "minimal").indices


@pytest.mark.parametrize("method", ["minimal", "hull"])
def test_verify_misses_no_lost_row(method):
    kept = psvopt.reduce(X, Y, method)
    assert not replace(kept, indices=kept.indices[1:]).verify()


@pytest.mark.parametrize(
    "forgery",
    [
        {"kept": [0, 4]},
        {"combinations": {"rows": [1], "supports": [[0, 2]]}},
        {"combinations": {"rows": [1, 3], "supports": [[0, -1], [0, -1]]}},
        {"combinations": {"rows": [1, 3], "supports": [[0, 4], [0, -1]]}},
        {"kept": [0, 1, 4], "combinations": {"rows": [2, 3], "supports": [[0, 1], [0, -1]]}},
        {
            "kept": [2, 4],
            "combinations": {"rows": [0, 1, 3], "supports": [[3, -1], [0, 2], [0, -1]]},
        },
    ],
)
def test_a_proof_file_passes_until_it_is_forged(tmp_path, forgery):
    path = tmp_path / "proof.json"
    psvopt.write_proof(psvopt.reduce(X, Y, "minimal", exact=True), path)
    assert psvopt.check_proof((X, Y), path, exact=True)
    path.write_text(json.dumps(json.loads(path.read_text()) | forgery))
    assert "dropped" in psvopt.check_proof((X, Y), path).reason


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["close", "far", "thirds"])
def test_no_kept_row_is_a_combination_where_floats_can_hardly_tell(kind, seed):
    rows = np.random.default_rng(seed).integers(0, 5, (80, 3)).astype(float)
    if kind == "close":
        rows = np.vstack([rows[:40], (rows[:40] + 1e-9 * rows[40:]).round(9)])
    rows[:3] *= 1e9 if kind == "far" else 1
    rows /= 3 if kind == "thirds" else 1
    face = np.column_stack([rows, np.zeros(80)])  # every row of it is a PSV
    kept = psvopt.reduce(np.vstack([face, [0, 0, 0, 1]]), [0] * 80 + [1], "minimal")
    assert kept.verify()
    for i in kept.indices[:-1]:
        others = rows[np.setdiff1d(kept.indices[:-1], i)]
        problem = psvopt.formulations.hull_membership(others, rows[i])
        assert psvopt.solve(problem, exact=True).status == "infeasible"
