import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt.cli.main import main
from psvopt.formats.tables import Selection, read_table, write_rows
from psvopt.reduction.streams import saved
from tests.cli.reducing import days, stream_everything
from tests.cli.reducing import run as run
from tests.clusters import local_cluster
from tests.families import slab

KILLED_WHILE_SAVING = """
import os, signal, sys
from psvopt.cli.main import main
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def bands(rows=900):
    """Three classes, sorted by class."""
    X, _ = slab(rows, 2)
    frame = pd.DataFrame(X, columns=["u", "v"]).assign(kind=np.digitize(X.sum(1), [0.8, 1.2]))
    return frame.sort_values("kind", kind="stable").replace({"kind": dict(enumerate("abc"))})


def answer(report):
    return [report[key] for key in ("rows", "kept", "indices", "lossless")]


@pytest.mark.parametrize("flags", [[], ["--classes", "a", "c"], ["--method", "minimal"]])
def test_a_large_file_gives_the_same_report_and_rows(run, monkeypatch, tmp_path, flags):
    frame = bands()
    frame.iloc[[3, 500, 899], 0] = np.nan
    days(frame)
    words = ["all.csv", "--drop-missing", "-o", "kept.csv", *flags]
    whole = run(*words), run(*words, "--json"), (tmp_path / "kept.csv").read_bytes()
    stream_everything(monkeypatch)
    assert (run(*words), run(*words, "--json"), (tmp_path / "kept.csv").read_bytes()) == whole


def test_a_large_file_fails_as_a_small_one_does(run, monkeypatch):
    frame = bands()
    frame.iloc[100, 2] = "c"
    days(frame)
    stream_everything(monkeypatch)
    report = run("all.csv", "--json", status=1)
    assert report["rows"] == 900
    assert 100 in report["clashing_rows"]
    assert "only one class" in run("all.csv", "--classes", "b", status=2)
    frame.iloc[-1, 0] = np.nan
    days(frame)
    assert "line 901" in run("all.csv", status=2)


@pytest.mark.parametrize("flags", [[], ["--classes", "a", "c"], ["--method", "working-set"]])
def test_many_files_are_one_data_set(run, flags):
    found = run(*days(bands()), "--json", "-o", "kept.parquet", *flags)
    assert answer(found) == answer(run("all.csv", "--json", *flags))
    assert [file["first_row"] for file in found["files"]] == [0, 150, 400, 700]
    kept, table = read_table("kept.parquet"), read_table("all.csv")
    assert np.array_equal(kept.X, table.X[found["indices"]])
    assert kept.feature_names == ["u", "v"] and "Label: kind;" in kept.describe()


def save_days(frame, suffix, source):
    """The whole frame and three parts of it, converted from CSV."""
    names = []
    for name in ["all.csv", *days(frame, (len(frame) // 6, 2 * len(frame) // 3))]:
        table = read_table(name, source)
        names.append(name.replace(".csv", f"-{suffix[1:]}{suffix}"))
        write_rows(table.source, table.rows, names[-1])
    return names


@pytest.mark.parametrize("target", [".csv", ".parquet", ".arff", ".xlsx"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_many_files_keep_all_their_columns(run, suffix, target):
    frame = bands(108).assign(soil=np.repeat(["clay", "sand"], [60, 48]), id=np.arange(108) + 7)
    whole, *parts = save_days(frame, suffix, Selection(label="kind"))
    flags = ["--label", "kind", "--ignore", "id"]
    assert "only the encoded" not in run(*parts, *flags, "-o", f"many{target}")
    run(whole, *flags, "-o", f"one{target}")
    many, one = (read_table(name + target, Selection(label="kind")) for name in ("many", "one"))
    assert many.feature_names == ["u", "v", "soil=clay", "soil=sand", "id"]
    assert np.array_equal(many.X, one.X) and np.array_equal(many.y, one.y)


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("x;y\r\n0,5;a\r\n1,50;a", "Title\nx;y\n2,0;b\n3,5;b\n", "x;y\r\n1,50;a\r\n2,0;b\n"),
        ("1 1:0\n1 1:1 # near\n", "2 1:2\n2 1:3 2:0\n", "1 1:1 # near\n2 1:2\n"),
        ("x,y\n0.5,a\n1.50,a\n", "x;y\n2,5;b\n3,5;b\n", "x,y\n1.5,a\n2.5,b\n"),
    ],
)
def test_rows_of_many_files_are_copied_if_the_files_are_alike(run, tmp_path, first, second, kept):
    (tmp_path / "first").write_bytes(first.encode())
    (tmp_path / "second").write_bytes(second.encode())
    report = run("first", "second", "-o", "kept")
    assert (tmp_path / "kept").read_bytes() == kept.encode()
    assert ("only the encoded" in report) == first.startswith("x,")


def test_a_scheduler_gives_the_same_answer(run):
    files = days(bands(), range(90, 900, 90))
    with local_cluster(processes=False) as cluster:
        found = run(*files, "--json", "--scheduler", cluster.scheduler_address)
        assert "no such column" in run(
            *files, "--label", "z", "--scheduler", cluster.scheduler_address, status=2
        )
    assert answer(found) == answer(run("all.csv", "--json"))


@pytest.mark.parametrize("classes", ["a,b,c", "a,c", "b,c"])
def test_a_state_takes_a_file_a_day(run, classes):
    for file in days(bands()):
        words = [file, "--state", "state", "--classes", classes]
        assert "Wrote the state" in run(*words)
    found = run(*words, "--json")
    assert found["repeated"] == ["3.csv"]
    assert answer(found) == answer(run("all.csv", "--classes", classes, "--json"))
    assert psvopt.Reducer.load("state").sample_indices_.tolist() == found["indices"]


def test_a_heuristic_has_a_state_too(run):
    reducer = psvopt.Reducer("km", k=30)
    for file in days(bands()):
        found = run(file, "--state", "state", "--method", "km", "-k", "30", "--json")
        reducer.partial_fit(read_table(file).X, read_table(file).y)
    assert (found["indices"], found["lossless"]) == (reducer.sample_indices_.tolist(), False)


def test_a_refused_file_leaves_the_state(run, tmp_path):
    run(*days(bands())[:2], "--state", "state")
    before = (tmp_path / "state").read_bytes()
    for text, flags, status, message in (
        ("u,v,kind\n5,5,c\n", [], 2, "'c' comes too late"),
        ("u,v,kind\n0.2,0.2,b\n", [], 1, "state is as it was"),
        ("u,w,kind\n0.2,0.2,a\n", [], 2, "only one has v, w"),
        ("u,v,kind\n0.2,0.2,1\n", [], 2, "has text"),
        ("u,v,kind\n0.2,0.2,a\n", ["--method", "ka"], 2, "method='psv'"),
        ("u,v,kind\n0.2,0.2,a\n", ["--explain", "0"], 2, "--explain needs one"),
        ("u,v,kind\n0.2,0.2,a\n", ["-o", "state"], 2, "same path"),
    ):
        (tmp_path / "new.csv").write_text(text)
        assert message in run("new.csv", "--state", "state", *flags, status=status)
    assert (tmp_path / "state").read_bytes() == before
    assert "not a whole saved stream" in run("0.csv", "--state", "1.csv", status=2)


def test_a_run_that_is_killed_can_be_repeated(run):
    files = days(bands().sample(frac=1, random_state=0), [450])
    run(files[0], "--state", "state")
    words = [files[1], "--state", "state", "--json"]
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, "reduce", *words])
    assert killed.returncode == -signal.SIGKILL
    assert psvopt.Reducer.load("state").n_samples_seen_ == 450
    assert answer(run(*words)) == answer(run("all.csv", "--json"))


def test_a_later_file_may_bring_a_new_category(run):
    frame = bands().sample(frac=1, random_state=0)
    frame.insert(0, "site", np.repeat(["north", "south", "east"], 300))
    for file in days(frame):
        found = run(file, "--state", "state", "--json")
    assert answer(found) == answer(run("all.csv", "--json"))


def test_libsvm_files_may_end_at_different_indices(run, tmp_path):
    texts = ["1 1:1\n1 1:2\n-1 1:-1\n-1 1:-3\n", "1 1:1 2:1\n-1 1:-2 2:1\n-1 1:-9 2:0.5\n"]
    for name, text in zip(["0", "1", "all"], [*texts, "".join(texts)], strict=True):
        (tmp_path / name).write_text(text)
    assert answer(run("0", "1", "--json")) == answer(run("all", "--json"))


def test_a_class_that_no_file_has_is_refused(run):
    assert "--classes z: no file" in run(*days(bands()), "--classes", "a,z", status=2)


def test_two_commands_that_update_one_state_lose_no_rows(run, monkeypatch):
    files = days(bands().sample(frac=1, random_state=0), [300, 600])
    run(files[0], "--state", "state")
    load, both_loaded = saved.load, threading.Barrier(2)

    def load_together(path):
        """Without a lock, each command reads the state before the other writes it."""
        found = load(path)
        with suppress(threading.BrokenBarrierError):
            both_loaded.wait(0.5)
        return found

    monkeypatch.setattr(saved, "load", load_together)
    with ThreadPoolExecutor(2) as pool:
        statuses = pool.map(main, [["reduce", file, "--state", "state"] for file in files[1:]])
    assert list(statuses) == [0, 0]
    assert psvopt.Reducer.load("state").n_samples_seen_ == 900


@pytest.mark.parametrize("method", ["psv", "aggregate"])
def test_a_state_on_a_scheduler_waits_for_its_classes(run, method):
    files = days(bands())
    words = ["--state", "state", "--classes", "a,b,c", "--method", method, "--json"]
    with local_cluster(processes=False) as cluster:
        for some in (files[:1], files[1:2], files[2:]):
            found = run(*some, *words, "--scheduler", cluster.scheduler_address)
    assert found["proved"]
    assert answer(found) == answer(run("all.csv", "--method", method, "--json"))


def test_a_file_without_a_chosen_row_is_only_counted(run):
    files, words = days(bands()), ["--state", "state", "--classes", "a,b", "--method", "km"]
    before = run(*files[:3], *words, "--json")
    after = run(files[3], *words, "--json")
    assert answer(after) == answer(before)
    assert psvopt.Reducer.load("state").n_samples_seen_ == 900
