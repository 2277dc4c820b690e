"""The flags of every command that reads a data file."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path

from psvopt._base.text import printable
from psvopt.formats import tables
from psvopt.formats.tables.selection import FORMATS, Selection


def selection_from(args: Namespace) -> Selection:
    """Also for a command that has only the flags of `add_format_options`."""
    given = {field.name: getattr(args, field.name, None) for field in fields(Selection)}
    given["precomputed"] = getattr(args, "kernel", None) == "precomputed"
    return Selection(**{name: value for name, value in given.items() if value is not None})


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
