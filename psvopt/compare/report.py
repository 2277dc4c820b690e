"""The HTML report."""

from collections.abc import Iterable, Sequence

from psvopt._base.display import escaped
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
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .4rem; text-align: left; vertical-align: top }
th { vertical-align: bottom }
tr:not(.note) > td { border-top: 1px solid #ddd }
td:first-child, #cells td:nth-child(2) { overflow-wrap: anywhere; min-width: 5rem }
.number { text-align: right }
td.number, #summary th { white-space: nowrap }
.note td { color: #555; max-width: 0 }
.unsolved, .alert { background: #fde7e5 }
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
at the right edge how many models it solved. Higher is better.</p>"""
_CELLS = """<h2>Every solve</h2>
<p>The objective and the residuals are those of the solver's own answer. The error is the largest of
the residuals and the distance from the proved optimum, and is infinite for a wrong status.</p>"""


def as_html(
    cells: Sequence[Cell], summary: dict[str, Summary], alerts: list[str], conditions: list[str]
) -> str:
    models = len(cells) // len(summary)
    alone = performance_ratios(cells, lambda cell: cell.seconds)
    whole = performance_ratios(cells, lambda cell: cell.seconds + (cell.translation_seconds or 0.0))
    kinds = [it.outcome if it.solved or it.outcome == "unsupported" else "unsolved" for it in cells]
    parts = [
        _HEAD,
        *(f"<p>{escaped(line)}</p>" for line in conditions),
        *(f'<p class="alert">{escaped(alert)}</p>' for alert in alerts),
        "<h2>Summary</h2>",
        _table("summary", summary_table(summary), [""] * len(summary)),
        f"<p>{escaped(' '.join(LEGEND))}</p>",
        _PROFILES,
        '<div class="profiles">',
        profile(alone, models, "Time in the solver"),
        profile(whole, models, "Time with translation"),
        "</div>",
        _CELLS,
        _table("cells", cell_table(cells), kinds),
        "</html>\n",
    ]
    return "\n".join(parts)


def _table(name: str, table: Listing, kinds: list[str]) -> str:
    """A note has a line of its own, so that the columns fit a laptop's screen."""
    headings = [heading for heading in table.rows[0] if heading != "note"]

    def entries(tag: str, texts: Iterable[str]) -> str:
        marks = [' class="number"' * (j in table.numeric) for j in range(len(headings))]
        pairs = zip(marks, texts, strict=True)
        return "".join(f"<{tag}{mark}>{escaped(text)}</{tag}>" for mark, text in pairs)

    lines = [f"<tr>{entries('th', headings)}</tr>"]
    for row, kind in zip(table.rows, kinds, strict=True):
        lines.append(f'<tr class="{kind}">{entries("td", map(row.__getitem__, headings))}</tr>')
        if note := escaped(row.get("note", "")):
            span = f'<td colspan="{len(headings) - 1}">{note}</td>'
            lines.append(f'<tr class="note {kind}"><td></td>{span}</tr>')
    return "\n".join([f'<div class="scroll"><table id="{name}">', *lines, "</table></div>"])
