"""The check of a whole reduction: a proof for each pair of classes, and the rows that they keep."""

from typing import TypeAlias

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import class_pairs
from psvopt.data.samples import Samples
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rows.proof import PairProof, refuse, require_proof

PairProofs: TypeAlias = dict[tuple[int, int], PairProof]  # by the numbers of the two classes


def verify_pairs(samples: Samples, proofs: PairProofs, kept: Ints, threads: int) -> Verdict:
    """Check each proof in the arithmetic that it was made in."""
    try:
        for pair in class_pairs(samples):
            proof = proofs.get(pair.codes)
            if proof is None:
                raise Refusal(f"there is no proof for the classes {pair.labels}")
            if proof.is_exact:
                from psvopt.proofs.rows import exact

                exact.require_proof(pair.X, pair.signs, proof, pair.numbers)
            else:
                require_proof(pair.X, pair.signs, proof, pair.numbers, threads)
        needed = in_any_pair(samples, proofs, "kept")
        refuse(np.setdiff1d(needed, kept), None, "is dropped without a proof")
        refuse(np.setdiff1d(kept, needed), None, "is kept, though it is proved discardable")
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)


def in_any_pair(samples: Samples, proofs: PairProofs, listing: str) -> Ints:
    """The rows, by their numbers among all rows, that are in that list of any pair's proof."""
    if len(samples.classes) == 2:
        return np.unique(getattr(proofs[0, 1], listing))
    found = [
        np.flatnonzero(np.isin(samples.codes, codes))[getattr(proof, listing)]
        for codes, proof in proofs.items()
    ]
    return np.unique(np.concatenate(found))
