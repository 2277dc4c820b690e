"""`Reducer`: `reduce` as a sampler for imbalanced-learn's pipelines, and for streams."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from psvopt._base.pickles import migrated
from psvopt.data.samples import as_labels, encode
from psvopt.errors import InputError
from psvopt.reduction import forecast
from psvopt.reduction.methods.auto import advising
from psvopt.reduction.reduce import reduce_by
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Options, Settings
from psvopt.reduction.streams import saved
from psvopt.reduction.streams.stream import Stream, for_stream

_NEEDS_WEIGHTS = (
    "the rows of aggregate give the right SVM only with their weights, which a pipeline does not "
    "pass on. Use SVM or ReducedSVC there, or call fit and train on X_, y_ and weights_"
)
_NEEDS_GAMMA = (
    "these rows were kept for gamma={!r}, and a later step would work out another from them. Give "
    "both steps that number, or use SVM or ReducedSVC there"
)


@migrated("reduction:reducer")
class Reducer(Options, BaseEstimator):
    """Keep the rows that an SVM needs, of one batch or of a stream.

    Parameters
    ----------
    method : str, default "psv"
        As for `reduce`. A stream takes psv, minimal, aggregate, psvh, ka and km. A stream that
        begins with auto takes aggregate, since any later row may clash.
    backend, algorithm, exact, n_jobs, random_state
        How the work is done, as for `reduce`.
    kernel, C, gamma, degree, coef0, class_weight
        The SVM, as for `reduce`. A stream takes one `C`, and `class_weight` only as a dict for
        aggregate.
    rho, theta, k, sample_size
        The parameters of ka, km and relabel, as for `reduce`.

    Attributes
    ----------
    X_, y_, weights_ : ndarray
        The kept rows and then any made-up ones, with their labels and weights.
    svm_params_, sample_weight_
        As in a `Reduction`: train with ``SVC(**svm_params_).fit(X_, y_, sample_weight_)``.
    sample_indices_ : ndarray of int
        The numbers of the kept rows among all `n_samples_seen_`.
    proved_ : bool
        Whether the method's promise is proved for all rows seen. A sorted or drifting stream can
        cost aggregate its proof, and a heuristic has none.
    method_, promise_, lossless_, undecided_, notes_
        As in a `Reduction`. If aggregate has no proof, `promise_` says why.
    n_samples_seen_, n_rows_held_ : int
        How many rows have come, and how many rows and centroids are held for those to come.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> reducer = psvopt.Reducer("aggregate", C=1.0)
    >>> for _ in range(5):
    ...     y = rng.choice([-1, 1], 10_000)
    ...     X = rng.standard_normal((10_000, 2)) + y[:, None]
    ...     reducer = reducer.partial_fit(X, y)
    >>> reducer.proved_, len(reducer.X_) <= 7
    (True, True)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget earlier rows, and reduce these.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask data of shape (rows, features)
            The rows.
        y : array-like of shape (rows,)
            Their labels.
        sample_weight : array-like of shape (rows,), optional
            What multiplies `C` in each row.

        Returns
        -------
        Reducer
            This reducer.

        Raises
        ------
        InputError, NotSeparableError, UnprovedError
            As `reduce` does.
        """
        self._reduce(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """`fit`, and return the kept rows in the kind of container that they came in.

        It warns where the rows need `weights_` or a gamma that a pipeline does not pass on.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        X, y : array-like
            The kept rows and then any made-up ones, and their labels.
        """
        reduction = self._reduce(X, y, sample_weight)
        if reduction.method == "aggregate":
            forecast.warn(_NEEDS_WEIGHTS)
        gamma = reduction.svm_params.get("gamma")
        if gamma and reduction.method == "working-set" and self.gamma == "scale":
            forecast.warn(_NEEDS_GAMMA.format(gamma))
        return reduction.X, reduction.y

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a chunk to the rows so far. If that fails, nothing has changed.

        It goes on from `fit`, but not from one with a range of `C`, `exact` aggregate or balanced
        class weights. After `fit` on sparse or Dask data, aggregate goes on without a proof.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows. There may be none.
        y : array-like of shape (rows,)
            Their labels, which may be all of one class.
        classes : array-like, optional
            Every class. With more than two, give them on the first call, unless its chunk has all.
        sample_weight : array-like of shape (rows,), optional
            What multiplies `C` in each row. Only the method aggregate takes it.

        Returns
        -------
        Reducer
            This reducer.

        Raises
        ------
        InputError
            If the chunk is malformed or unlike earlier ones, or the method needs all rows at once.
        NotSeparableError
            If psv or minimal meets rows that clash. They are numbered over the whole stream, and
            the certificate is about those rows alone.
        """
        earlier = getattr(self, "_stream", None)
        settings = for_stream(self._settings(), earlier)
        chunk = Stream.of_chunk(X, y, settings, sample_weight)
        if earlier is None:
            forecast.warn_if_most_stay(chunk.held.X, chunk.held.y, len(chunk.held), settings)
        if classes is not None:
            chunk = replace(chunk, declared=encode(classes)[1])
        return self._go_on(earlier.followed_by(chunk) if earlier else chunk, settings)

    def merge(self, other: "Reducer") -> Self:
        """Add the rows of another reducer. They are numbered after these.

        Parameters
        ----------
        other : Reducer
            One with the same method and parameters. It stays as it is.

        Returns
        -------
        Reducer
            This reducer.

        Raises
        ------
        InputError, NotSeparableError
            As `partial_fit` does.
        """
        if not isinstance(other, Reducer):
            raise InputError(f"only a Reducer can be merged, not {type(other).__name__}")
        if not hasattr(other, "_stream"):
            return self
        earlier = getattr(self, "_stream", None)
        settings = for_stream(self._settings(), earlier or other._stream)
        empty = Stream.of_chunk(other.X_[:0], other.y_[:0], settings)
        own = earlier.followed_by(empty) if earlier else empty
        return self._go_on(own.followed_by(other._stream), settings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state as versioned JSON.

        Parameters
        ----------
        path : str or path
            An existing file is replaced only once the new one is complete.

        Raises
        ------
        InputError
            If a label is neither text nor a number, or the kernel is a function.
        """
        check_is_fitted(self)
        keywords = self._stream.settings.keywords() | {
            "backend": getattr(self.backend, "name", self.backend),
            "random_state": self.random_state if isinstance(self.random_state, Integral) else None,
        }
        saved.save(self._stream, path, keywords)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save`, or ``psvopt reduce --state``, has written.

        Parameters
        ----------
        path : str or path
            The file.

        Returns
        -------
        Reducer
            It goes on where the saved one stopped. Its `method` is the one that ran, never auto.

        Raises
        ------
        InputError
            If the file is damaged, or of a later version.
        """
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
        with advising("Reducer", settings):
            reduction = reduce_by(X, y, settings, sample_weight)
        self._hold(Stream.of_reduction(reduction, X, y, settings, sample_weight))
        self.svm_params_, self.sample_weight_ = reduction.svm_params, reduction.sample_weight
        self.promise_ = reduction.promise
        return reduction

    def _go_on(self, stream: Stream, settings: Settings) -> Self:
        with advising("Reducer", settings):
            return self._hold(replace(stream, settings=settings).reduced())

    def _hold(self, stream: Stream) -> Self:
        kept = stream.kept.copy()  # the user may change these; the stream must not follow
        self._stream, self.X_, self.y_ = stream, kept.X, kept.y
        self.sample_indices_, self.weights_ = kept.indices, kept.every_weight
        self.svm_params_, self.sample_weight_ = stream.svm_params, self.weights_
        self.method_, self.promise_ = stream.settings.method, stream.promise
        self.proved_, self.n_rows_held_ = stream.is_proved, stream.n_held
        self.classes_ = as_labels(list(stream.classes))
        self.lossless_, self.n_samples_seen_ = stream.lossless, stream.n_rows
        self.undecided_, self.notes_ = stream.undecided, stream.notes
        self.n_features_in_ = kept.X.shape[1]
        if stream.features:
            self.feature_names_in_ = np.array(stream.features, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self
