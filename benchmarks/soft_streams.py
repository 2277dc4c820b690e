"""The method aggregate on `overlap` rows that come from a CSV file, as a stream, and from Dask."""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from measuring import publish, seconds
from stream_memory import measure

FEATURES = 10
CHUNK = 100_000
PARTS = ("file", "stream", "dask")


def overlap(number):
    """One chunk, from a seed of its own."""
    rng = np.random.default_rng(number)
    y = rng.choice([-1, 1], CHUNK)
    X = rng.standard_normal((CHUNK, FEATURES))
    X[:, 0] += y
    return X, y


def write_by_class(path, chunks):
    import pyarrow as pa
    from pyarrow import csv

    names = [*(f"x{j}" for j in range(FEATURES)), "label"]
    schema = pa.schema(zip(names, [pa.float64()] * FEATURES + [pa.int64()], strict=True))
    with csv.CSVWriter(path, schema) as writer:
        for label in (-1, 1):
            for X, y in map(overlap, range(chunks)):
                writer.write(pa.table([*X.round(6).T, y], schema=schema).filter(y == label))


def seconds_to_parse(path):
    from pyarrow import csv

    start = time.perf_counter()
    for _ in csv.open_csv(path):
        pass
    return time.perf_counter() - start


def of_file(chunks, folder):
    small, large = folder / "overlap-10.csv", folder / f"overlap-{chunks}.csv"
    # A child's peak starts from its parent's memory, so this process stays small.
    with ProcessPoolExecutor(1) as pool:
        for path, count in ((small, 10), (large, chunks)):
            if not path.exists():
                pool.submit(write_by_class, path, count).result()
        parsing = pool.submit(seconds_to_parse, large).result()
    measure(small, "--method", "aggregate")  # loading stays off the clock
    report, taken, peak = measure(large, "--method", "aggregate")
    heading = ["Rows", "File", "Kept", "Proved", "Time", "In bare parses by Arrow", "Peak memory"]
    size, kept = f"{large.stat().st_size / 1e6:,.0f} MB", report["kept"] + report["synthetic"]
    row = [f"{report['rows']:,}", size, kept, report["proved"], seconds(taken)]
    return heading, [[*row, f"{taken / parsing:.1f}", f"{peak:.0f} MB"]]


def objective(normal, intercept, chunks):
    slack = (np.maximum(1 - y * (X @ normal + intercept), 0).sum() for X, y in chunks)
    return normal @ normal / 2 + sum(slack)


def of_stream(chunks, _):
    from sklearn.linear_model import SGDClassifier

    import psvopt

    data = list(map(overlap, range(chunks)))
    psvopt.Reducer("aggregate").partial_fit(*data[0]).partial_fit(*data[1])  # off the clock
    reducer, most_held, start = psvopt.Reducer("aggregate"), 0, time.perf_counter()
    for X, y in data:
        most_held = max(most_held, reducer.partial_fit(X, y).n_rows_held_)
    ours, start = time.perf_counter() - start, time.perf_counter()
    peer = SGDClassifier(
        alpha=1 / (chunks * CHUNK), learning_rate="constant", eta0=1e-3, average=True
    )
    for X, y in data:
        peer.partial_fit(X, y, classes=[-1, 1])
    theirs = time.perf_counter() - start
    svm = psvopt.SVM(**reducer.svm_params_).fit(reducer.X_, reducer.y_, reducer.sample_weight_)
    best = psvopt.SVM(C=1).fit(*map(np.concatenate, zip(*data, strict=True))).objective_[0]
    above = [objective(it.coef_[0], it.intercept_[0], data) / best - 1 for it in (svm, peer)]
    share = f"{most_held:,} ({most_held / (chunks * CHUNK):.2%})"
    return ["One pass by", "Time", "Most rows held", "Above the optimum", "Proved"], [
        ['`Reducer("aggregate")`', seconds(ours), share, f"{abs(above[0]):.0e}", reducer.proved_],
        ["averaged `SGDClassifier`", seconds(theirs), 0, f"{above[1]:.0e}", False],
    ]


def of_dask(chunks, _):
    import dask.array as da

    import psvopt

    X, y = map(np.concatenate, zip(*map(overlap, range(chunks)), strict=True))
    lazy = da.from_array(X, (5 * CHUNK, -1), name=False), da.from_array(y, 5 * CHUNK, name=False)
    psvopt.reduce(*(it[:CHUNK] for it in lazy), "aggregate")  # loading stays off the clock
    rows = []
    for name, data in (("Dask arrays, on threads", lazy), ("NumPy arrays", (X, y))):
        start = time.perf_counter()
        kept = psvopt.reduce(*data, "aggregate")
        rows.append([name, seconds(time.perf_counter() - start), len(kept.y)])
    return ["Rows in", "Time", "Kept"], rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--folder", type=Path, help="keep the CSV files here, for another run")
    parser.add_argument("--write", action="store_true", help="update docs/performance/streams.md")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in zip(PARTS, (of_file, of_stream, of_dask), strict=True):
            if name in args.parts:
                table = part(args.rows // CHUNK, args.folder or Path(scratch))
                publish(name, *table, args.write, page="streams")


if __name__ == "__main__":
    main()
