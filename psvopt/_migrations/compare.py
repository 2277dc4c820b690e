"""Comparisons of solvers, and conflicts."""

from typing import Any

MOVED = {"solving.conflicts": "solving.iis"}


def comparison(it: Any) -> None:
    """Earlier ones ranked by psvopt's proofs. They are judged anew, by the `distance` they kept."""
    from dataclasses import replace

    from psvopt.compare.cells import judged

    state = vars(it)
    if "accuracy" in state:
        return
    for stale in ("summary", "sources"):
        state.pop(stale, None)
    proofs: dict[str, list[Any]] = {cell.model: [] for cell in it.cells}
    for cell in it.cells:
        proofs[cell.model] += [cell] if cell.proved else []
    cells = []
    for cell in it.cells:
        if cell.outcome == "held":  # the first release kept no distance
            cell = replace(cell, distance=cell.distance or cell.residual)
        answer = replace(cell, own_objective=cell.objective)
        verdict = judged(answer, proofs[cell.model], it.accuracy)
        cells.append(replace(cell, error=verdict.error, solved=verdict.solved))
    state["cells"] = tuple(cells)
