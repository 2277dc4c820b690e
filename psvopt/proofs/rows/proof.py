"""The whole proof for two classes, and its check."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints, Mask
from psvopt._base.decimals import without_offsets
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.exact import ExactPair, check_drops_exactly
from psvopt.proofs.rows.hyperplanes import check_keeps, unseparated
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.screens import Screen, check_screen, unscreened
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
        return np.sort(np.concatenate([self.psvs, self.undecided]))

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


class Rational(NamedTuple):
    """Supports, and normals on all columns, for the rows that a float proof lists."""

    supports: Ints
    normals: NDArray[Any]


def require_proof(classes: ClassPair, proof: PairProof, threads: int) -> None:
    """Refuse a proof that fails on any row, in the arithmetic that it was made in."""
    numbers = classes.numbers
    wrong = unseparated(classes.X, classes.signs, proof.separator, threads)
    refuse(numbers[wrong], None, "is not on its own side of the separating hyperplane")
    refuse(numbers[:1], np.array([not len(proof.kept)]), "is dropped, and so are all the others")
    if proof.span is None:
        refuse(numbers[proof.unlisted(len(numbers))], None, NO_DROP_PROOF)
        _require_listed_exactly(classes, proof, NO_DROP_PROOF, NO_KEEP_PROOF)
        return
    pair = Pair.of(without_offsets(classes.X), classes.signs, proof.span.columns)
    with np.errstate(all="ignore"):
        strays = np.nonzero(proof.span.strays(pair.X))[0]
    refuse(numbers[strays], None, "has a value in a column that was taken to depend on others")
    refuse(numbers[unproved_drops(DropChecker(pair, threads), proof)], None, NO_DROP_PROOF)
    kept = check_keeps(pair, proof.psvs, proof.normals, proof.kept, threads)
    refuse(numbers[proof.psvs], ~kept, NO_KEEP_PROOF)


def unproved_drops(checker: DropChecker, proof: PairProof) -> Ints:
    """The rows that are not kept, and which neither a screen nor a support proves discardable."""
    pair = checker.pair
    with np.errstate(all="ignore"):
        screens = [it for screen in proof.screens[::-1] if (it := check_screen(pair, screen))]
    left = unscreened(pair, screens, proof.unlisted(len(pair.X)), checker.threads)
    failed = ~checker.check(proof.dropped, proof.supports)[0]
    failed[failed] = ~checker.check_exactly(proof.dropped[failed], proof.supports[failed])
    return np.append(left, proof.dropped[failed])


def require_no_rounding(classes: ClassPair, proof: PairProof, offered: Rational) -> None:
    """Refuse a float proof that has passed, unless each of its verdicts holds in rationals too.

    Its hyperplane and its screens rest on no tolerance. `offered` is to prove the listed rows.
    """
    faults = "is dropped, but in exact arithmetic it is a PSV", "is a PSV only up to rounding"
    _require_listed_exactly(classes, replace(proof, **offered._asdict()), *faults)


def _require_listed_exactly(
    classes: ClassPair, proof: PairProof, drop_fault: str, keep_fault: str
) -> None:
    X, signs, kept = classes.X, classes.signs, proof.kept
    dropped = check_drops_exactly(X, signs, proof.dropped, proof.supports)
    refuse(classes.numbers[proof.dropped], ~dropped, drop_fault)
    places, among = np.searchsorted(kept, proof.psvs), np.arange(len(kept))
    proved = ExactPair(X[kept], signs[kept]).check_keeps(places, proof.normals, among)
    refuse(classes.numbers[proof.psvs], ~proved, keep_fault)


def refuse(numbers: Ints, faults: Mask | None, fault: str) -> None:
    at_fault = numbers if faults is None else numbers[faults]
    if len(at_fault):
        raise Refusal(f"row {at_fault[0]} {fault}")
