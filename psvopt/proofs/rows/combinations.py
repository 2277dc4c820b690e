"""The proof that a PSV adds nothing: it is a convex combination of kept rows of its own class.

Its constraint then follows from theirs. There is no margin to absorb rounding, so the check is
always in rationals. A proof names only the rows; their weights are unique.
"""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import first_copies
from psvopt._base.rationals import Rationals, solve_any
from psvopt.data.samples import Samples
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rows.exact import signed_rows
from psvopt.proofs.rows.proof import NO_DROP_PROOF, refuse


@dataclass(frozen=True)
class Combinations:
    rows: Ints
    supports: Ints  # one for each row, padded with -1


def convex_weights(X: Floats, i: int, support: Ints) -> Rationals | None:
    """Weights from 0 that add up to 1 and combine the rows `support` to row i."""
    if not len(support):
        return None
    columns = signed_rows(X[[*support, i]], np.ones(len(support) + 1, int)).T
    weights = solve_any(columns[:, :-1], columns[:, -1])
    holds = (weights >= 0).all() and (columns[:, :-1].dot(weights) == columns[:, -1]).all()
    return weights if holds else None


def require_covered(samples: Samples, needed: Ints, kept: Ints, proof: Combinations) -> None:
    """Refuse unless each of the rows `needed` is kept, or is a combination of kept rows."""
    refuse(np.setdiff1d(needed, np.union1d(kept, proof.rows)), None, "is dropped without a proof")
    if not len(proof.rows):
        return
    X, codes, rows, supports = samples.X, samples.codes, proof.rows, proof.supports
    used = supports >= 0
    allowed = np.isin(supports, kept) & (codes[supports] == codes[rows, None])
    refuse(rows, (used & ~allowed).any(axis=1) | ~used.any(axis=1), NO_DROP_PROOF)
    is_copy = used[:, 0] & (X[rows] == X[supports[:, 0]]).all(axis=1)
    for i, support in zip(rows[~is_copy], supports[~is_copy], strict=True):
        if convex_weights(X, i, support[support >= 0]) is None:
            refuse(np.array([i]), None, NO_DROP_PROOF)


def point_with_two_labels(samples: Samples) -> Ints | None:
    """Two equal rows of different classes. Nothing else keeps such rows from being separable."""
    first = first_copies(samples.X)
    clashing = np.flatnonzero(samples.codes != samples.codes[first])
    return np.array([first[clashing[0]], clashing[0]]) if len(clashing) else None


def check_every_row_kept(samples: Samples, kept: Ints, copies: Combinations | None) -> Verdict:
    """For rows that are independent in feature space, which are all PSVs by theorem."""
    if (rows := point_with_two_labels(samples)) is not None:
        return Verdict(False, f"rows {rows[0]} and {rows[1]} are one point with two labels")
    try:
        none = Combinations(kept[:0], kept[:0, None])
        require_covered(samples, np.arange(len(samples.X)), kept, copies or none)
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)
