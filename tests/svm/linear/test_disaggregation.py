import numpy as np

from psvopt.proofs.margins.dual import Dual
from psvopt.svm.linear.disaggregation import Band
from psvopt.svm.linear.table import Table


def table_of(X, signs):
    table = Table(X, Dual(signs, 1.0), np.zeros(2), 1)
    table.precisions = np.ones(2)
    return table


def test_chunks_that_replay_the_cuts_have_the_band_of_all_rows():
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(3000, 2)), rng.choice([-1, 1], 3000)
    band = Band(table_of(X, signs), room=100)
    band.widen(band.scored(np.array([1.0, 0, 0])))
    moved = band.scored(np.array([1.0, 0.3, 0]))
    violators = band.violators(moved.distances)
    band.widen(moved, violator_step=1)
    assert len(violators) and band.holds[violators].all()
    chunks = [Band(table_of(X[it], signs[it]), band.cuts) for it in np.split(np.arange(3000), 4)]
    assert np.array_equal(np.hstack([it.holds for it in chunks]), band.holds)
    assert np.array_equal(np.hstack([it.sides for it in chunks]), band.sides)


def test_a_whole_class_on_its_margin_does_not_flood_the_band():
    X, signs = np.random.default_rng(0).normal(size=(3000, 2)), np.repeat([-1, 1], [2900, 100])
    band = Band(table_of(X, signs), room=100)
    band.widen(band.scored(np.array([0, 0, -1.0])))
    assert 50 <= band.holds.sum() <= 100
