"""Models, expressions and their links to Pyomo."""

from typing import Any

import numpy as np

MOVED = {
    "io": "formats",
    "io.pyomo_bridge": "formats.pyomo",
    "modeling.affine:Scope": "modeling.operands:Scope",
    "modeling.expressions:Quadratic": "modeling.expressions:Expression",
    "modeling.quadratic:Quadratic": "modeling.expressions:Expression",
}


def problem(old: Any) -> None:
    vars(old).setdefault("integer", np.zeros(len(old.c), bool)).setflags(write=False)


def model(old: Any) -> None:
    from psvopt.modeling.operands import Scope

    vars(old).update({"_integer": {}, "_scope": Scope()} | vars(old))


def scope(old: Any) -> None:
    vars(old).update(vars(type(old)()) | vars(old))


def constraint(old: Any) -> None:
    state = vars(old)
    if "body" in state:  # from before expressions had shapes
        body = state.pop("body")
        state |= {"_body": body._flat, "_axes": body._axes}


def expression(old: Any) -> None:
    from psvopt.modeling.affine import Affine, product
    from psvopt.modeling.expressions import enable_pandas_matmul

    enable_pandas_matmul()
    state = vars(old)
    if "_terms" in state:  # from before expressions had shapes
        flat = Affine(state.pop("_terms"), state.pop("_constant"))
        state |= {"_flat": flat, "_axes": () if state.pop("_scalar") else (len(flat),)}
    if "products" in state:  # a Quadratic, from before products were blocks
        state |= vars(state.pop("affine"))
        is_entrywise = state.pop("entrywise", False)
        for left, right in state.pop("products"):
            entries = product(left._flat, right._flat)
            state["_flat"] = state["_flat"].plus(entries if is_entrywise else entries.total())
