"""Kernel SVMs against scikit-learn's SVC and scikit-learn-intelex, in the same run.

The folder holds ijcnn1, ijcnn1.t, cod-rna and svmguide1 from the LIBSVM collection, and UCI's
Skin_NonSkin.txt and shuttle.trn, gzipped or not. Every time of ours includes the check.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from measuring import publish, seconds, timed
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import psvopt
from psvopt._base.threads import thread_count
from psvopt.data.kernels import Kernel
from psvopt.formats.tables import read_table

# The file, and the SVM. All but ijcnn1 are standardised.
SETS = {
    "ijcnn1": ("ijcnn1", {"C": 32, "gamma": 2}),
    "cod-rna": ("cod-rna", {"C": 1, "gamma": 1 / 8}),
    "Skin": ("Skin_NonSkin.txt", {"C": 1, "gamma": 1 / 3}),
    "Shuttle": ("shuttle.trn", {"C": 1, "gamma": 1 / 9}),
}
SEARCHES = {"svmguide1": None, "cod-rna": 20_000}  # rows
CS = np.logspace(-2, 3, 8)
PARTS = ("passes", "fits", "ijcnn1", "searches")
THREADS = thread_count(None)


@cache
def read(folder, name):
    table = read_table(folder / "classification" / f"{name}.gz")
    is_scaled = name.startswith("ijcnn1")
    return table.X if is_scaled else StandardScaler().fit_transform(table.X), table.y


@cache
def fitted(kind, folder, name):
    file, svm = SETS[name]
    return timed(kind(kernel="rbf", **svm).fit, *read(folder, file))


def predictions(svc, X):
    """As `svc.predict` for two classes, which would take longer than the training."""
    if len(svc.classes_) > 2:
        return svc.predict(X)
    sums = Kernel("rbf", svc.gamma).sums(X, svc.support_vectors_, svc.dual_coef_[0], False, THREADS)
    return svc.classes_[(sums + svc.intercept_[0] > 0).astype(int)]


def passes(args, intelex):
    rows = []
    for width in (3, 8, 22, 90):
        X = np.random.default_rng(0).normal(size=(8192, width))
        arguments = X, X[:2000], np.ones(2000)
        times = [
            timed(Kernel("rbf", 1 / width).sums, *arguments, rough, threads)[0]
            for rough in (False, True)
            for threads in (1, THREADS)
        ]
        rows.append([width, *(f"{1e9 * it / (len(X) * 2000):.2f}" for it in times)])
    kinds = [
        f"{bits}, {n} of {THREADS} threads" for bits in ("float64", "float32") for n in (1, THREADS)
    ]
    return ["features", *kinds], rows


def fits(args, intelex):
    rows = []
    for name in args.sets:
        X, y = read(args.data, SETS[name][0])
        (ours, svm), (plain, svc), (tuned, _) = (
            fitted(kind, args.data, name) for kind in (psvopt.SVM, SVC, intelex)
        )
        one_pass = timed(svm.verify, X, y)[0]
        rows.append([
            *(name, f"{len(y):,}", f"{len(svm.support_):,}", f"{svm.gap_.max():.0e}"),
            *(seconds(ours), f"{ours / one_pass:.1f}", seconds(plain), seconds(tuned)),
            f"{min(plain, tuned) / ours:.1f}",
            f"{np.mean(svm.predict(X) == predictions(svc, X)):.3%}",
        ])  # fmt: skip
    ours = ["data", "rows", "support vectors", "gap", "`SVM.fit`", "in passes"]
    return [*ours, "`SVC`", "intelex", "times the faster", "same as `SVC`"], rows


def ijcnn1(args, intelex):
    test, rows = read(args.data, "ijcnn1.t"), []
    kinds = {"`SVC`": SVC, "intelex": intelex, "`SVM`": psvopt.SVM}
    found = {
        k: timed(fitted(it, args.data, "ijcnn1")[1].predict, test[0]) for k, it in kinds.items()
    }
    for name, (spent, labels) in found.items():
        ratio, accuracy = found["`SVC`"][0] / spent, np.mean(labels == test[1])
        rows.append([f"{name}, predict", "", f"{accuracy:.2%}", seconds(spent), f"{ratio:.1f}"])
    plain = fitted(SVC, args.data, "ijcnn1")[0]
    for method in ("relabel", "working-set"):
        model = psvopt.ReducedSVC(method, **SETS["ijcnn1"][1])
        spent = timed(model.fit, *read(args.data, "ijcnn1"))[0]
        accuracy, kept = np.mean(predictions(model, test[0]) == test[1]), len(model.sample_indices_)
        figures = f"{kept:,}", f"{accuracy:.2%}", seconds(spent), f"{plain / spent:.1f}"
        rows.append([f'`ReducedSVC("{method}")`, fit', *figures])
    return ["work", "rows kept", "accuracy on ijcnn1.t", "time", "times `SVC`"], rows


def searches(args, intelex):
    rows = []
    for name in args.searches:
        X, y = read(args.data, name)
        chosen = np.random.default_rng(0).permutation(len(y))[: SEARCHES[name]]
        ours, svm = timed(psvopt.SVMCV(CS, "rbf", 3).fit, X[chosen], y[chosen])
        plain, grid = timed(GridSearchCV(SVC(), {"C": CS}, cv=3).fit, X[chosen], y[chosen])
        scores = (f"{it:.3%}" for it in (svm.scores_.mean(axis=0).max(), grid.best_score_))
        times = seconds(ours), seconds(plain), f"{plain / ours:.1f}"
        rows.append([name, f"{len(chosen):,}", *times, *scores])
    times = ["`SVMCV`", "`GridSearchCV`", "times as fast"]
    return ["data", "rows", *times, "best score", "that of `GridSearchCV`"], rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=list(SEARCHES))
    parser.add_argument("--write", action="store_true", help="put the tables in the docs")
    args = parser.parse_args()
    from sklearnex.svm import SVC as intelex  # only a benchmark needs it, and it loads slowly

    X = np.random.default_rng(0).normal(size=(5000, 3))
    for kind in (psvopt.SVM, intelex):  # loading stays off the clock
        kind(C=1, kernel="rbf").fit(X, X[:, 0] > 0).predict(X)
    for part in (passes, fits, ijcnn1, searches):
        if part.__name__ in args.parts:
            publish(part.__name__, *part(args, intelex), args.write, page="kernels")


if __name__ == "__main__":
    main()
