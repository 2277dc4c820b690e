"""Shuffling a labelled argument of a public call gives the same answer, or a refusal.

Each case takes `d`, through which it passes every Series and DataFrame. One at a time is shuffled.
"""

import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt import concatenate, formulations, maximum, stack

rng = np.random.default_rng(0)
weeks = pd.Index([f"w{k}" for k in range(5)], name="week")
goods = pd.Index(["rye", "oat", "pea"], name="good")
S, T, KEEP = (pd.Series(rng.permutation(5) + 1.0, weeks) for _ in range(3))
G = pd.Series([2.0, 7, 3], goods)
F = pd.DataFrame(rng.permutation(15).reshape(3, 5) + 1.0, goods, weeks)
COVARIANCE = F.T @ F + np.eye(5)
NEXT = pd.Series(weeks[[1, 1, 4, 0, 2]], weeks)
ROWS = pd.Index([f"r{k}" for k in range(24)])
X = pd.DataFrame(rng.normal(size=(24, 3)).round(2), ROWS, ["a", "b", "c"])
Y = pd.Series(np.where(X.a + 2 * X.b > 0, "up", "down"), ROWS)
BANDS = X.set_axis([400, 500, 600], axis=1)
W = pd.Series(rng.integers(1, 9, 24) + 0.0, ROWS)


def assert_same_or_refused(case, must_align):
    calls = []
    expected = case(lambda data: calls.append(data) or data)
    for chosen, data in enumerate(calls):
        for seed, axis in np.ndindex(3, data.ndim):
            count = iter(range(len(calls)))

            def shuffled(data, chosen=chosen, seed=seed, axis=axis, count=count):
                if next(count) != chosen:
                    return data
                order = np.random.default_rng(seed).permutation(data.shape[axis])
                is_same = (np.diff(order) > 0).all()
                return data.take(order[::-1] if is_same else order, axis=axis)

            try:
                found = case(shuffled)
            except ValueError:
                if must_align:
                    raise
            else:
                assert found == pytest.approx(expected, abs=1e-5), f"{chosen=} {axis=}"


def as_numbers(problem):
    """Its rows in any order, and its objective, at a point."""
    x = np.random.default_rng(1).random(problem.shape[1])
    rooms = np.minimum(problem.A @ x - problem.row_lower, problem.row_upper - problem.A @ x)
    return [*np.sort(rooms), problem.objective(x), *problem.lower, *problem.upper]


def stated(formula):
    def case(d):
        model = psvopt.Model()
        x, y = model.variable("x", weeks), model.variable("y", weeks)
        made = formula(d, x, y, model.variable("z", [goods, weeks]), model.variable("t"))
        if formula in OBJECTIVES:
            model.minimize(made)
        else:
            model.require(made <= 0)
        return as_numbers(model.build())

    return case


