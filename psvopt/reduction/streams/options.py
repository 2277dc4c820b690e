"""The keyword arguments of `reduce`, as a stream keeps them."""

from inspect import signature
from typing import Any

from psvopt._base.threads import thread_count
from psvopt.data.kernels import Kernel
from psvopt.reduction.reduce import reduce, require_method
from psvopt.reduction.settings import lp_backend
from psvopt.reduction.streams.rows import Options
from psvopt.reduction.task import Parameters

DEFAULTS = {
    name: parameter.default
    for name, parameter in signature(reduce).parameters.items()
    if name not in ("X", "y", "sample_weight", "progress")
}


def checked(given: Options) -> dict[str, Any]:
    """With the defaults filled in. Many rows may pass before `reduce` itself is first called."""
    options = {**DEFAULTS, **given}
    require_method(options["method"], options["exact"])
    Kernel(*(options[name] for name in ("kernel", "gamma", "degree", "coef0")))
    Parameters(*(options[name] for name in ("C", "rho", "theta", "k", "sample_size")))
    lp_backend(options["backend"])
    thread_count(options["n_jobs"])
    return options
