"""Reducing rows that are all at hand, by the method that the settings name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from psvopt.data.containers import columns_of, feature_names, rows_of, with_points
from psvopt.data.samples import Samples, along_rows, as_labels, as_samples
from psvopt.data.weights import require_exact_weights, row_weights
from psvopt.reduction import forecast
from psvopt.reduction.methods import (
    aggregate,
    hull,
    ka,
    km,
    minimal,
    psv,
    psvh,
    relabel,
    working_set,
)
from psvopt.reduction.result import Choice, Reduction, Subject
from psvopt.reduction.settings import Settings
from psvopt.reduction.task import Task
from psvopt.reduction.weightless import choose_among_weighted

CHOOSERS: dict[str, Callable[[Task], Choice]] = {
    "psv": psv.choose,
    "minimal": minimal.choose,
    "hull": hull.choose,
    "psvh": psvh.choose,
    "ka": ka.choose,
    "km": km.choose,
    "relabel": relabel.choose,
    "working-set": working_set.choose,
    "aggregate": aggregate.choose,
}


def reduce_in_memory(
    X: Any, y: Any, settings: Settings, sample_weight: Any = None, depth: int = 1
) -> Reduction:
    """A warning names the user's line, which is `depth` of our calls above this one."""
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    samples = as_samples(X, y, settings.exact, keep_sparse=settings.method == "aggregate")
    weights = row_weights(samples, sample_weight, settings.class_weight)
    if settings.exact and settings.method == "aggregate":
        require_exact_weights(sample_weight, settings.class_weight)
    kernel, inputs = settings.unfitted_kernel().ready_for(samples)
    task = Task(inputs, weights, kernel, settings)
    forecast.warn_if_most_stay(samples.X, samples.codes, len(samples.codes), settings, depth + 1)
    with forecast.silenced() as warnings:
        choice = choose_among_weighted(CHOOSERS[settings.method], task)
    for message in warnings:
        forecast.warn(message, depth + 1)
    rows, labels = _chosen(X, y, samples, choice)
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