OBJECTIVES = [
    lambda d, x, y, z, t: psvopt.quad_form(x - d(S), d(COVARIANCE)),
    lambda d, x, y, z, t: psvopt.quad_form(x[::-1], d(COVARIANCE)),
    lambda d, x, y, z, t: d(S) @ x**2 + (d(T) * (y - d(S)) ** 2).sum(),
    lambda d, x, y, z, t: psvopt.quad_form(x.flatten(), d(COVARIANCE)),
]
ALIGNED_FORMULAS = [
    lambda d, x, y, z, t: d(KEEP) * concatenate([0, x[:-1]]) + y - d(S) - x,
    lambda d, x, y, z, t: d(S) + np.hstack([x[2:], [0, 0]]) / d(KEEP),
    lambda d, x, y, z, t: d(F) * concatenate([d(G), z[:, :-1]], "week") - z,
    lambda d, x, y, z, t: d(S) * concatenate([x[-1], x[:-1]]) - y,
    lambda d, x, y, z, t: d(S) * concatenate([x[-1:], x[:-1]]) - y,
    lambda d, x, y, z, t: stack([d(S), x, t * d(T)]) - stack([y, y, y]),
    lambda d, x, y, z, t: np.vstack([d(S), x]) + y,
    lambda d, x, y, z, t: x[1:] - x[:-1] + d(S[1:]),
    lambda d, x, y, z, t: (d(F) * x).sum("good").cumsum() - d(S),
    lambda d, x, y, z, t: (t * d(S) + x)[1:] - x[:-1],
    lambda d, x, y, z, t: maximum(d(S), z, d(F)) - x,
    lambda d, x, y, z, t: maximum(d(S), d(T)) + x,
    lambda d, x, y, z, t: d(F) @ x - d(G),
    lambda d, x, y, z, t: (d(F) * x)[:, ::-1] + d(F) * y[[1, 2, 3, 4, 0]] - z,
    lambda d, x, y, z, t: d(G) @ z - z.T @ d(G**2) + x @ d(COVARIANCE),
    lambda d, x, y, z, t: np.dot(d(S), x) + d(T).dot(y),
    lambda d, x, y, z, t: x[d(S > 2)].sum() + z[d(F > 6)].sum(),
    lambda d, x, y, z, t: x.groupby(d(S % 2)).sum(),
    lambda d, x, y, z, t: x.loc[d(NEXT)] - y * d(S),
    lambda d, x, y, z, t: x[d(S.astype(int) - 1)] - x * d(T),
    *OBJECTIVES[:3],
]
OTHER_FORMULAS = [
    lambda d, x, y, z, t: d(S) * x.flatten(),
    lambda d, x, y, z, t: d(F) * z.reshape(3, 5),
    lambda d, x, y, z, t: d(F.stack()) @ z.flatten(),
    lambda d, x, y, z, t: d(F.stack()) * z.cumsum(),
    lambda d, x, y, z, t: t * d(S) + x.flatten(),
    lambda d, x, y, z, t: np.diff(concatenate([0, x])) + d(S) - y,
    lambda d, x, y, z, t: concatenate([0, x.loc[weeks[:-1]]]) * d(S),
    lambda d, x, y, z, t: concatenate([x[0], d(S[1:])]) - y,
    lambda d, x, y, z, t: concatenate([x, d(S)]) * np.arange(10),
    lambda d, x, y, z, t: stack([x.flatten(), d(S)]).sum(0),
    lambda d, x, y, z, t: stack([x, y, x + y]) * d(F),
    lambda d, x, y, z, t: x[[0, 0, 1, 2, 3]] - d(S),
    lambda d, x, y, z, t: np.tri(3, 5) @ x - d(G),
    lambda d, x, y, z, t: d(COVARIANCE) @ x + np.tri(5) @ y,
    lambda d, x, y, z, t: x.flatten()[d(S > 2)],
    lambda d, x, y, z, t: x.flatten().groupby(d(S % 2)).sum(),
    lambda d, x, y, z, t: maximum(x.flatten(), d(S)),
    *OBJECTIVES[3:],
]


@pytest.mark.parametrize("formula", ALIGNED_FORMULAS + OTHER_FORMULAS)
def test_a_formula(formula):
    assert_same_or_refused(stated(formula), formula in ALIGNED_FORMULAS)


@pytest.mark.parametrize(
    "formula",
    [
        lambda x, z: stack([x, x, x]) * F.rename(str.upper),
        lambda x, z: np.ones((3, 5)) @ x - G.rename(str.upper),
        lambda x, z: concatenate([0, x, G.rename(str.upper)]),
        lambda x, z: x[::-1] + COVARIANCE @ x,
    ],
)
def test_labels_that_nothing_can_vouch_for_are_refused(formula):
    with pytest.raises(psvopt.InputError, match=r"to_numpy|two ways"):
        stated(lambda d, x, y, z, t: formula(x, z))(None)


