"""Building a screen for each class from the rows kept so far."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.backends import Outcome
from psvopt.proofs.rows import screens
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.frames import polyhedron, whitening
from psvopt.solving.batch import solve_many

_MIN_ROWS = 600
_ROWS_A_PROBE = 40
_CENTRE_ROWS = 400


def screen_out(ledger: Ledger, kept: Ints, batch: Ints) -> Ints:
    """The rows of the batch that no screen proves discardable."""
    pair, size = ledger.pair, len(ledger.pair.columns)
    sample = batch[:: len(batch) // (2 * min(_CENTRE_ROWS, 50 * size + 50)) + 1]
    checked = []
    for sign in (-1, 1):
        typical = sample[pair.signs[sample] == sign]
        expected = len(batch) * len(typical) // len(sample)
        if not is_worth_a_screen(size, expected) or len(typical) < 2:
            continue
        screen = _screen(ledger, kept, typical, group_size(size, expected))
        if screen and (found := screens.check_screen(pair, screen)):
            ledger.screens.append(screen)
            checked.append(with_room(found))
    return screens.unscreened(pair, checked, batch, ledger.settings.threads) if checked else batch


def is_worth_a_screen(size: int, rows: int) -> bool:
    return rows >= max(_MIN_ROWS, 8 * size)


def with_room(screen: screens.CheckedScreen) -> screens.CheckedScreen:
    """A little smaller, so that a check on another machine's arithmetic agrees."""
    return screen._replace(limit=screen.limit - screens.MIN_CLEARANCE)


def group_size(size: int, rows: int) -> int:
    """The largest groups, of about equal size, whose probes cost little beside the rows."""
    for count in range(-(-size // screens.LARGEST_GROUP), size):
        group = -(-size // count)
        if screens.probe_count(size, group) * _ROWS_A_PROBE <= rows:
            return group
    return 1


def _screen(ledger: Ledger, kept: Ints, typical: Ints, group: int) -> screens.Screen | None:
    pair = ledger.pair
    members, others = pair.features(typical), pair.features(kept)
    moved, transform = others - np.asfortranarray(members).mean(axis=0), whitening(members)[1]
    points = moved @ transform
    # The kept rows lend their spread to the directions in which this class has none.
    if not abs(points).max() < 1e6:
        transform = whitening(np.vstack([members, others]))[1]
        points = moved @ transform
    sides = (pair.signs[kept] * pair.signs[typical[0]]).astype(float)
    problem = polyhedron(sides[:, None] * points, -sides)  # `formulations.quasi_separators`
    directions, settings = screens.probes(len(pair.columns), group), ledger.settings
    claims = solve_many(problem, directions, settings.backend, threads=settings.threads)
    if (claims.outcomes != int(Outcome.OPTIMAL)).any():
        return None
    supports = np.where(claims.supports >= 0, kept[claims.supports], -1)
    return screens.Screen(transform, group, supports, claims.duals, typical)
