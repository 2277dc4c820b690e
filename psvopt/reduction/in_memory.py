"""Reducing rows that are all at hand, by the method that the settings name."""

from dataclasses import replace
from importlib import import_module
from typing import Any, cast

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.data.containers import columns_of, feature_names, rows_of, with_points
from psvopt.data.samples import Samples, along_rows, as_labels, as_samples
from psvopt.data.weights import require_exact_weights, require_two_weighted, row_weights
from psvopt.reduction import forecast
from psvopt.reduction.result import Choice, Reduction, Subject
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.task import Task


def reduce_in_memory(X: Any, y: Any, sample_weight: Any, settings: Settings) -> Reduction:
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    samples = as_samples(X, y, settings.exact, keep_sparse=settings.method == "aggregate")
    weights = row_weights(samples, sample_weight, settings.class_weight)
    if settings.exact and settings.method == "aggregate":
        require_exact_weights(sample_weight, settings.class_weight)
    kernel, inputs = settings.unfitted_kernel().ready_for(samples)
    task = Task(inputs, weights, kernel, settings)
    weighted = None if weights is None or weights.all() else np.flatnonzero(weights)
    forecast.warn_if_most_stay(samples.X, samples.codes, len(samples.codes), settings)
    choice = _choose(task) if weighted is None else _among(weighted, task)
    rows, labels = _chosen(X, y, samples, choice)
    svm_params = settings.svm_params(kernel.gamma)
    if settings.class_weight is not None and sample_weight is None and choice.weights is None:
        assert weights is not None
        codes, first = np.unique(samples.codes[choice.indices], return_index=True)
        by_class = zip(codes, weights[choice.indices[first]].tolist(), strict=True)
        svm_params["class_weight"] = {samples.classes[code]: it for code, it in by_class}
    named_kernel = None if callable(kernel.name) else kernel
    return Reduction(
        indices=choice.indices,
        X=columns_of(rows, choice.indices) if settings.kernel == "precomputed" else rows,
        y=labels,
        lossless=choice.lossless,
        method=settings.method,
        n_rows=len(samples.codes),
        n_synthetic=len(labels) - len(choice.indices),
        undecided=choice.undecided,
        notes=choice.notes,
        _evidence=choice.evidence,
        _subject=Subject(samples, feature_names(X), named_kernel, task.C, weights),
        _weights=choice.weights,
        _promise=choice.promise,
        _svm_params=svm_params,
        _weighted=weighted,
    )


def _choose(task: Task) -> Choice:
    """Each method is a module of its name, so only the one in use is loaded."""
    module = import_module(f"{__package__}.methods.{task.settings.method.replace('-', '_')}")
    return cast(Choice, module.choose(task))


def _among(rows: Ints, task: Task) -> Choice:
    """The rows of zero weight are left out before a method sees them."""
    weighted = task.on(rows)
    require_two_weighted(weighted.samples.classes)
    try:
        choice = _choose(weighted)
    except NotSeparableError as error:
        raise error._restated(rows=rows[error.rows]) from None
    count = len(task.samples.codes) - len(rows)
    notes = (*choice.notes, f"The rows of zero weight, {count:,} in all, were left out first.")
    return replace(
        choice, indices=rows[choice.indices], undecided=rows[choice.undecided], notes=notes
    )


def _chosen(X: Any, y: Any, samples: Samples, choice: Choice) -> tuple[Any, Any]:
    rows, labels = rows_of(X, choice.indices), y if hasattr(y, "iloc") else as_labels(y)
    if choice.made_up is None:
        return rows, rows_of(labels, choice.indices)
    points, classes = choice.made_up
    # Each label is taken from a row of its class, so that it has the user's own type.
    examples = np.unique(samples.codes, return_index=True)[1]
    namesakes = examples[[samples.classes.index(label) for label in classes]]
    labels = rows_of(labels, np.append(choice.indices, namesakes))
    if hasattr(labels, "iloc"):
        labels = labels.reset_index(drop=True)
    return with_points(rows, points), labels
