"""The fast algorithm: ever larger batches, each tested against the rows kept so far.

A row that is discardable against some rows is discardable against all (Prop. 11), so only the few
that survive are ever tested against each other.
"""

from collections.abc import Callable, Iterator

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt.backends import Outcome
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.engine.screening import screen_out
from psvopt.reduction.engine.version_space import VersionSpace

_GROWTH = 3, 25  # the least and the most, from one batch to the next
_AIMED_SURVIVORS = 1000
_FEW = 100
_PATIENCE = 12
_SHARE, _ROWS_A_DIMENSION = 5, 20
_ROWS_AT_ONCE = 8192  # fewer would report progress sooner, but share fewer starting vertices


def sift(ledger: Ledger, first: Ints, require_separable: Callable[[Ints], object]) -> Ints:
    """The rows that are kept. `require_separable` is called on rows that seem not to be."""
    count, settings = len(ledger.pair.X), ledger.settings
    sifter = _Sifter(ledger, require_separable)
    pool = ledger.without_copies(first)
    kept, normals = sifter.survivors(VersionSpace(ledger.pair, pool), pool)
    batches = _Batches(count, first, settings.generator())
    while batches.seen < count:
        batch = batches.draw(int(np.clip(_AIMED_SURVIVORS / len(kept), *_GROWTH)))
        # An exact proof needs a support for every row, which a screen does not give.
        rows = batch if settings.exact else screen_out(ledger, kept, batch)
        for members in _ever_more(ledger.pair.signs, kept, len(ledger.pair.columns)):
            sifter.done = batches.seen - len(rows)
            # Where most rows are PSVs, a test against the kept ones would only be repeated.
            if len(rows) > _FEW and (
                len(rows) > 4 * len(kept) or 1.5 * len(kept) < batches.seen - len(batch)
            ):
                rows = sifter.survivors(VersionSpace(ledger.pair, members), rows)[0]
        if len(rows):
            pool = np.sort(ledger.without_copies(np.append(kept, rows)))
            sifter.done = batches.seen - len(pool)
            kept, normals = sifter.survivors(VersionSpace(ledger.pair, pool), pool)
    kept = _one_by_one(ledger, kept, kept[~ledger.keep(kept, normals, kept)])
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


class _Sifter:
    def __init__(self, ledger: Ledger, require_separable: Callable[[Ints], object]) -> None:
        self.ledger, self.require_separable, self.done = ledger, require_separable, 0

    def survivors(self, region: VersionSpace, rows: Ints) -> tuple[Ints, Floats]:
        """The rows that the region does not prove discardable, each with a likely normal."""
        ledger, size = self.ledger, len(self.ledger.pair.columns)
        left, normals = [rows[:0]], [np.zeros((0, size))]
        for part in slices(len(rows), _ROWS_AT_ONCE):
            outcomes, supports, leads = region.test(rows[part], ledger.settings)
            if np.isin(outcomes, (Outcome.INFEASIBLE, Outcome.UNKNOWN)).all():
                self.require_separable(region.members)
            survives = ~ledger.drop(rows[part], supports)
            left.append(rows[part][survives])
            normals.append(leads[survives])
            self.done += part.stop - part.start
            ledger.settings.progress(self.done, len(ledger.pair.X))
        return np.concatenate(left), np.concatenate(normals)


def _ever_more(signs: Ints, kept: Ints, size: int) -> Iterator[Ints]:
    """A share of the kept rows, if they are many, then all: a share drops the deep rows cheaply."""
    if len(kept) > _ROWS_A_DIMENSION * size * _SHARE:
        yield np.concatenate([kept[signs[kept] == sign][::_SHARE] for sign in (-1, 1)])
    yield kept


class _Batches:
    """Random batches, then all the rest. Each is in order, so that it is read quickly."""

    def __init__(self, count: int, first: Ints, generator: np.random.Generator) -> None:
        self.waiting, self.seen, self.generator = np.ones(count, bool), len(first), generator
        self.waiting[first] = False

    def draw(self, growth: int) -> Ints:
        count, drawn = len(self.waiting), self.waiting
        if 2 * growth * self.seen < count:
            drawn = np.zeros(count, bool)
            drawn[self.generator.integers(count, size=(growth - 1) * self.seen)] = True
        batch = np.flatnonzero(drawn & self.waiting)
        self.waiting &= ~drawn
        self.seen += len(batch)
        return batch
