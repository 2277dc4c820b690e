"""``psvopt compare``."""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from psvopt._base.files.compression import format_suffix
from psvopt._base.files.outputs import require_outputs
from psvopt._base.files.spreadsheets import write_csv
from psvopt.cli.data_options import add_data_options, read_aloud
from psvopt.compare.cells import Cell
from psvopt.compare.journal import Journal
from psvopt.compare.listings import CSV_HEADINGS, csv_row
from psvopt.compare.models import gather
from psvopt.compare.running import Contest
from psvopt.compare.statistics import disagreements


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="FILE_OR_FOLDER", help="model files, folders or data files")
    add(
        "--backends",
        nargs="+",
        action="extend",
        metavar="B",
        help="names, or module:Class; each may have options, as in highs,solver=ipm "
        "(default: simplex highs glop clarabel)",
    )
    add(
        "--accuracy",
        type=float,
        default=1e-6,
        metavar="A",
        help="that counts as solved (default: 1e-6)",
    )
    add("--time-limit", type=float, default=60.0, metavar="S", help="for each solve (default: 60)")
    add(
        "--proof-time",
        type=float,
        default=60.0,
        metavar="S",
        help="for proving the optimum of an integer model, once (default: 60)",
    )
    add("--repeats", type=int, default=1, metavar="N", help="runs of each solve (default: 1)")
    add("--csv", metavar="FILE", help="write a row for each model and backend, as models finish")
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
    require_outputs([args.csv, args.html], args.models)
    builders = gather(args.models, args.relax, args.sample, lambda path: read_aloud(path, args))
    journal = _journal(args.csv or args.html, args.resume)
    limits = args.time_limit, args.proof_time
    contest = Contest(args.backends, *limits, args.accuracy, args.repeats, journal)
    comparison = contest.run(builders, _GrowingCsv(args.csv).add)
    comparison = replace(comparison, command=shlex.join(["psvopt", *args.words]))
    try:  # the files come first, in case the reader of the table goes away
        if args.csv:
            comparison.write_csv(args.csv)
        if args.html:
            comparison.write_html(args.html)
        if journal.path:
            journal.path.unlink(missing_ok=True)
    finally:
        print(comparison)
    if comparison.refused:
        return 2
    return int(bool(comparison.unproved or comparison.disagreements))


class _GrowingCsv:
    """Gets the rows of each model as it finishes, if it is an uncompressed file."""

    def __init__(self, name: str | None) -> None:
        self.path, self.is_started = _regular_file(name), False

    def add(self, cells: list[Cell]) -> None:
        if self.path and format_suffix(self.path) == self.path.suffix.lower():
            rows = [csv_row(cell, bool(disagreements(cells))) for cell in cells]
            with self.path.open("ab" if self.is_started else "wb") as stream:
                write_csv(stream, rows if self.is_started else [CSV_HEADINGS, *rows])
            self.is_started = True


def _journal(output: str | None, resume: bool) -> Journal:
    if not _regular_file(output):
        return Journal(None)
    path = Path(f"{output}.unfinished")
    if not resume:
        path.unlink(missing_ok=True)
    journal = Journal(path)
    if journal.saved:
        rows = sum(bool(cell.backend) for cell in journal.saved.values())  # the rest are proofs
        print(f"Resuming: {path} has {rows:,} rows.", file=sys.stderr)
    return journal


def _regular_file(name: str | None) -> Path | None:
    """None for a pipe or a device."""
    return Path(name) if name and (Path(name).is_file() or not Path(name).exists()) else None
