"""Near-null directions: columns that depend on the others up to rounding, but not exactly.

What is left of such a column is a direction of its own, along which a row can be a PSV.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Ints, slices
from psvopt._base.decimals import without_offsets
from psvopt._base.rationals import rationals
from psvopt.data.class_pairs import ClassPair
from psvopt.errors import UnprovedError
from psvopt.proofs.rows.exact import check_drops_exactly
from psvopt.proofs.rows.hyperplanes import check_keeps
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.ranks import remainders
from psvopt.proofs.rows.spans import Span
from psvopt.reduction.engine.pairwise import prove_pair
from psvopt.reduction.separability import NotSeparableError, Separator
from psvopt.reduction.settings import Settings

_MAX_NEAR_NULL = 8  # with more, nearly every row sticks out along one of them
_MAX_WORK = 4e6  # rows times the entries of a support: some seconds in rationals
_ROWS_AT_ONCE = 20_000


def keep_rows_in_doubt(
    classes: ClassPair, proof: PairProof, near_null: Ints, settings: Settings
) -> PairProof:
    """A proof that counts the near-null columns, from one that left them out.

    A row is dropped only if that is proved in rationals. The others become undecided.
    """
    span, (count, width) = proof.span, classes.X.shape
    assert span is not None
    columns = np.union1d(span.columns, near_null)
    dropped, supports = proof.dropped[:0], np.zeros((0, len(columns) + 1), np.int32)
    if len(near_null) <= _MAX_NEAR_NULL and count * (len(columns) + 1) ** 2 <= _MAX_WORK:
        unscreened = replace(settings.quiet(), method="psv", exact=True)  # a support for each row
        if lead := magnified_proof(classes, span, near_null, unscreened):
            holds = check_drops_exactly(classes.X, classes.signs, lead.dropped, lead.supports)
            holds &= ~np.isin(lead.dropped, proof.psvs)
            dropped, supports = lead.dropped[holds], np.full((holds.sum(), len(columns) + 1), -1)
            supports[:, : lead.supports.shape[1]] = lead.supports[holds]
    kept, is_counted = np.delete(np.arange(count), dropped), np.isin(columns, span.columns)
    normals = np.zeros((len(proof.psvs), len(columns)))
    normals[:, is_counted] = proof.normals
    pair = Pair.of(without_offsets(classes.X), classes.signs, columns)
    holds = check_keeps(pair, proof.psvs, normals, kept, settings.threads)
    coefficients = np.zeros((len(columns), width - len(columns)))
    coefficients[is_counted] = span.coefficients[:, ~np.isin(span.dependents(width), near_null)]
    psvs, span = proof.psvs[holds], Span(columns, span.origin, coefficients)
    undecided = np.setdiff1d(kept, psvs)
    return PairProof(proof.separator, span, psvs, normals[holds], undecided, dropped, supports)


def magnified_proof(
    classes: ClassPair, span: Span, near_null: Ints, settings: Settings
) -> PairProof | None:
    """A float proof for the rows with only the remainder of each near-null column.

    That is an affine map, so the supports are leads for the rows themselves.
    """
    X, dependents = classes.X.copy(), span.dependents(classes.X.shape[1])
    X[:, dependents] = 0
    for k in near_null:
        # Rounded, a coefficient of 1 is exactly that, and equal remainders stay equal.
        line = [float(f"{it:.13g}") for it in span.coefficients[:, dependents == k].ravel()]
        factors = np.array([*line, -1.0])
        values = classes.X[:, np.append(span.columns, k)[factors != 0]]
        exact = rationals(factors[factors != 0])
        exact = np.append(-exact.dot(rationals(values[span.origin])), exact)
        parts = slices(len(X), _ROWS_AT_ONCE)
        X[:, k] = np.concatenate([remainders(values[part], exact) for part in parts])
    magnified = replace(classes, X=X)
    with suppress(NotSeparableError, UnprovedError):
        return prove_pair(magnified, settings, Separator(magnified, replace(settings, exact=False)))
    return None
