"""The HTML report, with its performance profiles as inline SVG."""

import math
from collections.abc import Iterable, Iterator, Sequence

from psvopt._base.display import escaped
from psvopt.compare.cells import Cell
from psvopt.compare.listings import LEGEND, Listing, cell_table, summary_table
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
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES = ("none", "9 4", "2 3", "9 3 2 3")  # so that curves differ in grey too
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 12, 480, 280
_MAX_TICKS = 8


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
        _profile(alone, models, "Time in the solver"),
        _profile(whole, models, "Time with translation"),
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


def _profile(ratios: dict[str, list[float]], models: int, title: str) -> str:
    """Each curve is the share of the models solved within a factor of the best time."""
    worst = max((own[-1] for own in ratios.values() if own), default=1.0)
    doublings = max(1, math.ceil(math.log2(worst) * 1.02))
    curves, keys = [], []
    for k, (name, own) in enumerate(ratios.items()):
        colour, dashes = _COLOURS[k % len(_COLOURS)], _DASHES[k % len(_DASHES)]
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        curves.append(f'<path {pen} d="{_staircase(own, models, doublings)}"/>')
        sample = f'<svg width="32" height="10"><path {pen} d="M0 5H32"/></svg>'
        keys.append(f"<span>{sample} {escaped(name)}</span>")
    return (
        f"<figure><figcaption>{escaped(title)}</figcaption>"
        f'<svg role="img" aria-label="{escaped(title)}" viewBox="0 0 570 340">'
        f"{''.join(_axes(doublings))}{''.join(curves)}</svg>"
        f'<div class="key">{"".join(keys)}</div></figure>'
    )


def _staircase(ratios: list[float], models: int, doublings: int) -> str:
    heights = {_x(math.log2(r) / doublings): _y(n / models) for n, r in enumerate(ratios, 1)}
    start = heights.pop(_x(0), _y(0))
    steps = "".join(f"H{x}V{y}" for x, y in heights.items())
    return f"M{_x(0)} {start}{steps}H{_x(1)}"


def _axes(doublings: int) -> Iterator[str]:
    for share in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path class="grid" d="M{_x(0)} {_y(share)}H{_x(1)}"/>'
        yield f'<text x="{_LEFT - 6}" y="{_y(share) + 4}" text-anchor="end">{share:.0%}</text>'
    for power in range(0, doublings + 1, math.ceil(doublings / _MAX_TICKS)):
        x = _x(power / doublings)
        yield f'<path class="grid" d="M{x} {_y(0)}V{_y(1)}"/>'
        yield f'<text x="{x}" y="{_y(0) + 17}" text-anchor="middle">{2**power:,}</text>'
    centred = '<text text-anchor="middle"'
    yield f'{centred} x="{_x(0.5)}" y="{_y(0) + 38}">within this factor of the best time</text>'
    yield f'{centred} transform="translate(13 {_y(0.5)}) rotate(-90)">models solved</text>'


def _x(share: float) -> float:
    return round(_LEFT + _WIDTH * share, 1)


def _y(share: float) -> float:
    return round(_TOP + _HEIGHT * (1 - share), 1)
