import os
import select
import sys

import pytest

from psvopt._base import progress


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="it needs a pseudo-terminal")
def test_the_bar_shows_on_a_terminal_that_has_no_size(monkeypatch):
    screen, terminal = os.openpty()
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        with progress.showing_progress("reading"):
            assert select.select([shown], [], [], 30)[0] and b"reading" in shown.read(100)
