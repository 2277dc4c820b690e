"""The fast algorithm for PSVs: the batch loop, on the version space of the kept rows."""

from collections.abc import Callable, Iterator

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.backends import Outcome
from psvopt.proofs.rows import screens
from psvopt.proofs.rows.pair import Pair
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.engine.sifting import Sifter, group_size, is_worth_a_screen, sift, with_room
from psvopt.reduction.frames import polyhedron, whitening
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many

_PATIENCE = 12
_FEW_BATCHES, _FEW_COLUMNS, _FEW_ROWS = 100, 3, 1000
_SHARE, _ROWS_A_DIMENSION = 5, 20
_LONG_WORK = 3e7  # entries met in a test of the members against each other: some 30 ms
_CENTRE_ROWS = 400
_CUTOFF = 1 + 1e-11


def find_psvs(ledger: Ledger, first: Ints, separator: Separator) -> Ints:
    """The rows that are kept. Before any long work, `separator` is asked to refuse the data."""
    count, settings, sifter = len(ledger.pair.X), ledger.settings, _PsvSifter(ledger, separator)
    rest = None
    if len(first) < count <= _FEW_BATCHES * len(first) and sifter.size <= _FEW_COLUMNS:
        # The first batch makes as good a screen as its PSVs would, so one round may do.
        rest = sifter.unscreened(np.append(first, np.arange(0, count, 25)), np.arange(count))
    if rest is not None and len(rest) <= _FEW_ROWS:
        rest = sifter.without_copies(rest)
        kept = rest[~sifter.test_against(rest)(rest)]
    else:
        kept = sift(sifter, range(count), first, settings)
    tested, normals = map(np.concatenate, zip(*sifter.leads[::-1], strict=True))
    latest = np.intersect1d(tested, kept, return_indices=True)[1]
    open_rows = kept[~ledger.keep(kept, normals[latest], kept)]
    if len(open_rows):
        separator.look(kept)
    kept = _one_by_one(ledger, kept, open_rows)
    settings.progress(count, count)
    return kept


def _one_by_one(ledger: Ledger, kept: Ints, open_rows: Ints) -> Ints:
    """Give each row that is still open its own LP (18), for as long as that mostly pays."""
    patience = _PATIENCE
    for i in open_rows.tolist():
        is_dropped = ledger.decide(i, kept)
        kept = kept[kept != i] if is_dropped else kept
        patience += 1 if is_dropped or i in ledger.normals else -1
        if not patience:  # floats cannot resolve this data, so the rest stays undecided
            break
    return kept


class VersionSpace:
    """`formulations.version_space` of the whitened members, whose rows are also the objectives."""

    def __init__(self, pair: Pair, members: Ints) -> None:
        self.pair, self.members = pair, members
        self._centre, self._transform = whitening(pair.features(members))
        self._Z = self._constraints(members)
        self._problem = polyhedron(self._Z, np.ones(len(members)))

    def test(self, rows: Ints, settings: Settings) -> tuple[Ints, Ints, Floats]:
        """Minimise each row's own constraint. Return the outcomes, and leads for both proofs.

        Those are the supports of the rows whose minimum is above 1, and the normals of the rest.
        """
        objectives = self._Z if np.array_equal(rows, self.members) else self._constraints(rows)
        claims = solve_many(self._problem, objectives, settings.backend, _CUTOFF, settings.threads)
        used = (claims.supports >= 0) & (claims.outcomes == int(Outcome.OPTIMAL))[:, None]
        supports = np.where(used, self.members[claims.supports], -1)
        return claims.outcomes, supports, claims.points[:, :-1] @ self._transform.T

    def _constraints(self, rows: Ints) -> Floats:
        Z = np.ones((len(rows), len(self._centre) + 1))
        Z[:, :-1] = (self.pair.features(rows) - self._centre) @ self._transform
        Z *= self.pair.signs[rows, None]
        return Z


class _PsvSifter(Sifter):
    def __init__(self, ledger: Ledger, separator: Separator) -> None:
        self.ledger, self.separator, self.size = ledger, separator, len(ledger.pair.columns)
        self.leads: list[tuple[Ints, Floats]] = []  # each test's survivors, and their normals

    def unscreened(self, kept: Ints, batch: Ints) -> Ints:
        # An exact proof has a support for every row, which a screen does not give.
        return batch if self.ledger.settings.exact else _screen_out(self.ledger, kept, batch)

    def test_against(self, members: Ints) -> Callable[[Ints], Mask]:
        if len(members) ** 2 * self.size > _LONG_WORK:
            self.separator.look(members)
        region = VersionSpace(self.ledger.pair, members)

        def are_discardable(rows: Ints) -> Mask:
            outcomes, supports, normals = region.test(rows, self.ledger.settings)
            if set(outcomes.tolist()) <= {Outcome.INFEASIBLE, Outcome.UNKNOWN}:
                self.separator.require(members)
            dropped = self.ledger.drop(rows, supports)
            self.leads.append((rows[~dropped], normals[~dropped]))
            return dropped

        return are_discardable

    def shares(self, kept: Ints) -> Iterator[Ints]:
        """A share of the kept rows, if they are many, then all: it drops the deep rows cheaply."""
        if len(kept) > _ROWS_A_DIMENSION * self.size * _SHARE:
            signs = self.ledger.pair.signs[kept]
            yield np.concatenate([kept[signs == sign][::_SHARE] for sign in (-1, 1)])
        yield kept

    def without_copies(self, rows: Ints) -> Ints:
        return self.ledger.without_copies(rows)


def _screen_out(ledger: Ledger, kept: Ints, batch: Ints) -> Ints:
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
    problem = polyhedron(sides[:, None] * points, -sides)  # Definition 7, with 1 at the centre
    directions, settings = screens.probes(len(pair.columns), group), ledger.settings
    claims = solve_many(problem, directions, settings.backend, threads=settings.threads)
    if (claims.outcomes != int(Outcome.OPTIMAL)).any():
        return None
    supports = np.where(claims.supports >= 0, kept[claims.supports], -1)
    return screens.Screen(transform, group, supports, claims.duals, typical)
