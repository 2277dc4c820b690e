"""``psvopt check``."""

import argparse
import json

from psvopt._base.text import printable
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.proof_files import check_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="MODEL_OR_DATA", help="the file that was solved or reduced")
    add("proof", metavar="PROOF", help="the file that --proof wrote")
    add("--exact", action="store_true", help="check in rationals, with no tolerance")
    add("--relax", action="store_true", help="the proof is for an integer model's relaxation")
    add("--json", action="store_true", help="print the verdict as JSON")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    verdict, claim = check_file(
        args.subject, args.proof, selection_from(args), args.relax, args.exact
    )
    if args.json:
        print(json.dumps({"passed": verdict.passed, "reason": verdict.reason, "claim": claim}))
    elif verdict:
        lines = f"The proof holds{' exactly' if args.exact else ''}: {claim}".split("\n")
        print("\n".join(map(printable, lines)))
    else:
        print(printable(f"The proof is refused: {verdict.reason}."))
    return int(not verdict)
