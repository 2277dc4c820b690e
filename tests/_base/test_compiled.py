"""The compile cache is never stale, and plain Python gives what the machine code gives."""

import os
import subprocess
import sys

import numpy as np
import pytest

import psvopt
from psvopt._base import compiled, interpreting
from psvopt.cli.main import main
from tests.families import slab

FILES = {
    "limits.py": "from typing import NamedTuple\nLIMIT = 1\nclass Box(NamedTuple):\n    a: int\n",
    "steps.py": "from psvopt._base.compiled import step\nfrom limits import LIMIT\n"
    "@step\ndef limit():\n    return LIMIT + 0\n",
    "entry.py": "from psvopt._base.compiled import compiled\nfrom steps import limit\n"
    "from limits import Box\n@compiled\ndef total(box: Box):\n    return box[0] + limit()\n",
}
CALL = "import entry as e; print(e.total(e.Box(10)), len(e.total.dispatcher.stats.cache_hits))"


def test_the_cache_follows_constants_steps_and_types_in_other_files(tmp_path):
    def after(name="limits.py", old="", new=""):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        return subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path).split()

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert after() == [b"11", b"0"]
    assert after() == [b"11", b"1"]
    assert after("limits.py", "= 1", "= 2") == [b"12", b"0"]
    assert after("steps.py", "+ 0", "+ 5") == [b"17", b"0"]
    assert after("limits.py", "a: int", "b: int") == [b"17", b"0"]


@pytest.fixture
def interpreted(monkeypatch):
    """The functions that ran as Python, and their errors, which a caller may hide."""
    calls, interpret = [], interpreting.interpret

    def spy(function, *arguments, **named):
        calls.append(f"{function.__name__} raised an error")
        result = interpret(function, *arguments, **named)
        calls[-1] = function.__name__
        return result

    monkeypatch.setattr(compiled._Entry, "_is_ready", lambda self: False)
    monkeypatch.setattr(interpreting, "interpret", spy)
    monkeypatch.setattr(interpreting, "_SECONDS", 1000)
    return calls


@pytest.mark.parametrize(("rows", "method"), [(80, "psv"), (80, "minimal"), (3000, "psv")])
def test_plain_python_keeps_the_same_rows(rows, method, interpreted):
    X, y = slab(rows, 2)
    with interpreting.interpreting_small_work():
        plain = psvopt.reduce(X, y, method, n_jobs=1)
    assert "solve_in_turn" in interpreted
    assert all(map(str.isidentifier, interpreted))
    assert plain.indices.tolist() == psvopt.reduce(X, y, method).indices.tolist()
    assert plain.verify()


def test_only_commands_are_interpreted_and_only_for_a_while(interpreted, tmp_path, monkeypatch):
    X, y = slab(80, 2)
    psvopt.reduce(X, y)
    assert interpreted == []
    np.savetxt(tmp_path / "data.txt", np.c_[X, y])
    monkeypatch.setattr(interpreting, "_SECONDS", 1e-9)
    assert main(["reduce", str(tmp_path / "data.txt")]) == 0
    assert len(interpreted) == 1


def test_a_first_command_on_a_small_file_compiles_nothing(tmp_path):
    np.savetxt(tmp_path / "data.txt", np.column_stack(slab(100, 3)))
    command = [sys.executable, "-m", "psvopt", "reduce", tmp_path / "data.txt"]
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert b"Every verdict is proved" in subprocess.check_output(command, env=env)
    assert list(tmp_path.glob("cache/**/*.nbc")) == []
