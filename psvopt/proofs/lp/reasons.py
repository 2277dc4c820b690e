"""Why a proof is refused, in the same words for the float check and the exact one."""

from psvopt.modeling.problem import Problem

RAY_GAINS_NOTHING = "the ray does not improve the objective"
NO_CONTRADICTION = "the weighted rows do not contradict the variables' bounds"


def bound_broken(problem: Problem, j: int) -> str:
    return f"a bound of {_column(problem, j)} is violated"


def row_broken(problem: Problem, i: int) -> str:
    return f"{_row(problem, i)} is violated"


def row_slack(problem: Problem, i: int) -> str:
    return f"{_row(problem, i)} has a dual, but is off its bound"


def wrong_sign(problem: Problem, i: int) -> str:
    return f"the multiplier of {_row(problem, i)} has the sign of a bound that the row lacks"


def cost_unbalanced(problem: Problem, j: int) -> str:
    return f"the reduced cost of {_column(problem, j)} is on the wrong side of zero"


def column_left_over(problem: Problem, j: int) -> str:
    return f"in the weighted rows, the unbounded {_column(problem, j)} is left over"


def ray_leaves_bound(problem: Problem, j: int) -> str:
    return f"along the ray, {bound_broken(problem, j)}"


def ray_leaves_row(problem: Problem, i: int) -> str:
    return f"along the ray, {row_broken(problem, i)}"


def ray_curves(problem: Problem, j: int) -> str:
    return f"Q times the ray, at {_column(problem, j)}, is off zero"


def _row(problem: Problem, i: int) -> str:
    return f"row {i} ({problem.constraints[i]})"


def _column(problem: Problem, j: int) -> str:
    return f"column {j} ({problem.variables[j]})"
