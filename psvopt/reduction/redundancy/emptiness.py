"""An empty region, of which a few rows that cannot all hold are all that is needed."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal
from psvopt.proofs.redundancy.claims import Witnesses
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.sides import region_of_rows
from psvopt.reduction.redundancy.ledger import Ledger
from psvopt.solving.proving import prove


class EmptyRegion(Exception):
    """Ends the search. It never leaves the package."""

    def __init__(self, rows: Ints, conflict: Infeasible) -> None:
        self.rows, self.conflict = rows, conflict


def require_not_empty(ledger: Ledger, rows: Ints) -> None:
    """Raise `EmptyRegion` if these rows and the bounds are proved in rationals to conflict."""
    rows = np.unique(rows)
    if isinstance(lead := _feasibility(ledger, rows, False), Infeasible):
        for suspects in (rows[lead.multipliers != 0], rows):
            if isinstance(conflict := _feasibility(ledger, suspects, True), Infeasible):
                used = conflict.multipliers != 0
                raise EmptyRegion(suspects[used], Infeasible(conflict.multipliers[used]))


def require_uncrossed(ledger: Ledger) -> None:
    problem = ledger.sides.problem
    crossed = np.flatnonzero(problem.row_lower > problem.row_upper)[:1]
    if (problem.lower > problem.upper).any():
        raise EmptyRegion(crossed[:0], Infeasible(np.zeros(0)))
    if len(crossed):
        raise EmptyRegion(crossed, Infeasible(np.zeros(1)))


def irreducible(ledger: Ledger, empty: EmptyRegion) -> RedundancyProof:
    """From the last row back, each goes if the others conflict without it."""
    ledger.witnesses.clear()
    undecided = []
    for row in empty.rows[::-1]:
        others = empty.rows[empty.rows != row]
        if len(others) == len(empty.rows):
            continue
        for exact in (False, True):
            found = _feasibility(ledger, others, exact)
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


def _feasibility(ledger: Ledger, rows: Ints, exact: bool) -> Certificate | None:
    proof = prove(region_of_rows(ledger.sides.problem, rows), ledger.backend, exact=exact)[1]
    return proof.certificate if proof else None
