"""The whole proof for two classes, and its check in floats."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.decimals import without_offsets
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.rows.drops import prove_drops
from psvopt.proofs.rows.hyperplanes import prove_keeps, unseparated
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.screens import Screen, checked, unscreened
from psvopt.proofs.rows.spans import Span

NO_DROP_PROOF = "is dropped, but its proof does not hold"
NO_KEEP_PROOF = "is called a PSV, but its proof does not hold"


@dataclass(frozen=True)
class PairProof:
    """Rows are numbered within the pair. A row in none of the three lists was screened out.

    An exact proof has no span and no screens, and its hyperplanes hold `Fraction`s.
    """

    separator: NDArray[Any]  # w, then b
    span: Span | None
    psvs: Ints
    normals: NDArray[Any]  # one for each PSV, on the span's columns
    undecided: Ints  # kept, with no proof either way
    dropped: Ints
    supports: Ints  # one for each dropped row, padded with -1
    screens: tuple[Screen, ...] = ()

    @property
    def is_exact(self) -> bool:
        return self.span is None

    @property
    def kept(self) -> Ints:
        return np.union1d(self.psvs, self.undecided)

    def with_copies(self, copies: Ints, originals: Ints) -> "PairProof":
        """The proof with more rows, each of which equals a listed row and shares its verdict."""
        if not len(copies):
            return self

        def extended(rows: Ints) -> tuple[Ints, Ints]:
            places = np.full(max(rows.max(initial=0), originals.max()) + 1, -1)
            places[rows] = np.arange(len(rows))
            found = places[originals] >= 0
            return np.append(rows, copies[found]), np.append(places[rows], places[originals[found]])

        (psvs, normals), (dropped, supports) = extended(self.psvs), extended(self.dropped)
        return replace(
            self,
            psvs=psvs,
            normals=self.normals[normals],
            undecided=extended(self.undecided)[0],
            dropped=dropped,
            supports=self.supports[supports],
        )

    def unlisted(self, count: int) -> Ints:
        rest = np.ones(count, bool)
        rest[self.psvs] = rest[self.undecided] = rest[self.dropped] = False
        return np.flatnonzero(rest)


def require_proof(X: Floats, signs: Ints, proof: PairProof, numbers: Ints, threads: int) -> None:
    """Refuse a float proof that fails on any row. `numbers` are the rows' numbers for the user."""
    assert proof.span is not None
    require_separator(X, signs, proof.separator, numbers, threads)
    pair = Pair.of(without_offsets(X), signs, proof.span.columns)
    with np.errstate(all="ignore"):
        strays = np.nonzero(proof.span.strays(pair.X))[0]
        refuse(numbers[strays], None, "has a value in a column that was taken to depend on others")
        sieves = [sieve for screen in proof.screens[::-1] if (sieve := checked(pair, screen))]
    refuse(numbers[unscreened(pair, sieves, proof.unlisted(len(X)), threads)], None, NO_DROP_PROOF)
    dropped = prove_drops(pair, proof.dropped, proof.supports, threads)[0]
    refuse(numbers[proof.dropped], ~dropped, NO_DROP_PROOF)
    refuse(numbers[:1], np.array([not len(proof.kept)]), "is dropped, and so are all the others")
    kept = prove_keeps(pair, proof.psvs, proof.normals, proof.kept, threads)
    refuse(numbers[proof.psvs], ~kept, NO_KEEP_PROOF)


def require_separator(
    X: Floats, signs: Ints, separator: NDArray[Any], numbers: Ints, threads: int = 1
) -> None:
    wrong = unseparated(X, signs, separator, threads)
    refuse(numbers[wrong], None, "is not on its own side of the separating hyperplane")


def refuse(numbers: Ints, faults: Mask | None, fault: str) -> None:
    at_fault = numbers if faults is None else numbers[faults]
    if len(at_fault):
        raise Refusal(f"row {at_fault[0]} {fault}")
