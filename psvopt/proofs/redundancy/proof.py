"""The whole proof that some rows have the feasible region of all, and that each is needed."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.rounding import require_exact
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Refusal, Verdict
from psvopt.proofs.lp.checking import check
from psvopt.proofs.redundancy.implications import Implications, check_implications
from psvopt.proofs.redundancy.screens import RegionScreen, check_region_screen, unscreened_sides
from psvopt.proofs.redundancy.sides import BOUND, Sides, region_of_rows
from psvopt.proofs.redundancy.witnesses import Witnesses, check_witnesses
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
        """With `exact`, nothing is allowed a tolerance. A screen never has one."""
        if exact:
            require_exact(problem.rounded)
        sides = Sides(problem)
        try:
            refuse(np.setdiff1d(self.kept, kept), None, "is removed without a proof")
            refuse(np.setdiff1d(kept, self.kept), None, "is kept, though it is proved redundant")
            among = sides.of_rows(kept)
            if self.conflict is None:
                self._require_implied(sides, among, exact, threads)
            elif not (verdict := check(region_of_rows(problem, self.kept), self.conflict, exact)):
                raise Refusal(f"the region is not proved empty: {verdict.reason}")
            for claims in self.witnesses:
                proved = check_witnesses(sides, claims, among, exact)
                refuse(claims.rows, ~proved, "is called needed, but its proof does not hold")
        except Refusal as refusal:
            return refusal.verdict
        return Verdict(True)

    def _require_implied(self, sides: Sides, staying: Ints, exact: bool, threads: int) -> None:
        last_step = np.full(len(sides), _SCREENED)
        for number, step in enumerate(self.steps):
            last_step[step.sides] = number
        last_step[staying] = len(self.steps)
        for number, step in enumerate(self.steps):
            is_gone = (step.supports >= 0) & (last_step[step.supports] <= number)
            failed = is_gone.any(axis=1) | (sides.rows[step.sides] == BOUND)
            failed |= ~check_implications(sides, step, exact)
            refuse(sides.rows[step.sides], failed, _NOT_IMPLIED)
        left: Ints = np.flatnonzero(last_step == _SCREENED)
        for screen in self.screens[::-1]:
            with np.errstate(all="ignore"):
                checked = check_region_screen(sides, screen)
            if checked and (last_step[screen.supports[screen.supports >= 0]] != _SCREENED).all():
                left = unscreened_sides(sides, screen.centre, checked, left, threads)
        refuse(sides.rows[left], None, _NOT_IMPLIED)
