import os
import select
import subprocess
import sys
import time

import pytest
from numba.core import event

from psvopt.cli import progress


def test_a_command_with_no_bar_shows_a_line_only_while_it_compiles(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    seen, deadline = "", time.monotonic() + 30
    with progress.showing_compilation():
        time.sleep(0.05)
        assert not capsys.readouterr().err
        with event.trigger_event("numba:compile"):
            while "compiling (first run only)" not in seen and time.monotonic() < deadline:
                time.sleep(0.01)
                seen += capsys.readouterr().err
    *_, last, after = (seen + capsys.readouterr().err).split("\r")
    assert "compiling" in seen and last.strip() == after == ""


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="it needs a pseudo-terminal")
def test_the_bar_shows_on_a_terminal_that_has_no_size(monkeypatch):
    screen, terminal = os.openpty()
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        with progress.showing_progress("reading"):
            assert select.select([shown], [], [], 30)[0] and b"reading" in shown.read(100)


def test_numba_is_watched_but_not_imported():
    code = """
import sys
from psvopt.cli import progress
assert "numba" not in sys.modules
from numba.core import event
with event.trigger_event("numba:compile"):
    assert progress._compilations
assert not progress._compilations
"""
    subprocess.run([sys.executable, "-c", code], check=True)