def test_xarray_counts_as_labelled():
    pytest.importorskip("xarray")
    case = stated(lambda d, x, y, z, t: z * d(F.stack()).to_xarray() + x @ d(S).to_xarray())
    assert_same_or_refused(case, must_align=True)


def bounded(d, size=weeks):
    model = psvopt.Model()
    x = model.variable("x", size, d(S) - 9, d(T))
    model.require((d(F) @ x).between(d(-G), d(G)), name="use")
    model.require(d(KEEP) * x >= d(-S), name="floor")
    model.maximize(d(KEEP) @ x)
    return model


def from_arrays(d, **names):
    return psvopt.Problem(d(-S), d(F), d(-G), d(G), d(-T), d(KEEP), d(COVARIANCE) / 100, **names)


def changed(d, problem):
    solver = psvopt.Solver(problem)
    solver.remove_rows(d(G > 5))
    solver.update(c=d(T), lower=d(-S), upper={"x": d(KEEP)} if "x[0]" in problem.variables else 9)
    solver.add_rows(d(S), lower=-1)
    solver.add_rows(d(F**2), d(-G), d(G))
    solver.add_columns(d(-G), d(F.iloc[:2, :3].set_axis(goods, axis=1).iloc[:1]), 0, d(G))
    solver.remove_columns(d(S == 1))
    return solver.solve().objective


def costs_after(costs):
    solver = psvopt.Solver(psvopt.Problem(np.ones(5)))
    solver.update(c=costs)
    return solver.problem.c


def audited(x, problem):
    report = psvopt.audit(problem, x)
    return report.objective, len(report.violations)


def square():
    model = psvopt.Model()
    trips = model.variable("trips", [weeks.rename("from"), weeks.rename("to")], 0, 99)
    model.minimize((np.tri(5) * trips).sum())
    return model


def as_is(data):
    return data


def kept(reduction):
    return dict.fromkeys(reduction.X.index, 1) | dict(reduction.y == "up")


def optimum(problem):
    return psvopt.solve(problem).objective


