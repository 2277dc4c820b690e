"""Random rows of every class."""

import numpy as np

from psvopt._base.arrays import Ints

_MIN_SHARE = 0.02
_FAIR_SHARE = 0.25


def sample_of_each(
    codes: Ints, size: int, generator: np.random.Generator, least_share: float = _MIN_SHARE
) -> Ints:
    """About `size` rows in order, with each class in proportion.

    `codes` are the classes' numbers, or signs. However rare a class is, it gets `least_share` of
    the sample, or all of its rows if they are fewer, and at least one.
    """
    if len(codes) <= size:
        return np.arange(len(codes))
    counts = {
        code: count
        for code in range(int(codes.min()), int(codes.max()) + 1)
        if (count := int(np.count_nonzero(codes == code)))
    }
    by_count, drawn = sorted(counts, key=counts.__getitem__), list[Ints]()
    for code in by_count:
        wanted = round(max(counts[code] / len(codes), least_share) * size)
        if code == by_count[-1]:
            wanted = max(size - sum(map(len, drawn)), round(least_share * size))
        ranks = generator.choice(counts[code], min(max(wanted, 1), counts[code]), replace=False)
        drawn.append(np.flatnonzero(codes == code)[ranks])
    return np.sort(np.concatenate(drawn))


def first_count(features: int) -> int:
    """How many rows to start from: enough, as a rule, to show the rank."""
    return 200 + 4 * features


def first_rows(signs: Ints, count: int, generator: np.random.Generator) -> Ints:
    """The first subset of two classes: about `count` rows, or all if they are not many more."""
    size = count if len(signs) > 2 * count else len(signs)
    return sample_of_each(signs, size, generator, _FAIR_SHARE)
