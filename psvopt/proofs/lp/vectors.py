"""A vector of exact numbers, held as floats wherever those say it all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.rationals import Rationals, nearest_floats, rationals, zeros


@dataclass(frozen=True)
class Vector:
    """An entry is the decimal that prints its float, unless it `is_solved`: then it is `solved`."""

    floats: Floats
    is_solved: Mask
    solved: Rationals | None = None

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Vector":
        """From floats or `Fraction`s."""
        none = np.zeros(len(values), bool)
        if values.dtype != object:
            return cls(np.ascontiguousarray(values), none)
        return cls(np.zeros(len(values)), none).replaced(np.arange(len(none)), rationals(values))

    @classmethod
    def joined(cls, first: "Vector", second: "Vector") -> "Vector":
        whole, start = cls.of(np.append(first.floats, second.floats)), len(first.floats)
        for offset, part in ((0, first), (start, second)):
            places = np.flatnonzero(part.is_solved)
            whole = whole.replaced(offset + places, part.exact(places))
        return whole

    def __getitem__(self, part: slice | Mask) -> "Vector":
        solved = None if self.solved is None else self.solved[part]
        return Vector(self.floats[part], self.is_solved[part], solved)

    def replaced(self, places: Ints, values: Rationals) -> "Vector":
        if not len(places):
            return self
        floats, is_solved = self.floats.copy(), self.is_solved.copy()
        solved = zeros(len(floats)) if self.solved is None else self.solved.copy()
        floats[places], is_solved[places], solved[places] = nearest_floats(values), True, values
        whole = places[(floats[places] % 1 == 0) & (abs(floats[places]) <= 2**53)]
        is_solved[whole] = [it.q != 1 or it.height_bits() > 53 for it in solved[whole]]
        return Vector(floats, is_solved, solved)

    def exact(self, places: Ints | slice = slice(None)) -> Rationals:
        is_solved = self.is_solved[places]
        values = rationals(np.where(is_solved, 0.0, self.floats[places]))
        return values if self.solved is None else np.where(is_solved, self.solved[places], values)

    def beyond(self, bounds: Floats) -> Floats:
        """The entries less the bounds, with the true sign: rounding keeps the order of numbers."""
        differences = self.floats - bounds
        if self.solved is None:
            return differences
        differences = np.where(np.isinf(bounds), -bounds, differences)  # a float may be infinite
        if len(ties := np.flatnonzero(self.is_solved & (differences == 0))):
            differences[ties] = nearest_floats(self.solved[ties] - rationals(bounds[ties]))
        return differences

    @property
    def hides_fractions(self) -> bool:
        """Whether some float is whole although its entry is not."""
        return self.solved is not None and bool((self.floats[self.is_solved] % 1 == 0).any())
