"""The variance of all values in a stream, from which ``gamma="scale"`` is worked out."""

from dataclasses import dataclass
from typing import Any

from psvopt._base.arrays import as_floats


@dataclass(frozen=True)
class Spread:
    count: int = 0
    mean: float = 0.0
    variance: float = 0.0

    @classmethod
    def of(cls, X: Any) -> "Spread":
        values = as_floats(X, "X")
        return cls(values.size, float(values.mean()), float(values.var())) if values.size else cls()

    def __add__(self, other: "Spread") -> "Spread":
        count = self.count + other.count
        share, step = other.count / max(count, 1), other.mean - self.mean
        within = (1 - share) * self.variance + share * other.variance
        return Spread(count, self.mean + share * step, within + share * (1 - share) * step * step)

    def gamma(self, features: int) -> float:
        return 1 / (features * self.variance) if self.variance else 1.0
