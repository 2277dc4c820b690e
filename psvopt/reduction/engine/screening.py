"""Building a screen for each class from the rows kept so far."""

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt.backends import Outcome
from psvopt.proofs.rows import screens
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.frames import whitening
from psvopt.solving.batch import solve_many

_LEAST_ROWS = 600
_ROWS_A_PROBE = 40
_CENTRE_ROWS = 400


def screen_out(ledger: Ledger, kept: Ints, batch: Ints) -> Ints:
    """The rows of the batch that no screen proves discardable."""
    pair, size = ledger.pair, len(ledger.pair.columns)
    glance = batch[:: len(batch) // (2 * _CENTRE_ROWS) + 1]
    sieves = []
    for sign in (-1, 1):
        typical = glance[pair.signs[glance] == sign]
        expected = len(batch) * len(typical) // len(glance)
        if expected < max(_LEAST_ROWS, 8 * size) or len(typical) < 2:
            continue
        screen = _screen(ledger, kept, typical, _group_size(size, expected))
        sieve = screen and screens.checked(pair, screen)
        if screen and sieve:
            ledger.screens.append(screen)
            # Some room is left, so that a check on another machine's arithmetic agrees.
            sieves.append(sieve._replace(limit=sieve.limit - screens.LEAST_CLEARANCE))
    return screens.unscreened(pair, sieves, batch, ledger.settings.threads) if sieves else batch


def _group_size(size: int, rows: int) -> int:
    """The largest groups, of about equal size, whose probes cost little beside the rows."""
    for count in range(-(-size // screens.LARGEST_GROUP), size):
        group = -(-size // count)
        if screens.probe_count(size, group) * _ROWS_A_PROBE <= rows:
            return group
    return 1


def _screen(ledger: Ledger, kept: Ints, typical: Ints, group: int) -> screens.Screen | None:
    pair = ledger.pair
    members, others = pair.features(typical), pair.features(kept)
    # The kept rows lend their spread to the directions in which this class has none.
    transform = whitening(members)[1]
    if not abs((others - members[0]) @ transform).max() < 1e6:
        transform = whitening(np.vstack([members, others]))[1]
    points = (others - members.mean(axis=0)) @ transform
    problem = formulations.quasi_separators(points, pair.signs[kept] * pair.signs[typical[0]])
    directions, settings = screens.probes(len(pair.columns), group), ledger.settings
    claims = solve_many(problem, directions, settings.backend, threads=settings.threads)
    if (claims.outcomes != Outcome.OPTIMAL).any():
        return None
    supports = np.where(claims.supports >= 0, kept[claims.supports], -1)
    return screens.Screen(typical, transform, group, supports, claims.duals)
