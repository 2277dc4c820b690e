"""The HTML report."""

from collections.abc import Sequence
from html import escape

from psvopt._base.text import printable
from psvopt.compare.cells import Cell
from psvopt.compare.listings import LEGEND, Listing, cell_table, summary_table
from psvopt.compare.profiles import profile
from psvopt.compare.statistics import Summary, performance_ratios

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Solver comparison</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 82rem; margin: 2rem auto; padding: 0 1rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .55rem; text-align: left; vertical-align: top; white-space: nowrap;
         border-bottom: 1px solid #ddd }
th { border-bottom-color: #555 }
.number { text-align: right }
#cells td:first-child, #cells td:last-child { white-space: normal; overflow-wrap: anywhere }
#cells td:first-child { min-width: 9rem }
#cells td:last-child { min-width: 16rem; color: #555 }
.recovered { background: #fff8e1 }
.failed, .timeout, .crashed, .alert { background: #fde7e5 }
.unsupported { color: #666 }
.alert { margin: .3rem 0; padding: .3rem .6rem; overflow-wrap: anywhere }
.profiles { display: flex; flex-wrap: wrap; gap: 1rem }
figure { flex: 1 1 22rem; max-width: 40rem; margin: 0 }
figcaption { font-weight: 600; text-align: center }
.key { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 1.2rem }
.grid { stroke: #ddd }
text { font-size: 12px; fill: #444 }
</style>
<h1>Solver comparison</h1>"""
_PROFILES = """<h2>Performance profiles</h2>
<p>After Dolan and Moré. At the left edge a curve shows how often its backend was the fastest, and
at the right edge how many models it proved. Higher is better.</p>"""
_CELLS = """<h2>Every solve</h2>
<p>The claim is the solver's own, and the status is what was proved. A proof <b>held</b> as the
solver gave it, or was <b>recovered</b> by polishing or by further solves.
Interior-point and first-order solvers stop near an optimum, not on it, so judge their own answers
by the distance.</p>"""


def as_html(
    cells: Sequence[Cell], summary: dict[str, Summary], alerts: list[str], conditions: list[str]
) -> str:
    models = len(cells) // len(summary)
    alone = performance_ratios(cells, lambda cell: cell.seconds)
    checked = performance_ratios(cells, lambda cell: cell.seconds + (cell.check_seconds or 0.0))
    parts = [
        _HEAD,
        *(f"<p>{escape(printable(line))}</p>" for line in conditions),
        *(f'<p class="alert">{escape(printable(alert))}</p>' for alert in alerts),
        "<h2>Summary</h2>",
        _table("summary", summary_table(summary), [""] * len(summary)),
        f"<p>{escape(' '.join(LEGEND))}</p>",
        _PROFILES,
        '<div class="profiles">',
        profile(alone, models, "Time in the solver"),
        profile(checked, models, "Time with checking"),
        "</div>",
        _CELLS,
        _table("cells", cell_table(cells), [cell.outcome for cell in cells]),
        "</html>\n",
    ]
    return "\n".join(parts)


def _table(name: str, table: Listing, kinds: list[str]) -> str:
    def row(tag: str, texts: Sequence[str], kind: str) -> str:
        marks = [' class="number"' * (j in table.numeric) for j in range(len(texts))]
        entries = (f"<{tag}{m}>{escape(t)}</{tag}>" for m, t in zip(marks, texts, strict=True))
        return f'<tr class="{kind}">{"".join(entries)}</tr>\n'

    body = "".join(row("td", texts, kind) for texts, kind in zip(table.rows, kinds, strict=True))
    head = row("th", table.headings, "")
    return f'<div class="scroll"><table id="{name}">\n{head}{body}</table></div>'
