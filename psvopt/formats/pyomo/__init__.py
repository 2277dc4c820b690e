"""Pyomo models in (`reader`) and out (`writer`). Importing any module here imports Pyomo."""

from typing import Any


def link_if_pyomo(given: Any) -> Any:
    """The `Link` of a Pyomo model that is about to be solved, and None for anything else."""
    if not any(kind.__module__.startswith("pyomo.") for kind in type(given).__mro__):
        return None
    from psvopt.formats.pyomo.reader import link_to_solve

    return link_to_solve(given)
