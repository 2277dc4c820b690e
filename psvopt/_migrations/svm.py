"""Training sets, kernels and the SVM estimators."""

from dataclasses import replace
from typing import Any

import numpy as np

MOVED = {
    "estimators": "interfaces.estimators",
    "kernels": "data.kernels",
    "monomials": "data.monomials",
    "samples": "data.samples",
    "training:Machine": "proofs.margins.machine:Machine",
}
_SHOWN = {
    "classes_": "classes",
    "support_": "support",
    "n_support_": "counts",
    "support_vectors_": "vectors",
    "dual_coef_": "coefficients",
    "intercept_": "intercepts",
    "objective_": "objectives",
    "gap_": "gaps",
}


def estimator(svm: Any) -> None:
    """Earlier releases kept the model's fields as attributes. A new parameter has its default."""
    state = vars(svm)
    if "Cs_" in state:
        state.setdefault("gammas_", None)
    shown = {field: state.pop(name) for name, field in _SHOWN.items() if name in state}
    if not shown:
        return
    model = replace(state.pop("_fitted"), **shown) if "_fitted" in state else _first(svm, shown)
    kept = {name: state[name] for name in ("results_", "result_rows_", "_qp_rows") if name in state}
    svm._show(model)
    state |= kept


def _first(svm: Any, shown: dict[str, Any]) -> Any:
    """The model of the first release."""
    from psvopt.data.kernels import Kernel
    from psvopt.proofs.margins.models import Model
    from psvopt.svm.training import KERNEL_TOL

    state = vars(svm)
    del state["_coefficients"]
    return Model(
        state.pop("_kernel") or Kernel("precomputed"),
        svm.C,
        svm.class_weight,
        KERNEL_TOL,  # its QPs were solved to about seven digits
        n_features=svm.n_features_in_,
        objectives=np.array([result.objective for result in svm.results_]),
        gaps=np.full(len(svm.results_), np.nan),  # its gaps were never measured
        normals=state.pop("_normals"),
        **shown,
    )
