"""``psvopt compare``."""

import argparse

from psvopt.cli.data_options import add_data_options, read_aloud


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="FILE_OR_FOLDER", help="MPS files, folders or data files")
    add(
        "--backends",
        nargs="+",
        action="extend",
        metavar="B",
        help="see `psvopt backends` (default: simplex highs glop clarabel)",
    )
    add("--time-limit", type=float, default=60.0, metavar="S", help="for each solve (default: 60)")
    add("--csv", metavar="FILE", help="write a row for each model and backend")
    add("--html", metavar="FILE", help="write a report with performance profiles")
    add("--relax", action="store_true", help="solve the relaxations of integer models")
    add("--sample", type=int, metavar="N", help="of a data file, take the LPs of N rows only")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    from psvopt._base.files.outputs import require_distinct, require_writable
    from psvopt.compare.models import gather
    from psvopt.compare.running import compare

    require_distinct([args.csv, args.html])
    for output in filter(None, (args.csv, args.html)):
        require_writable(output, args.models)
    builders = gather(args.models, args.relax, args.sample, lambda path: read_aloud(path, args))
    comparison = compare(builders, args.backends, args.time_limit, progress=True)
    try:  # the files come first, in case the reader of the table goes away
        if args.csv:
            comparison.write_csv(args.csv)
        if args.html:
            comparison.write_html(args.html)
    finally:
        print(comparison)
    if comparison.refused:
        return 2
    return int(bool(comparison.unproved or comparison.disagreements))
