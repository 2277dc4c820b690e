"""Right answers for tiny data sets, in fractions, sharing no code or method with the package.

Everything is decided by Fourier-Motzkin elimination on strict and weak homogeneous inequalities.
"""

from fractions import Fraction


def is_separable(X, y):
    return _solvable(
        [([_sign(label, y[0]) * v for v in [*x, 1]], True) for x, label in _rows(X, y)]
    )


def psvs(X, y):
    """The rows that meet (17)."""
    rows = _rows(X, y)
    return [
        i
        for i, (own, own_label) in enumerate(rows)
        if _solvable(
            [
                (
                    [_sign(label, own_label) * (a - b) for a, b in zip(x, own, strict=True)],
                    label != own_label,
                )
                for x, label in rows
            ]
        )
    ]


def needed_rows(problem):
    """From the last row back, each goes if no point breaks it alone among those that are left."""
    units = [[int(j == k) for k in range(problem.shape[1])] for j in range(problem.shape[1])]
    bounds = [
        s for it in zip(units, problem.lower, problem.upper, strict=True) for s in _sides(*it)
    ]
    lines = zip(problem.A, problem.row_lower, problem.row_upper, strict=True)
    rows = dict(enumerate(_sides(*line) for line in lines))
    for i in reversed(list(rows)):
        others = [(a, False) for j in rows if j != i for a in rows[j]] + [
            (a, False) for a in bounds
        ]
        others.append(([Fraction(0)] * problem.shape[1] + [Fraction(1)], True))
        if not any(_solvable([*others, ([-v for v in a], True)]) for a in rows[i]):
            del rows[i]
    return list(rows)


def _sides(line, lower, upper):
    """Each as a form that is from 0 at (x, 1)."""
    limits = [(sign, limit) for sign, limit in ((1, upper), (-1, lower)) if abs(limit) < 1e300]
    return [[-s * Fraction(str(v)) for v in [*line, -limit]] for s, limit in limits]


def _rows(X, y):
    return [([Fraction(str(v)) for v in x], label) for x, label in zip(X, y, strict=True)]


def _sign(label, own):
    return 1 if label == own else -1


def _solvable(system):
    """Whether some w has a.w > 0 for each strict (a, True), and a.w >= 0 for each (a, False)."""
    while system and system[0][0]:
        system = {_normalised(a, strict) for a, strict in system}
        rising = [(a, strict) for a, strict in system if a[0] > 0]
        falling = [(a, strict) for a, strict in system if a[0] < 0]
        system = [(a[1:], strict) for a, strict in system if a[0] == 0] + [
            ([p + q for p, q in zip(a[1:], b[1:], strict=True)], s or t)
            for a, s in rising
            for b, t in falling
        ]
    return not any(strict for _, strict in system)


def _normalised(a, strict):
    lead = next((abs(v) for v in a if v), 1)
    return tuple(v / lead for v in a), strict
