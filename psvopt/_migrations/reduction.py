"""Reductions, their evidence, and reducers."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from psvopt._migrations import rename

_EVIDENCE = (
    "engine.evidence:PsvEvidence",
    "methods.psv:_InSpace",
    "methods.minimal:_MinimalEvidence",
    "methods.hull:_HullEvidence",
    "weightless:_AmongWeighted",
    "streams.distributed:_Evidence",
    "streams.distributed:_GapEvidence",
    "streams.passes:Aggregated",
    "evidence.independent:_ByTheorem",
    "evidence.optimality:OptimalityEvidence",
    "evidence.unclear_rank:_NoEvidence",
)
MOVED = {f"reduction.{name}": "_migrations.reduction:Parts" for name in _EVIDENCE} | {
    "proofs.margins.ellipsoids": "proofs.streams.ellipsoids",
    "proofs.redundancy.implications": "proofs.redundancy.claims",
    "proofs.redundancy.witnesses": "proofs.redundancy.claims",
    "reduction.evidence.summary": "reduction.methods.aggregate",
    "reduction.evidence.unproved": "reduction.methods.rulings",
    "reduction.methods.independent": "reduction.evidence.independent",
    "reduction.methods.optimality": "reduction.evidence.optimality",
    "reduction.methods.unclear_rank": "reduction.evidence.unclear_rank",
    "reduction.methods.unproved": "reduction.methods.rulings",
    "reduction.psv": "reduction.engine",
    "reduction.streams.condensed:Condensed": "proofs.streams.aggregates:Aggregate",
    "reduction.streams.condensed:Summary": "reduction.streams.batches:Solution",
    "reduction.streams.forgetting": "proofs.streams.forgotten",
    "reduction.streams.guesses:Guesses": "_migrations.reduction:Regions",
    "reduction.streams.pieces:Piece": "reduction.streams.partitions:Partition",
    "reduction.streams.rows": "data.chunks",
    "reduction.streams.spread:Spread": "reduction.streams.batches:Moments",
    "reduction.streams.steps": "proofs.streams.merge_trees",
    "reduction.streams.steps:Proof": "proofs.streams.merge_trees:MergeTree",
    "reduction.task:Parameters": "reduction.settings:Settings",
}


class Parts(SimpleNamespace):
    """The fields of a class that has gone, until the reduction that holds it is mended."""


class Regions(SimpleNamespace):
    """The plan of a pass, with ellipsoids for cuts. A check must group the rows as it did."""

    def grouping(self, X: Any, codes: Any) -> tuple[Any, Any]:
        is_loose, marks = np.ones(len(X), bool), []
        for region, radii in self.regions:
            excess, reach = region.clearances(X, codes)
            is_loose &= (abs(excess) / reach >= radii[codes]).all(axis=1)
            marks += [excess < -1e-7, excess > 1e-7]
        return is_loose, np.hstack(marks)


def settings(old: Any) -> None:
    rename(old, seed="random_state", threads="n_jobs")


def task(old: Any) -> None:
    state = vars(old)
    if "parameters" in state:
        state["settings"] = replace(old.settings, **vars(state.pop("parameters")))


def partitions(old: Any) -> None:
    rename(old, pieces="parts")


def stream(old: Any) -> None:
    rename(old, spread="moments")
    vars(old)["settings"] = _settings_of(old)


def reducer(old: Any) -> None:
    if hasattr(old, "_stream") and not hasattr(old, "svm_params_"):
        old._hold(old._stream)


def reduction(old: Any) -> None:
    from psvopt.reduction.methods.rulings import Rulings

    state, evidence = vars(old), old._evidence
    if "_svm_params" in state:
        return
    if isinstance(evidence, Parts) and "rows" in vars(evidence):
        state["_weighted"], evidence = evidence.rows, evidence.evidence
    if isinstance(evidence, Rulings):
        evidence.limit = f"{vars(evidence).pop('method')} is a heuristic, and has no proof"
    state["_evidence"] = _evidence(evidence) if isinstance(evidence, Parts) else evidence
    state["_svm_params"] = _svm_params(old)


def _settings_of(old: Any) -> Any:
    """The first release had a dict of keywords."""
    from psvopt.reduction.settings import Settings

    return Settings(**vars(old).pop("options")) if "options" in vars(old) else old.settings


def _svm_params(old: Any) -> dict[str, Any]:
    """Empty where the pickle does not tell: a heuristic's own kernel, or a gamma of Dask data."""
    from psvopt.reduction.settings import Settings

    subject, holder = old._subject, getattr(old._evidence, "task", None) or old._evidence
    if subject and subject.kernel:
        known = Settings(method=old.method, C=subject.C, **subject.kernel.parameters)
    elif hasattr(holder, "solution"):
        known = Settings(method=old.method, C=holder.solution.C)
    else:
        known = getattr(holder, "settings", None)  # type: ignore[assignment]
    is_told = known and not (known.kernel == "poly" and isinstance(known.gamma, str))
    return known.svm_params(known.gamma) if is_told else {}


def _evidence(old: Any) -> Any:
    """Each class is known by a field that no other had."""
    from psvopt.reduction.engine.evidence import HardMarginEvidence
    from psvopt.reduction.methods.psv import UNCLEAR
    from psvopt.reduction.methods.working_set import WorkingSetEvidence

    match old:
        case Parts(partitions=_):
            return _evidence_of_dask(old)
        case Parts(machines=machines):
            is_by_svc = any(np.isnan(machine.gap) for machine in machines.values())
            machines = _TrainedAnew(old.task) if is_by_svc else machines
            return WorkingSetEvidence(old.task, machines, old.kept)
        case Parts(psvs=psvs):
            own = (
                {"boundary": old.kept}
                if "kept" in vars(old)
                else {"combinations": old.combinations}
            )
            inner = _evidence(psvs.evidence)
            return inner if inner is UNCLEAR else replace(inner, **own)
        case Parts(evidence=inner):
            return replace(_evidence(inner), space=old.space, task=old.task, lossless=old.lossless)
        case Parts(space=space):
            return HardMarginEvidence(space.samples, {}, old.task.settings, space, old.task)
        case Parts(samples=samples):
            return HardMarginEvidence(samples, old.proofs, old.settings)
    return UNCLEAR


def _evidence_of_dask(old: Any) -> Any:
    from psvopt.reduction.streams.batches import Moments
    from psvopt.reduction.streams.distributed import MergeTreeEvidence, PassesEvidence

    if hasattr(old, "found"):
        return PassesEvidence(old.partitions, old.kept, old.found.summary, old.found.guesses)
    known = _settings_of(old)
    tree: Any = getattr(old, "proofs", None) or _ProvedAnew(source=old.partitions, settings=known)
    return MergeTreeEvidence(old.partitions, old.kept, known, tree, Moments())


class _TrainedAnew(dict[tuple[int, int], Any]):
    """The first release kept the machines of `SVC`, which prove too little. Loading trains none."""

    def __init__(self, task: Any) -> None:
        self.task = task

    def __missing__(self, codes: tuple[int, int]) -> Any:
        from psvopt.data.class_pairs import class_pair

        return self.setdefault(codes, self.task.train(class_pair(self.task.samples, codes)))


class _ProvedAnew(SimpleNamespace):
    """The first release kept no proofs of Dask data. They are found when first asked for."""

    def require_kept(self, *args: Any, **options: Any) -> None:
        from psvopt.reduction.streams.driver import reduce_source

        if not hasattr(self, "tree"):
            self.tree: Any = reduce_source(self.source, self.settings, keeps_proofs=True).proof
        self.tree.require_kept(*args, **options)
