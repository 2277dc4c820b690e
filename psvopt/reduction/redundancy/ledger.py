"""The verdicts on a problem's rows. A verdict enters only through its check."""

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt._base.duplicates import first_copies
from psvopt._base.rationals import fractions
from psvopt.backends import Backend
from psvopt.proofs.certificates import Certificate, Infeasible
from psvopt.proofs.lp.vectors import Vector
from psvopt.proofs.redundancy.claims import (
    Implications,
    Witnesses,
    check_implications,
    check_witnesses,
)
from psvopt.proofs.redundancy.screens import RegionScreen
from psvopt.proofs.redundancy.sides import Sides, region_of_rows
from psvopt.reduction.settings import Settings
from psvopt.solving.proving import prove

_ROUNDED_ZERO = 1e-13  # of the largest term
_CLEAR = 1e-9  # of their terms: less room may be a tie


class EmptyRegion(Exception):
    """Ends the search. It never leaves the package."""

    def __init__(self, rows: Ints, conflict: Infeasible) -> None:
        self.rows, self.conflict = rows, conflict


class Ledger:
    """`backend` is for single LPs, and may be ``auto``. That of `settings` is for batches."""

    def __init__(
        self, sides: Sides, settings: Settings, backend: str | Backend, clearance: float = _CLEAR
    ) -> None:
        self.sides, self.settings, self.backend = sides, settings, backend
        self.clearance = clearance
        self.tolerance = None if settings.exact else 0.0
        self.steps: list[Implications] = []
        self.screens: list[RegionScreen] = []
        self.witnesses: list[Witnesses] = []

    def implied(self, claims: Implications, touching: bool) -> tuple[Mask, Implications]:
        """Which sides are proved redundant, and the proofs, which are not yet recorded.

        Without `touching`, only those with room to spare count: two that touch the region may each
        be implied by the other.
        """
        holds = np.ones(len(claims.sides), bool)
        if claims.multipliers.dtype != object:
            claims = self._without_noise(claims)
            terms = claims.multipliers * self.sides.h[claims.supports]
            limit = self.sides.h[claims.sides]
            clear = self.clearance * (abs(limit) + abs(terms).sum(axis=1))
            room = limit - terms.sum(axis=1)
            holds = room >= -clear if touching else room > clear
        holds[holds] = check_implications(self.sides, claims.part(holds), self.tolerance).hold
        return holds, claims.part(holds)

    def record(self, *proofs: Implications) -> None:
        self.steps += [proof for proof in proofs if len(proof.sides)]

    def keep(self, claims: Witnesses, among: Ints) -> Mask:
        """Record the rows that their points prove to be needed, and say which those are."""
        proved, _, completed = check_witnesses(self.sides, claims, among, self.tolerance)
        points = claims.points[proved]
        if completed.keys() & set(chosen := np.flatnonzero(proved).tolist()):
            # Among fewer rows, a later check might complete a point in another way, and fail.
            vectors = (completed.get(q) or Vector.of(claims.points[q]) for q in chosen)
            points = np.array([fractions(it.exact()) for it in vectors])
        if chosen:
            self.witnesses.append(Witnesses(claims.rows[proved], points))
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

    def require_not_empty(self, rows: Ints) -> None:
        """Raise `EmptyRegion` if these rows and the bounds are proved in rationals to conflict."""
        rows = np.unique(rows)
        if isinstance(lead := self.feasibility(rows, self.settings.exact), Infeasible):
            for suspects in (rows[lead.multipliers != 0], rows):
                if isinstance(conflict := self.feasibility(suspects, True), Infeasible):
                    used = conflict.multipliers != 0
                    raise EmptyRegion(suspects[used], Infeasible(conflict.multipliers[used]))

    def require_uncrossed(self) -> None:
        problem = self.sides.problem
        crossed = np.flatnonzero(problem.row_lower > problem.row_upper)[:1]
        if (problem.lower > problem.upper).any():
            raise EmptyRegion(crossed[:0], Infeasible(np.zeros(0)))
        if len(crossed):
            raise EmptyRegion(crossed, Infeasible(np.zeros(1)))

    def feasibility(self, rows: Ints, exact: bool) -> Certificate | None:
        proof = prove(region_of_rows(self.sides.problem, rows), self.backend, exact=exact)[1]
        return proof.certificate if proof else None

    def _without_noise(self, claims: Implications) -> Implications:
        """Without the multipliers that may be rounded zeros."""
        lines = self.sides.G[claims.supports.ravel()]
        lengths = (abs(lines) @ np.ones(self.sides.width)).reshape(claims.supports.shape)
        sizes = np.where(claims.supports >= 0, claims.multipliers * lengths, 0)
        counts = sizes > _ROUNDED_ZERO * sizes.max(axis=1, keepdims=True, initial=0)
        supports = np.where(counts, claims.supports, -1)
        return Implications(claims.sides, supports, np.where(counts, claims.multipliers, 0.0))
