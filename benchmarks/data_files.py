"""Reading and training beside the fastest plain reader, and the memory of `psvopt predict`."""

import argparse
import contextlib
import io
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from measuring import publish, seconds, timed
from pyarrow import csv, parquet
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from psvopt.cli.main import main as psvopt_main
from psvopt.formats.tables import read_table

ROWS, TRAINING_ROWS, FEATURES = 200_000, 1_000_000, 10
PEERS = {
    "rows.csv": ("`pyarrow.csv`", csv.read_csv),
    "rows.csv.gz": ("`pyarrow.csv`", csv.read_csv),
    "rows.parquet": ("`pyarrow.parquet`", parquet.read_table),
    "rows.libsvm": ("`load_svmlight_file`", load_svmlight_file),
}
COMMAND = """
import sys
from psvopt.cli.main import main
assert main(sys.argv[1:]) == 0
print(open("/proc/self/status").read())
"""


def table_of(rows):
    X = np.random.default_rng(0).normal(size=(rows, FEATURES)).round(6)
    y = np.where(X[:, 0] + X[:, 1] ** 2 > 1, 1, -1)
    return X, y, pa.table([*X.T, y], [*(f"x{j}" for j in range(FEATURES)), "label"])


def write_files(folder):
    X, y, table = table_of(ROWS)
    for name in ("rows.csv", "rows.csv.gz"):
        with pa.output_stream(folder / name) as stream:
            csv.write_csv(table, stream)
    parquet.write_table(table, folder / "rows.parquet")
    dump_svmlight_file(X, y, str(folder / "rows.libsvm"))


def reading(folder):
    for name, (peer, read) in PEERS.items():
        ours, theirs = timed(read_table, folder / name)[0], timed(read, str(folder / name))[0]
        yield name.removeprefix("rows"), seconds(ours), peer, f"{ours / theirs:.1f}"


def command(*words):
    """Its seconds and its peak memory in MB, on Linux."""
    start = time.perf_counter()
    status = subprocess.check_output([sys.executable, "-c", COMMAND, *map(str, words)])
    peak = int(re.search(rb"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
    return time.perf_counter() - start, peak


def training(folder):
    """The command runs in this process, which leaves out its start-up."""
    path = folder / "training.csv"
    csv.write_csv(table_of(TRAINING_ROWS)[2], path)
    words = ["train", str(path), "-o", str(folder / "model")]
    with contextlib.redirect_stdout(io.StringIO()):
        psvopt_main(words)  # which imports what it needs
        ours, status = timed(psvopt_main, words)
    assert status == 0
    theirs = timed(csv.read_csv, path)[0]
    yield f"{TRAINING_ROWS:,}", seconds(ours), seconds(theirs), f"{ours / theirs:.1f}"


def predicting(folder):
    model, large = folder / "model", folder / "large.csv"
    command("train", folder / "rows.csv", "--scale", "-o", model)
    header, body = (folder / "rows.csv").read_bytes().split(b"\n", 1)
    for copies in (5, 25):
        with large.open("wb") as stream:
            stream.writelines([header + b"\n", *[body] * copies])
        taken, peak = command("predict", model, large, "-o", folder / "predicted.csv")
        size = f"{large.stat().st_size / 1e6:,.0f} MB"
        yield f"{copies * ROWS:,}", size, seconds(taken), f"{peak:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the page of figures")
    write = parser.parse_args().write
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name))
        heading = ["File", "psvopt", "Peer", "Times the peer's time"]
        publish("reading", heading, list(reading(folder)), write, page="data-files")
        heading = ["Rows", "`psvopt train`", "`pyarrow.csv`", "Times the peer's time"]
        publish("training", heading, list(training(folder)), write, page="data-files")
        heading = ["Rows", "CSV file", "Time", "Peak memory"]
        publish("predicting", heading, list(predicting(folder)), write, page="data-files")


if __name__ == "__main__":
    main()
