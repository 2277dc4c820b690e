"""Progress on standard error: a bar on a terminal, and an occasional line elsewhere."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10.0
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"


class Meter:
    """Call it with the work done and all the work. A thread redraws, so the clock always moves."""

    def __init__(self, stage: str) -> None:
        self.stage, self.done, self.total = stage, 0.0, 0.0
        self.finished = threading.Event()

    def __call__(self, done: float, total: float) -> None:
        self.done, self.total = max(done, self.done), total

    def begin(self, stage: str) -> None:
        self.stage, self.done, self.total = stage, 0, 0

    def draw_until_finished(self) -> None:
        from tqdm import tqdm  # slow to import

        on_terminal, pause = sys.stderr.isatty(), _QUIET_SECONDS
        delay = _QUIET_SECONDS if on_terminal else math.inf  # a log gets whole lines instead
        # The size is given, since tqdm draws nothing on a terminal that reports none.
        with tqdm(ncols=78, nrows=24, ascii=True, leave=False, miniters=0, delay=delay) as bar:
            while not self.finished.wait(pause):
                bar.desc, bar.bar_format = self.stage, _BAR
                bar.n = bar.last_print_n = min(self.done, self.total)
                bar.total = self.total or 1
                if on_terminal:
                    bar.update(0)
                else:
                    print(bar, file=sys.stderr, flush=True)
                pause = 0.2 if on_terminal else _SECONDS_BETWEEN_LINES


@contextmanager
def showing_progress(stage: str, in_logs: bool = True) -> Iterator[Meter]:
    """For any work that may be long. Quick work shows nothing.

    A library call passes ``in_logs=False``, and then draws only on a terminal.
    """
    meter = Meter(stage)
    if not (in_logs or (sys.stderr and sys.stderr.isatty())):
        yield meter
        return
    painter = threading.Thread(target=meter.draw_until_finished, daemon=True)
    painter.start()
    try:
        yield meter
    finally:
        meter.finished.set()
        painter.join()
