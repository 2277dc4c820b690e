"""One backend in a process of its own, which is replaced after a crash or a hang."""

import tempfile
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from psvopt._base.processes import Crashed, Process
from psvopt.backends import Backend, Configurable
from psvopt.compare import measuring
from psvopt.compare.cells import Cell
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem

_LOADING_SECONDS = 120.0
_WARMING_SECONDS = 60.0
_GRACE_SECONDS = 2.0


class Worker:
    def __init__(self, backend: str | Backend) -> None:
        self.name, self.version = _name_of(backend), ""
        self._backend = self.name if isinstance(backend, str) else backend
        self._process: Process | None = None
        self._cleanup = ExitStack()
        self._warms_up = True

    def start(self) -> Process:
        process = self._loaded()
        try:
            if self._warms_up:
                process.call(_WARMING_SECONDS, measuring.warm_up)
        except (Crashed, TimeoutError):
            warnings.warn(f"{self.name} failed to warm up, so it is timed cold", stacklevel=2)
            self._warms_up = False
            return self._loaded()
        return process

    def measure(
        self, step: Callable[..., Cell], cell: Cell, problem: Problem, time_limit: float | None
    ) -> Cell:
        """The cell with what one of the steps of `measuring` adds to it."""
        patience = None if time_limit is None else 1.2 * time_limit + _GRACE_SECONDS
        try:
            return (self._process or self.start()).call(patience, step, cell, problem, time_limit)
        except (Crashed, BackendError, TimeoutError) as error:
            self.stop()
            outcome = "timeout" if isinstance(error, TimeoutError) else "crashed"
            return replace(cell, outcome=outcome, note=str(error))

    def stop(self) -> None:
        self._cleanup.close()
        self._process = None

    def _loaded(self) -> Process:
        self.stop()
        scratch = tempfile.TemporaryDirectory(prefix="psvopt-", ignore_cleanup_errors=True)
        self._process = Process(self._cleanup.enter_context(scratch))
        self._cleanup.callback(self._process.close)
        try:
            outcome = self._process.call(_LOADING_SECONDS, measuring.adopt, self._backend)
        except (Crashed, TimeoutError, TypeError) as error:  # a TypeError if it cannot be pickled
            raise BackendError(f"{self.name!r} did not load: {error}") from None
        if isinstance(outcome, BackendError):
            raise outcome
        self.version = outcome
        return self._process


def _name_of(backend: Any) -> str:
    """With its options, as in ``highs,solver=ipm``."""
    if isinstance(backend, Backend):
        pairs = backend.options.items() if isinstance(backend, Configurable) else ()
        return ",".join([backend.name, *(f"{name}={value}" for name, value in pairs)])
    if not isinstance(backend, str):
        raise BackendError(f"a backend is a name or a Backend, not {backend!r}")
    name, *words = (word.strip() for word in backend.split(","))
    if bare := [word for word in words if word and "=" not in word]:
        raise BackendError(
            f"{bare[0]!r} in {backend!r} is no option of the form NAME=VALUE; "
            "backends are listed with spaces between them"
        )
    return ",".join([name, *words])
