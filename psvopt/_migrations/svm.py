"""Training sets, kernels and the SVM estimators."""

from typing import Any

import numpy as np

MOVED = {
    "estimators": "interfaces.estimators",
    "kernels": "data.kernels",
    "monomials": "data.monomials",
    "samples": "data.samples",
    "training:Machine": "proofs.margins.machine:Machine",
}


def estimator(svm: Any) -> None:
    """The first release had fewer parameters, and kept the model in other attributes."""
    from psvopt.data.kernels import Kernel
    from psvopt.proofs.margins.models import Model
    from psvopt.svm.training import KERNEL_TOL

    state = vars(svm)
    if "tol" not in state:
        state |= {"tol": None, "n_jobs": None, "warm_start": False}
    if "_coefficients" not in state:
        return
    del state["_coefficients"]
    results = {name: state[name] for name in ("results_", "result_rows_")}
    model = Model(
        state.pop("_kernel") or Kernel("precomputed"),
        svm.C,
        svm.class_weight,
        KERNEL_TOL,  # its QPs were solved to about seven digits
        svm.classes_,
        svm.n_features_in_,
        svm.support_,
        svm.n_support_,
        svm.support_vectors_,
        svm.dual_coef_,
        svm.intercept_,
        np.array([result.objective for result in svm.results_]),
        np.full(len(svm.intercept_), np.nan),  # its gaps were never measured
        state.pop("_normals"),
    )
    svm._show(model)
    state |= results
