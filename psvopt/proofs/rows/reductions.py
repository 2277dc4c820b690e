"""The check of a whole reduction: a proof for each pair of classes, and the rows that they keep."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import are_short, as_wholes
from psvopt._base.rounding import require_exact
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.monomials import Monomials
from psvopt.data.samples import Samples
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rows.combinations import Combinations, require_covered
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import (
    PairProof,
    Rational,
    refuse,
    require_no_rounding,
    require_proof,
    unproved_drops,
)
from psvopt.proofs.rows.ranks import exact_monomials, inexact_columns, monomials_outrank

PairProofs: TypeAlias = dict[tuple[int, int], PairProof]  # by the numbers of the two classes


@dataclass(frozen=True)
class ReductionProof:
    """All that proves a reduction, without its rows.

    With `combinations`, the kept rows need not be the PSVs, but must cover them. With `monomials`,
    the proofs are about the rows' monomials. One that `is_numerical` takes a numerical rank for the
    true one, so it does not prove a reduction lossless.
    """

    pairs: PairProofs
    combinations: Combinations | None = None
    monomials: Monomials | None = None
    is_numerical: bool = False

    def check(
        self,
        samples: Samples,
        kept: Ints,
        exact: bool = False,
        threads: int = 1,
        rational: Callable[[ClassPair, PairProof], Rational] | None = None,
    ) -> Verdict:
        """With `exact`, no tolerance is allowed, and a float proof needs a `rational` form."""
        mapped, is_exact = in_feature_space(samples, self.monomials)
        if exact:
            require_exact(samples.rounded)
            if self.is_numerical or not is_exact:
                return Verdict(False, "there is no exact proof: the mapped rows are rounded")
        try:
            for classes in class_pairs(mapped):
                proof = self.pairs.get(classes.codes)
                if proof is None:
                    raise Refusal(f"there is no proof for the classes {classes.labels}")
                require_proof(classes, proof, threads)
                self._require_true_rank(samples, classes, proof, is_exact)
                if exact and not proof.is_exact:
                    if rational is None:
                        raise Refusal("the proof is in floats; an exact reduction has an exact one")
                    require_no_rounding(classes, proof, rational(classes, proof))
            self._require_kept(mapped, kept)
        except Refusal as refusal:
            return refusal.verdict
        return Verdict(True)

    def _require_true_rank(
        self, samples: Samples, classes: ClassPair, proof: PairProof, is_exact: bool
    ) -> None:
        if self.is_numerical or proof.span is None or len(proof.kept) == len(classes.X):
            return
        if self.monomials and not is_exact:
            if fault := monomials_fault(self.monomials, samples.X[classes.numbers], classes, proof):
                raise Refusal(fault)
        elif len(columns := inexact_columns(classes.X, proof.span.columns)):
            raise Refusal(
                f"feature {columns[0]} is left out, but depends on others only up to rounding, "
                "so a dropped row may be a PSV"
            )

    def _require_kept(self, samples: Samples, kept: Ints) -> None:
        needed = in_any_pair(samples, self.pairs, "kept")
        if self.combinations:
            require_covered(samples, needed, kept, self.combinations)
            return
        refuse(np.setdiff1d(needed, kept), None, "is dropped without a proof")
        refuse(np.setdiff1d(kept, needed), None, "is kept, though it is proved discardable")


def monomials_fault(monomials: Monomials, X: Floats, mapped: ClassPair, proof: PairProof) -> str:
    """Why a proof about the rounded monomials of `X` may fail on the true ones, if it may.

    Where `X` itself has rounded numbers, its monomials count as rounded numbers themselves.
    """
    assert proof.span is not None
    if monomials_outrank(monomials, X, len(proof.span.columns)):
        return "some monomials are left out, but depend on others only if rounded"
    if not are_short(X[X % 1 != 0], 11):
        return ""
    # Each factor is read and multiplied in. An offset is taken away exactly only from decimals.
    pair = Pair.of(mapped.X, mapped.signs, proof.span.columns, 2 * monomials.degree)
    is_moved = not monomials.homogeneous and (mapped.X[:, : X.shape[1]] != X).any(axis=0)
    factors = list(monomials.factors(X.shape[1]))
    checker = DropChecker(pair, exact=lambda rows: exact_monomials(X[rows], factors))
    if (is_moved & np.isinf(as_wholes(X)[1])).any() or len(unproved_drops(checker, proof)):
        return "some drops are proved only for the monomials as floats round them"
    return ""


def in_feature_space(samples: Samples, monomials: Monomials | None) -> tuple[Samples, bool]:
    """The mapped rows, and whether none of their values was rounded."""
    if monomials is None:
        return samples, True
    mapped, is_exact = monomials.of(samples.X)
    return replace(samples, X=mapped), is_exact


def in_any_pair(samples: Samples, proofs: PairProofs, listing: str) -> Ints:
    """The rows, by their numbers among all rows, that are in that list of any pair's proof."""
    if len(samples.classes) == 2:
        return np.sort(getattr(proofs[0, 1], listing))
    found = [
        np.flatnonzero(np.isin(samples.codes, codes))[getattr(proof, listing)]
        for codes, proof in proofs.items()
    ]
    return np.unique(np.concatenate(found))
