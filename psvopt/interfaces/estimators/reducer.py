"""`Reducer`: `reduce` as a sampler for imbalanced-learn's pipelines, and for streams."""

import os
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from psvopt.backends import Backend
from psvopt.data.samples import as_labels, encode
from psvopt.errors import InputError
from psvopt.reduction import forecast
from psvopt.reduction.reduce import reduce_by
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import DEFAULT_C, Settings
from psvopt.reduction.streams import saved
from psvopt.reduction.streams.stream import Stream


class Reducer(BaseEstimator):
    """Keep the rows that an SVM needs, of one batch or of a stream. The parameters are `reduce`'s.

    `X_` and `y_` are arrays of the kept rows, then of any made-up ones. `sample_indices_` counts
    the kept rows among all `n_samples_seen_`, and `lossless_`, `undecided_` and `notes_` are as in
    a `Reduction`.
    """

    def __init__(
        self,
        method: str = "psv",
        *,
        backend: str | Backend = "simplex",
        kernel: str | Callable[[Any, Any], Any] = "linear",
        algorithm: str = "fast",
        exact: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        C: float | tuple[float, float] = DEFAULT_C,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        rho: float = 0.5,
        theta: float = 0.0,
        k: int = 10,
        sample_size: int = 5000,
        class_weight: Any = None,
    ) -> None:
        self.method = method
        self.backend = backend
        self.kernel = kernel
        self.algorithm = algorithm
        self.exact = exact
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.rho = rho
        self.theta = theta
        self.k = k
        self.sample_size = sample_size
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget earlier rows, and reduce these."""
        self._reduce(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """`fit`, then the kept rows in the kind of container that they came in."""
        reduction = self._reduce(X, y, sample_weight)
        return reduction.X, reduction.y

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add a chunk to the rows so far. If that fails, nothing has changed.

        With more than two classes, name them all in `classes` on the first call, unless the first
        chunk has every one.
        """
        settings = self._settings()
        chunk = Stream.of_chunk(X, y, settings)
        if not hasattr(self, "_stream"):
            rows = chunk.held
            forecast.warn_if_most_stay(rows.X, rows.y, len(rows), settings)
        if classes is not None:
            chunk = replace(chunk, declared=encode(classes)[1])
        stream = self._stream.followed_by(chunk) if hasattr(self, "_stream") else chunk
        return self._hold(replace(stream, settings=settings).reduced())

    def merge(self, other: "Reducer") -> Self:
        """Add the rows of another reducer, which stays as it is. They are numbered after these."""
        if not isinstance(other, Reducer):
            raise InputError(f"only a Reducer can be merged, not {type(other).__name__}")
        if not hasattr(other, "_stream"):
            return self
        settings = self._settings()
        empty = Stream.of_chunk(other.X_[:0], other.y_[:0], settings)
        own = self._stream.followed_by(empty) if hasattr(self, "_stream") else empty
        return self._hold(replace(own.followed_by(other._stream), settings=settings).reduced())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state. An existing file is replaced only once the new one is complete."""
        check_is_fitted(self)
        keywords = self._stream.settings.keywords() | {
            "backend": getattr(self.backend, "name", self.backend),
            "random_state": self.random_state if isinstance(self.random_state, Integral) else None,
        }
        saved.save(self._stream, path, keywords)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The reducer that `save`, or ``psvopt reduce --state``, has written."""
        stream, keywords = saved.load(path)
        return cls(**keywords)._hold(stream)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        return Settings(**self.get_params(deep=False))

    def _reduce(self, X: Any, y: Any, sample_weight: Any) -> Reduction:
        settings = self._settings()
        reduction = reduce_by(X, y, settings, sample_weight, depth=2)
        self._hold(Stream.of_reduction(reduction, X, settings))
        return reduction

    def _hold(self, stream: Stream) -> Self:
        kept = stream.kept.copy()  # the user may change these; the stream must not follow
        self._stream, self.X_, self.y_ = stream, kept.X, kept.y
        self.sample_indices_ = stream.indices
        self.classes_ = as_labels(list(stream.classes))
        self.lossless_, self.n_samples_seen_ = stream.lossless, stream.n_rows
        self.undecided_, self.notes_ = stream.undecided, stream.notes
        self.n_features_in_ = kept.X.shape[1]
        if stream.features:
            self.feature_names_in_ = np.array(stream.features, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self
