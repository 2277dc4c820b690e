"""The rows that are held of a stream, and how further rows join them.

A row that is discardable against some rows is discardable against all (Prop. 11), so reducing what
is held together with each chunk ends with the batch answer. That is so for each pair of classes,
and says nothing of a class that had not yet been seen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from psvopt._base.arrays import Ints
from psvopt._base.pickles import migrated
from psvopt.data.containers import feature_names
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.reduction.methods.auto import soft_margin_method
from psvopt.reduction.names import SOFT_MARGIN_METHODS, promise_of
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import KEYWORDS, Settings
from psvopt.reduction.streams import forgetting
from psvopt.reduction.streams.condensed import without_copies
from psvopt.reduction.streams.forgetting import Forgotten
from psvopt.reduction.streams.hulls import on_hulls
from psvopt.reduction.streams.passes import can_take_passes
from psvopt.reduction.streams.rows import (
    MADE_UP,
    Rows,
    all_classes,
    joined,
    kept_by,
    reduce_rows,
    with_weights_of,
)
from psvopt.reduction.streams.spread import Spread

ORDER_FREE_METHODS = ("psv", "minimal")  # they keep the rows of one batch, however it is cut
HEURISTICS = ("psvh", "ka", "km")
_WITHOUT_EFFECT = ("backend", "algorithm", "n_jobs", "random_state")  # on which rows are needed
_ONE_CLASS = "There is no SVM to prove yet: two classes are needed, and every row is held."


@migrated("reduction:options")
@dataclass(frozen=True, eq=False)
class Stream:
    """Immutable, so a step that fails changes nothing.

    `held` is all that later rows may need, and `kept` the answer so far. They differ while a
    declared class is still to come, and under aggregate, which holds a band and `forgotten`.
    """

    settings: Settings
    held: Rows
    kept: Rows
    n_rows: int
    classes: tuple[Any, ...]
    features: tuple[str, ...] | None = None
    declared: tuple[Any, ...] = ()
    closed: bool = False  # rows were dropped that a further class might need
    lossless: bool = True
    undecided: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    spread: Spread = field(default_factory=Spread)
    n_left_out: int = 0  # rows of files that have a number, but were not chosen
    files: tuple[str, ...] = ()  # the fingerprints of those that were added
    notes: tuple[str, ...] = ()  # of the latest reduction
    forgotten: Forgotten | None = None
    is_optimal: bool = False  # the kept rows are proved to give the soft-margin SVM of all rows
    own_promise: str = ""

    @classmethod
    def of_chunk(cls, X: Any, y: Any, settings: Settings, sample_weight: Any = None) -> "Stream":
        """A chunk as it is, with no row dropped."""
        if sample_weight is not None and settings.method != "aggregate":
            raise InputError("a stream takes weights only for the method aggregate")
        if settings.method == "aggregate":
            require_streamable(settings)
        return cls.of_rows(Rows.of(X, y, settings.exact, sample_weight), settings, feature_names(X))

    @classmethod
    def of_rows(cls, rows: Rows, settings: Settings, features: tuple[str, ...] | None) -> "Stream":
        spread = Spread.of(rows.X) if needs_spread(settings) else Spread()
        stream = cls(settings, rows, rows, len(rows), rows.classes(), features, spread=spread)
        if settings.method != "aggregate":
            return stream
        held = rows.weighted_by_class(settings.class_weight) if len(rows) else rows
        return replace(stream, held=held, lossless=False, forgotten=Forgotten.nothing_of(held))

    @classmethod
    def of_kept(
        cls, reduction: Reduction, kept: Rows, undecided: Ints, settings: Settings, n_rows: int
    ) -> "Stream":
        """The outcome of a reduction, where its rows have the numbers in `kept` and `undecided`."""
        return cls(settings, kept, kept, n_rows, kept.classes()).ended_by(
            reduction, kept, undecided
        )

    @classmethod
    def of_reduction(
        cls, reduction: Reduction, X: Any, y: Any, settings: Settings, sample_weight: Any
    ) -> "Stream":
        """A stream that begins with a batch, which has been reduced."""
        settings, kept = replace(settings, method=reduction.method), kept_by(reduction)
        stream = replace(
            cls.of_kept(reduction, kept, reduction.undecided, settings, reduction.n_rows),
            features=feature_names(X),
            spread=Spread.of(X) if needs_spread(settings) else Spread(),
        )
        if settings.method != "aggregate":
            return stream
        if _why_not_streamable(settings) or reduction._subject is None or issparse(X):
            return replace(
                stream,
                held=kept[: len(reduction.indices)],
                forgotten=Forgotten.without_region(kept),
            )
        chunk = cls.of_chunk(X, y, settings, sample_weight)
        held, forgotten = forgetting.after_batch(chunk.held, reduction, settings.C_range[0])
        return replace(stream, held=held, classes=chunk.classes, forgotten=forgotten)

    @property
    def indices(self) -> Ints:
        return self.kept.numbers[self.kept.numbers != MADE_UP]

    @property
    def awaited(self) -> tuple[Any, ...]:
        return tuple(label for label in self.declared if label not in self.classes)

    @property
    def n_held(self) -> int:
        return len(self.held) + (len(self.forgotten.centroids) if self.forgotten else 0)

    @property
    def is_proved(self) -> bool:
        return self.lossless or self.is_optimal

    @property
    def promise(self) -> str:
        return self.own_promise or promise_of(self.settings.method, self.lossless)

    def followed_by(self, later: "Stream") -> "Stream":
        """Both as one, with the rows of `later` numbered after these. Nothing is dropped yet."""
        _require_alike(self, later)
        classes = all_classes([self.classes, later.classes])
        declared = all_classes([self.declared, later.declared])
        expected = all_classes([classes, declared])
        late = self._late_among(expected) + later._late_among(expected)
        held = joined([self.held, later.held.after(self.n_rows)])
        return Stream(
            self.settings,
            held,
            held,
            self.n_rows + later.n_rows,
            classes,
            self.features or later.features,
            declared,
            self.closed or later.closed,
            self.lossless and later.lossless and not late,
            spread=self.spread + later.spread,
            n_left_out=self.n_left_out + later.n_left_out,
            files=self.files + later.files,
            forgotten=self.forgotten and later.forgotten and self.forgotten + later.forgotten,
        )

    def reduced(self) -> "Stream":
        """The same stream, holding only the rows that are needed."""
        require_streamable(self.settings)
        self.require_declared()
        if self.forgotten:
            return self._aggregated(self.forgotten)
        is_open = self.settings.method in ORDER_FREE_METHODS and (
            bool(self.awaited) or len(self.classes) < 2
        )
        held = on_hulls(self.held, self.settings) if is_open else self.held
        if len(held.classes()) < 2:
            held = held.copy()  # the caller may reuse the arrays of its chunk
            return replace(self, held=held, kept=held)
        reduction = reduce_rows(replace(held, weights=None), self._resolved_settings())
        kept = with_weights_of(held, reduction)
        ended = self.ended_by(reduction, kept, held.numbers[reduction.undecided])
        return replace(ended, held=held.copy(), closed=self.closed) if is_open else ended

    def ended_by(self, reduction: Reduction, kept: Rows, undecided: Ints) -> "Stream":
        """The same stream, holding what a reduction has kept."""
        return replace(
            self,
            held=kept,
            kept=kept,
            closed=self.closed or len(reduction.indices) < reduction.n_rows,
            lossless=self.lossless and reduction.lossless,
            undecided=undecided,
            notes=reduction.notes,
            is_optimal=reduction.method in SOFT_MARGIN_METHODS,
            own_promise=reduction.promise if reduction.method == "aggregate" else "",
        )

    def declaring(self, classes: tuple[Any, ...]) -> "Stream":
        """The same stream, where no other classes than these will come."""
        declared = all_classes([classes])
        late = self._late_among(all_classes([self.classes, declared]))
        return replace(self, declared=declared, lossless=self.lossless and not late)

    def require_declared(self) -> None:
        strangers = tuple(label for label in self.classes if label not in self.declared)
        if self.declared and strangers:
            raise InputError(
                f"the class {strangers[0]!r} is not among those that were declared, which are "
                f"{describe(self.declared)}"
            )

    def _aggregated(self, forgotten: Forgotten) -> "Stream":
        if len(forgotten.beside(self.held).classes()) < 2:
            held = without_copies(self.held).copy()
            return replace(self, held=held, kept=held, own_promise=_ONE_CLASS)
        step = forgetting.step(self.held, forgotten, self.settings, not self.awaited)
        unproved = f"Nothing is proved of these rows: {step.verdict.reason}."
        return replace(
            self,
            held=step.band.copy(),
            kept=step.summary.kept(),
            forgotten=step.forgotten,
            is_optimal=bool(step.verdict),
            own_promise=step.summary.reduction.promise if step.verdict else unproved,
        )

    def _late_among(self, expected: tuple[Any, ...]) -> list[Any]:
        """The classes that come too late. A method that promises the batch answer refuses them."""
        late = [label for label in expected if self.closed and label not in self.classes]
        if late and self.settings.method in ORDER_FREE_METHODS:
            raise InputError(
                f"the class {late[0]!r} comes too late: rows that it may need were dropped when "
                f"the classes were {describe(self.classes)}. Start again and declare every class "
                "at the start, with classes= in partial_fit or with --classes"
            )
        return late

    def _resolved_settings(self) -> Settings:
        if not needs_spread(self.settings):
            return self.settings
        return replace(self.settings, gamma=self.spread.gamma(self.held.X.shape[1]))


def for_stream(settings: Settings, earlier: Stream | None) -> Settings:
    """`auto` goes on as it began. It cannot begin with psv, since any later row may clash."""
    if settings.method != "auto":
        return settings
    method = earlier.settings.method if earlier else soft_margin_method(settings)
    return replace(settings, method=method)


def require_streamable(settings: Settings) -> None:
    if reason := _why_not_streamable(settings):
        raise InputError(reason)


def _why_not_streamable(settings: Settings) -> str:
    methods = (*ORDER_FREE_METHODS, "aggregate", *HEURISTICS)
    if settings.method not in methods:
        return (
            f"the method {settings.method!r} needs all rows at once; a stream takes "
            f"{', '.join(methods)}"
        )
    if settings.kernel == "precomputed":
        return "a precomputed kernel cannot come in chunks; give the kernel as a function"
    if settings.method != "aggregate":
        return (
            ""
            if settings.class_weight is None
            else "a stream takes class_weight only for aggregate"
        )
    if not can_take_passes(settings):
        return "in a stream, aggregate takes the linear kernel and one C, and cannot be exact"
    if not isinstance(settings.class_weight, Mapping | None):
        return "in a stream, class_weight must be a dict: the classes' sizes are not known yet"
    return ""


def needs_spread(settings: Settings) -> bool:
    """Whether gamma must be worked out from all rows. No value of it changes which are PSVs."""
    return (
        settings.method in HEURISTICS
        and settings.kernel in ("poly", "rbf", "sigmoid")
        and settings.gamma == "scale"
    )


def _require_alike(first: Stream, later: Stream) -> None:
    width, later_width = first.held.X.shape[1], later.held.X.shape[1]
    if width != later_width:
        raise InputError(f"X has {later_width} features, but the earlier rows have {width}")
    if first.features and later.features and first.features != later.features:
        pairs = zip(first.features, later.features, strict=True)
        old, new = next(pair for pair in pairs if pair[0] != pair[1])
        raise InputError(f"the feature names differ: X has {new!r} where earlier rows have {old!r}")
    for name in KEYWORDS:
        old, new = getattr(first.settings, name), getattr(later.settings, name)
        if name not in _WITHOUT_EFFECT and old != new:
            raise InputError(
                f"the earlier rows were reduced with {name}={old!r}, so "
                f"{name}={new!r} cannot follow"
            )
