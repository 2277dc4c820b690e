import numpy as np
import pytest

from psvopt.proofs.margins.summaries import centroids
from psvopt.proofs.streams.ellipsoids import Ellipsoid, Region


def loss(X, codes, weights, model):
    return weights @ np.maximum(1 - (2 * codes - 1) * (X @ model[:-1] + model[-1]), 0)


@pytest.mark.parametrize("outside_only", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_centroids_have_the_loss_of_their_rows_for_every_model_in_the_region(seed, outside_only):
    rng = np.random.default_rng(seed)
    X, codes, weights = rng.normal(size=(3000, 2)), rng.integers(2, size=3000), rng.random(3000)
    ellipsoid = Ellipsoid(rng.normal(size=3), rng.normal(size=(3, 3)) / 10, outside_only)
    region = Region(np.zeros(2), ("a", "b"), {(0, 1): ellipsoid})
    is_clear, marks = region.sides(X, codes)
    X, codes, weights = X[is_clear], codes[is_clear], weights[is_clear]
    means, totals, first = centroids(X, weights, codes, marks[is_clear])
    inside, differing = 0, 0
    for _ in range(200):
        model = rng.choice([0.5, 1, 1, 1, 3]) * (
            ellipsoid.centre + ellipsoid.axes @ rng.normal(size=3)
        )
        merged, whole = loss(means, codes[first], totals, model), loss(X, codes, weights, model)
        shift = rng.normal(size=2)
        is_in = region.contains(("a", "b"), model[:-1], model[-1] + model[:-1] @ shift, shift)
        assert is_in == region.contains(("b", "a"), -model[:-1], -model[-1], np.zeros(2))
        assert merged == pytest.approx(whole, abs=1e-9) or (merged < whole and not is_in)
        inside, differing = inside + is_in, differing + (merged < whole - 1e-9)
    assert inside > 3 and differing > 3


def test_a_region_holds_nothing_that_floats_cannot_place():
    def holds(axes, model, labels=(0, 1)):
        region = Region(np.zeros(1), (0, 1), {(0, 1): Ellipsoid(np.ones(2), np.array(axes, float))})
        return region.contains(labels, np.array(model[:1], float), model[1], np.zeros(1))

    assert holds(np.eye(2), [1, 1.5])
    assert not holds(np.eye(2), [1, 2])
    assert not holds(np.eye(2), [1, np.nan])
    assert not holds(np.eye(2), [1, 1], labels=(0, 2))
    assert not holds([[1, 1], [1, 1 + 1e-15]], [1, 1])
    assert not holds([[0, 0], [0, 1]], [1, 1])
