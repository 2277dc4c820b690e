"""`plot`: the way in for every picture."""

import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.files.atomic import replacing
from psvopt._base.labels import is_pandas
from psvopt.data.containers import feature_names
from psvopt.data.samples import Samples, as_rows, as_samples
from psvopt.errors import InputError
from psvopt.reduction.result import Reduction, Subject
from psvopt.reduction.separability import NotSeparableError, is_separable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from psvopt.formats.tables import Table

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def plot(
    outcome: Reduction | NotSeparableError,
    X: Any = None,
    y: Any = None,
    *,
    to: "str | os.PathLike[str] | Axes | None" = None,
) -> "Figure":
    """Draw a reduction, or the rows that clash.

    No SVM is drawn for a callable or precomputed kernel, the hard margin with an RBF kernel, Dask
    data, more than 20,000 kept rows or 2 million kept values, or one not proved in 20 seconds.

    Parameters
    ----------
    outcome : Reduction or NotSeparableError
        What `reduce` returned or raised.
    X, y : array-like, optional
        All rows and their labels. An error does not hold them, nor does a reduction of Dask data.
    to : path or matplotlib.axes.Axes, optional
        A .png, .svg, .pdf or .jpg file to write, or axes to draw on.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which a notebook shows.

    Raises
    ------
    InputError
        If matplotlib is missing, or the rows are missing or are not those that were reduced.

    Examples
    --------
    >>> reduction = psvopt.reduce([[0, 0], [1, 0], [3, 1], [5, 1]], ["a", "a", "b", "b"])
    >>> figure = psvopt.plot(reduction, to="kept.png")
    """
    if not isinstance(outcome, Reduction | NotSeparableError):
        raise InputError(
            f"a Reduction or a NotSeparableError is needed, not {type(outcome).__name__}"
        )
    return _draw(outcome, _subject(outcome, X, y), None, to)


def plot_table(outcome: Reduction | NotSeparableError, table: "Table", path: str) -> None:
    """With the file's own names of columns and numbers of rows."""
    subject = replace(_subject(outcome, table.X, table.y), names=table.feature_names)
    _draw(outcome, subject, table.rows, path)


def _subject(outcome: Reduction | NotSeparableError, X: Any, y: Any) -> Subject:
    own = outcome._subject if isinstance(outcome, Reduction) else None
    if own is not None and X is None and y is None:
        return own
    if isinstance(X, str | os.PathLike):
        raise InputError(f"name the picture's file with to={os.fspath(X)!r}")
    if X is None or y is None:
        raise InputError("the picture needs all rows: give both X and y")
    samples = as_samples(X, y)
    count = len(samples.X)
    if count != outcome.n_rows if isinstance(outcome, Reduction) else count <= outcome.rows.max():
        raise InputError(f"X has {count:,} rows, so it is not the data that was reduced")
    if is_pandas(X) and not _is_in_order(outcome, samples):
        raise InputError("X must have its rows and columns in the order in which they were reduced")
    return replace(own or Subject(samples), samples=samples, names=feature_names(X))


def _is_in_order(outcome: Reduction | NotSeparableError, samples: Samples) -> bool:
    """An outcome names rows by position, so it shows whether a frame has been reordered since."""
    if isinstance(outcome, NotSeparableError):
        codes = samples.codes[outcome.rows]
        return len(set(codes)) == 2 and not is_separable(samples.X[outcome.rows], codes)
    rows, kept = samples.X[outcome.indices], as_rows(outcome.X)[: len(outcome.indices)]
    is_gram = rows.shape[1] == outcome.n_rows and kept.shape[1] == len(kept)
    return np.array_equal(rows[:, outcome.indices] if is_gram else rows, kept)


def _draw(
    outcome: Reduction | NotSeparableError, subject: Subject, numbers: Ints | None, to: Any
) -> "Figure":
    _require_matplotlib()
    from matplotlib.axes import Axes

    from psvopt.interfaces.plots import canvas, scenes

    if not (to is None or isinstance(to, str | os.PathLike | Axes)):
        raise InputError(f"a picture goes to a path or to axes, not to {type(to).__name__}")
    path = to if isinstance(to, str | os.PathLike) else None
    suffix = None if path is None else format_of(path)
    axes: Any = to if isinstance(to, Axes) else canvas.new_axes()
    if isinstance(outcome, Reduction):
        scenes.draw_reduction(axes, outcome, subject)
    else:
        shown = outcome.rows if numbers is None else numbers[outcome.rows]
        scenes.draw_clash(axes, outcome.rows, subject, shown)
    if path is not None:
        with replacing(path) as stream:
            axes.figure.savefig(stream, format=suffix)
    return axes.figure.figure


def format_of(path: str | os.PathLike[str]) -> str:
    """Refuses a picture that could not be written in any format, or in this one."""
    _require_matplotlib()
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _FORMATS:
        raise InputError(
            f"the name of a picture must end in .{', .'.join(_FORMATS)}, not {os.fspath(path)!r}"
        )
    return suffix


def _require_matplotlib() -> None:
    """It is optional, so it is imported only on use."""
    if find_spec("matplotlib") is None:
        raise InputError("a picture needs matplotlib: install it, or psvopt with the extra `all`")
