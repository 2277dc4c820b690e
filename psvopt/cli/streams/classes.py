"""The classes of several files, and those that ``--classes`` says are still to come."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold, split_lists
from psvopt.formats.tables.labels import tidy


def absent_classes(wanted: Sequence[str], seen: tuple[Any, ...]) -> tuple[Any, ...]:
    is_text = any(isinstance(label, str) for label in seen)
    known = {fold(label) if is_text else label for label in seen}
    names = split_lists(wanted, map(str, seen))
    values = [tidy(name) if is_text else _number(name) for name in names]
    return tuple(value for value in values if (fold(str(value)) if is_text else value) not in known)


def require_unlike(classes: tuple[Any, ...]) -> None:
    first: dict[str, str] = {}
    for label in classes:
        if isinstance(label, str) and (other := first.setdefault(fold(label), label)) != label:
            raise InputError(
                f"the labels {other!r} and {label!r}, in different files, differ only in case, "
                "spaces or a stop. Mend them, or take them as they are with --labels-as-is"
            )


def _number(name: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(name)
    return name
