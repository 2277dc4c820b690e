"""Time and peak memory of `psvopt reduce` on a large CSV file of the family `slab`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FEATURES = 5
ROWS_AT_ONCE = 500_000
TARGET_MB = 600


def write_slab(path: Path, rows: int, by_class: bool) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    names = [*(f"x{j}" for j in range(FEATURES)), "label"]
    schema = pa.schema(zip(names, [pa.float64()] * FEATURES + [pa.int64()], strict=True))
    with csv.CSVWriter(path, schema) as writer:
        for labels in ([-1], [1]) if by_class else ([-1, 1],):
            generator = np.random.default_rng(0)
            for start in range(0, rows, ROWS_AT_ONCE):
                X = generator.random((min(ROWS_AT_ONCE, rows - start), FEATURES))
                y = np.where(X.sum(axis=1) > FEATURES / 2, 1, -1)
                writer.write(pa.table([*X.T, y], schema=schema).filter(np.isin(y, labels)))


def measure(path: Path, *flags: str) -> tuple[dict, float, float]:
    """The command's report, its seconds, and its peak resident memory in MB."""
    command = [sys.executable, "-m", "psvopt", "reduce", str(path), "--json", *flags]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        report = json.load(child.stdout)
        peak = os.wait4(child.pid, 0)[2].ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return report, time.perf_counter() - start, peak * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--by-class", action="store_true", help="sort the file by class")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        # A child's peak starts from its parent's memory, so this process stays small.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_slab, [small, large], [100_000, args.rows], [args.by_class] * 2))
        measure(small)  # loading stays off the clock
        report, seconds, peak = measure(large)
        print(f"file         {report['rows']:,} x {FEATURES}, {large.stat().st_size / 1e6:,.0f} MB")
    print(f"kept         {report['kept']:,} rows, lossless: {report['lossless']}")
    print(f"time         {seconds:.1f} s")
    print(f"peak memory  {peak:.0f} MB (target: below {TARGET_MB} MB)")


if __name__ == "__main__":
    main()
