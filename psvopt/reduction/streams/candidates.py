"""The steps for data that can be read twice: sample, reduce each part, merge the survivors.

The pilot rows are those kept of a sample that holds every class. Each part is reduced together with
them, so a part with one class, or none, is no special case. Each step can run on another machine.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from psvopt.data.samples import encode
from psvopt.data.sampling import sample_of_each
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.rows import ChangedError, Rows, joined, reduce_rows
from psvopt.reduction.streams.stream import ORDER_FREE_METHODS

SAMPLE_ROWS = 20_000  # of all parts together
_SAMPLED_SHARE = 0.01
_LEAST_OF_A_CLASS = 2
_CELLS_AT_ONCE = 2**21


def sample_of(rows: Rows, most: int) -> Rows:
    """A few rows of each class."""
    rows = rows.weighted()
    if not len(rows):
        return rows.copy()
    codes, classes = encode(rows.y)
    size = max(int(min(most, _SAMPLED_SHARE * len(rows))), _LEAST_OF_A_CLASS * len(classes))
    return rows[sample_of_each(codes, size, np.random.default_rng(0), 1 / len(classes))]


def survivors(parts: Sequence[Rows], settings: Settings) -> Rows:
    """The rows that are kept of parts which, between them, hold every class."""
    rows = joined(parts)
    reduction = reduce_rows(rows, settings)
    return rows[reduction.indices] if reduction.lossless else rows


def candidates(chunks: Iterable[Rows], pilot: Rows, settings: Settings) -> Rows:
    """The rows of the pilot and the chunks that are kept. Few chunks are held at a time."""
    kept, waiting = pilot, []
    for chunk in chunks:
        require_unchanged(chunk, pilot)
        waiting.append(chunk)
        # Where most rows are kept, the batches grow, or the work would be quadratic.
        if sum(part.X.size for part in waiting) >= max(_CELLS_AT_ONCE, kept.X.size):
            kept, waiting = survivors([kept, *waiting], settings), []
    return survivors([kept, *waiting], settings) if any(map(len, waiting)) else kept


def require_unchanged(chunk: Rows, pilot: Rows) -> None:
    """The rows of the pilot come from a first reading, and their numbers must still be right."""
    if not len(chunk):
        return
    places = np.minimum(np.searchsorted(chunk.numbers, pilot.numbers), len(chunk) - 1)
    shared = chunk.numbers[places] == pilot.numbers
    now, before = chunk[places[shared]], pilot[shared]
    if not np.array_equal(now.X, before.X) or now.y.tolist() != before.y.tolist():
        raise ChangedError


def drops_in_parts(settings: Settings) -> bool:
    """Whether the answer is sure to be that of one batch, and can be smaller than the data."""
    return settings.method in ORDER_FREE_METHODS and settings.kernel in ("linear", "poly")
