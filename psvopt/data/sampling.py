"""Random rows of two classes."""

import numpy as np

from psvopt._base.arrays import Ints

_LEAST_SHARE = 0.02


def sample_of_both(signs: Ints, size: int, generator: np.random.Generator) -> Ints:
    """`size` rows in order, with each class in proportion, but with some of even the rarest."""
    if len(signs) <= size:
        return np.arange(len(signs))
    rare, common = sorted((np.flatnonzero(signs < 0), np.flatnonzero(signs > 0)), key=len)
    share = max(len(rare) / len(signs), _LEAST_SHARE)
    count = min(max(round(share * size), 1), len(rare))
    drawn = generator.choice(rare, count, False), generator.choice(common, size - count, False)
    return np.sort(np.concatenate(drawn))
