"""Whether some of the rows have the soft-margin optimum of all."""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Floats, Mask
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import measure
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.rows.proof import refuse

KEPT_ROWS_TOL = 1e-4
# Pickles of the first release hold machines of `SVC`, which leaves every margin this far off.
_SLACK_OF_SVC, _TOL_OF_SVC = 2e-3, 1e-2


def check_kept_rows(
    machine: Machine, pair: ClassPair, penalties: Floats, is_kept: Mask, threads: int = 1
) -> Verdict:
    """The machine is optimal for all rows, and the dropped ones add nothing to either objective."""
    is_by_svc = bool(np.isnan(machine.gap))
    if is_by_svc:
        machine = _in_order(machine)
    gap = measure(machine, pair.X, Dual(pair.signs, penalties), threads)
    margins = pair.signs * (machine.scores(pair.X) if gap.scores is None else gap.scores)
    try:
        refuse(pair.numbers, ~is_kept & ~(margins >= 1), "is dropped, but lies inside the margin")
        refuse(pair.numbers[machine.support], ~is_kept[machine.support], "is a support vector")
    except Refusal as refusal:
        return refusal.verdict
    if is_by_svc and not gap.reason:
        primal = gap.objective - penalties @ np.clip(1 - margins, 0, _SLACK_OF_SVC)
        gap = replace(gap, relative=float(1 - gap.lower / primal))
    verdict = gap.verdict(_TOL_OF_SVC if is_by_svc else KEPT_ROWS_TOL)
    reason = f"the SVM of the classes {pair.labels} is not optimal: {verdict.reason}"
    return verdict or replace(verdict, reason=reason)


def _in_order(machine: Machine) -> Machine:
    order = np.argsort(machine.support)
    parts = {name: getattr(machine, name)[order] for name in ("support", "vectors", "coefficients")}
    return replace(machine, **parts)
