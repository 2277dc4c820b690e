"""`remove_redundant` against its peers, in one run on the same rows, with its checks included."""

import argparse
from importlib.util import find_spec

import highspy
import numpy as np
from families import halfspaces
from measuring import publish, seconds, timed

import psvopt


def remove_redundant(A, b):
    return psvopt.remove_redundant(psvopt.Problem(np.zeros(A.shape[1]), A, row_upper=b)).rows


def highspy_loop(A, b):
    """One model, restarted from its last basis: each row is loosened by 1, and pushed against."""
    (m, n), highs = A.shape, highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.addVars(n, np.full(n, -np.inf), np.full(n, np.inf))
    columns, kept = np.arange(n, dtype=np.int32), []
    highs.addRows(
        m, np.full(m, -np.inf), b, A.size, np.arange(m) * n, np.tile(columns, m), A.ravel()
    )
    for i in reversed(range(m)):
        highs.changeColsCost(n, columns, -A[i])
        highs.changeRowBounds(i, -np.inf, b[i] + 1)
        highs.run()
        if -highs.getObjectiveValue() > b[i] + 1e-9:
            highs.changeRowBounds(i, -np.inf, b[i])
            kept.append(i)
        else:
            highs.deleteRows(1, np.array([i], np.int32))
    return np.array(kept[::-1])


def cddlib(A, b):
    import cdd

    matrix = cdd.matrix_from_array(np.column_stack([b, -A]), rep_type=cdd.RepType.INEQUALITY)
    return np.delete(np.arange(len(A)), list(cdd.redundant_rows(matrix)))


def daqp_minrep(A, b):
    import daqp

    return np.flatnonzero(np.asarray(daqp.minrep(A, b)) == 0)


PEERS = {
    "a warm loop on highspy": ("highspy", highspy_loop),
    "pycddlib's `redundant_rows`": ("cdd", cddlib),
    "DAQP's `minrep`": ("daqp", daqp_minrep),
}


def against_peers(write):
    data, rows = halfspaces(2000, 5), []
    remove_redundant(*data)
    for name, (module, peer) in PEERS.items():
        if not find_spec(module):
            print(f"{name} is left out: the module {module} is not installed")
            continue
        (ours, our_rows), (theirs, their_rows) = timed(remove_redundant, *data), timed(peer, *data)
        same = "the same" if our_rows.tolist() == their_rows.tolist() else f"{len(their_rows)}"
        ratio, kept = f"{theirs / ours:,.1f}", f"{len(our_rows)} / {same}"
        rows.append([name, seconds(ours), seconds(theirs), ratio, kept])
    heading = ["Peer", "psvopt", "Peer's time", "Times as fast", "Rows, ours / peer's"]
    publish("peers", heading, rows, write, "redundancy")


def growth_with_rows(write):
    rows = []
    for n in (10**4, 10**5, 10**6):
        time, kept = timed(remove_redundant, *halfspaces(n, 5))
        rows.append([f"{n:,} x 5", len(kept), seconds(time), f"{1e6 * time / n:.2f} µs"])
    publish("rows", ["Rows", "Kept", "Time", "For each row"], rows, write, "redundancy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the tables in docs/")
    args = parser.parse_args()
    against_peers(args.write)
    growth_with_rows(args.write)


if __name__ == "__main__":
    main()
