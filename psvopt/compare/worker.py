"""One backend in a process of its own, which is replaced after a crash or a hang."""

import tempfile
import warnings
from contextlib import ExitStack

from psvopt._base.processes import Crashed, Process
from psvopt.compare import measuring
from psvopt.compare.cells import Cell
from psvopt.compare.entries import Entry
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem

_LOADING_SECONDS = 120.0
_WARMING_SECONDS = 30.0
_COMPILING_SECONDS = 900.0
_GRACE_SECONDS = 2.0


class Worker:
    def __init__(self, entry: Entry) -> None:
        self.name, self.version, self._entry = entry.name, "", entry
        self._process: Process | None = None
        self._cleanup = ExitStack()
        self._warms_up = True

    def start(self) -> Process:
        process = self._loaded()
        if not self._warms_up:
            return process
        compiles = self.name.partition(",")[0] in ("simplex", "auto")
        patience = _COMPILING_SECONDS if compiles else _WARMING_SECONDS
        try:
            process.call(patience, measuring.warm_up)
        except (Crashed, TimeoutError):
            warnings.warn(f"{self.name} failed to warm up, so it is timed cold", stacklevel=2)
            self._warms_up = False
            return self._loaded()
        return process

    def measure(self, model: str, problem: Problem, time_limit: float | None) -> Cell:
        patience = None if time_limit is None else 1.2 * time_limit + _GRACE_SECONDS
        try:
            process = self._process or self.start()
            return process.call(patience, measuring.measure, model, problem, time_limit)
        except TimeoutError:
            outcome, note = "timeout", f"it was stopped after {patience:.3g} s"
        except (Crashed, BackendError) as error:
            outcome, note = "crashed", str(error)
        self.stop()
        return Cell(model, self.name, outcome, note=note)

    def stop(self) -> None:
        self._cleanup.close()
        self._process = None

    def _loaded(self) -> Process:
        self.stop()
        scratch = tempfile.TemporaryDirectory(prefix="psvopt-", ignore_cleanup_errors=True)
        self._process = Process(self._cleanup.enter_context(scratch))
        self._cleanup.callback(self._process.close)
        try:
            outcome = self._process.call(_LOADING_SECONDS, measuring.adopt, self._entry)
        except (Crashed, TimeoutError, TypeError) as error:  # a TypeError if it cannot be pickled
            raise BackendError(f"{self.name!r} did not load: {error}") from None
        if isinstance(outcome, BackendError):
            raise outcome
        self.version = outcome
        return self._process
