"""The batch loop: ever larger batches, each tested against the rows kept so far.

A row that is needless beside some rows is needless beside all (Prop. 11), so only the few that
survive are ever tested against each other. PSVs and constraints both go through it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from psvopt._base.arrays import Ints, Mask, slices
from psvopt.proofs.rows import screens
from psvopt.reduction.settings import Settings

_GROWTH = 3, 25  # the least and the most, from one batch to the next
_AIMED_SURVIVORS = 1000
_FEW = 100
_ROWS_AT_ONCE = 8192  # fewer would report progress sooner, but share fewer starting vertices
_MIN_ROWS_TO_SCREEN = 600
_ROWS_A_PROBE = 40


class Sifter(ABC):
    """What the loop needs to know of one kind of row. A row leaves only with a checked proof."""

    @abstractmethod
    def unscreened(self, kept: Ints, batch: Ints) -> Ints:
        """The rows of the batch that no screen made of the kept rows proves needless."""

    @abstractmethod
    def test_against(self, members: Ints) -> Callable[[Ints], Mask]:
        """A function that says which of some rows the members prove needless."""

    def shares(self, kept: Ints) -> Iterator[Ints]:
        """The sets that a batch is tested against in turn."""
        yield kept

    def without_copies(self, rows: Ints) -> Ints:
        return rows


def sift(sifter: Sifter, numbers: range, first: Ints, settings: Settings) -> Ints:
    """The rows that are not proved needless, in order. `first` is the first batch."""
    count = len(numbers)

    def survivors(members: Ints, rows: Ints) -> Ints:
        are_needless, left = sifter.test_against(members), [rows[:0]]
        for part in slices(len(rows), _ROWS_AT_ONCE):
            left.append(rows[part][~are_needless(rows[part])])
            settings.progress(batches.seen - len(rows) + part.stop, count)
        return np.concatenate(left)

    batches, pool = _Batches(numbers, first, settings.generator()), sifter.without_copies(first)
    kept = survivors(pool, pool)
    while batches.seen < count:
        batch = batches.draw(int(np.clip(_AIMED_SURVIVORS / max(len(kept), 1), *_GROWTH)))
        rows = sifter.unscreened(kept, batch)
        for members in sifter.shares(kept):
            # Where most rows are needed, a test against the kept ones would only be repeated.
            if len(rows) > _FEW and (
                len(rows) > 4 * len(kept) or 1.5 * len(kept) < batches.seen - len(batch)
            ):
                rows = survivors(members, rows)
        if len(rows):
            pool = np.sort(sifter.without_copies(np.append(kept, rows)))
            kept = survivors(pool, pool)
    return kept


class _Batches:
    """Random batches, then all the rest. Each is in order, so that it is read quickly."""

    def __init__(self, numbers: range, first: Ints, generator: np.random.Generator) -> None:
        self.start, self.seen, self.generator = numbers.start, len(first), generator
        self.waiting = np.ones(len(numbers), bool)
        self.waiting[first - self.start] = False

    def draw(self, growth: int) -> Ints:
        count, drawn = len(self.waiting), self.waiting
        if 2 * growth * self.seen < count:
            drawn = np.zeros(count, bool)
            drawn[self.generator.integers(count, size=(growth - 1) * self.seen)] = True
        batch = np.flatnonzero(drawn & self.waiting)
        self.waiting &= ~drawn
        self.seen += len(batch)
        return batch + self.start if self.start else batch


def is_worth_a_screen(size: int, rows: int) -> bool:
    return rows >= max(_MIN_ROWS_TO_SCREEN, 8 * size)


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
