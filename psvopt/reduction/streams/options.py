"""The keyword arguments of `reduce`, as a stream keeps them."""

from dataclasses import fields
from typing import Any

from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.rows import Options

DEFAULTS = {it.name: it.default for it in fields(Settings) if it.name != "progress"}


def checked(given: Options) -> dict[str, Any]:
    """With the defaults filled in. Many rows may pass before `reduce` itself is first called."""
    Settings(**given)
    return {**DEFAULTS, **given}
