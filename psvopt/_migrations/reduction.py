"""Reductions, their evidence, and reducers."""

from dataclasses import replace
from typing import Any

from psvopt._migrations import rename

MOVED = {
    "reduction.methods.independent": "reduction.evidence.independent",
    "reduction.methods.optimality": "reduction.evidence.optimality",
    "reduction.methods.unclear_rank": "reduction.evidence.unclear_rank",
    "reduction.methods.unproved": "reduction.evidence.unproved",
    "reduction.psv": "reduction.engine",
    "reduction.task:Parameters": "reduction.settings:Settings",
}


def settings(old: Any) -> None:
    rename(old, seed="random_state", threads="n_jobs")


def task(old: Any) -> None:
    state = vars(old)
    if "parameters" in state:
        state["settings"] = replace(old.settings, **vars(state.pop("parameters")))


def options(old: Any) -> None:
    """The first release had a dict of keywords for the settings."""
    from psvopt.reduction.settings import Settings

    state = vars(old)
    if "options" in state:
        state["settings"] = Settings(**state.pop("options"))


def reducer(old: Any) -> None:
    from psvopt.reduction.settings import DEFAULT_C

    vars(old).setdefault("C", DEFAULT_C)
    if hasattr(old, "_stream") and not hasattr(old, "weights_"):  # from the first release
        old._hold(old._stream)
