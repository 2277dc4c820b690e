"""Figures and their files. matplotlib is optional, so it is imported only on use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from psvopt._base.files.atomic import replacing
from psvopt.errors import InputError

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_INCHES, _DPI = (8, 5), 100


def require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise InputError("a picture needs matplotlib: install it, or psvopt with the extra `all`")


def format_of(path: str | os.PathLike[str]) -> str:
    """Refuses a picture that could not be written in any format, or in this one."""
    require_matplotlib()
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _FORMATS:
        raise InputError(
            f"the name of a picture must end in .{', .'.join(_FORMATS)}, not {os.fspath(path)!r}"
        )
    return suffix


@contextmanager
def axes_for(to: Any) -> Iterator[Any]:
    """The axes `to`, or those of a new figure, which is then saved if `to` is a path."""
    require_matplotlib()
    from matplotlib.axes import Axes

    from psvopt.interfaces.plots.canvas import ShownFigure

    if isinstance(to, Axes):
        yield to
        return
    if not (to is None or isinstance(to, str | os.PathLike)):
        raise InputError(f"a picture goes to a path or to axes, not to {type(to).__name__}")
    suffix = None if to is None else format_of(to)
    figure = ShownFigure(_INCHES, _DPI, layout="constrained")
    yield figure.add_subplot()
    if to is not None:
        with replacing(to) as stream:
            figure.savefig(stream, format=suffix)
