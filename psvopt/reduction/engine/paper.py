"""Algorithm 1 to the letter: LP (18) for each row, against the rows not yet dropped."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.reduction.engine.ledger import Ledger


def sift(ledger: Ledger) -> Ints:
    count = len(ledger.pair.X)
    listed = np.ones(count, bool)
    for i in range(count):
        listed[i] = not ledger.decide(i, np.flatnonzero(listed))
        ledger.settings.progress(i + 1, count)
    return np.flatnonzero(listed)
