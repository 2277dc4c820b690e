"""The check for rows that are independent in feature space, which are all PSVs by theorem."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.duplicates import first_copies
from psvopt.data.samples import Samples
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rows.combinations import Combinations, require_covered


def point_with_two_labels(samples: Samples) -> Ints | None:
    """Two equal rows of different classes. Nothing else keeps such rows from being separable."""
    first = first_copies(samples.X)
    clashing = np.flatnonzero(samples.codes != samples.codes[first])
    return np.array([first[clashing[0]], clashing[0]]) if len(clashing) else None


def check_every_row_kept(samples: Samples, kept: Ints, copies: Combinations | None) -> Verdict:
    if (rows := point_with_two_labels(samples)) is not None:
        return Verdict(False, f"rows {rows[0]} and {rows[1]} are one point with two labels")
    try:
        none = Combinations(kept[:0], kept[:0, None])
        require_covered(samples, np.arange(len(samples.X)), kept, copies or none)
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)
