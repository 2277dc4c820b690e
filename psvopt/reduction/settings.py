"""How a reduction is to be carried out, whatever its method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from psvopt.backends import Backend, get_backend
from psvopt.backends.registry import FOR_BATCHES

Progress: TypeAlias = Callable[[int, int], object]  # called with the work done, and all the work


def ignore_progress(done: int, total: int) -> None:
    """The default: unlike a lambda, it lets a result be pickled."""


@dataclass(frozen=True)
class Settings:
    backend: Backend
    seed: int = 0
    threads: int = 1
    algorithm: str = "fast"
    exact: bool = False
    progress: Progress = ignore_progress

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def lp_backend(backend: str | Backend) -> Backend:
    """For the small dense LPs of a reduction, ``auto`` means the default backend."""
    return get_backend(FOR_BATCHES if backend == "auto" else backend)
