import subprocess
import sys
import time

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
