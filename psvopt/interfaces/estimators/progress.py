"""A bar for a long fit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from psvopt.reduction.settings import Progress, ignore_progress

STEPS = 1000
_QUIET_SECONDS = 2.0


@contextmanager
def bar_on_terminal() -> Iterator[Progress]:
    """It appears only on a terminal, and only after a while."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield ignore_progress
        return
    from tqdm import tqdm

    form = "training: {percentage:3.0f}%|{bar}| {elapsed}"
    size = {"ncols": 78, "nrows": 24}  # a terminal may report none, and tqdm then draws nothing
    with tqdm(
        total=STEPS, delay=_QUIET_SECONDS, leave=False, miniters=0, bar_format=form, **size
    ) as bar:
        yield lambda done, total: bar.update(max(STEPS * done // total - bar.n, 0))
