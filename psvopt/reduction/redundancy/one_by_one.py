"""An LP of its own for each side that the batches left open, or for each row of a conflict."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.rationals import ExactMatrix, fractions, rationals
from psvopt.proofs.certificates import Infeasible, Optimal, is_rational
from psvopt.proofs.redundancy.claims import Implications, Witnesses
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.sides import region_of_rows
from psvopt.reduction.redundancy.ledger import EmptyRegion, Ledger
from psvopt.solving.solver import Solver

_ROUNDED_ZERO = 1e-12  # of a reduced cost's terms
_UNASKED_SECONDS = 10.0  # in rationals, for one side


def decide_in_turn(ledger: Ledger, present: Ints, open_rows: Ints) -> Ints:
    """From the last open row back, so that the first of equals stays. Returns the undecided."""
    ledger.require_not_empty(present)
    judge, undecided = _Judge(ledger, present), []
    for done, row in enumerate(open_rows[::-1].tolist(), 1):
        if not judge.decide(row):
            undecided.append(row)
        ledger.settings.progress(done, len(open_rows))
    return np.array(undecided[::-1], int)


class _Judge:
    """One solver on the rows `present`. A row is taken out of it by freeing its sides."""

    def __init__(self, ledger: Ledger, present: Ints) -> None:
        self.ledger, self.sides, self.present = ledger, ledger.sides, present
        self.region = region_of_rows(self.sides.problem, present)
        self.solver = Solver(self.region, ledger.backend)
        self.stays = np.ones(len(present), bool)

    def decide(self, row: int) -> bool:
        """Record the row as needed or as redundant. False if neither is proved."""
        among, proofs, is_implied = self.sides.of_rows(self.present[self.stays]), [], True
        place, settings = int(np.searchsorted(self.present, row)), self.ledger.settings
        for side in among[self.sides.rows[among] == row]:
            self._push(side, place)
            for exact in (False, True):
                limit = _UNASKED_SECONDS if exact and not settings.exact else None
                found = self.solver.solve(limit, exact).certificate
                if isinstance(found, Infeasible):
                    self.ledger.require_not_empty(self.present[self.stays])
                if not isinstance(found, Optimal):
                    continue
                if self.ledger.keep(Witnesses(np.array([row]), found.x[None]), among):
                    return True
                holds, new = self.ledger.implied(self._claim(side, place, found), touching=True)
                if holds:
                    proofs.append(new)
                    break
            else:
                is_implied = False
        if is_implied:
            self.ledger.record(*proofs)
            self.stays[place] = False
        return is_implied

    def _push(self, side: int, place: int) -> None:
        """Maximise the side over the other rows, but only so far that the optimum is finite."""
        line, limit = self.sides.block(np.array([side]))[0], self.sides.h[side]
        lower = np.where(self.stays, self.region.row_lower, -np.inf)
        upper = np.where(self.stays, self.region.row_upper, np.inf)
        beyond = limit + max(abs(limit), abs(line).max(initial=0)) or 1.0
        is_upper = side == self.sides.numbers(self.present[[place]] + len(line), np.array(False))[0]
        lower[place], upper[place] = (-np.inf, beyond) if is_upper else (-beyond, np.inf)
        self.solver.update(c=-line, row_lower=lower, row_upper=upper)

    def _claim(self, side: int, place: int, optimum: Optimal) -> Implications:
        """The duals and the reduced costs, as multipliers of sides. Above 0 is a lower side."""
        A, costs, duals = self.region.A, self.solver.problem.c, optimum.duals.copy()
        duals[place] *= 0
        if is_rational(optimum):
            reduced = fractions(rationals(costs) - ExactMatrix(A).T.times(rationals(duals)))
        else:
            reduced = costs - A.T @ duals
            reduced[abs(reduced) <= _ROUNDED_ZERO * (abs(costs) + abs(A.T) @ abs(duals))] = 0
        # The rows come first, since a bound only takes up what they leave.
        signed = np.append(duals, reduced)
        lines = np.append(len(costs) + self.present, np.arange(len(costs)))
        support = self.sides.numbers(lines, signed > 0)
        used = (signed != 0) & (support >= 0) & np.append(self.stays, np.ones(len(costs), bool))
        used[used.argmax()], support[~used] = True, -1  # so that no list is empty
        return Implications(np.array([side]), support[None, used], abs(signed[None, used]))


def irreducible(ledger: Ledger, empty: EmptyRegion) -> RedundancyProof:
    """Of an empty region, from the last row back, each goes if the others conflict without it."""
    ledger.witnesses.clear()
    undecided = []
    for row in empty.rows[::-1]:
        others = empty.rows[empty.rows != row]
        if len(others) == len(empty.rows):
            continue
        for exact in (False, True):
            found = ledger.feasibility(others, exact)
            among = ledger.sides.of_rows(empty.rows)
            if isinstance(found, Optimal) and ledger.keep(
                Witnesses(row[None], found.x[None]), among
            ):
                break
            if isinstance(found, Infeasible) and exact:
                used = found.multipliers != 0
                empty = EmptyRegion(others[used], Infeasible(found.multipliers[used]))
                break
        else:
            undecided.append(row)
    left = np.intersect1d(np.array(undecided, int), empty.rows)
    return RedundancyProof(tuple(ledger.witnesses), left, conflict=empty.conflict)
