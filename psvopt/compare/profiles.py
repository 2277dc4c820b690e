"""A performance profile as inline SVG."""

import math
from collections.abc import Iterator

from psvopt._base.display import escaped

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES = ("none", "9 4", "2 3", "9 3 2 3")  # so that curves differ in grey too
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 12, 480, 280
_MAX_TICKS = 8


def profile(ratios: dict[str, list[float]], models: int, title: str) -> str:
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
