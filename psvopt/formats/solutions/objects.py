"""Solutions that are Python objects, or JSON."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from psvopt._base.arrays import as_floats
from psvopt._base.labels import is_pandas
from psvopt.errors import InputError
from psvopt.formats.models.faults import quoted
from psvopt.formats.solutions.answers import Answer, Entry
from psvopt.formats.solutions.rounding import printed_digits
from psvopt.modeling.axes import Labels, has_labels, shape_of
from psvopt.modeling.names import Block, Names
from psvopt.proofs.certificates import Optimal, Unbounded


def from_object(x: Any, names: Names) -> Answer:
    """A vector, a certificate, or values by the name of a variable or of a whole block."""
    if isinstance(x, Optimal | Unbounded):
        duals = _in_order(x.duals) if isinstance(x, Optimal) else []
        return Answer(_in_order(x.x), duals)
    if is_pandas(x):
        try:
            places, numbers = names.spread(x, "x")
            return Answer(list(map(Entry, map(names.__getitem__, places), numbers.tolist())))
        except InputError:
            if x.ndim > 1 or x.index.inferred_type != "string":  # names may be a file's
                raise
    elif not isinstance(x, Mapping):
        if not (values := _in_order(x)) and len(names):
            raise InputError(f"there are 0 values, but the model has {len(names):,} variables")
        return Answer(values)
    blocks = {block.name: block for block in names.blocks if block.size is not None}
    return Answer([entry for name, value in x.items() for entry in _entries(name, value, blocks)])


def _entries(name: Any, value: Any, blocks: dict[str, Block]) -> Iterator[Entry]:
    if name not in blocks:
        yield _entry(name, value)
    elif is_pandas(value) and has_labels(blocks[name].axes) and value.size == blocks[name].size:
        numbers = Names([blocks[name]]).placed(name, value, name)[1]
        yield from map(Entry, blocks[name].all_entries(), numbers.tolist())
    elif is_pandas(value):
        cells = value if value.ndim == 1 else value.stack()
        subscripts = Labels(cells.index).texts
        yield from map(_entry, (f"{name}[{text}]" for text in subscripts), cells)
    else:
        values, block = as_floats(value, name), blocks[name]
        if values.shape not in (shape_of(block.all_axes), (block.size,)):
            needed = shape_of(block.all_axes)
            raise InputError(f"{name} has shape {values.shape}, but the model needs {needed}")
        yield from map(Entry, block.all_entries(), values.ravel().tolist())


def _in_order(values: Any) -> list[Entry]:
    vector = as_floats(values, "x")
    if vector.ndim != 1:
        raise InputError(f"x must have one dimension, but its shape is {vector.shape}")
    return [Entry(None, value) for value in vector.tolist()]


def from_json(text: str) -> Answer:
    """Gurobi's, psvopt's own, or a plain object of names and values."""
    try:
        document = json.loads(text, parse_float=str, parse_int=str)  # to keep their digits
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is not valid: {error}") from None
    if isinstance(document.get("SolutionInfo"), dict):
        variables = document.get("Vars")
        if not isinstance(variables, list) or not all(isinstance(it, dict) for it in variables):
            raise InputError("the file holds no point: it has no list of Vars")
        values = [_entry(_gurobi_name(it), it.get("X")) for it in variables]
        return Answer(values, is_sparse=True, has_default_names=True)
    if document.get("values", ()) is None:
        raise InputError(f"the file holds no point: its status is {document.get('status')}")
    if not isinstance(document.get("values"), dict):
        return Answer(_named(document))
    return Answer(_named(document["values"]), _named(document.get("duals")))


def _gurobi_name(variable: dict[str, Any]) -> Any:
    tags = variable.get("VTag")
    return variable.get("VarName", tags[0] if isinstance(tags, list) and tags else "")


def _named(values: Any) -> list[Entry]:
    return [_entry(*pair) for pair in values.items()] if isinstance(values, Mapping) else []


def _entry(name: Any, value: Any) -> Entry:
    digits = printed_digits(value) if isinstance(value, str) else 0
    try:
        return Entry(str(name), np.nan if value is None else float(value), None, digits)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the value of {quoted(str(name))} is not a number") from None
