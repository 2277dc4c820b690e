"""Names that the format allows, but that a person more likely typed as something else."""

import re
from collections.abc import Collection

from psvopt.formats.models.contents import Stated
from psvopt.formats.models.faults import quoted
from psvopt.formats.models.lp.tokens import Tokens

_QUOTIENT = re.compile(r"(.+)/[0-9.]+")


def slips(tokens: Tokens, names: Collection[str], only_bounded: list[str]) -> list[Stated[str]]:
    """A doubt for the first of each kind. `only_bounded` are the names that are in no sum."""
    used = {name.lower() for name in {*names} - {*only_bounded}}
    is_closed = any(name.count(")") > name.count("(") for name in names)
    kinds = {
        "the format has no parentheses, so multiply them out": (
            name for name in names if is_closed and name.startswith("(") and ")" not in name
        ),
        "the format has no division, so write a coefficient": (
            name for name in names if (it := _QUOTIENT.fullmatch(name)) and it[1] in names
        ),
        "a bound is for one variable, and letter case counts": (
            name for name in only_bounded if used.issuperset(name.lower().split(","))
        ),
    }
    return [
        Stated(f"{quoted(name)} is read as a variable of its own: {cause}", tokens.line_of(name))
        for cause, found in kinds.items()
        if (name := next(found, None))
    ]
