"""Compiled loops over vectors. The first argument sets the length."""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import inlined


@inlined
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@inlined
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inlined
def fill(target: np.ndarray, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@inlined
def copy(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]