BOUNDS = pd.concat([-T, S], axis=1)
NAMES = {"variables": list(weeks), "constraints": list(goods)}
TRIPS = (COVARIANCE * S).rename_axis(index="from", columns="to")
ALIGNED_CALLS = {
    "Model": lambda d: optimum(bounded(d)),
    "Problem": lambda d: optimum(from_arrays(d)),
    "Problem with names": lambda d: psvopt.solve(from_arrays(d, **NAMES)).by_name(),
    "Problem.objective": lambda d: from_arrays(as_is).objective(d(S)),
    "Problem.gradient": lambda d: from_arrays(as_is).gradient(d(S)),
    "linprog": lambda d: (
        psvopt.linprog(d(-S), d(F[:2]), d(G[:2]), d(F[2:]), G[2:], d(BOUNDS.T).T[[0, 1]]).fun
    ),
    "Solver": lambda d: changed(d, from_arrays(as_is)),
    "Solver with names": lambda d: changed(d, from_arrays(as_is, **NAMES)),
    "audit": lambda d: audited(d(S), from_arrays(as_is)),
    "audit by name": lambda d: audited(d(S), from_arrays(as_is, **NAMES)),
    "audit by block": lambda d: audited({"x": d(S)}, bounded(as_is)),
    "audit of a square": lambda d: audited({"trips": d(TRIPS.T)}, square()),
    "hard_margin": lambda d: optimum(formulations.hard_margin(d(X), d(Y))),
    "soft_margin": lambda d: optimum(formulations.soft_margin(d(X), d(Y), d(W / 50))),
    "version_space": lambda d: as_numbers(formulations.version_space(X, d(Y))),
    "separability": lambda d: as_numbers(formulations.separability(X, d(Y))),
    "discardability": lambda d: as_numbers(formulations.discardability(X, d(Y), 3)),
    "kernel_discardability": lambda d: as_numbers(
        formulations.kernel_discardability(d(X @ X.T).loc[ROWS], d(Y), 3)
    ),
    "is_separable": lambda d: float(bool(psvopt.is_separable(d(X), d(Y)))),
    "reduce": lambda d: kept(psvopt.reduce(d(X), d(Y), sample_weight=d(W % 4))),
    "Reducer": lambda d: sorted(psvopt.Reducer().fit_resample(d(X), d(Y), d(W % 4))[0].index),
}
OTHER_CALLS = {
    "Model without labels": lambda d: optimum(bounded(d, 5)),
    "Solver without labels": lambda d: costs_after(d(T.reset_index(drop=True))),
    "audit without labels": lambda d: audited(
        d(T.reset_index(drop=True)), psvopt.Problem(S.to_numpy(), lower=0)
    ),
    "check": lambda d: float(
        psvopt.check(
            psvopt.Problem(np.ones(5), lower=S.to_numpy()),
            psvopt.Optimal(d(S.reset_index(drop=True)), []),
        ).passed
    ),
    "SVM": lambda d: psvopt.SVM(C=0.1).fit(d(X), d(Y), d(W)).decision_function(d(X[:1])),
    "SVM.score": lambda d: psvopt.SVM(C=0.1).fit(X, Y).score(d(X), d(Y), d(W)),
    "SVM.verify": lambda d: float(bool(psvopt.SVM(C=0.1).fit(X, Y, W).verify(X, d(Y), d(W)))),
    "SVMCV": lambda d: psvopt.SVMCV([0.1, 1], cv=2).fit(X, d(Y), d(W)).decision_function(d(X[:1])),
    "ReducedSVC": lambda d: (
        psvopt.ReducedSVC(tol=1e-9).fit(d(X), d(Y), d(W)).decision_function(d(X[:1]))
    ),
    "ReducedSVC.score": lambda d: psvopt.ReducedSVC().fit(X, Y).score(d(X), d(Y), d(W)),
    "Reducer.partial_fit": lambda d: np.sort(
        np.ravel(psvopt.Reducer().partial_fit(X[:12], d(Y[:12])).partial_fit(d(X[12:]), Y[12:]).X_)
    ),
    "SVM on numbered columns": lambda d: (
        psvopt.SVM(C=1).fit(BANDS, Y).decision_function(d(BANDS[:1]))
    ),
    "ReducedSVC on numbered columns": lambda d: (
        psvopt.ReducedSVC().fit(BANDS, Y).decision_function(d(BANDS[:1]))
    ),
    "Reducer on numbered columns": lambda d: sorted(
        psvopt.Reducer().partial_fit(BANDS[:12], Y[:12]).partial_fit(d(BANDS[12:]), Y[12:]).X_.flat
    ),
    "reduce of a Gram matrix": lambda d: dict(
        psvopt.reduce(d(X @ X.T), Y, "working-set", kernel="precomputed").y == "up"
    ),
    "ReducedSVC of a Gram matrix": lambda d: (
        psvopt.ReducedSVC(kernel="precomputed", tol=1e-9)
        .fit(d(X @ X.T).loc[ROWS], Y)
        .decision_function(d(X[:1] @ X.T))
    ),
    "compare_methods": lambda d: psvopt.compare_methods(X, d(Y), ["psv"])["psv"].kept,
    "plot": lambda d: drawn(psvopt.reduce(X[["a", "b"]], Y), d(X[["a", "b"]]), d(Y)),
    "plot of a clash": lambda d: drawn(clash(), d(X[["c"]]), d(Y)),
}


def clash():
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X[["c"]], Y)
    return caught.value


def drawn(*arguments):
    figure = psvopt.plot(*arguments)
    return [x for it in figure.axes[0].collections[:2] for x in sorted(it.get_offsets().flat)]


@pytest.mark.parametrize("name", ALIGNED_CALLS | OTHER_CALLS)
def test_a_call(name):
    assert_same_or_refused((ALIGNED_CALLS | OTHER_CALLS)[name], name in ALIGNED_CALLS)
