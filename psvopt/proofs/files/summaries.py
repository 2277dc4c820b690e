"""The proof of a summary by the method `aggregate`, from a file's fields."""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.rounding import require_exact
from psvopt._base.threads import thread_count
from psvopt.data.chunks import subset
from psvopt.data.samples import Samples, along_rows, as_samples
from psvopt.data.weights import row_weights
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files.document import Fields, fingerprint
from psvopt.proofs.margins.knots import Knot
from psvopt.proofs.margins.summaries import Knots, Summary, verify_summary

KIND = "summary"
IN_FLOATS = "the proof is in floats; a reduction with exact=True has an exact one"


def check(data: tuple[Any, ...], fields: Fields, exact: bool) -> tuple[Verdict, str]:
    """`data` is ``(X, y)`` or ``(X, y, sample_weight)``."""
    X, y, sample_weight = (*data, None)[:3]
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    samples = as_samples(X, y, keep_sparse=True)
    class_weight, count = _class_weight(fields, samples), len(samples.codes)
    weights = row_weights(samples, sample_weight, class_weight)
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        samples, weights = subset(samples, rows), weights[rows]
    fields.require_hash(name_of(samples, weights), "other rows, labels or weights")
    summary, knots = _decode(fields, samples)
    claim = f"{len(summary.kept) + len(summary.points):,} weighted rows give the SVM"
    claim += f" of all {count:,} {for_C(*fields.floats('C', 2))}"
    if class_weight is not None:  # the file chooses them, so they are part of its claim
        claim += f" and the class weights {fields.content['class_weight']}"
    if exact:
        require_exact(samples.rounded)
        if not all(len(path) == 1 and path[0].is_exact for path in knots.values()):
            return Verdict(False, IN_FLOATS), claim
    return verify_summary(samples, weights, summary, knots, thread_count(None)), claim


def for_C(low: float, high: float) -> str:
    least, most = (repr(float(it)).removesuffix(".0") for it in (low, high))
    return f"for C = {least}" if low == high else f"for every C from {least} to {most}"


def name_of(samples: Samples, weights: Floats | None) -> str:
    X = samples.X
    values = [X] if isinstance(X, np.ndarray) else [X.indptr, X.indices, X.data]
    return fingerprint(*values, samples.codes, np.ones(X.shape[0]) if weights is None else weights)


def _class_weight(fields: Fields, samples: Samples) -> Any:
    if not isinstance(given := fields.content.get("class_weight"), dict):
        return given
    return {label: given.get(str(label), 1.0) for label in samples.classes}


def _decode(fields: Fields, samples: Samples) -> tuple[Summary, Knots]:
    (count, width), sizes, knots = samples.X.shape, np.bincount(samples.codes), {}
    low, high = fields.floats("C", 2)
    for part in fields.parts("pairs"):
        first, second = part.indices("classes", 0, len(sizes), 2).tolist()
        path = tuple(_knot(it, sizes[first] + sizes[second], width) for it in part.parts("knots"))
        if not (path and 0 < low == path[0].C and high == path[-1].C):
            raise part.fault("knots", "must run from the least C to the largest, both above 0")
        knots[first, second] = path
    kept, points = fields.indices("kept", 0, count, None), fields.floats("points", None, width)
    if (np.diff(kept) <= 0).any():
        raise fields.fault("kept", "must name each row at most once, in rising order")
    codes = fields.indices("codes", 0, len(sizes), len(points))
    return Summary(kept, points, codes, fields.floats("weights", len(points))), knots


def _knot(fields: Fields, count: int, width: int) -> Knot:
    model, rows = fields.numbers("model", width + 1), fields.indices("rows", 0, count, None)
    multipliers = fields.numbers("multipliers", len(rows))
    if len(rows) and multipliers.dtype != model.dtype:
        raise fields.fault("multipliers", "must be exact if the model is, and only then")
    remainders = fields.floats("remainders", len(rows))
    return Knot(fields.get("C", float), model, rows, multipliers, remainders)
