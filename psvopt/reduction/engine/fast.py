"""The fast algorithm for PSVs: the batch loop, on the version space of the kept rows."""

from collections.abc import Callable, Iterator

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.backends import Outcome
from psvopt.reduction.engine import sifting
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.engine.screening import screen_out
from psvopt.reduction.engine.version_space import VersionSpace
from psvopt.reduction.separability import Separator

_PATIENCE = 12
_FEW_BATCHES, _FEW_COLUMNS, _FEW_ROWS = 100, 3, 1000
_SHARE, _ROWS_A_DIMENSION = 5, 20
_LONG_WORK = 3e7  # entries met in a test of the members against each other: some 30 ms


def sift(ledger: Ledger, first: Ints, separator: Separator) -> Ints:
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
        kept = sifting.sift(sifter, count, first, settings)
    normals = np.array([sifter.normals[i] for i in kept.tolist()])
    open_rows = kept[~ledger.keep(kept, normals.reshape(len(kept), -1), kept)]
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


class _PsvSifter(sifting.Sifter):
    def __init__(self, ledger: Ledger, separator: Separator) -> None:
        self.ledger, self.separator, self.size = ledger, separator, len(ledger.pair.columns)
        self.normals: dict[int, Floats] = {}  # unchecked, from each survivor's latest test

    def unscreened(self, kept: Ints, batch: Ints) -> Ints:
        # An exact proof has a support for every row, which a screen does not give.
        return batch if self.ledger.settings.exact else screen_out(self.ledger, kept, batch)

    def test_against(self, members: Ints) -> Callable[[Ints], Mask]:
        if len(members) ** 2 * self.size > _LONG_WORK:
            self.separator.look(members)
        region = VersionSpace(self.ledger.pair, members)

        def are_discardable(rows: Ints) -> Mask:
            outcomes, supports, normals = region.test(rows, self.ledger.settings)
            if set(outcomes.tolist()) <= {Outcome.INFEASIBLE, Outcome.UNKNOWN}:
                self.separator.require(members)
            dropped = self.ledger.drop(rows, supports)
            self.normals.update(zip(rows[~dropped].tolist(), normals[~dropped], strict=True))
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
