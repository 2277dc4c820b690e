"""Results, certificates and audits."""

from typing import Any

MOVED = {
    "solving.pyomo_result:PyomoResult": "solving.result:Result",
}


def solver(old: Any) -> None:
    vars(old).setdefault("_tolerance", None)
