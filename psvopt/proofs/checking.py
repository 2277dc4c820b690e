"""`check`: whether a certificate proves its claim about a problem."""

from typing import Any

from psvopt.errors import InputError
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Refusal, TreeProof, Verdict
from psvopt.proofs.lp import checking


def check(
    problem: Any,
    certificate: Certificate | TreeProof | None,
    exact: bool = False,
    *,
    tolerance: float | None = None,
) -> Verdict:
    """Check a certificate, with no solver.

    Floats name an active set, which is completed by linear solves and then checked exactly.
    An optimum that cannot be completed passes as ``nearby`` if each residual is within 1e-9 of its
    terms and the duality gap within 1e-6 of the objective.

    Parameters
    ----------
    problem : Problem or Model
        What the certificate is about.
    certificate : Optimal, Unbounded, Infeasible, TreeProof or None
        The claim, with the vectors that prove it.
    exact : bool, default False
        Complete nothing and move nothing. A float stands for the shortest decimal that prints it.
    tolerance : float, optional
        Let every number of the problem move by this share of itself.

    Returns
    -------
    Verdict
        Truthy if the proof holds, with its kind as `proof`. Otherwise falsy, with a `reason`.

    Raises
    ------
    InputError
        If `problem` is no problem, or if `exact` is asked of one whose numbers were rounded.

    Examples
    --------
    >>> import psvopt
    >>> problem = psvopt.Problem(c=[1], A=[[3]], row_lower=[1])
    >>> psvopt.check(problem, psvopt.Optimal(x=[1 / 3], duals=[1 / 3])).proof
    'exact'
    >>> psvopt.check(problem, psvopt.Optimal(x=[1], duals=[1 / 3])).reason
    'row 0 (row[0]) has a dual, but is off its bound by 2'
    """
    given: Any = problem.build() if hasattr(problem, "build") else problem
    if not hasattr(given, "row_lower"):
        raise InputError(f"a Problem or a Model is needed, not {type(problem).__name__}")
    if isinstance(certificate, Optimal) and certificate.x.size < given.c.size and not exact:
        from psvopt.modeling.helpers import with_aliases  # what it adds is checked with the rest

        certificate = Optimal(*with_aliases(given, certificate.x, certificate.duals))
    allowed = checking.allowed_moves(given, exact, tolerance)
    if given.has_integers and not isinstance(certificate, Infeasible):
        from psvopt.proofs.integer.checking import check_integer

        return check_integer(given, certificate, allowed)
    verdict = checking.check(given, certificate, exact, tolerance=tolerance)
    reason = verdict and certificate and checking.lost_digits(given, certificate.status, allowed)
    return Refusal(reason).verdict if reason else verdict
