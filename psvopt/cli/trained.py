"""What a model file says about the data file that it was trained on, and its check against it."""

import warnings
from dataclasses import asdict, replace
from typing import Any

from psvopt._base.threads import thread_count
from psvopt.cli.data_options import given_in, stored_selection
from psvopt.errors import InputError
from psvopt.formats.model_files import read_model
from psvopt.formats.tables.columns import fold
from psvopt.formats.tables.grid import NO_COLUMN
from psvopt.formats.tables.matching import Schema
from psvopt.formats.tables.reading import read_table
from psvopt.formats.tables.selection import Selection
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files.document import Fields
from psvopt.proofs.margins.models import Model

_VERSION = 1
_SAME_GAP = 10  # times another, as the allowances for rounding differ between checks


def record_of(schema: Schema, selection: Selection) -> dict[str, Any]:
    return {"version": _VERSION, "selection": given_in(selection), **asdict(schema)}


def recorded_in(model: Model, path: str) -> tuple[Schema, dict[str, Any]]:
    """The columns of the training, and the flags with which they were read."""
    if model.table is None:
        return Schema.of_numbers(model.n_features, model.feature_names), {}
    fields = Fields(model.table, f"{path}: 'table'")
    if (version := fields.get("version", int)) != _VERSION:
        raise fields.fault("version", f"is {version}, but this psvopt reads only {_VERSION}")
    width, label, weight = (fields.get(name, int) for name in ("width", "label", "weight"))
    features = fields.indices("features", 0, width, None).tolist()
    names, categories = fields.content.get("names"), fields.get("categories", list)
    schema = Schema(
        width, names, features, categories, label, weight, fields.get("is_libsvm", bool)
    )
    is_whole = (
        all(map(_is_texts_or_none, [names, *categories]))
        and (names is None or len(names) == width)
        and (NO_COLUMN <= label < width and NO_COLUMN <= weight < width)
        and len({*features} - {label, weight}) == len(features) == len(categories)
    )
    if not is_whole or schema.n_features != model.n_features:
        raise InputError(f"{path} is damaged: its table's columns do not fit the model")
    return schema, stored_selection(fields)


def for_model(model: Model, selection: Selection) -> Selection:
    """With the flags that the model decides."""
    is_gram, fills = model.kernel.name == "precomputed", model.fill is not None
    return replace(selection, task=model.loss.task, precomputed=is_gram, fill_missing=fills)


def check_trained(data: str, path: str, selection: Selection) -> tuple[Verdict, str]:
    """The verdict on a model for these training rows, and what it claims."""
    model = read_model(path)
    schema, flags = recorded_in(model, path)
    selection = for_model(model, Selection(**flags | given_in(selection)))
    table = read_table(data, selection, not model.scaling)
    found = Schema.of(table.source)
    names = schema.feature_columns, found.feature_columns
    are_renamed = all(names) and [*map(fold, names[0])] != [*map(fold, names[1])]
    if are_renamed or (model.table and found.categories != schema.categories):
        verdict = Verdict(False, "the data has other columns or categories than the model")
    else:
        verdict = model.verify(table.X, table.y, table.weights, thread_count(None))
    if verdict and verdict.residual > _SAME_GAP * model.gaps.max() + model.tol / 100:
        warnings.warn(
            f"{path} states a gap of {model.gaps.max():.1e}, which does not hold: "
            "the model or the rows have changed since the training",
            stacklevel=1,
        )
    gap = f"a relative gap of {verdict.residual:.1e}" if verdict else "a relative gap"
    claim = (
        f"the model is optimal for these {len(table.rows):,} rows, with {gap} within {model.tol:g}."
    )
    return verdict, f"{claim}\n{table.describe()}"


def _is_texts_or_none(value: Any) -> bool:
    return value is None or (type(value) is list and {*map(type, value)} == {str})
