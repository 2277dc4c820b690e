"""The whole proof that some rows have the feasible region of all, and that each is needed."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Refusal, Verdict
from psvopt.proofs.lp.checking import allowed_moves, check
from psvopt.proofs.redundancy.claims import (
    Implications,
    Witnesses,
    check_implications,
    check_witnesses,
)
from psvopt.proofs.redundancy.screens import RegionScreen, check_region_screen, unscreened_sides
from psvopt.proofs.redundancy.sides import BOUND, Sides, region_of_rows
from psvopt.proofs.rows.proof import refuse

_NOT_IMPLIED = "is removed, but its proof does not hold"
_SCREENED = -1


@dataclass(frozen=True)
class RedundancyProof:
    """`steps` remove sides in turn, each by sides that are kept or leave in a later step.

    A side of a removed row that is in no step lies beyond a screen. If the kept rows have a
    `conflict`, the region is empty, and that implies every other row.
    """

    witnesses: tuple[Witnesses, ...]
    undecided: Ints  # kept, with no proof either way
    steps: tuple[Implications, ...] = ()
    screens: tuple[RegionScreen, ...] = ()
    conflict: Infeasible | None = None

    @property
    def kept(self) -> Ints:
        return np.unique(np.concatenate([self.undecided, *(it.rows for it in self.witnesses)]))

    def check(self, problem: Problem, kept: Ints, exact: bool = False, threads: int = 1) -> Verdict:
        """With `exact`, no number moves. None ever does for a screen or a conflict."""
        sides, tolerance, is_nearby = Sides(problem), allowed_moves(problem, exact, None), False
        try:
            refuse(np.setdiff1d(self.kept, kept), None, "is removed without a proof")
            refuse(np.setdiff1d(kept, self.kept), None, "is kept, though it is proved redundant")
            among = sides.of_rows(kept)
            if self.conflict is None:
                is_nearby = self._require_implied(sides, among, tolerance, threads)
            elif not (verdict := check(region_of_rows(problem, self.kept), self.conflict)):
                raise Refusal(f"the region is not proved empty: {verdict.reason}")
            for claims in self.witnesses:
                proved, are_nearby, _ = check_witnesses(sides, claims, among, tolerance)
                is_nearby |= bool(are_nearby.any())
                refuse(claims.rows, ~proved, "is called needed, but its proof does not hold")
        except Refusal as refusal:
            return refusal.verdict
        return Verdict(True, proof="nearby" if is_nearby or problem.rounded else "exact")

    def _require_implied(
        self, sides: Sides, staying: Ints, tolerance: float | None, threads: int
    ) -> bool:
        """Return whether numbers had to move."""
        last_step, is_nearby = np.full(len(sides), _SCREENED), False
        for number, step in enumerate(self.steps):
            last_step[step.sides] = number
        last_step[staying] = len(self.steps)
        for number, step in enumerate(self.steps):
            is_gone = (step.supports >= 0) & (last_step[step.supports] <= number)
            failed = is_gone.any(axis=1) | (sides.rows[step.sides] == BOUND)
            proved, are_nearby, _ = check_implications(sides, step, tolerance)
            refuse(sides.rows[step.sides], failed | ~proved, _NOT_IMPLIED)
            is_nearby |= bool(are_nearby.any())
        left: Ints = np.flatnonzero(last_step == _SCREENED)
        for screen in self.screens[::-1]:
            with np.errstate(all="ignore"):
                checked = check_region_screen(sides, screen)
            if checked and (last_step[screen.supports[screen.supports >= 0]] != _SCREENED).all():
                left = unscreened_sides(sides, screen.centre, checked, left, threads)
        refuse(sides.rows[left], None, _NOT_IMPLIED)
        return is_nearby
