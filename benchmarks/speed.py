"""psvopt against its peers, in one run on the same data, with proofs checked."""

import argparse
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

import matplotlib.pyplot as plt
import peers
from families import blobs, shuttle, slab
from measuring import PAGES, peak_megabytes, publish, seconds, timed
from threadpoolctl import threadpool_limits

import psvopt


def reduce(X, y, **options):
    return psvopt.reduce(X, y, **options).indices


def fit(X, y):
    return psvopt.SVM().fit(X, y).support_


def every_twelfth(folder):
    return [part[::12] for part in shuttle(folder)]


def contests(folder):
    loop, qhull = ("a loop on highspy", peers.highspy_loop), ("Qhull", peers.qhull)
    highs = "the same on HiGHS", partial(reduce, backend="highs")
    yield "reduce slab 2,000 x 5", slab(2000, 5), reduce, *loop
    if folder:
        yield "reduce every twelfth row of Shuttle", every_twelfth(folder), reduce, *loop
    yield "reduce slab 1,000,000 x 5", slab(10**6, 5), reduce, *qhull
    yield "reduce blobs 1,000,000 x 5", blobs(10**6, 5), reduce, *qhull
    yield "reduce blobs 1,000,000 x 2", blobs(10**6, 2), reduce, *qhull
    yield "reduce blobs 100,000 x 3", blobs(10**5, 3), reduce, *qhull
    yield "reduce blobs 10,000 x 2", blobs(10**4, 2), reduce, *qhull
    yield "reduce blobs 5,000 x 10", blobs(5000, 10), reduce, *highs
    yield "SVM().fit on slab 100,000 x 5", slab(10**5, 5), fit, "SVC", peers.svc
    yield "SVM().fit on blobs 100,000 x 5", blobs(10**5, 5), fit, "SVC", peers.svc


def against_peers(folder, write):
    rows, ratios = [], {}
    for work, data, ours, name, peer in contests(folder):
        ours(*data)
        (our_time, our_rows), (peer_time, peer_rows) = timed(ours, *data), timed(peer, *data)
        ratio = ratios[f"{work}\nagainst {name}"] = peer_time / our_time
        times = seconds(our_time), seconds(peer_time), shown(ratio)
        rows.append([work, name, *times, f"{len(our_rows):,} / {len(peer_rows):,}"])
    heading = ["Work", "Peer", "psvopt", "Peer's time", "Times as fast", "Rows, ours / peer's"]
    publish("peers", heading, rows, write)
    if write:
        plot(ratios)


def shown(ratio):
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


def plot(ratios):
    figure, axes = plt.subplots(figsize=(8, 5), layout="constrained")
    colours = ["tab:blue" if ratio > 1 else "tab:red" for ratio in ratios.values()]
    bars = axes.barh(list(ratios), [r - 1 for r in ratios.values()], left=1, color=colours)
    axes.bar_label(bars, map(shown, ratios.values()), padding=3)
    axes.set(xscale="log", xlabel="times as fast as the peer (red: slower)")
    axes.set_xlim(min(*ratios.values(), 1) / 2.5, 3 * max(ratios.values()))
    axes.axvline(1, color="black", linewidth=0.8)
    axes.tick_params(axis="y", labelsize=8)
    axes.invert_yaxis()
    figure.savefig(PAGES / "speed.png", dpi=110)


def growth_with_rows(write):
    rows = []
    for family in (slab, blobs):
        for n in (10**5, 10**6, 10**7):
            X, y = family(n, 5)
            time, kept = timed(reduce, X, y)
            with threadpool_limits(1):
                one_pass = timed(X.dot, X[0])[0]
            memory = f"{peak_megabytes(family.__name__, n, 5):,.0f} MB"
            passes = f"{time / one_pass:,.0f}"
            rows.append([f"{family.__name__} {n:,} x 5", len(kept), seconds(time), passes, memory])
    publish("rows", ["Data", "Kept", "Time", "In passes `X @ w`", "Peak memory"], rows, write)


def growth_with_features(write):
    rows = []
    for d in (2, 5, 10, 20, 50):
        rows.append([d])
        for data in (slab(10_000, d), blobs(5_000, d)):
            time, kept = timed(reduce, *data)
            rows[-1] += [f"{len(kept):,}", seconds(time)]
    heading = ["Features", "slab 10,000: kept", "Time", "blobs 5,000: kept", "Time"]
    publish("features", heading, rows, write)


def second_core(write):
    rows = []
    for family, n, d in (
        (blobs, 20_000, 10),
        (slab, 10**5, 20),
        (blobs, 10**6, 5),
        (slab, 10**7, 5),
    ):
        data = family(n, d)
        alone, shared = (partial(reduce, *data, n_jobs=jobs) for jobs in (1, 2))
        assert alone().tolist() == shared().tolist()
        # In turns, since the machine's own speed drifts by more than the gain is known to.
        works = alone, shared, partial(side_by_side, alone)
        times = [[timeit(work, number=1) for work in works] for _ in range(21)]
        one, two, both = map(median, zip(*times, strict=True))
        name = f"{family.__name__} {n:,} x {d}"
        rows.append([name, seconds(one), seconds(two), f"{one / two:.2f}", f"{2 * one / both:.2f}"])
    heading = ["Data", "One thread", "Two threads", "Gain", "Gain of two separate runs"]
    publish("cores", heading, rows, write)


def side_by_side(work):
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(work)
        return work(), other.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with classification/shuttle.trn.gz")
    parser.add_argument("--write", action="store_true", help="update the tables in docs/")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "with .* features")
    against_peers(args.data, args.write)
    growth_with_rows(args.write)
    growth_with_features(args.write)
    second_core(args.write)


if __name__ == "__main__":
    main()
