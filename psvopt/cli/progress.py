"""Progress on standard error: a bar on a terminal, and an occasional line elsewhere."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10.0
_COMPILING = "compiling (first run only)"


class Meter:
    """Call it with the work done and all the work. A thread redraws, so the clock always moves."""

    def __init__(self, stage: str) -> None:
        self.stage, self.done, self.total, self.compiling = stage, 0, 0, 0
        self.finished = threading.Event()

    def __call__(self, done: int, total: int) -> None:
        self.done, self.total = max(done, self.done), total

    def begin(self, stage: str) -> None:
        self.stage, self.done, self.total = stage, 0, 0

    def draw_until_finished(self) -> None:
        from tqdm import tqdm

        start, on_terminal, width = time.monotonic(), sys.stderr.isatty(), 0
        pause = _QUIET_SECONDS
        while not self.finished.wait(pause):
            line = tqdm.format_meter(
                min(self.done, self.total),
                self.total or 1,
                time.monotonic() - start,
                ncols=78,
                prefix=_COMPILING if self.compiling else self.stage,
                ascii=True,
                bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}",
            )
            sys.stderr.write(f"\r{line}" if on_terminal else f"{line}\n")
            sys.stderr.flush()
            pause, width = (0.2, len(line)) if on_terminal else (_SECONDS_BETWEEN_LINES, 0)
        if width:
            sys.stderr.write(f"\r{' ' * width}\r")


@contextmanager
def showing_progress(stage: str) -> Iterator[Meter]:
    from numba.core import event

    meter = Meter(stage)

    class Compilations(event.Listener):
        def on_start(self, _: Any) -> None:
            meter.compiling += 1

        def on_end(self, _: Any) -> None:
            meter.compiling -= 1

    painter = threading.Thread(target=meter.draw_until_finished, daemon=True)
    painter.start()
    try:
        with event.install_listener("numba:compile", Compilations()):
            yield meter
    finally:
        meter.finished.set()
        painter.join()
