"""Which parts of a Pyomo model belong to its problem, and what they are called."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pyomo.environ as pyo
from pyomo.core.base.block import BlockData
from pyomo.repn.util import categorize_valid_components

from psvopt.errors import InputError
from psvopt.modeling.names import Block, Names

_UNDERSTOOD = {pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix}


def require_supported(model: Any) -> None:
    """Refuse whatever would constrain the model but is not a plain constraint."""
    if not isinstance(model, BlockData):
        raise InputError(
            f"a ConcreteModel or a Block of pyomo.environ is needed, not {type(model).__name__}"
        )
    if not model.parent_component().is_constructed():
        raise InputError("the Pyomo model is abstract: pass the result of its create_instance()")
    if not model.active:
        raise InputError(f"the Pyomo block {model.name!r} is deactivated")
    _, others = categorize_valid_components(model, active=True, valid=_UNDERSTOOD)
    for kind, (first, *_) in others.items():
        raise InputError(
            f"{first.name!r} is of type {kind.__name__}, which psvopt does not take: "
            "state it with linear constraints and integer variables, or transform the model"
        )


def active(model: Any, kind: type) -> list[Any]:
    """Each active member once, however many references lead to it."""
    members = model.component_data_objects(kind, active=True, descend_into=True)
    return list({id(member): member for member in members}.values())


def only_objective(model: Any) -> Any | None:
    objectives = active(model, pyo.Objective)
    if len(objectives) > 1:
        shown = ", ".join(repr(objective.name) for objective in objectives[:5])
        raise InputError(f"{len(objectives)} objectives are active ({shown}): keep one active")
    return objectives[0] if objectives else None


def columns(model: Any, used: list[Any], relax: bool) -> list[Any]:
    """The variables in order of declaration, then those from outside the model's active blocks."""
    by_id = {id(variable): variable for variable in used}
    for variable in by_id.values():
        _require_plain(variable, relax)
    has_integers = not relax and any(map(is_whole, used))
    declared = {
        id(variable): variable
        for variable in active(model, pyo.Var)
        if id(variable) in by_id or _is_idle_column(variable, has_integers)
    }
    return list((declared | by_id).values())


def is_whole(variable: Any) -> bool:
    """A fixed variable is a number, whatever its domain."""
    return not variable.fixed and variable.is_integer()


def names(members: list[Any]) -> Names:
    blocks = list(_blocks(members))
    if len({block.name for block in blocks}) < len(blocks):  # members of two models may clash
        return Names(f"{member.name}#{position}" for position, member in enumerate(members))
    return Names(blocks)


def _is_idle_column(variable: Any, has_integers: bool) -> bool:
    """A variable that nothing uses must not change the verdict, as in Pyomo's other solvers."""
    try:
        lower, upper = variable.bounds
    except ValueError:  # such as a parameter that has no value
        return False
    is_bounded = lower is not None and upper is not None
    if has_integers and is_whole(variable):
        return not is_bounded or math.ceil(lower) <= upper
    return variable.is_continuous() and not variable.fixed and not (is_bounded and lower > upper)


def _require_plain(variable: Any, relax: bool) -> None:
    if variable.ctype is not pyo.Var:
        kind = variable.ctype.__name__
        raise InputError(f"{variable.name!r} is a {kind}: transform the model to an algebraic one")
    if not (relax or variable.fixed or variable.is_continuous() or is_whole(variable)):
        raise InputError(
            f"the variable {variable.name!r} has the domain {variable.domain}, which is neither an"
            " interval nor the whole numbers in one; from_pyomo(model, relax=True) gives the"
            " relaxation"
        )


def _blocks(members: list[Any]) -> Iterator[Block]:
    """A component indexed 0, 1, 2... is one block. Any other member is named alone."""
    for _, group in groupby(members, key=lambda member: id(member.parent_component())):
        run = list(group)
        component = run[0].parent_component()
        if component is not None and not component.is_indexed():
            yield Block(_name(component))
        elif component is not None and [it.index() for it in run] == list(range(len(component))):
            yield Block(_name(component), len(run))
        else:
            yield from (Block(member.name) for member in run)


def _name(component: Any) -> str:
    """At the top level, the name without the quotes that Pyomo puts round an unusual one."""
    return component.local_name if component.parent_block() is component.model() else component.name
