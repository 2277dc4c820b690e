"""The flags of every command that reads a data file, and how a proof or a model stores them."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from psvopt._base.text import printable
from psvopt.formats import tables
from psvopt.formats.tables.selection import AUTOMATIC, FORMATS, Selection

if TYPE_CHECKING:
    from psvopt.proofs.files.document import Fields


def selection_from(args: Namespace) -> Selection:
    """Also for a command that has only the flags of `add_format_options`."""
    given = {field.name: getattr(args, field.name, None) for field in fields(Selection)}
    given["precomputed"] = getattr(args, "kernel", None) == "precomputed"
    return Selection(**{name: value for name, value in given.items() if value is not None})


def given_in(selection: Selection) -> dict[str, Any]:
    return {
        key: value for key, value in asdict(selection).items() if value != getattr(AUTOMATIC, key)
    }


def stored_selection(document: "Fields") -> dict[str, Any]:
    if "selection" not in document.content:
        return {}
    stored, hints = document.part("selection"), get_type_hints(Selection)
    for key, value in stored.content.items():
        if value is None:
            raise stored.fault(key, "must not be null")
        is_names = type(value) is list and all(type(name) is str for name in value)
        kind: Any = Sequence[str] if is_names else type(value)
        if key not in hints or hints[key] not in (kind, kind | None):
            raise stored.fault(key, "is not a flag with such a value")
    return dict(stored.content)


def read_aloud(path: str | Path, args: Namespace) -> "tables.Table":
    """Read a data file, and say on standard error what was understood."""
    table = tables.read_table(path, selection_from(args))
    print(*map(printable, table.describe().split("\n")), sep="\n", file=sys.stderr)
    return table


def add_data_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "columns and rows", "A COLUMN is a name, or a number from 0; -1 is the last."
    ).add_argument
    add("--label", metavar="COLUMN", help="the column to predict (default: the last)")
    add("--weight", metavar="COLUMN", help="the column of weights, each of which multiplies C")
    for flag, metavar, purpose in (
        ("--features", "COLUMN", "use these columns (default: all but the label)"),
        ("--ignore", "COLUMN", "leave these columns out"),
        ("--categorical", "COLUMN", "one-hot encode these columns, whatever they hold"),
        ("--classes", "CLASS", "use only the rows with these labels"),
        ("--missing", "TEXT", "what marks a missing value (default: NA, ?, nan and the like)"),
    ):
        add(flag, nargs="+", action="extend", metavar=metavar, help=purpose)
    add("--drop-missing", action="store_true", help="leave out rows that have a missing value")
    add("--merge-labels", action="store_true", help="join labels that differ in case or spaces")
    add("--labels-as-is", action="store_true", help="take every distinct label for a class")
    add_format_options(parser)


def add_format_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file format", "Each is detected unless given.").add_argument
    add("--format", choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-lines", type=int, metavar="N", help="the number of lines above the table")
    add("--delimiter", metavar="CHAR", help="one character, or: tab, whitespace")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1250")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
