"""Stratified samples, drawn from each chunk on its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.data.chunks import Rows, all_classes, joined
from psvopt.data.samples import Samples, encode
from psvopt.data.sampling import sample_of_each
from psvopt.data.weights import require_two_weighted, row_weights
from psvopt.errors import InputError

PILOT_ROWS = 20_000  # at most, of all parts together
_PILOT_SHARE = 0.01
_MIN_OF_A_CLASS = 2
_MIN_ROWS = 4000
_MIN_BAND = 5  # times as many
_ROWS_A_FEATURE = 10
_MAX_CELLS = 2**23
_MIN_SHARE = 0.25  # for a rare class, of its equal share


def pilot_of(rows: Rows, most: int) -> Rows:
    """A few rows of each class."""
    rows = rows.weighted()
    if not len(rows):
        return rows.copy()
    codes, classes = encode(rows.y)
    size = max(int(min(most, _PILOT_SHARE * len(rows))), _MIN_OF_A_CLASS * len(classes))
    return rows[sample_of_each(codes, size, np.random.default_rng(0), 1 / len(classes))]


def sample_size(n_rows: int, width: int) -> int:
    """A smaller sample needs a wider band, and this size keeps the two alike."""
    size = min((n_rows * (width + 1)) ** (2 / 3) / 4, _MAX_CELLS / (width + 1))
    return int(max(size, _MIN_ROWS, _ROWS_A_FEATURE * width))


def band_size(n_rows: int, width: int) -> int:
    """The rows that one iterate adds to the band. A wider one could save a pass, but not memory."""
    return max(sample_size(n_rows, width), _MIN_BAND * _MIN_ROWS)


@dataclass(frozen=True, eq=False)
class Sample:
    """Each row stands for `counts` rows, and has their weight. `sizes` are those of the classes."""

    rows: Rows
    counts: Floats
    sizes: Counter[Any]

    @classmethod
    def of(cls, chunk: Rows, n_rows: int) -> "Sample":
        """`n_rows` is about the number of rows in all chunks."""
        codes, classes = encode(chunk.y)
        sizes = Counter(dict(zip(classes, np.bincount(codes).tolist(), strict=True)))
        rows, codes = chunk.weighted(), codes[chunk.every_weight > 0]
        if not len(rows):
            return cls(rows.copy(), np.zeros(0), sizes)
        size = sample_size(n_rows, rows.X.shape[1]) * len(chunk) // n_rows + 1
        generator = np.random.default_rng(int(rows.numbers[0]) + 1)
        drawn = sample_of_each(codes, size, generator, _MIN_SHARE / len(classes))
        counts = np.bincount(codes)[codes[drawn]] / np.bincount(codes[drawn])[codes[drawn]]
        return cls(rows[drawn].weighted(counts), counts, sizes)

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        """Each part's rows must be numbered after those of the parts before it."""
        all_classes(part.sizes for part in parts)
        counts = np.concatenate([part.counts for part in parts])
        sizes = sum((part.sizes for part in parts), Counter[Any]())
        return cls(joined(part.rows for part in parts), counts, sizes)

    @property
    def n_rows(self) -> int:
        return self.sizes.total()

    def class_weights(self, class_weight: Any) -> dict[Any, float]:
        """As `reduce` would work them out from all rows. Empty if there are none."""
        classes = all_classes([self.sizes])
        if len(classes) < 2:
            found = f"only one class, {classes[0]!r}" if classes else "no class"
            raise InputError(f"y has {found}; at least two are needed")
        if isinstance(class_weight, str) and class_weight == "balanced":
            return {it: self.n_rows / (len(classes) * self.sizes[it]) for it in classes}
        one_of_each = Samples(np.zeros((len(classes), 0)), np.arange(len(classes)), classes)
        weights = row_weights(one_of_each, None, class_weight)
        return {} if weights is None else dict(zip(classes, weights.tolist(), strict=True))

    def weighted(self, class_weights: dict[Any, float]) -> "Sample":
        rows = self.rows.weighted_by_class(class_weights)
        require_two_weighted(rows.classes())
        return replace(
            self, rows=rows, counts=self.counts[np.isin(self.rows.numbers, rows.numbers)]
        )
