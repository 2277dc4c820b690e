"""The search for the needed rows: batches first, and an LP of its own only for what they leave."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.proofs.redundancy.implications import Implications
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.witnesses import Witnesses
from psvopt.reduction.redundancy.batches import SideSifter
from psvopt.reduction.redundancy.emptiness import EmptyRegion, irreducible, require_uncrossed
from psvopt.reduction.redundancy.facets import beyond_facets
from psvopt.reduction.redundancy.ledger import Ledger
from psvopt.reduction.redundancy.one_by_one import decide_in_turn

_NARROW = 100  # variables, up to which a dense basis is always the quicker way
_SIDES_A_VARIABLE = 3
_WIDEST = 1000


def find_proof(ledger: Ledger) -> RedundancyProof:
    sides = ledger.sides
    count = len(sides) - len(sides.bounds)
    is_tall = sides.width <= _NARROW or _SIDES_A_VARIABLE * sides.width <= count
    try:
        require_uncrossed(ledger)
        if count and is_tall and 0 < sides.width <= _WIDEST:
            present, open_rows = _in_batches(ledger)
        else:
            survivors = ledger.without_copies(np.arange(len(sides.bounds), len(sides)))
            present = open_rows = np.unique(sides.rows[survivors])
        undecided = decide_in_turn(ledger, present, open_rows) if len(open_rows) else open_rows
    except EmptyRegion as empty:
        return irreducible(ledger, empty)
    witnesses, steps, screens = ledger.witnesses, ledger.steps, ledger.screens
    return RedundancyProof(tuple(witnesses), undecided, tuple(steps), tuple(screens))


def _in_batches(ledger: Ledger) -> tuple[Ints, Ints]:
    """The rows that are left, and those of them that are not proved needed."""
    sides, sifter = ledger.sides, SideSifter(ledger)
    survivors = sifter.sift()
    present = np.unique(sides.rows[survivors])
    needed = _keep_facets(sifter, survivors, present)
    open_rows = np.setdiff1d(present, needed)
    if len(open_rows) and len(needed) + len(sides.bounds):
        open_rows = _without_touching(sifter, needed, open_rows)
    return np.union1d(needed, open_rows), open_rows


def _keep_facets(sifter: SideSifter, survivors: Ints, present: Ints) -> Ints:
    """The rows that a point just beyond one of their sides proves to be needed."""
    sides, among = sifter.sides, sifter.sides.of_rows(present)
    chosen = np.array([side for side in survivors.tolist() if side in sifter.vertices], int)
    if not len(chosen):
        return chosen
    vertices = np.array([sifter.vertices[side] for side in chosen.tolist()])
    region = sifter.region(among[len(sides.bounds) :])
    points = beyond_facets(region, sides.rows[among], np.searchsorted(among, chosen), vertices)
    rows = sides.rows[chosen]
    return np.unique(rows[sifter.ledger.keep(Witnesses(rows, points), among)])


def _without_touching(sifter: SideSifter, needed: Ints, open_rows: Ints) -> Ints:
    """Remove the open rows that the needed ones imply, and return the others."""
    sides, ledger, first = sifter.sides, sifter.ledger, len(sifter.sides.bounds)
    chosen = sides.of_rows(open_rows)[first:]
    found = sifter.region(sides.of_rows(needed)[first:]).maximise(sides.block(chosen))
    claims = Implications(chosen, found.supports, found.multipliers)
    holds, proofs = ledger.implied(claims, touching=True)
    ledger.record(proofs)
    return np.unique(sides.rows[chosen[~holds]])
