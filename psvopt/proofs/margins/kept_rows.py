"""Whether some of the rows have the soft-margin optimum of all."""

from dataclasses import replace
from typing import TypeAlias

from psvopt._base.arrays import Floats, Mask
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import measure
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.rows.proof import refuse

Machines: TypeAlias = dict[tuple[int, int], Machine]  # by the numbers of the two classes

KEPT_ROWS_TOL = 1e-4  # the relative gap that `working-set` promises


def check_kept_rows(
    machine: Machine, pair: ClassPair, penalties: Floats, is_kept: Mask, threads: int = 1
) -> Verdict:
    """The machine is optimal for all rows, and the dropped ones add nothing to either objective."""
    gap = measure(machine, pair.X, Dual(pair.signs, penalties), threads)
    margins = pair.signs * (machine.scores(pair.X) if gap.scores is None else gap.scores)
    try:
        refuse(pair.numbers, ~is_kept & ~(margins >= 1), "is dropped, but lies inside the margin")
        refuse(pair.numbers[machine.support], ~is_kept[machine.support], "is a support vector")
    except Refusal as refusal:
        return refusal.verdict
    verdict = gap.verdict(KEPT_ROWS_TOL)
    reason = f"the SVM of the classes {pair.labels} is not optimal: {verdict.reason}"
    return verdict or replace(verdict, reason=reason)
