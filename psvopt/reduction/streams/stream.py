"""The rows that are held of a stream, and how further rows join them.

A row that is discardable against some rows is discardable against all (Prop. 11), so reducing what
is held together with each chunk ends with the batch answer. That is so for each pair of classes,
and says nothing of a class that had not yet been seen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse

from psvopt._base.arrays import Ints, column_names
from psvopt._base.pickles import migrated
from psvopt.data.chunks import Rows, all_classes, joined
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.proofs.streams.forgotten import Forgotten
from psvopt.reduction.methods.auto import soft_margin_method
from psvopt.reduction.names import ORDER_FREE_METHODS, SOFT_MARGIN_METHODS, promise_of
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams import online
from psvopt.reduction.streams.batches import (
    Moments,
    kept_by,
    on_hulls,
    reduce_rows,
    with_weights_of,
)
from psvopt.reduction.streams.driver import Outcome, Source, drops_in_parts, is_large, survivors
from psvopt.reduction.streams.passes import can_take_passes

Features: TypeAlias = tuple[str, ...] | None

HEURISTICS = ("psvh", "ka", "km")
_WITHOUT_EFFECT = ("backend", "algorithm", "n_jobs", "random_state")  # on which rows are needed
_ONE_CLASS = "There is no SVM to prove yet: two classes are needed, and every row is held."


@migrated("reduction:stream")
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
    features: Features = None
    declared: tuple[Any, ...] = ()
    closed: bool = False  # rows were dropped that a further class might need
    lossless: bool = True
    undecided: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    moments: Moments = field(default_factory=Moments)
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
        return cls.of_rows(Rows.of(X, y, settings.exact, sample_weight), settings, _features(X))

    @classmethod
    def of_rows(cls, rows: Rows, settings: Settings, features: Features) -> "Stream":
        moments = Moments.of(rows.X, settings)
        stream = cls(settings, rows, rows, len(rows), rows.classes(), features, moments=moments)
        if settings.method != "aggregate":
            return stream
        held = rows.weighted_by_class(settings.class_weight) if len(rows) else rows
        return replace(stream, held=held, lossless=False, forgotten=Forgotten.nothing_of(held))

    @classmethod
    def of_outcome(cls, found: Outcome, settings: Settings, features: Features) -> "Stream":
        kept = found.kept
        stream = cls(settings, kept, kept, found.n_rows, kept.classes(), features)
        stream = replace(stream, moments=found.moments, closed=len(kept.indices) < found.n_rows)
        return stream._ended_by(found.last, kept, found.undecided)

    @classmethod
    def of_reduction(
        cls, reduction: Reduction, X: Any, y: Any, settings: Settings, sample_weight: Any
    ) -> "Stream":
        """A stream that begins with a batch, which has been reduced."""
        settings, kept = replace(settings, method=reduction.method), kept_by(reduction)
        subject, evidence = reduction._subject, reduction._evidence
        moments = getattr(evidence, "moments", Moments())  # of Dask data
        moments = Moments.of(subject.samples.X, settings) if subject else moments
        found = Outcome(reduction, kept, reduction.undecided, reduction.n_rows, moments)
        stream = cls.of_outcome(found, settings, _features(X))
        if settings.method != "aggregate":
            return stream
        if _why_not_streamable(settings) or subject is None or issparse(X):
            return replace(
                stream,
                held=kept[: len(reduction.indices)],
                forgotten=Forgotten.without_region(kept),
            )
        chunk = cls.of_chunk(X, y, settings, sample_weight)
        held, forgotten = online.after_batch(chunk.held, reduction, settings.middle_C)
        return replace(stream, held=held, classes=chunk.classes, forgotten=forgotten)

    @property
    def svm_params(self) -> dict[str, Any]:
        """Without class weights: the rows' weights include them."""
        moments = self.moments if self.moments.count else Moments.of(self.held.X, self.settings)
        return self.settings.svm_params(moments.gamma(self.settings, self.held.X.shape[1]))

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
        return self.own_promise or promise_of(self.settings.method, self.lossless, self.svm_params)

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
            moments=self.moments + later.moments,
            n_left_out=self.n_left_out + later.n_left_out,
            files=self.files + later.files,
            forgotten=self.forgotten and later.forgotten and self.forgotten + later.forgotten,
        )

    def reading(self, source: Source, later: "Stream") -> "Stream":
        """With the rows of a source, which numbers them after these, reduced.

        `later` holds none of them, but says how many there are and what else is known.
        """
        pilot, settings = source.pilot(), later.settings
        later = replace(later, held=pilot.after(-self.n_rows), classes=pilot.classes())
        stream = replace(self.followed_by(later), settings=settings)
        stream._require_declared()
        if not len(pilot):
            left_out = self.n_left_out + later.n_rows
            counts = {"n_rows": stream.n_rows, "n_left_out": left_out, "files": stream.files}
            return replace(self, declared=stream.declared, **counts)  # type: ignore[arg-type]
        held, forgotten, moments = stream.held, self.forgotten, Moments()
        if forgotten and is_large(source) and not stream._is_open:
            count = (sample := source.sample()).n_rows
            held, forgotten = online.after_passes(
                self.held, forgotten, source.gather, sample, settings
            )
        elif drops_in_parts(settings):
            held, _, count, moments = survivors(source, held, settings, is_open=stream._is_open)
            is_closed = not stream._is_open and len(held) < len(self.held) + count
            stream = replace(stream, closed=stream.closed or is_closed)
        else:
            rows = source.whole()
            held, count = joined([self.held, rows.weighted()]), len(rows)
            moments = Moments.of(rows.X, settings)
            forgotten = forgotten and forgotten + Forgotten.nothing_of(rows)
        return replace(
            stream,
            held=held,
            forgotten=forgotten,
            moments=self.moments + moments,
            n_left_out=self.n_left_out + later.n_rows - count,
        ).reduced()

    def reduced(self) -> "Stream":
        """The same stream, holding only the rows that are needed."""
        require_streamable(self.settings)
        self._require_declared()
        if self.forgotten:
            return self._aggregated(self.forgotten)
        is_open = self.settings.method in ORDER_FREE_METHODS and self._is_open
        held = on_hulls(self.held, self.settings) if is_open else self.held
        if len(held.classes()) < 2:
            held = held.copy()  # the caller may reuse the arrays of its chunk
            return replace(self, held=held, kept=held)
        settings = replace(self.settings, gamma=self.svm_params.get("gamma", self.settings.gamma))
        reduction = reduce_rows(replace(held, weights=None), settings)
        kept = with_weights_of(held, reduction)
        ended = self._ended_by(reduction, kept, held.numbers[reduction.undecided])
        return replace(ended, held=held.copy(), closed=self.closed) if is_open else ended

    def _ended_by(self, reduction: Reduction, kept: Rows, undecided: Ints) -> "Stream":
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

    @property
    def _is_open(self) -> bool:
        """Whether a class is still to come."""
        return bool(self.awaited) or len(self.classes) < 2

    def _require_declared(self) -> None:
        strangers = tuple(label for label in self.classes if label not in self.declared)
        if self.declared and strangers:
            raise InputError(
                f"the class {strangers[0]!r} is not among those that were declared, which are "
                f"{describe(self.declared)}"
            )

    def _aggregated(self, forgotten: Forgotten) -> "Stream":
        if len(forgotten.beside(self.held).classes()) < 2:
            held = self.held.without_copies().copy()
            return replace(self, held=held, kept=held, own_promise=_ONE_CLASS)
        band, forgotten, solution, verdict = online.step(
            self.held, forgotten, self.settings, not self.awaited
        )
        unproved = f"Nothing is proved of these rows: {verdict.reason}."
        return replace(
            self,
            held=band.copy(),
            kept=solution.kept(),
            forgotten=forgotten,
            is_optimal=bool(verdict),
            own_promise=solution.reduction.promise if verdict else unproved,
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
        return "in a stream, aggregate takes one C, and cannot be exact"
    if not isinstance(settings.class_weight, Mapping | None):
        return "in a stream, class_weight must be a dict: the classes' sizes are not known yet"
    return ""


def _features(X: Any) -> Features:
    """The names of a frame's columns, unless they only count them."""
    names = column_names(X)
    return None if names == tuple(range(len(names))) else tuple(map(str, names))


def _require_alike(first: Stream, later: Stream) -> None:
    width, later_width = first.held.X.shape[1], later.held.X.shape[1]
    if width != later_width:
        raise InputError(f"X has {later_width} features, but the earlier rows have {width}")
    if first.features and later.features and first.features != later.features:
        pairs = zip(first.features, later.features, strict=True)
        old, new = next(pair for pair in pairs if pair[0] != pair[1])
        raise InputError(f"the feature names differ: X has {new!r} where earlier rows have {old!r}")
    before, after = (it.settings.keywords() | {"C": it.settings.C or 1.0} for it in (first, later))
    for name in before:
        if name not in _WITHOUT_EFFECT and before[name] != after[name]:
            raise InputError(
                f"the earlier rows were reduced with {name}={before[name]!r}, so "
                f"{name}={after[name]!r} cannot follow"
            )
