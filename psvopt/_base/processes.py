"""A fresh Python process that serves calls, and can be ended at any moment.

`multiprocessing` would run the caller's script again in the child, unless it has a main guard. loky
cannot start from a daemonic process, and its child outlives a parent that is killed.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import cloudpickle

_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as p; p.serve()"
_LONGEST_PATIENCE = 1e6  # seconds; a longer wait overflows on some systems


class Crashed(RuntimeError):
    """The call raised an error, or the process died."""


class Process:
    def __init__(self, scratch: str | None = None) -> None:
        """`scratch` is a folder for the temporary files, which a killed process cannot remove."""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "TMPDIR": scratch} if scratch else None,
            start_new_session=True,  # Ctrl-C is the caller's, and what it starts ends with it
        )

    def call(
        self,
        patience: float | None,
        function: Callable[..., Any],
        *arguments: Any,
        **callbacks: Callable[[Any], object],
    ) -> Any:
        """The function's result. Raises `Crashed`, or `TimeoutError` after `patience` seconds.

        The function gets the `callbacks` as keywords. They run here, and return nothing to it.
        """
        assert self._child.stdin is not None and self._child.stdout is not None
        # cloudpickle can send a notebook's own classes.
        request = cloudpickle.dumps((function, arguments, list(callbacks)))
        with self._killed_after(patience):
            with contextlib.suppress(OSError):  # if the process is dead, the reply says so
                _send(self._child.stdin, request)
            messages = _received(self._child.stdout)
            while (reply := next(messages, None)) and reply[0] in callbacks:
                callbacks[reply[0]](reply[1])
        error, value = reply or (self._cause_of_death(), None)
        if error:
            raise Crashed(error)
        return value

    def close(self) -> None:
        self._kill()
        self._child.wait()
        for stream in filter(None, (self._child.stdin, self._child.stdout, self._log)):
            with contextlib.suppress(OSError):
                stream.close()

    @contextlib.contextmanager
    def _killed_after(self, patience: float | None) -> Iterator[None]:
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            self._kill()

        watchdog = threading.Timer(patience or 0, give_up)
        if patience is not None and patience < _LONGEST_PATIENCE:
            watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()
        if is_late.is_set():
            raise TimeoutError(f"the process was stopped after {patience:.3g} s")

    def _kill(self) -> None:
        if hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()

    def _cause_of_death(self) -> str:
        try:
            code = self._child.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return "the process stopped answering"
        ending = (signal.strsignal(-code) or f"signal {-code}") if code < 0 else f"status {code}"
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 200, 0))
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"the process ended ({ending})", *last_words])


def serve() -> None:
    """The child's loop. It keeps the pipes to itself, since solvers use the standard streams."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for request in _received(incoming):
            requests.put(request)
        os._exit(0)  # never outlive the parent, even in the middle of a call

    def call_back(name: str, value: Any) -> None:
        _send(outgoing, (name, value))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments, names = pickle.loads(requests.get())
            callbacks = {name: partial(call_back, name) for name in names}
            _send(outgoing, ("", function(*arguments, **callbacks)))
        except Exception as error:
            _send(outgoing, (f"{type(error).__name__}: {error}", None))


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _received(stream: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)
