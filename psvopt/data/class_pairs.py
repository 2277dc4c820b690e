"""The classes two at a time, as one-against-one training takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.samples import Samples


@dataclass(frozen=True)
class ClassPair:
    """The rows of two classes. The second has the sign +1."""

    codes: tuple[int, int]
    labels: tuple[Any, Any]
    X: Floats
    signs: Ints
    numbers: Ints  # of these rows among all rows


@cache
def pairs_of(n_classes: int) -> Ints:
    """Each pair's first class, and below it the second."""
    return np.array(np.triu_indices(n_classes, 1))


def class_pairs(samples: Samples) -> Iterator[ClassPair]:
    for codes in combinations(range(len(samples.classes)), 2):
        yield class_pair(samples, codes)


def class_pair(samples: Samples, codes: tuple[int, int]) -> ClassPair:
    """The two classes may be named in either order."""
    first, second = sorted(codes)
    if len(samples.classes) == 2:
        numbers, X, is_second = np.arange(len(samples.codes)), samples.X, samples.codes == second
    else:
        numbers = np.flatnonzero((samples.codes == first) | (samples.codes == second))
        X, is_second = samples.X[numbers], samples.codes[numbers] == second
    labels = samples.classes[first], samples.classes[second]
    return ClassPair((first, second), labels, X, 2 * is_second.view(np.int8) - 1, numbers)
