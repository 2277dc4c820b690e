from dataclasses import replace

import numpy as np
import pytest

from psvopt.data.chunks import ChangedError, Rows
from psvopt.proofs.streams.aggregates import Aggregate
from psvopt.proofs.streams.passes import require_same_sums


def test_a_centroids_rounding_is_no_change_even_where_its_class_is_all_zero():
    y = np.repeat([0, 1], [30, 70])
    rows = Aggregate.of(Rows.of(0.1 * y[:, None], y), np.zeros(1))
    merged = rows.merged(lambda X, _: (np.ones(len(X), bool), X < 0), (0, 1))
    assert merged.centroids.X[0, 0] != 0
    require_same_sums(rows, merged, (0, 1))
    moved = replace(rows, band=replace(rows.band, X=rows.band.X + 1e-12 * (1 - y[:, None])))
    with pytest.raises(ChangedError):
        require_same_sums(moved, merged, (0, 1))
