"""The weights of rows and of classes, as `SVC` takes them."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, as_floats, require_finite
from psvopt._base.rounding import first_rounded, require_exact
from psvopt.data.samples import Samples, describe
from psvopt.errors import InputError


def row_weights(samples: Samples, sample_weight: Any, class_weight: Any) -> Floats | None:
    """What multiplies C in each row, or None if nothing does."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(len(samples.codes))
    if sample_weight is not None:
        weights *= _checked(sample_weight, "sample_weight", len(weights))
    if class_weight is not None:
        weights *= _class_weights(samples, class_weight)[samples.codes]
    return weights


def require_two_weighted(classes: Sized) -> None:
    """`classes` are those that have any weight."""
    if len(classes) < 2:
        raise InputError("the weights are zero in all classes, or in all but one; two are needed")


def require_exact_weights(sample_weight: Any, class_weight: Any) -> None:
    """Refuse what `row_weights` has accepted, if it would be rounded in an exact proof."""
    require_exact(first_rounded(sample_weight, "sample_weight"))
    for label, weight in class_weight.items() if isinstance(class_weight, Mapping) else ():
        require_exact(first_rounded(weight, f"class_weight[{label!r}]"))


def _class_weights(samples: Samples, class_weight: Any) -> Floats:
    counts = np.bincount(samples.codes)
    if isinstance(class_weight, str) and class_weight == "balanced":
        return counts.sum() / (len(counts) * counts)
    if not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be None, balanced or a dict, not {class_weight!r}")
    unknown = [label for label in class_weight if label not in samples.classes]
    if unknown and any(label not in class_weight for label in samples.classes):
        raise InputError(
            f"class_weight names {unknown[0]!r}, but the classes are {describe(samples.classes)}"
        )
    given = [class_weight.get(label, 1.0) for label in samples.classes]
    return _checked(given, "class_weight", len(counts))


def _checked(values: Any, what: str, count: int) -> Floats:
    weights = as_floats(values, what)
    if weights.shape not in ((), (count,)):
        raise InputError(f"{what} must hold {count:,} numbers, but its shape is {weights.shape}")
    require_finite(weights, what)
    if (weights < 0).any():
        raise InputError(f"{what} must not be negative, but it has {weights.min():g}")
    return weights
