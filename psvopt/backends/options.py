"""A solver's own settings: reading them from text, and refusing those that it does not know."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, TypeAlias

from psvopt.errors import BackendError, InputError

Options: TypeAlias = Mapping[str, Any]

# A solver sees a scaled problem, and after it perhaps auxiliary ones. These options read or write
# a model, a point or a basis, or state an objective or a bound, so they would mean something else.
_SCALE_DEPENDENT = {
    "highs": r"^(read|write|objective|infinite)_|solution_(file|save)|^ranging",
    "glop": r"objective_(lower|upper)_limit",
    "pdlp": r"objective_(lower|upper)_limit|infinite_constraint_bound",
    "glpk": r"^(output|write|read|ranges|ini|objbnd|w(mps|freemps|lp|glp|cnf)|[owr])$",
    "cbc": r"^(cuto|basis[io]|(ex|im)port|g?solu|save|restore|readst|mips|nextb|debug|para)",
}
_SCALE_DEPENDENT_ELSEWHERE = (
    r"cutoff|(obj|objective|bd)_?(stop|cut|limit|bound|target)|(lower|upper)obj"
    r"|limits/(primal|dual)$|(result|input|sol|solution|basis|model)_?file"
)


class OptionNames(list[str]):
    """For a solver that lists only some of its options: `has` judges any name."""

    def __init__(self, listed: Iterable[str], has: Callable[[str], bool]) -> None:
        super().__init__(listed)
        self._has = has

    def __contains__(self, name: object) -> bool:
        return self._has(str(name))


ANY_OPTION = OptionNames([], lambda _: True)  # for a solver that judges names only when it runs


def parse_options(words: Iterable[str]) -> dict[str, Any]:
    """Options from words of the form NAME=VALUE. Numbers, true and false become such."""
    options: dict[str, Any] = {}
    for word in words:
        name, _, value = (part.strip() for part in word.partition("="))
        if not name or not value:
            raise InputError(f"an option is written NAME=VALUE, not {word!r}")
        if name in options:
            raise InputError(f"the option {name!r} is given twice")
        options[name] = _typed(value)
    return options


def require_options(options: object) -> None:
    if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
        raise InputError(f"options must be a dict of names and values, not {options!r}")


def require_known(backend: str, options: Options, names: Collection[str]) -> None:
    require_options(options)
    for name in options:
        if name not in names:
            nearest = sorted(names, key=lambda known: -_likeness(name, known))[:3]
            advice = f"the nearest: {', '.join(map(repr, nearest))}" if names else "it takes none"
            raise BackendError(f"the backend {backend!r} has no option {name!r}; {advice}")


def require_scale_free(backend: str, solver: str, options: Options) -> None:
    pattern = _SCALE_DEPENDENT.get(solver, _SCALE_DEPENDENT_ELSEWHERE)
    for name, value in options.items():
        if value is not False and re.search(pattern, name.lstrip("-"), re.IGNORECASE):
            raise BackendError(
                f"the backend {backend!r} refuses the option {name!r}: the solver gets a scaled "
                "problem, so its files and its objective are not in your units. For files use "
                "`psvopt solve --solution` or `write_mps`; state a limit as a constraint"
            )


def refused_value(backend: str, name: str, value: Any, why: object) -> BackendError:
    return BackendError(f"the backend {backend!r} refuses {value!r} for its option {name!r}: {why}")


def _typed(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _likeness(given: str, known: str) -> float:
    """Users leave out the groups of a dotted name."""
    parts = known, known.rpartition(".")[2]
    return max(SequenceMatcher(None, given.lower(), part.lower()).ratio() for part in parts)
