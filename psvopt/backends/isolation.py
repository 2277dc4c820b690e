"""Calls in a helper process, for solver code that can abort the process it runs in."""

import atexit
import os
from collections.abc import Callable
from typing import Any, TypeVar

from psvopt._base.processes import Process

_Result = TypeVar("_Result")
_idle: dict[int, list[Process]] = {}  # by process, since a forked child must not share them
is_expendable = False  # set in a process whose own parent ends it after a hang, and replaces it


def isolated(
    function: Callable[..., _Result],
    *arguments: Any,
    limit: float | None,
    grace: float = 2.0,
    **callbacks: Any,
) -> _Result:
    """As `Process.call`. A helper is used again only after a call that went well."""
    if is_expendable:
        return function(*arguments, **callbacks)
    idle = _idle.setdefault(os.getpid(), [])
    try:
        helper = idle.pop()
    except IndexError:
        helper = Process()
    patience = None if limit is None else limit + grace
    try:
        result: _Result = helper.call(patience, function, *arguments, **callbacks)
    except BaseException:
        helper.close()
        raise
    idle.append(helper)
    return result


@atexit.register
def _close_all() -> None:
    for helper in _idle.pop(os.getpid(), []):
        helper.close()
