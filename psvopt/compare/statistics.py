"""From cells to a summary. Only proved answers count."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from psvopt.compare.cells import Cell
from psvopt.proofs.certificates import Status

# The customary shift, of a second or ten, would make all small solves look alike. This one only
# keeps the clock's noise out.
SHIFT_SECONDS = 1e-5
_AGREEMENT = 1e-6


@dataclass(frozen=True)
class Summary:
    """One backend's record. The times are shifted geometric means over its proved answers.

    `ratio` sets its time against the leading backend's, on the models that both have proved.
    """

    held: int
    recovered: int
    unproved: int
    wrong_claims: int
    seconds: float | None
    check_seconds: float | None
    ratio: float | None

    @property
    def proved(self) -> int:
        return self.held + self.recovered


def shifted_mean(seconds: Sequence[float]) -> float | None:
    if not seconds:
        return None
    return float(SHIFT_SECONDS * np.expm1(np.log1p(np.divide(seconds, SHIFT_SECONDS)).mean()))


def summarise(cells: Sequence[Cell]) -> dict[str, Summary]:
    columns = _grouped(cells, lambda cell: cell.backend)
    times = {name: {c.model: c.seconds for c in own if c.proved} for name, own in columns.items()}
    # The leader has the most proofs, and among equals the least time.
    leader = min(times.values(), key=lambda own: (-len(own), shifted_mean([*own.values()]) or 0))
    proved = {(cell.model, cell.status) for cell in cells if cell.proved}
    settled = {model for model, _ in proved}
    summaries = {}
    for name, own in columns.items():
        outcomes = Counter(cell.outcome for cell in own)
        claims = [(c.model, c.claim) for c in own if c.claim != Status.UNKNOWN]
        summaries[name] = Summary(
            held=outcomes["held"],
            recovered=outcomes["recovered"],
            unproved=len(own) - len(times[name]),
            wrong_claims=sum(claim[0] in settled and claim not in proved for claim in claims),
            seconds=shifted_mean([*times[name].values()]),
            check_seconds=shifted_mean([c.check_seconds or 0.0 for c in own if c.proved]),
            ratio=_ratio(times[name], leader),
        )
    return summaries


def disagreements(cells: Sequence[Cell]) -> dict[str, str]:
    """The models whose proved answers differ, each with those answers."""
    found = {}
    for model, row in _proved_by_model(cells).items():
        values = [cell.objective for cell in row if cell.objective is not None] or [0.0]
        apart = max(values) - min(values) > _AGREEMENT * max(1.0, *map(abs, values))
        if apart or len({cell.status for cell in row}) > 1:
            found[model] = ", ".join(
                f"{c.backend} {c.status if c.objective is None else c.objective}" for c in row
            )
    return found


def performance_ratios(
    cells: Sequence[Cell], seconds: Callable[[Cell], float]
) -> dict[str, list[float]]:
    """For Dolan and Moré's profile: each proved time over the best on its model, in order."""
    ratios: dict[str, list[float]] = {cell.backend: [] for cell in cells}
    for row in _proved_by_model(cells).values():
        times = [max(seconds(cell), SHIFT_SECONDS) for cell in row]
        for cell, time in zip(row, times, strict=True):
            ratios[cell.backend].append(time / min(times))
    return {name: sorted(own) for name, own in ratios.items()}


def _ratio(own: dict[str, float], leader: dict[str, float]) -> float | None:
    shared = [model for model in own if model in leader]
    mine, best = (shifted_mean([times[model] for model in shared]) for times in (own, leader))
    return mine / best if mine and best else None


def _proved_by_model(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    return _grouped((cell for cell in cells if cell.proved), lambda cell: cell.model)


def _grouped(cells: Iterable[Cell], key: Callable[[Cell], str]) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return groups
