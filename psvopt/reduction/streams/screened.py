"""The steps for data that can be read twice: sample, screen each part, merge the survivors.

The screen is the reduction of a sample that holds every class. Each part is reduced together with
it, so a part with one class, or none, is no special case. Each step can run on another machine.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from psvopt.data.samples import encode
from psvopt.errors import InputError
from psvopt.reduction.streams.rows import Options, Rows, joined, reduce_rows
from psvopt.reduction.streams.stream import EXACT_METHODS

SAMPLE_ROWS = 20_000  # of all parts together
_SAMPLED_SHARE = 0.01
_LEAST_OF_A_CLASS = 2
_CELLS_AT_ONCE = 2**21


def sample_of(rows: Rows, most: int) -> Rows:
    """A few rows of each class, evenly spaced."""
    codes, classes = encode(rows.y)
    quota = int(min(most, _SAMPLED_SHARE * len(rows))) // max(len(classes), 1)
    chosen = [rows.numbers[:0]]
    for code in range(len(classes)):
        own = np.flatnonzero(codes == code)
        chosen.append(own[:: -(-len(own) // max(quota, _LEAST_OF_A_CLASS))])
    return rows[np.sort(np.concatenate(chosen))]


def survivors(parts: Sequence[Rows], options: Options) -> Rows:
    """The rows that are kept of parts which, between them, hold every class."""
    rows = joined(parts)
    reduction = reduce_rows(rows, options)
    return rows[reduction.indices] if reduction.lossless else rows


def candidates(chunks: Iterable[Rows], screen: Rows, options: Options) -> Rows:
    """The rows of the screen and the chunks that are kept. Few chunks are held at a time."""
    kept, waiting = screen, []
    for chunk in chunks:
        _require_unchanged(chunk, screen)
        waiting.append(chunk)
        # Where most rows are kept, the batches grow, or the work would be quadratic.
        if sum(part.X.size for part in waiting) >= max(_CELLS_AT_ONCE, kept.X.size):
            kept, waiting = survivors([kept, *waiting], options), []
    return survivors([kept, *waiting], options) if any(map(len, waiting)) else kept


def _require_unchanged(chunk: Rows, screen: Rows) -> None:
    """The rows of the screen come from a first reading, and their numbers must still be right."""
    if not len(chunk):
        return
    places = np.minimum(np.searchsorted(chunk.numbers, screen.numbers), len(chunk) - 1)
    shared = chunk.numbers[places] == screen.numbers
    now, before = chunk[places[shared]], screen[shared]
    if not np.array_equal(now.X, before.X) or now.y.tolist() != before.y.tolist():
        raise changed()


def changed() -> InputError:
    return InputError(
        "the data changed between two readings. If its order or its values are random, store it "
        "first, or call persist() on it"
    )


def can_screen(options: Options) -> bool:
    """Whether the answer is sure to be that of one batch, and can be smaller than the data."""
    return options["method"] in EXACT_METHODS and options.get("kernel") in ("linear", "poly")
