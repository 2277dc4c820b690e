"""How much a data file may ask for."""

from psvopt._base.arrays import slices
from psvopt.data.samples import MAX_DENSE_BYTES
from psvopt.errors import InputError

MAX_FEATURES = 100_000
MAX_CLASSES = 10_000
MAX_LINE_BYTES = 16 * 2**20
MAX_STREAMED_FEATURES = 1_000  # with more, so many rows are kept that a stream saves no memory

SAMPLE_ROWS = 1000  # by which a file's layout is judged
CHUNK_CELLS = 2**20
# The parsed cells are held from the scan to their use, so that the file is parsed once.
MAX_HELD_BYTES, SMALL_BYTES = 2**30, 2**25


def check_features(count: int, cause: str) -> None:
    if count > MAX_FEATURES:
        raise InputError(f"{cause} makes {count:,} features; the limit is {MAX_FEATURES:,}")


def check_dense(rows: int, features: int) -> None:
    size = 8 * rows * features
    if size > MAX_DENSE_BYTES:
        raise InputError(
            f"{rows:,} rows of {features:,} features need {size / 2**30:,.1f} GiB of memory; the "
            f"limit is {MAX_DENSE_BYTES >> 30} GiB. Choose fewer with --features or --classes"
        )


def chunks(rows: int, width: int) -> list[slice]:
    """As many rows of this width as to hold at a time."""
    return slices(rows, max(1, CHUNK_CELLS // max(1, width)))
