"""``psvopt check``."""

import argparse
import json

from psvopt._base.text import printable
from psvopt.cli.data_options import add_data_options, given_in, selection_from, stored_selection
from psvopt.cli.trained import check_trained
from psvopt.errors import InputError
from psvopt.formats.model_files import is_model_file
from psvopt.formats.models import read_model
from psvopt.formats.tables import Selection, read_table
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import document
from psvopt.proofs.files.checking import OF_PROBLEMS, check_fields, kind_of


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
    """The verdict on a trained model or a proof, and what that claims."""
    selection = selection_from(args)
    if is_model_file(args.proof):
        if args.exact:
            cause = "a trained model is optimal only up to its gap"
            raise InputError(f"{cause}, so --exact does not apply")
        return check_trained(args.subject, args.proof, selection)
    fields = document.read(args.proof)
    if kind_of(fields) in OF_PROBLEMS:
        problem = read_model(args.subject, relax=args.relax)
        verdict, claim = check_fields(problem, fields, args.exact, args.tolerance)
        return verdict, claim and f"{claim}."
    table = read_table(args.subject, Selection(**stored_selection(fields) | given_in(selection)))
    verdict, claim = check_fields((table.X, table.y, table.weights), fields, args.exact)
    return verdict, claim and f"{claim}.\n{table.describe()}"
