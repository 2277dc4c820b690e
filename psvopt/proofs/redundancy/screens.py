"""One proof for most sides: a polytope around the region, which none of them reaches.

Seen from a point x0, a side with room ``s = h - G x0`` above 0 is the point ``G / s``, and each x
in the region is the hyperplane ``1 - (x - x0).p``. The side is redundant if no such hyperplane
passes through its point, which is just what the screen of a class proves.
"""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, slices
from psvopt._base.threads import in_threads
from psvopt.proofs.redundancy.sides import Sides
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.screens import CheckedScreen, Probes, Walls, check_probes, unscreened

_ENTRIES_AT_ONCE = 100_000


@dataclass(frozen=True)
class RegionScreen(Probes):
    """Its supports are sides."""

    centre: Floats  # x0, which can be any point


def check_region_screen(sides: Sides, screen: RegionScreen) -> CheckedScreen | None:
    def walls(chosen: Ints) -> Walls:
        lines = sides.block(chosen)
        room, error = _room(lines, sides.h[chosen], screen.centre)
        return Walls(lines, room + error, abs(lines))

    origin = np.zeros(sides.width)
    return check_probes(screen, walls, 1, origin, origin)


def unscreened_sides(
    sides: Sides, centre: Floats, screen: CheckedScreen, chosen: Ints, threads: int = 1
) -> Ints:
    def work(part: slice) -> Ints:
        lines = sides.block(chosen[part])
        with np.errstate(all="ignore"):
            room = np.subtract(*_room(lines, sides.h[chosen[part]], centre))
            points = Pair.of(
                lines / room[:, None], np.sign(room).astype(np.int8), np.arange(sides.width)
            )
        return chosen[part][unscreened(points, [screen], np.arange(len(lines)))]

    parts = slices(len(chosen), 1 + _ENTRIES_AT_ONCE // sides.width)
    return np.concatenate([chosen[:0], *in_threads(work, parts, threads)])


def _room(lines: Floats, limits: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """With a bound on its rounding."""
    terms = abs(lines) @ abs(centre) + abs(limits)
    return limits - lines @ centre, 2 * (len(centre) + 2) * EPSILON * terms
