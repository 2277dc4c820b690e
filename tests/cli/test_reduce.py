import gzip
import io
import json
import os
import subprocess
import sys

import pytest

from psvopt._base import progress
from psvopt.cli.main import main
from tests.shared import shared

ROWS = ["9,9,far", "0,0,low", "1,0,low", "0,1,low", "-1,-1,low", "2,2,high", "3,1,high", "4,4,high"]


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("\n".join(["x,z,kind", *ROWS, ""]))
    return path


def run(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


@pytest.mark.parametrize("backend", ["simplex", "highs", "glop"])
def test_json_counts_the_files_rows(capsys, data, backend):
    arguments = "--classes", "low", "high", "--label", "kind", "--backend", backend, "--json"
    status, out, _ = run(capsys, "reduce", data, *arguments)
    answer = json.loads(out)
    assert status == 0
    assert [answer[key] for key in ("rows", "kept", "indices", "lossless")] == [
        7,
        4,
        [2, 3, 5, 6],
        True,
    ]


def test_kept_rows_are_written_as_they_came(capsys, tmp_path):
    path, kept = tmp_path / "data.txt.gz", tmp_path / "kept.txt"
    path.write_bytes(gzip.compress(b"a  0\na 1.50\nb\t2\nb 3\n"))
    status, out, _ = run(capsys, "reduce", path, "--label", "0", "-o", kept, "--explain", "3")
    assert (status, kept.read_text()) == (0, "a 1.50\nb\t2\n")
    assert "Kept 2 of 4 rows" in out and "Row 3 is dropped" in out


def test_shuttle(capsys, tmp_path):
    path, kept, proof = (
        shared("classification", "shuttle.trn.gz"),
        tmp_path / "k.txt",
        tmp_path / "p",
    )
    status, out, _ = run(capsys, "reduce", path, "--classes", 1, 5, "-o", kept, "--proof", proof)
    assert (status, len(kept.read_text().splitlines())) == (0, 600)
    assert "Kept 600 of 36,566 rows" in out and "Every verdict is proved" in out
    assert run(capsys, "check", path, proof)[0] == 0
    assert run(capsys, "check", path, proof, "--classes", 1, 3)[0] == 1


def test_rows_that_clash_are_named_and_the_old_output_stays(capsys, data, tmp_path):
    data.write_text(data.read_text() + "4,4,low\n")
    kept = tmp_path / "kept.csv"
    kept.write_text("old")
    status, out, err = run(capsys, "reduce", data, "--classes", "low", "high", "-o", kept, "--json")
    rows = json.loads(out)["clashing_rows"]
    assert (status, kept.read_text()) == (1, "old")
    assert 8 in rows and f"rows {', '.join(map(str, rows))} clash" in err


def test_a_failed_write_leaves_the_old_output(capsys, data, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    kept = tmp_path / "kept.csv"
    kept.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    status, _, err = run(capsys, "reduce", data, "--classes", "low", "high", "-o", kept)
    assert (status, kept.read_text()) == (2, "old")
    assert "kept.csv: No space left" in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "kept.csv"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("0,1,a\n1,nan,b\n2,2,b\n", [], "line 2"),
        ("0,1,a\n1,inf,b\n2,2,b\n", [], "line 2"),
        ("0,1,a\n1,1,a\n1,b\n2,2,b\n", [], "line 3"),
        ("", [], "empty|no rows|no data"),
        ("0,a\n1,a\n", [], "one class"),
        ("0,a\n1,b\n", ["--backend", "gurobi"], "simplex, highs, glop"),
        ("0,a\n1,b\n", ["--classes", "a", "c"], "a, b"),
        ("0,a\n1,b\n", ["--explain", "2"], "no row 2"),
    ],
)
def test_bad_input_gets_one_line(capsys, data, text, flags, message):
    data.write_text(text)
    status, out, err = run(capsys, "reduce", data, *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert any(words in err for words in message.split("|")), err


@pytest.mark.parametrize("on_terminal", [False, True])
def test_long_work_shows_progress(capsys, monkeypatch, on_terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)

    def shown(words):
        seen = ""
        for _ in range(3000):
            seen += capsys.readouterr().err
            if words in seen:
                return seen.startswith("\r") == on_terminal
            meter.finished.wait(0.01)
        return False

    with progress.showing_progress("reducing") as meter:
        meter(1, 4)
        assert shown("reducing:  25%")


def test_backends_are_listed_with_versions(capsys):
    status, out, _ = run(capsys, "backends", "--json")
    versions = {backend["name"]: backend["version"] for backend in json.loads(out)}
    assert status == 0 and all(versions[name] for name in ("simplex", "highs", "glop", "clarabel"))


def test_import_and_help_load_no_solver():
    script = """
import contextlib, sys
from psvopt.cli.main import main
with contextlib.suppress(SystemExit):
    main(["--help"])
heavy = "numpy", "highspy", "ortools", "clarabel", "pyomo", "sklearn", "dask"
sys.exit(" ".join(name for name in heavy if name in sys.modules) or 0)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_label_that_the_terminal_cannot_show_is_spelled_out(tmp_path, monkeypatch):
    (tmp_path / "data.csv").write_text("x,kind\n0,\N{GREEK SMALL LETTER PI}\n1,b\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["reduce", str(tmp_path / "data.csv")]) == 0
    assert rb"(b, \u03c0)" in sys.stdout.buffer.getvalue()


def test_a_clash_comes_with_what_was_understood(tmp_path, capsys):
    (tmp_path / "data.csv").write_text("x,year\n0,2007\n0,2008\n")
    assert main(["reduce", str(tmp_path / "data.csv"), "--json"]) == 1
    printed = capsys.readouterr()
    assert "Label: year" in printed.err
    assert "Label: year" in json.loads(printed.out)["data"]
