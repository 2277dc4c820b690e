"""Affinely independent rows, which are all PSVs and need no LP.

A linear function can take any values on them: 0 on one row, and its class's sign on each other.
"""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.duplicates import distinct
from psvopt.reduction.engine.ledger import Ledger

_MIN_RANK = 20  # below it, the LPs take no time


def keep_all(ledger: Ledger) -> Ints | None:
    """The distinct rows, each with its checked proof, or None if that fails for any."""
    pair, rank = ledger.pair, len(ledger.pair.columns)
    if rank < _MIN_RANK or len(pair.X) > 10 * rank:
        return None
    everything = np.arange(len(pair.X))
    rows = distinct(pair.features(everything), pair.signs)[0]
    if len(rows) != rank + 1:
        return None
    features, levels = pair.features(rows), pair.signs[rows, None] * (1 - np.eye(len(rows)))
    try:
        normals = np.linalg.solve(features[1:] - features[0], levels[1:] - levels[0]).T
    except np.linalg.LinAlgError:
        return None
    if not ledger.keep(rows, np.ascontiguousarray(normals), rows).all():
        ledger.normals.clear()
        return None
    ledger.settings.progress(len(pair.X), len(pair.X))
    return ledger.without_copies(everything)
