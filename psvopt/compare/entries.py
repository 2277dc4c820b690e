"""What is compared: a backend, with options of its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from psvopt.backends import Backend
from psvopt.backends.configurable import Configurable
from psvopt.backends.options import parse_options
from psvopt.errors import BackendError

BUILT_IN = ("simplex", "highs", "glop", "clarabel")


@dataclass(frozen=True)
class Entry:
    name: str
    backend: str | Backend
    options: dict[str, Any] = field(default_factory=dict)


def entries_of(backends: Any) -> list[Entry]:
    if backends is None:
        backends = BUILT_IN
    several = isinstance(backends, Iterable) and not isinstance(backends, str)
    entries: dict[str, Entry] = {}
    for entry in map(_entry, backends if several else [backends]):
        if entries.setdefault(entry.name, entry) is not entry:
            raise BackendError(f"the backend {entry.name!r} is named twice")
    if not entries:
        raise BackendError("there are no backends to compare")
    return list(entries.values())


def _entry(backend: Any) -> Entry:
    """From a text such as ``highs,solver=ipm``, or from an instance."""
    if isinstance(backend, Backend):
        pairs = backend.options.items() if isinstance(backend, Configurable) else ()
        settings = (f"{name}={value}" for name, value in pairs)
        return Entry(",".join([backend.name, *settings]), backend)
    if not isinstance(backend, str):
        raise BackendError(f"a backend is a name or a Backend, not {backend!r}")
    name, *words = (word.strip() for word in backend.split(","))
    if bare := [word for word in words if word and "=" not in word]:
        raise BackendError(
            f"{bare[0]!r} in {backend!r} is no option of the form NAME=VALUE; "
            "backends are listed with spaces between them"
        )
    return Entry(",".join([name, *words]), name, parse_options(words))
