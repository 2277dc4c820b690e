"""Many objectives over one region. The answers come back well formed, and still unchecked."""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Backend, Claims
from psvopt.modeling.problem import Problem
from psvopt.solving.proving import require_able
from psvopt.solving.scaling import Scaling


def solve_many(
    problem: Problem,
    objectives: Floats,
    backend: Backend,
    cutoff: float = -np.inf,
    threads: int = 1,
) -> Claims:
    """The columns must be of like size already: only the rows are scaled."""
    require_able(backend, problem)
    scaling, blank = Scaling.of_rows(problem), Claims.blank(problem, len(objectives))
    try:
        claims = backend.solve_many(scaling.apply(problem), objectives, cutoff, threads)
    except Exception:  # the caller goes on row by row, where the error is reported or overcome
        return blank
    if any(np.shape(array) != getattr(blank, name).shape for name, array in vars(claims).items()):
        return blank
    known = (claims.supports >= 0) & (claims.supports < problem.shape[0])
    supports = np.where(known, claims.supports, -1)
    return Claims(claims.outcomes, claims.points, supports, claims.duals * scaling.rows[supports])
