"""Kernel SVMs against scikit-learn's SVC and scikit-learn-intelex, in the same run.

The folder holds ijcnn1, ijcnn1.t, cod-rna and svmguide1 from the LIBSVM collection, UCI's
Skin_NonSkin.txt and shuttle.trn, and mnist_5k.csv in classification/, and housing.csv in
regression/, all gzipped. Every time of ours includes the check.
"""

import argparse
import time
import tracemalloc
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import publish, seconds, timed
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, OneClassSVM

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
PARTS = ("passes", "fits", "ijcnn1", "searches", "shapes", "larger")
LEVELS = (2, 2, 3, 5, 5, 6, 7, 8, 9, 10, 14, 16, 17)  # of a census-like table's categories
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


@cache
def mnist(folder):
    table = np.loadtxt(folder / "classification" / "mnist_5k.csv.gz", delimiter=",")
    return table[:, :-1] / 255, table[:, -1].astype(int)


def housing(folder):
    frame = pd.read_csv(folder / "regression" / "housing.csv.gz").dropna()
    y = frame.pop("median_house_value").to_numpy() / 1e5
    return np.ascontiguousarray(StandardScaler().fit_transform(pd.get_dummies(frame))), y


def one_hot(count):
    rng = np.random.default_rng(0)
    shares = [1 / np.arange(1, levels + 1) for levels in LEVELS]
    X = np.hstack([rng.multinomial(1, it / it.sum(), count) for it in shares]).astype(float)
    scores = X @ rng.normal(size=X.shape[1])
    return X, 2.5 * (scores - scores.mean()) / scores.std() + rng.logistic(size=count) > 2


def shapes(args, intelex):
    from sklearnex.svm import SVR as intelex_svr

    warnings.simplefilter("ignore", ConvergenceWarning)
    digits, houses = mnist(args.data), housing(args.data)
    few = [it[np.random.default_rng(0).permutation(len(it))[:1500]] for it in digits]
    apart = make_blobs(3000, 10, centers=100, random_state=0)
    mingled = make_classification(
        3000, 10, n_informative=10, n_redundant=0, n_classes=100, n_clusters_per_class=1,
        random_state=0,
    )  # fmt: skip
    Cs, gammas = [0.1, 1, 10, 100], [0.003, 0.01, 0.03]
    linear, rbf = {"`SVC`": SVC(kernel="linear")}, {"`SVC`": SVC(), "intelex": intelex()}
    others = {"`LinearSVC`": LinearSVC(loss="hinge"), "intelex": intelex(kernel="linear")}
    grid = {"`GridSearchCV`": GridSearchCV(SVC(), {"C": Cs, "gamma": gammas})}
    search = psvopt.SVMCV(Cs, "rbf", gammas=gammas)
    cases = {
        "`mnist_5k`, linear": (digits, psvopt.SVM(1), linear | others),
        "`mnist_5k`, RBF": (digits, psvopt.SVM(1, "rbf"), rbf),
        "30,000 x 104 one-hot, RBF": (one_hot(30_000), psvopt.SVM(1, "rbf"), rbf),
        "3,000 x 10 in 100 classes that lie apart, linear": (apart, psvopt.SVM(1), linear),
        "The same in classes that mingle": (mingled, psvopt.SVM(1), linear),
        "`SVMCV`, 4 `C` by 3 `gamma`, 1,500 of MNIST": (few, search, grid),
        "`SVR`, `housing`": (houses, psvopt.SVR(), {"`SVR`": SVR(), "intelex": intelex_svr()}),
        "`OneClassSVM(nu=0.1)`, `housing`": (
            houses[:1], psvopt.OneClassSVM(nu=0.1), {"`OneClassSVM`": OneClassSVM(nu=0.1)},
        ),
    }  # fmt: skip
    rows = []
    for name, (data, svm, peers) in cases.items():
        ours = timed(svm.fit, *data)[0]
        times = {peer: timed(it.fit, *data)[0] for peer, it in peers.items()}
        shown = ", ".join(f"{peer} {seconds(it)}" for peer, it in times.items())
        ratio = min(times.values()) / ours
        rows.append([name, f"{svm.gap_.max():.0e}", seconds(ours), shown, f"{ratio:.1f}"])
    return ["work", "gap", "psvopt", "peers", "times the fastest"], rows


def larger(args, intelex):
    (X, y), rows = mnist(args.data), []
    moves = [(0, 0), (0, 2), *((i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)]
    for copies in (1, len(moves)):
        images = [np.roll(X.reshape(-1, 28, 28), it, (1, 2)) for it in moves[:copies]]
        data = np.concatenate(images).reshape(-1, X.shape[1]), np.tile(y, copies)
        for kernel in ("linear", "rbf"):
            tracemalloc.start()
            start, svm = time.perf_counter(), psvopt.SVM(1, kernel).fit(*data)
            spent, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            sizes = (f"{it / 1e6:,.0f} MB" for it in (data[0].nbytes, peak))
            figures = f"{len(svm.support_):,}", f"{svm.gap_.max():.0e}", seconds(spent)
            rows.append([f"{len(data[1]):,}", kernel, *figures, *sizes])
    return ["rows", "kernel", "support vectors", "gap", "time", "data", "peak beside it"], rows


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
    for part in (passes, fits, ijcnn1, searches, shapes, larger):
        if part.__name__ in args.parts:
            publish(part.__name__, *part(args, intelex), args.write, page="kernels")


if __name__ == "__main__":
    main()
