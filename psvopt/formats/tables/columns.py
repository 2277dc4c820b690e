"""Finding the columns that the user's flags name."""

import re
import unicodedata
from collections.abc import Iterable

from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.grid import NO_COLUMN, Layout
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.selection import Selection


def find_weight(layout: Layout, selection: Selection) -> int | None:
    return None if selection.weight is None else find_column(layout, selection.weight, "--weight")


def check_roles(
    layout: Layout, selection: Selection, label: int, features: list[int], weight: int | None
) -> None:
    if selection.classes and selection.task == "regress":
        raise InputError("--classes does not fit a regression, whose label is a number")
    if selection.classes and label == NO_COLUMN:
        raise InputError("--classes needs a label, and the file has none. See --label")
    if label in features:
        raise InputError(f"{layout.mention(label)} is the label, so no feature. See --label")
    if weight is not None and weight in (label, *features):
        raise InputError(f"{layout.mention(weight)} holds the weights, so it has no other use")


def find_columns(layout: Layout, wanted: Iterable[str], flag: str) -> list[int]:
    names = split_lists(wanted, layout.names or ())
    return list(dict.fromkeys(find_column(layout, name, flag) for name in names))


def split_lists(values: Iterable[str], known: Iterable[str]) -> list[str]:
    """Take ``a,b`` for two values, unless it is a known one."""
    whole = set(map(fold, known))
    given = map(str, [values] if isinstance(values, str) else values)
    return [part for text in given for part in ([text] if fold(text) in whole else text.split(","))]


def fold(text: str) -> str:
    """What is left of a name when case, spaces and a final stop do not count."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\s\u200b\ufeff]", "", plain).removesuffix(".")


def name_key(name: str) -> object:
    """Equal for two spellings of a column's name, such as 400 and 400.0."""
    number = Notation().number(name.replace(",", "."))
    return fold(name) if number is None else number


def find_column(layout: Layout, wanted: str, flag: str) -> int:
    """A column by its name, or else by its number."""
    wanted, names = str(wanted), layout.names or []
    compared = str if wanted in names else fold
    found = [j for j, name in enumerate(names) if compared(name) == compared(wanted)]
    if len(found) > 1:
        raise InputError(f"{flag} {wanted}: columns {listed(found)} have that name; give a number")
    if found:
        return found[0]
    if re.fullmatch(r"[-+]?\d{1,9}", wanted) and -layout.width <= int(wanted) < layout.width:
        return int(wanted) % layout.width
    choices = f"the names are {listed(names, 30)}" if names else "there is no header (see --header)"
    raise InputError(
        f"{flag} {wanted}: no such column. Numbers run from 0 to {layout.width - 1}, and {choices}"
    )
