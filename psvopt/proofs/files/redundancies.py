"""The proof of `remove_redundant`, from a file's fields."""

from psvopt._base.threads import thread_count
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Verdict
from psvopt.proofs.files.document import Fields
from psvopt.proofs.files.models import name_of
from psvopt.proofs.files.reductions import probes_in
from psvopt.proofs.redundancy.claims import Implications, Witnesses
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.screens import RegionScreen
from psvopt.proofs.redundancy.sides import Sides

KIND = "redundancy"


def check(problem: Problem, fields: Fields, exact: bool) -> tuple[Verdict, str]:
    fields.require_hash(name_of(problem), "another problem")
    (rows, width), sides = problem.shape, len(Sides(problem))
    proof = RedundancyProof(
        tuple(_witnesses(part, rows, width) for part in fields.parts("witnesses")),
        fields.indices("undecided", 0, rows, None),
        tuple(_step(part, sides) for part in fields.parts("steps")),
        tuple(_screen(part, sides, width) for part in fields.parts("screens")),
        Infeasible(fields.numbers("conflict", None)) if "conflict" in fields.content else None,
    )
    verdict = proof.check(problem, fields.indices("kept", 0, rows, None), exact, thread_count(None))
    kept = f"{len(proof.kept):,} of {rows:,} constraints"
    return verdict, f"keeping {kept} leaves the feasible region as it is"


def _witnesses(fields: Fields, count: int, width: int) -> Witnesses:
    rows = fields.indices("rows", 0, count, None)
    return Witnesses(rows, fields.numbers("points", len(rows), width))


def _step(fields: Fields, count: int) -> Implications:
    sides = fields.indices("sides", 0, count, None)
    supports = fields.indices("supports", -1, count, len(sides), None)
    return Implications(sides, supports, fields.numbers("multipliers", *supports.shape))


def _screen(fields: Fields, count: int, width: int) -> RegionScreen:
    if not (count and width):
        raise fields.fault("supports", "must name sides, and the problem has none")
    return RegionScreen(*probes_in(fields, count, width), fields.floats("centre", width))
