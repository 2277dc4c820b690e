"""``psvopt compare``."""

import argparse
import sys
from dataclasses import fields, replace
from pathlib import Path

from psvopt._base.files.outputs import require_distinct, require_writable
from psvopt.cli.data_options import add_data_options, read_aloud
from psvopt.compare.journal import Journal
from psvopt.compare.listings import GrowingCsv
from psvopt.compare.models import gather
from psvopt.compare.running import compare
from psvopt.formats.tables.selection import Selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="FILE_OR_FOLDER", help="model files, folders or data files")
    add(
        "--backends",
        nargs="+",
        action="extend",
        metavar="B",
        help="each may have options, as in highs,solver=ipm (default: simplex highs glop clarabel)",
    )
    add("--time-limit", type=float, default=60.0, metavar="S", help="for each solve (default: 60)")
    add("--repeats", type=int, default=1, metavar="N", help="runs of each solve (default: 1)")
    add("--csv", metavar="FILE", help="write a row for each model and backend, as it finishes")
    add("--html", metavar="FILE", help="write a report with performance profiles")
    add(
        "--resume",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="go on from where a run with the same --csv or --html was interrupted (the default)",
    )
    add("--relax", action="store_true", help="solve the relaxations of integer models")
    add("--sample", type=int, metavar="N", help="of a data file, take the LPs of N rows only")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    require_distinct([args.csv, args.html])
    for output in filter(None, (args.csv, args.html)):
        require_writable(output, args.models)
    builders = gather(args.models, args.relax, args.sample, lambda path: read_aloud(path, args))
    journal, rows = _journal(args), GrowingCsv(args.csv)
    comparison = compare(builders, args.backends, args.time_limit, args.repeats, journal, rows.add)
    comparison = replace(comparison, sources=_words_for_models(args))
    try:  # the files come first, in case the reader of the table goes away
        if args.csv:
            comparison.write_csv(args.csv)
        if args.html:
            comparison.write_html(args.html)
        journal.remove()
    finally:
        print(comparison)
    if comparison.refused:
        return 2
    return int(bool(comparison.unproved or comparison.disagreements))


def _journal(args: argparse.Namespace) -> Journal:
    """It lies beside the first output, unless that is a pipe or a device."""
    output = args.csv or args.html
    if not output or (Path(output).exists() and not Path(output).is_file()):
        return Journal(None)
    journal = Journal(f"{output}.unfinished")
    if not args.resume:
        journal.remove()
        return Journal(journal.path)
    if journal.saved:
        print(f"Resuming: {journal.path} has {len(journal.saved):,} rows.", file=sys.stderr)
    return journal


def _words_for_models(args: argparse.Namespace) -> tuple[str, ...]:
    words = list(args.models)
    for name in ("relax", "sample", *(field.name for field in fields(Selection))):
        flag, value = f"--{name.replace('_', '-')}", getattr(args, name)
        if name == "header" and value is False:
            words.append("--no-header")
        elif value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [flag, *map(str, value if isinstance(value, list) else [value])]
    return tuple(words)
