"""Sides in the batch loop: those that miss the region leave, and those that touch it stay."""

from collections.abc import Callable

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.data.sampling import first_count
from psvopt.proofs.redundancy.claims import Implications, Witnesses
from psvopt.proofs.redundancy.screens import RegionScreen, check_region_screen, unscreened_sides
from psvopt.proofs.rows.screens import probes
from psvopt.reduction.engine import sifting
from psvopt.reduction.engine.sifting import group_size, is_worth_a_screen, with_room
from psvopt.reduction.frames import whitening
from psvopt.reduction.redundancy.ledger import Ledger
from psvopt.reduction.redundancy.region import Region, beyond_facets

_TYPICAL_SIDES = 400


class SideSifter(sifting.Sifter):
    """For the sides of rows. The bounds are in every region."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.sides = ledger, ledger.sides
        self.centre = np.zeros(self.sides.width)  # of the region, once a vertex is known
        self.vertices: dict[int, Floats] = {}  # where each survivor went furthest in its last test
        self._is_gone = np.zeros(len(self.sides) + 1, bool)

    def sift(self) -> Ints:
        """The sides of rows that are not proved to miss the region."""
        numbers, settings = range(len(self.sides.bounds), len(self.sides)), self.ledger.settings
        count, wanted = len(numbers), first_count(self.sides.width)
        first = settings.generator().choice(count, count if count <= 2 * wanted else wanted, False)
        return sifting.sift(self, numbers, numbers.start + np.sort(first), settings)

    def region(self, members: Ints) -> Region:
        members = np.append(self.sides.bounds, members)
        return Region(self.sides, members, self.centre, self.ledger.settings)

    def unscreened(self, kept: Ints, batch: Ints) -> Ints:
        sides, settings = self.sides, self.ledger.settings
        if settings.exact or not is_worth_a_screen(sides.width, len(batch)):
            return batch
        screen = self._screen(kept, batch)
        checked = screen and check_region_screen(sides, screen)
        if not (screen and checked):
            return batch
        self.ledger.screens.append(screen)
        return unscreened_sides(sides, screen.centre, with_room(checked), batch, settings.threads)

    def test_against(self, members: Ints) -> Callable[[Ints], Mask]:
        region = self.region(members)

        def are_redundant(chosen: Ints) -> Mask:
            found = region.maximise(self.sides.block(chosen))
            if found.seems_empty:
                self.ledger.require_not_empty(self.sides.rows[members])
            claims = Implications(chosen, found.supports, found.multipliers)
            removed = self._remove(claims, found.are_found)
            survivors = found.are_found & ~removed
            if len(vertices := found.points[survivors]):
                self.vertices.update(zip(chosen[survivors].tolist(), vertices, strict=True))
                self.centre = np.nan_to_num(vertices.mean(axis=0), posinf=0, neginf=0)
            return removed

        return are_redundant

    def without_copies(self, rows: Ints) -> Ints:
        return self.ledger.without_copies(rows)

    def _remove(self, claims: Implications, are_found: Mask) -> Mask:
        """A side that holds up another's proof must outlast it, even if rounding says otherwise."""
        used = np.where(claims.multipliers > 0, claims.supports, -1)
        may_go = are_found & ~self._is_gone[used].any(axis=1) & ~np.isin(claims.sides, used)
        may_go[may_go], proofs = self.ledger.implied(claims.part(may_go), touching=False)
        self.ledger.record(proofs)
        self._is_gone[claims.sides[may_go]] = True
        return may_go

    def _screen(self, kept: Ints, batch: Ints) -> RegionScreen | None:
        sides, typical = self.sides, batch[:: len(batch) // _TYPICAL_SIDES + 1]
        lines = sides.block(typical)
        room = sides.h[typical] - lines @ self.centre
        points = lines[room > 0] / room[room > 0, None]
        if len(points) < 2 or not np.isfinite(points).all():
            return None
        transform = whitening(np.vstack([points, -points]))[1]
        group = group_size(sides.width, len(batch))
        found = self.region(kept).maximise(probes(sides.width, group) @ np.linalg.inv(transform))
        if not found.are_found.all():
            return None
        return RegionScreen(transform, group, found.supports, found.multipliers, self.centre)


def decide_in_batches(ledger: Ledger) -> tuple[Ints, Ints]:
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
