"""The marks of a picture, on matplotlib's axes."""

import io
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from scipy.sparse.csgraph import connected_components

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.text import printable
from psvopt.data.samples import Samples
from psvopt.interfaces.plots.views import Border, View, outline, thinned, window_on

_INCHES, _DPI = (8, 5), 100
_MAX_NAMED_CLASSES = 12
_MAX_NUMBERED_ROWS = 12
_MAX_NAME_LENGTH = 40
_GREY, _BAND = "0.35", "#fdf6d8"
_TEXT_SHARES = np.array([0.1, 0.05])  # of the axes, about the size of a row's number


class ShownFigure(Figure):
    """A figure that a notebook shows, even if pyplot was never imported there."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png")
        return stream.getvalue()


def new_axes() -> Axes:
    return ShownFigure(_INCHES, _DPI, layout="constrained").add_subplot()


class Canvas:
    def __init__(self, axes: Axes, view: View, samples: Samples) -> None:
        self.axes, self.view, self.classes = axes, view, samples.classes
        self.has_strips = samples.X.shape[1] == 1  # one for each class
        self.window, self.n_outside = np.array([[-np.inf] * 2, [np.inf] * 2]), 0
        self.colours = _colours(len(self.classes))
        self.legend: list[tuple[Any, str]] = []
        if len(self.classes) <= _MAX_NAMED_CLASSES:
            named = zip(self.colours, self.classes, strict=True)
            self.legend += [(Patch(color=colour), _plain(label)) for colour, label in named]

    def place(self, X: Floats, codes: Ints) -> Floats:
        points = self.view.flat(X)
        if self.has_strips:
            points[:, 1] = codes
        return points

    def frame(self, points: Floats, codes: Ints, needed: Floats) -> None:
        """Called before any mark is drawn."""
        self.window = window_on(points, codes, needed)
        self.n_outside = int((~self._is_inside(points)).sum())
        for name, ends in zip(("xlim", "ylim"), self.window.T, strict=True):
            if np.isfinite(ends).all():
                self.axes.set(**{name: ends})

    def hulls(self, points: Floats, codes: Ints, name: str, **style: Any) -> None:
        for code in np.flatnonzero(np.bincount(codes)):
            corners, colour = outline(points[codes == code]), self.colours[code]
            self.axes.add_patch(Polygon(corners, fill=False, edgecolor=colour, **style))
        self.legend.append((Line2D([], [], color=_GREY, **style), name))

    def rows(
        self, points: Floats, codes: Ints, name: str, pale: bool = False, marker: str = "o"
    ) -> None:
        if not len(points):
            return
        inside = np.flatnonzero(self._is_inside(points))
        shown = inside[thinned(points[inside])]
        size = np.clip(20_000 / max(len(shown), 1), 5, 12 if pale else 30)
        colours, is_cross = self.colours[codes[shown]], marker == "X"
        self.axes.scatter(
            points[shown, 0],
            points[shown, 1],
            s=3 * size if is_cross else size,
            c=0.62 + 0.38 * colours if pale else colours,
            marker=marker,
            linewidths=0.6 if is_cross else 0,
            edgecolors="black",
            zorder=0.5 if pale else 3,
            rasterized=len(shown) > 2000,
        )
        self._name(name, len(points), marker, color="0.75" if pale else _GREY, markeredgewidth=0)

    def rings(self, points: Floats, name: str) -> None:
        shown = points[thinned(points)]
        size, width = (120, 1.2) if len(shown) <= 50 else (30, 0.4)
        self.axes.scatter(
            shown[:, 0], shown[:, 1], s=size, fc="none", ec="black", linewidths=width, zorder=4
        )
        self._name(name, len(points), "o", color="black", markerfacecolor="none", markersize=10)

    def numbers(self, points: Floats, numbers: Ints) -> None:
        if len(points) > _MAX_NUMBERED_ROWS:
            return
        self.axes.autoscale_view()
        sizes = np.ptp([self.axes.get_xlim(), self.axes.get_ylim()], axis=1)
        # Rows that clash often lie close together, and then they share one text.
        is_near = (abs(points[:, None] - points) < _TEXT_SHARES * sizes).all(axis=2)
        groups = connected_components(is_near)[1]
        for group in np.unique(groups):
            text = fill(", ".join(map(str, numbers[groups == group])), _MAX_NAME_LENGTH // 2)
            x, y = points[groups == group].mean(axis=0)
            self.axes.annotate(text, (x, y), (8, 7), textcoords="offset points", zorder=5)

    def border(self, border: Border, has_band: bool) -> None:
        """Drawn last, across what the rows have made visible."""
        if border.normal is None and len(self.view.origin) > 2:
            return  # a projection does not keep a curved border
        self.axes.autoscale_view()
        across, up = self.axes.get_xlim(), self.axes.get_ylim()
        steps = 2 if border.normal is not None else 120
        x, y = np.meshgrid(np.linspace(*across, steps), np.linspace(*up, steps))
        scores = border.scores(self.view.lifted(np.column_stack([x.ravel(), y.ravel()])))
        style: dict[str, Any] = {"linestyles": ["--", "-", "--"], "linewidths": [0.8, 1.4, 0.8]}
        self.axes.contour(x, y, scores.reshape(x.shape), [-1, 0, 1], colors="black", **style)
        between = " | ".join(map(_plain, border.labels))
        name = "SVM" if len(self.classes) == 2 else f"SVM: {between}"
        self.legend.append((Line2D([], [], color="black", linewidth=1.4), name))
        self.legend.append((Line2D([], [], color="black", linewidth=0.8, ls="--"), "margin"))
        if has_band:
            self.axes.contourf(x, y, scores.reshape(x.shape), [-1, 1], colors=_BAND, zorder=0)
            self.legend.append((Patch(color=_BAND), "band"))

    def finish(self, title: str) -> None:
        self.axes.set_title(title, loc="left")
        if self.n_outside:
            self._name("outliers cut off", self.n_outside, marker="")
        self.axes.set_xlabel(_plain(self.view.titles[0]), parse_math=False)
        self.axes.set_ylabel(_plain(self.view.titles[1]), parse_math=False)
        if self.has_strips and len(self.classes) <= _MAX_NAMED_CLASSES:
            names = list(map(_plain, self.classes))
            self.axes.set_yticks(range(len(names)), names, parse_math=False)
        # The texts are set afterwards, since some versions skip one that starts with "_".
        handles = [handle for handle, _ in self.legend]
        legend = self.axes.legend(
            handles, [" "] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
        for text, (_, name) in zip(legend.get_texts(), self.legend, strict=True):
            text.set(text=name, parse_math=False)

    def _is_inside(self, points: Floats) -> Mask:
        return np.asarray(((points >= self.window[0]) & (points <= self.window[1])).all(axis=1))

    def _name(self, name: str, count: int, marker: str, **style: Any) -> None:
        handle = Line2D([], [], linestyle="none", marker=marker, **style)
        self.legend.append((handle, f"{name} ({count:,})"))


def _colours(count: int) -> Floats:
    if count <= 10:
        return colormaps["tab10"](np.arange(count))[:, :3]
    return colormaps["turbo"](np.linspace(0, 1, count))[:, :3]


def _plain(name: Any) -> str:
    text = printable(str(name))
    return text if len(text) <= _MAX_NAME_LENGTH else f"{text[: _MAX_NAME_LENGTH - 3]}..."
