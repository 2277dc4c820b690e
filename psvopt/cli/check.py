"""``psvopt check``."""

import argparse
import json

from psvopt._base.text import printable
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.proof_files import check_file
from psvopt.cli.trained import check_trained
from psvopt.errors import InputError
from psvopt.formats.model_files import is_model_file
from psvopt.proofs.certificates import Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="MODEL_OR_DATA", help="the file that was solved, reduced or trained on")
    add("proof", metavar="PROOF", help="the file that --proof wrote, or a trained model")
    add("--exact", action="store_true", help="check in rationals, with no tolerance")
    add("--tolerance", type=float, metavar="T", help="as was given to `psvopt solve`")
    add("--relax", action="store_true", help="the proof is for an integer model's relaxation")
    add("--json", action="store_true", help="print the verdict as JSON")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    verdict, claim = _check(args)
    if args.json:
        answer = {"passed": verdict.passed, "reason": verdict.reason, "proof": verdict.proof}
        print(json.dumps(answer | {"claim": claim}))
    elif verdict:
        how = f" for nearby numbers, to {verdict.residual:.1g}" * (verdict.proof == "nearby")
        lines = f"The proof holds{' exactly' if args.exact else how}: {claim}".split("\n")
        print("\n".join(map(printable, lines)))
    else:
        print(printable(f"The proof is refused: {verdict.reason}."))
    return int(not verdict)


def _check(args: argparse.Namespace) -> tuple[Verdict, str]:
    selection = selection_from(args)
    if not is_model_file(args.proof):
        return check_file(
            args.subject, args.proof, selection, args.relax, args.exact, args.tolerance
        )
    if args.exact:
        raise InputError("a trained model is optimal only up to its gap, so --exact does not apply")
    return check_trained(args.subject, args.proof, selection)
