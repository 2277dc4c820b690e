"""``psvopt check``."""

import argparse
import json

from psvopt._base.rationals import nearest_floats, objects
from psvopt._base.text import printable
from psvopt.cli.data_options import add_data_options, given_in, selection_from, stored_selection
from psvopt.cli.trained import check_trained
from psvopt.errors import InputError
from psvopt.formats.model_files import is_model_file
from psvopt.formats.models import read_model
from psvopt.formats.proof_files import for_C
from psvopt.formats.tables import Selection, read_table
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import document, summaries
from psvopt.proofs.files.checking import OF_PROBLEMS, check_fields, kind_of
from psvopt.proofs.files.document import Fields
from psvopt.proofs.files.reductions import monomials_in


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
        verdict = check_fields(problem, fields, args.exact, args.tolerance)
        return verdict, f"{_claim_about(problem, fields)}."
    table = read_table(args.subject, Selection(**stored_selection(fields) | given_in(selection)))
    verdict = check_fields((table.X, table.y, table.weights), fields, args.exact)
    return verdict, f"{_claim_about_rows(len(table.X), fields)}.\n{table.describe()}"


def _claim_about(problem: Problem, fields: Fields) -> str:
    if kind_of(fields) == "model":
        claim, bound = f"the model is {fields.get('status', str)}", fields.content.get("bound")
        if fields.get("status", str) == "infeasible" or not isinstance(bound, str):
            return claim
        value = nearest_floats(objects([fields.fraction("bound", bound)]))[0]
        return f"{claim}, and no point beats {value:.12g}"
    kept = f"{len(fields.get('kept', list)):,} of {problem.shape[0]:,} constraints"
    return f"keeping {kept} leaves the feasible region as it is"


def _claim_about_rows(count: int, fields: Fields) -> str:
    kept = len(fields.get("kept", list))
    if kind_of(fields) == summaries.KIND:
        kept += len(fields.get("points", list))
        scope = for_C(*fields.floats("C", 2))
        return f"{kept:,} weighted rows give the SVM of all {count:,} {scope}"
    return f"keeping {kept:,} of {count:,} rows is lossless{_scope(fields)}"


def _scope(fields: Fields) -> str:
    monomials = monomials_in(fields)
    if monomials is None:
        return ""
    coef0 = "of 0" if monomials.homogeneous else "above 0"
    return f" for a poly kernel of degree {monomials.degree} with a coef0 {coef0}"
