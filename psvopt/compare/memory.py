"""The most memory that this process holds during one piece of work."""

import re
import sys
from contextlib import suppress
from pathlib import Path

_RESET_PEAK = "5"  # see proc_pid_clear_refs(5)


def reset_peak() -> None:
    """Only Linux can. Elsewhere the peak is that of the process's whole life."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text(_RESET_PEAK)


def peak_bytes() -> int | None:
    with suppress(OSError):
        if found := re.search(rb"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_bytes()):
            return 1024 * int(found[1])
    if sys.platform == "win32":
        return None
    import resource  # Windows lacks it

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
