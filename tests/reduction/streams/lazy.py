"""Arrays as Dask data."""

from dataclasses import replace

import dask.array as da

from psvopt.reduction.streams.partitions import Partitions


def lazily(X, y, rows):
    return da.from_array(X, (rows, -1)), da.from_array(y, (rows,))


def with_rows(reduction, X, y, rows, weights=None):
    """The same reduction, as if its data had since become this."""
    partitions = Partitions.of(*lazily(X, y, rows), weights, False)
    partitions.pilot()
    return replace(reduction, _evidence=replace(reduction._evidence, partitions=partitions))
