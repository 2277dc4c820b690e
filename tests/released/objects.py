"""Objects that users pickle, and what they then do with them."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import clone

import psvopt

QUERIES = np.array([[0.1, 0.2], [0.8, 0.9], [0.9, 0.3], [0.3, 0.4]])


def separable():
    X = np.random.default_rng(0).integers(0, 100, (60, 2)) / 100
    return X, (X.sum(axis=1) > 1.005).astype(int)


def noisy():
    X, y = separable()
    y[::7] ^= 1
    return X, y


def three_classes():
    X, _ = separable()
    return X, np.array(["a", "b", "c"])[np.digitize(X.sum(axis=1), [0.805, 1.205])]


def infeasible():
    return psvopt.Problem([1, 1], [[1, 1], [1, 1]], [3, -np.inf], [np.inf, 2], lower=0)


def plan():
    model = psvopt.Model("plan")
    x = model.variable("x", 2, lower=0)
    spare = model.variable("spare", upper=3)
    model.require(np.array([[1, 1], [1, 3]]) @ x <= [4, 9], name="capacity")
    model.maximize([1, 2] @ x + spare - psvopt.sum_squares(x) / 10 + 1)
    return model


def overlapping(rows=12_000):
    rng = np.random.default_rng(2)
    y = rng.choice([0, 1], rows)
    return np.round(rng.standard_normal((rows, 2)) + y[:, None], 2), y


def labelled():
    price = pd.Series({"rye": 3.0, "bun": 2.0})
    model = psvopt.Model("bakery")
    make = model.variable("make", price.index, lower=0)
    model.require(make <= pd.Series({"bun": 4, "rye": 1}), name="demand")
    model.maximize(price @ make - psvopt.absolute(make.sum() - 3))
    return model


def made():
    X, y = separable()
    for method in ("psv", "minimal", "hull"):
        yield f"reduction-{method}", psvopt.reduce(X, y, method)
        yield f"reduction-{method}-exact", psvopt.reduce(X, y, method, exact=True)
    for method in ("psvh", "ka", "km", "relabel", "working-set"):
        yield f"reduction-{method}", psvopt.reduce(*noisy(), method)
    yield "reduction-working-set-rbf", psvopt.reduce(*noisy(), "working-set", kernel="rbf")
    yield "reduction-three", psvopt.reduce(*three_classes())
    yield "reduction-poly", psvopt.reduce(X, y, kernel="poly", degree=2, coef0=1)
    yield "reduction-rbf", psvopt.reduce(X, y, kernel="rbf")
    yield "reduction-gram", psvopt.reduce(X @ X.T, y, kernel="precomputed")
    yield "reduction-weighted", psvopt.reduce(X, y, sample_weight=np.arange(60) % 3)
    yield "reduction-null-column", psvopt.reduce(np.c_[X, X.sum(axis=1)], y)
    many = np.random.default_rng(1).integers(0, 1000, (6000, 2)) / 1000
    yield "reduction-screened", psvopt.reduce(many, many.sum(axis=1) > 1.0005)
    faint = np.exp(-0.3 * ((X[:, None] - X) ** 2).sum(axis=2))
    yield "reduction-unclear-rank", psvopt.reduce(faint, y, kernel="precomputed")
    yield "reducer", psvopt.Reducer().fit(X, y)
    yield "reducer-stream", psvopt.Reducer().partial_fit(X[:30], y[:30]).partial_fit(X[30:], y[30:])
    yield "reducer-km", psvopt.Reducer("km").fit(X, y)
    yield "svm-hard", psvopt.SVM().fit(X, y)
    yield "svm-soft", psvopt.SVM(C=2).fit(*noisy())
    yield "svm-rbf", psvopt.SVM(C=2, kernel="rbf").fit(*three_classes())
    yield "svm-poly", psvopt.SVM(C=2, kernel="poly", degree=2).fit(*noisy())
    yield "reduced-svc", psvopt.ReducedSVC().fit(*three_classes())
    yield "reduced-svc-psv", psvopt.ReducedSVC("psv", kernel="linear").fit(X, y)
    yield (
        "reduced-svc-probability",
        psvopt.ReducedSVC(probability=True, random_state=0).fit(*noisy()),
    )
    yield "model", plan()
    yield "problem", plan().build()
    yield "result", psvopt.solve(plan())
    yield "result-exact", psvopt.solve(plan(), exact=True)
    yield "result-pyomo", psvopt.solve(psvopt.to_pyomo(plan()))
    yield "result-unbounded", psvopt.solve(psvopt.formulations.separability(X, y))
    explained = psvopt.solve(infeasible(), psvopt.backends.get_backend("highs"))
    explained.explain()  # its conflict is then pickled too
    yield "result-infeasible", explained
    yield "explanation", psvopt.reduce(X, y).explain(0)
    yield "separability", psvopt.is_separable(X, y)
    yield "method-comparison", psvopt.compare_methods(X, y, ["psv", "km"])
    yield "solver-comparison", psvopt.compare_solvers([plan()], ["highs"])
    yield "svm-cv", psvopt.SVMCV([0.5, 4], "linear", cv=2).fit(*noisy())
    yield "svm-cv-rbf", psvopt.SVMCV([0.5, 4], "rbf", cv=2).fit(*three_classes())
    yield "svm-sparse", psvopt.SVM(C=2, class_weight="balanced").fit(csr_array(X), noisy()[1])
    yield "svm-backend", psvopt.SVM(C=2, backend="highs").fit(*noisy())
    yield "svm-hard-rbf", psvopt.SVM(kernel="rbf", gamma=2.0).fit(X, y)
    yield "reduction-aggregate", psvopt.reduce(*overlapping(600), "aggregate")
    yield "reduction-auto", psvopt.reduce(*noisy(), "auto")
    yield "reduction-auto-rbf", psvopt.reduce(*noisy(), "auto", kernel="rbf", C=10)
    summarised = psvopt.Reducer("aggregate")
    for chunk in zip(*(np.array_split(it, 3) for it in overlapping()), strict=True):
        summarised.partial_fit(*chunk)
    yield "reducer-aggregate", summarised
    yield "reducer-one-class", psvopt.Reducer().partial_fit(X[y == 0], y[y == 0], classes=[0, 1])
    yield "model-labelled", labelled()
    yield "result-labelled", psvopt.solve(labelled())
    yield "sensitivity", psvopt.solve(labelled()).sensitivity()
    yield "audit", psvopt.audit(infeasible(), [1, 1])
    yield "verdict", psvopt.check(explained.problem, explained.certificate)
    square = psvopt.Problem([0, 0], [[1, 0], [0, 1], [1, 1], [1, 0]], row_upper=[1, 1, 2, 1])
    yield "reduced-problem", psvopt.remove_redundant(square)
    try:
        psvopt.reduce(*noisy())
    except psvopt.NotSeparableError as error:
        yield "not-separable", error
    import dask.array as da  # last, since Dask changes how errors are pickled

    yield "reduction-dask", psvopt.reduce(da.from_array(X, (20, 2)), da.from_array(y, 20))
    parts = da.from_array(X, (20, 2)), da.from_array(noisy()[1], 20)
    yield "reduction-dask-aggregate", psvopt.reduce(*parts, "aggregate")


def behaviour(thing):
    """What the object answers, as JSON. It must also print, and be pickled again."""
    assert repr(thing) and str(pickle.loads(pickle.dumps(thing)))
    seen = _BY_TYPE.get(type(thing).__name__, lambda _: {})(thing)
    return {"type": type(thing).__name__} | {k: np.asarray(v).tolist() for k, v in seen.items()}


def _or_refusal(call, *arguments):
    try:
        return call(*arguments)
    except (psvopt.InputError, psvopt.UnprovedError):
        return "refused"


def _written_proof(answer):
    with tempfile.TemporaryDirectory() as folder:
        psvopt.write_proof(answer, Path(folder, "proof.json"))
    return "written"


def _reduction(r):
    return {
        "indices": r.indices,
        "X": r.X,
        "y": r.y,
        "lossless": r.lossless,
        "verified": bool(r.verify()),
        "kept": _or_refusal(lambda: [r.explain(i).kept for i in range(12)]),
        "proof": _or_refusal(_written_proof, r),
    }


def _reducer(reducer):
    seen = {"X": reducer.X_, "indices": reducer.sample_indices_, "lossless": reducer.lossless_}
    with tempfile.TemporaryDirectory() as folder:
        reducer.save(Path(folder, "state.json"))
        seen["loaded"] = psvopt.Reducer.load(Path(folder, "state.json")).X_
    seen["seen"] = reducer.partial_fit(QUERIES, [0, 1, 1, 0]).n_samples_seen_
    return seen


def _classifier(svm):
    seen = {
        "predictions": svm.predict(QUERIES),
        "scores": svm.decision_function(QUERIES),
        "support": svm.support_,
        "dual_coef": svm.dual_coef_,
        "results": [result.objective for result in getattr(svm, "results_", [])],
        "result_rows": [len(rows) for rows in getattr(svm, "result_rows_", [])],
        "probabilities": svm.predict_proba(QUERIES) if hasattr(svm, "predict_proba") else [],
    }
    seen["cloned"] = clone(svm).fit(*separable()).predict(QUERIES[:2])
    seen["refitted"] = svm.fit(*separable()).predict(QUERIES[:2])
    return seen


def _model(model):
    model.require(model.variable("more") <= 1)
    return {"objective": psvopt.solve(model).objective}


def _problem(problem):
    result = psvopt.solve(problem)
    return {"c": problem.c, "names": list(problem.variables), "x": result["x"]}


def _result(result):
    assert result.explain()
    seen = {
        "status": str(result.status),
        "checked": bool(psvopt.check(result.problem, result.certificate)),
        "backend": result.backend,
        "proof": _written_proof(result),
    }
    if result.status == "optimal":
        seen |= {"objective": result.objective, "x": result.x, "duals": result.duals}
    if result.problem.name == "bakery":
        seen["by name"] = result["make"]["rye"], result.dual("demand")["rye"]
    elif result.status == "optimal":
        seen["by name"] = result["spare"], result.dual("capacity[0]")
    return seen


def _reduced_problem(kept):
    return {"rows": kept.rows, "verified": bool(kept.verify()), "proof": _written_proof(kept)}


_BY_TYPE = {
    "Reduction": _reduction,
    "Reducer": _reducer,
    "SVM": _classifier,
    "SVMCV": _classifier,
    "ReducedSVC": _classifier,
    "Model": _model,
    "Problem": _problem,
    "Result": _result,
    "ReducedProblem": _reduced_problem,
    "Audit": lambda report: {"optimal": bool(report), "explained": bool(report.explain())},
    "Verdict": lambda verdict: {"holds": bool(verdict)},
    "Sensitivity": lambda ranges: {"lower": ranges.cost.lower, "upper": ranges.cost.upper},
    "NotSeparableError": lambda error: {"rows": error.rows},
}
