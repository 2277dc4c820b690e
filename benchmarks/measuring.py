"""Time, memory, and tables of both."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

PAGES = Path(__file__).parents[1] / "docs" / "performance"
_ENOUGH_SECONDS = 2.0
_MAX_RUNS = 21


def timed(work, *arguments, **options):
    """The median time of as many runs as fit in two seconds, and the result."""
    times = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MAX_RUNS:
        start = time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return median(times), result


def peak_megabytes(family, n, d):
    """The peak of a new process that generates the rows and reduces them. Linux only."""
    script = (
        f"import families, psvopt; psvopt.reduce(*families.{family}({n}, {d})); "
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)
    return int(re.search(rb"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


def seconds(value):
    return f"{1e3 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def publish(name, heading, rows, write, page="reduction"):
    """Print a table, and with `write` put it between its markers in docs/performance/`page`.md."""
    lines = [heading, ["---"] * len(heading), *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"\n{table}", flush=True)
    if write:
        marked = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        path = PAGES / f"{page}.md"
        path.write_text(marked.sub(lambda old: f"{old[1]}{table}\n{old[2]}", path.read_text()))


def publish_chosen(makers, description, page):
    """Publish the tables that the command line names, or all. A maker yields its heading first."""
    tables = {maker.__name__: maker for maker in makers}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=" or ".join(tables))
    parser.add_argument("--write", action="store_true", help=f"update docs/performance/{page}.md")
    args = parser.parse_args()
    for name in args.tables or tables:
        heading, *rows = tables[name]()
        publish(name, heading, rows, args.write, page)
