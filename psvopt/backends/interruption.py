"""Ctrl-C during a call into a solver's library."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")
_GRACE_SECONDS = 2.0


def hears_ctrl_c() -> bool:
    """Whether it would raise `KeyboardInterrupt` in this thread."""
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    return is_usual and threading.current_thread() is threading.main_thread()


def interruptibly(run: Callable[[], _Result], cancel: Callable[[], object]) -> _Result:
    """Run in another thread, since Python sees a signal only between its own instructions."""
    if threading.current_thread() is not threading.main_thread():
        return run()
    outcome: Future[_Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(run())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=work, daemon=True).start()
        while not wait([outcome], timeout=0.1).done:
            pass
    except KeyboardInterrupt:
        cancel()
        wait([outcome], timeout=_GRACE_SECONDS)
        raise
    return outcome.result()
