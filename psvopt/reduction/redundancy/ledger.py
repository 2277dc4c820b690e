"""The verdicts on a problem's rows. A verdict enters only through its check."""

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt._base.duplicates import first_copies
from psvopt.backends import Backend
from psvopt.proofs.redundancy.implications import (
    Implications,
    check_implications,
    grade_implications,
)
from psvopt.proofs.redundancy.screens import RegionScreen
from psvopt.proofs.redundancy.sides import Sides
from psvopt.proofs.redundancy.witnesses import Witnesses, check_witnesses
from psvopt.reduction.redundancy.rational import exact_multipliers, exact_points
from psvopt.reduction.settings import Settings

_ROUNDED_ZERO = 1e-11  # of the largest term


class Ledger:
    """`backend` is for single LPs, and may be ``auto``. That of `settings` is for batches."""

    def __init__(self, sides: Sides, settings: Settings, backend: str | Backend) -> None:
        self.sides, self.settings, self.backend = sides, settings, backend
        self.steps: list[Implications] = []
        self.screens: list[RegionScreen] = []
        self.witnesses: list[Witnesses] = []

    def implied(self, claims: Implications, touching: bool) -> tuple[Mask, list[Implications]]:
        """Which sides are proved redundant, and the proofs, which are not yet recorded.

        Without `touching`, only those with room to spare count: two that touch the region may each
        be implied by the other.
        """
        if claims.multipliers.dtype == object:
            holds = check_implications(self.sides, claims)
            return holds, [claims.part(holds)]
        claims = _on_positive(claims)
        grades = grade_implications(self.sides, claims)
        if (retry := ~grades.hold & (claims.supports >= 0).any(axis=1) & self._near(claims)).any():
            refined = self._refined(claims.part(retry))
            claims.supports[retry], claims.multipliers[retry] = refined[1:]
            for grade, new in zip(grades, grade_implications(self.sides, refined), strict=True):
                grade[retry] = new
        holds = grades.hold if touching else grades.strictly
        in_doubt = holds & (grades.need_rationals | self.settings.exact)
        proofs = [claims.part(holds & ~in_doubt)]
        if in_doubt.any():
            exact = exact_multipliers(self.sides, claims.part(in_doubt))
            holds[in_doubt] = check_implications(self.sides, exact)
            proofs.append(exact.part(holds[in_doubt]))
        return holds, proofs

    def record(self, proofs: list[Implications]) -> None:
        self.steps += [proof for proof in proofs if len(proof.sides)]

    def keep(self, claims: Witnesses, among: Ints) -> Mask:
        """Record the rows that their points prove to be needed, and say which those are."""
        proved = check_witnesses(self.sides, claims, among)
        claims = Witnesses(claims.rows[proved], claims.points[proved])
        if self.settings.exact:
            claims = exact_points(self.sides, claims, among)
            proved[proved] = holds = check_witnesses(self.sides, claims, among)
            claims = Witnesses(claims.rows[holds], claims.points[holds])
        if proved.any():
            self.witnesses.append(claims)
        return proved

    def without_copies(self, chosen: Ints) -> Ints:
        """Remove each side that is a multiple of a bound, or of an earlier one of these sides."""
        sides = self.sides
        pool = np.append(sides.bounds, np.sort(chosen))
        lines = sides.G[pool]
        sizes = abs(lines).sum(axis=1)
        sizes[sizes == 0] = 1
        # Two fixed, unrelated mixtures tell lines apart well enough: the check has the last word.
        mixtures = np.sin(np.outer(np.arange(1, sides.width + 1), [1.0, 2**0.5]) ** 2)
        keys = np.column_stack([lines @ mixtures, sides.h[pool]]) / sizes[:, None]
        firsts = first_copies(keys.astype(np.float32))
        is_gone = firsts != np.arange(len(pool))
        is_gone[: len(sides.bounds)] = False
        if is_gone.any():
            factors = (sizes / sizes[firsts])[is_gone, None]
            claims = Implications(pool[is_gone], pool[firsts[is_gone], None], factors)
            is_gone[is_gone], proofs = self.implied(claims, touching=True)
            self.record(proofs)
        return pool[~is_gone][len(sides.bounds) :]

    def _near(self, claims: Implications) -> Mask:
        """Whether the room is such that better multipliers could still prove the side."""
        limits, limit = (
            claims.multipliers * self.sides.h[claims.supports],
            self.sides.h[claims.sides],
        )
        near: Mask = limit - limits.sum(axis=1) >= -1e-9 * (abs(limit) + abs(limits).sum(axis=1))
        return near

    def _refined(self, claims: Implications) -> Implications:
        """Without the multipliers that may be rounded zeros, and with the others solved afresh."""
        shape = (*claims.supports.shape, self.sides.width)
        own, lines = self.sides.block(claims.sides), self.sides.block(claims.supports.ravel())
        terms = claims.multipliers[:, :, None] * lines.reshape(shape)
        units = np.maximum(abs(terms).sum(axis=1) + abs(own), 1e-300)
        sizes = abs(terms).sum(axis=2)
        counts = sizes > _ROUNDED_ZERO * sizes.max(axis=1, keepdims=True)
        terms *= counts[:, :, None] / units[:, None]
        inverse, factors = np.linalg.pinv(np.nan_to_num(terms)), counts.astype(float)
        for _ in range(2):
            left = own / units - np.einsum("qs,qsk->qk", factors, terms)
            factors += np.einsum("qk,qks->qs", left, inverse)
        return _on_positive(claims._replace(multipliers=claims.multipliers * factors * counts))


def _on_positive(claims: Implications) -> Implications:
    counts = (claims.supports >= 0) & (claims.multipliers > 0)
    supports, multipliers = np.where(counts, claims.supports, -1), claims.multipliers
    return Implications(claims.sides, supports, np.where(counts, multipliers, 0.0))
