"""A trained SVM as a file: a zip of NumPy arrays with a JSON header, and no pickle.

docs/estimators.md lists the members.
"""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.files.atomic import FilePath, replacing
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import features
from psvopt.errors import InputError
from psvopt.proofs.files.document import Fields, Format
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.models import Model, Scaling

MODEL = Format("model file", "psvopt-model", 2)
_HEADER = "header.json"
_ARRAYS = ("support", "counts", "coefficients", "intercepts", "objectives", "gaps")
_OPTIONAL = ("normals", "remainders", "weights", "sigmoids", "fill")
_LABELS = (bool, int, float, str)


def is_model_file(path: FilePath) -> bool:
    """Whether it starts as one. A proof file never does."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def write_model(model: Model, path: FilePath) -> None:
    header = json.dumps(MODEL.header | _header_of(model), indent=1)
    arrays = {name: getattr(model, name) for name in _ARRAYS + _OPTIONAL}
    if sparse.issparse(model.vectors):
        rows = model.vectors
        arrays["entries"] = rows.data
        arrays["columns"], arrays["starts"] = rows.indices.astype(int), rows.indptr.astype(int)
    else:
        arrays["vectors"] = model.vectors
    if model.scaling is not None:
        arrays |= model.scaling._asdict()
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), header)  # with no date, so that bytes repeat
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_model(path: FilePath) -> Model:
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                fields = Fields(json.loads(archive.read(_HEADER)), os.fspath(path))
                _require_known(fields)
                arrays = dict(_arrays_in(archive))
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError, MemoryError, OSError) as error:
            raise InputError(f"{path} is not a whole {MODEL.title}: {error}") from None
    return _model_from(fields, arrays)


def _header_of(model: Model) -> dict[str, Any]:
    kernel, weight = model.kernel, model.class_weight
    if callable(kernel.name):
        raise InputError("a model file holds no code, so no callable kernel; use pickle or joblib")
    if isinstance(weight, Mapping):
        weight = [[_plain(label), float(value)] for label, value in weight.items()]
    loss = {key: it if isinstance(it, str) else float(it) for key, it in vars(model.loss).items()}
    return loss | {
        "kernel": kernel.name,
        "gamma": kernel.gamma if isinstance(kernel.gamma, str) else float(kernel.gamma),
        "degree": int(kernel.degree),
        "coef0": float(kernel.coef0),
        "C": None if model.C is None else float(model.C),
        "class_weight": weight,
        "tol": float(model.tol),
        "power": model.power,
        "classes": [_plain(label) for label in model.classes],
        "class_type": model.classes.dtype.str,
        "n_features": int(model.n_features),
        "feature_names": model.feature_names,
        "table": model.table,
    }


def _plain(label: Any) -> Any:
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind != "M" else label
    if not isinstance(value, _LABELS):
        raise InputError(f"a model file's classes are numbers or text, not {label!r}")
    return value


def _require_known(fields: Fields) -> None:
    if fields.content.get("format") != MODEL.name:
        raise InputError(f'{fields.where} is not a {MODEL.title}: it lacks "{MODEL.name}"')
    if not 1 <= (version := fields.get("version", int)) <= MODEL.version:
        raise fields.fault("version", f"is {version}, but this psvopt reads up to {MODEL.version}")


def _arrays_in(archive: zipfile.ZipFile) -> Any:
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as member:
                yield name.removesuffix(".npy"), np.lib.format.read_array(member)


def _model_from(fields: Fields, arrays: dict[str, NDArray[Any]]) -> Model:
    def get(name: str, *shape: int | None, kind: type = float) -> Any:
        """None in `shape` is any length."""
        array = arrays.get(name)
        if array is None and name in _OPTIONAL:
            return None
        if array is None or array.dtype.kind != np.dtype(kind).kind or array.ndim != len(shape):
            raise fields.fault(name, "is missing, or of the wrong kind")
        if any(wanted not in (None, it) for wanted, it in zip(shape, array.shape, strict=True)):
            raise fields.fault(name, f"must have the shape {shape}, not {array.shape}")
        if kind is int and (array < 0).any():
            raise fields.fault(name, "must hold whole numbers from 0")
        if name not in ("objectives", "gaps") and not np.isfinite(array).all():
            raise fields.fault(name, "must hold finite numbers")
        return array.astype(kind)

    content, loss, width = fields.content, _loss(fields), fields.get("n_features", int)
    classes = _classes(fields) if loss.task == "classify" else np.zeros(0)
    count = rivals = machines = len(classes) or 1
    if loss.is_pairwise(count):
        rivals, machines = count - 1, count * (count - 1) // 2
    kernel, counts = _kernel(fields), get("counts", count, kind=int)
    size, is_gram = int(counts.sum()), kernel.name == "precomputed"
    support, shape = get("support", size, kind=int), (0 if is_gram else size, width)
    if (len(classes) and not size) or (is_gram and support.max(initial=0) >= width):
        raise fields.fault("support", "must name some of the training rows")
    if kernel.name == "linear" and np.shape(arrays.get("vectors", 0)) == (0, width):
        shape = 0, width  # it has been through a pickle
    if "entries" in arrays:
        parts = get("entries", None), get("columns", None, kind=int), get("starts", None, kind=int)
        try:
            (vectors := sparse.csr_array(parts, shape)).check_format()
        except ValueError as error:
            raise fields.fault("entries", f"are not those of sparse rows: {error}") from None
    else:
        vectors = get("vectors", *shape)
    normals, scaling = None, None
    if kernel.name == "linear" and "normals" not in arrays:
        raise fields.fault("normals", "is missing")
    if "normals" in arrays and kernel.name in ("linear", "poly"):
        normals = get("normals", machines, features(kernel, vectors[:0]).shape[1])
    if "scale" in arrays:
        scaling = Scaling(get("center", width), get("scale", width))
    if scaling and not scaling.scale.all():
        raise fields.fault("scale", "must hold no zero")
    return Model(
        kernel,
        _within(fields, "C", np.inf)
        if content.get("C") is not None or loss.task == "regress"
        else None,
        _class_weight(fields),
        _within(fields, "tol", 1),
        classes,
        width,
        support,
        counts,
        vectors,
        get("coefficients", rivals, size),
        get("intercepts", machines),
        get("objectives", machines),
        get("gaps", machines),
        normals,
        get("remainders", rivals, size),
        get("weights", size),
        scaling,
        _feature_names(fields, width),
        None if content.get("table") is None else fields.get("table", dict),
        loss,
        get("sigmoids", count * (count - 1) // 2, 4),
        _within(fields, "power", np.inf) if "sigmoids" in arrays else 1.0,
        get("fill", width),
    )


def _loss(fields: Fields) -> Loss:
    if fields.content["version"] == 1:
        return Loss()
    return Loss(**{name: fields.get(name, type(it)) for name, it in vars(Loss()).items()})


def _kernel(fields: Fields) -> Kernel:
    name, gamma = fields.get("kernel", str), fields.content.get("gamma", "")
    kernel = Kernel(name, gamma, fields.get("degree", int), fields.get("coef0", float))
    if isinstance(gamma, str) and name not in ("linear", "precomputed"):
        raise fields.fault("gamma", "must be a number")
    return kernel


def _within(fields: Fields, name: str, end: float) -> float:
    if not 0 < (value := fields.get(name, float)) < end:
        raise fields.fault(name, f"must lie between 0 and {end}")
    return float(value)


def _classes(fields: Fields) -> NDArray[Any]:
    labels = fields.get("classes", list)
    if not all(isinstance(it, _LABELS) for it in labels) or not 2 <= len(labels) == len({*labels}):
        raise fields.fault("classes", "must be two or more different numbers or texts")
    try:
        return np.array(labels, fields.get("class_type", str))
    except (TypeError, ValueError, OverflowError):
        raise fields.fault("class_type", "must be a type that holds the classes") from None


def _class_weight(fields: Fields) -> Any:
    given = fields.content.get("class_weight")
    try:
        return given if given in (None, "balanced") else dict(given)
    except (TypeError, ValueError):
        raise fields.fault("class_weight", "must list labels with their weights") from None


def _feature_names(fields: Fields, width: int) -> tuple[str, ...] | None:
    if fields.content.get("feature_names") is None:
        return None
    names = fields.get("feature_names", list)
    if len(names) != width or not all(isinstance(name, str) for name in names):
        raise fields.fault("feature_names", "must hold a text for each feature")
    return tuple(names)
