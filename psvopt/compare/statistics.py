"""From cells to a summary. Only a solver's own answers count, where a proof confirms them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from psvopt.compare.cells import Cell
from psvopt.proofs.certificates import Status

# The customary shift, of a second or ten, would make all small solves look alike. This one only
# keeps the clock's noise out.
SHIFT_SECONDS = 1e-5
MIN_REPEATS = 3  # from which the noise can be judged
_MIN_LEAD = 0.1  # two processes that do the same work can differ steadily by nearly as much
_AGREEMENT = 1e-6
ACCURACIES = (1e-3, 1e-6, 1e-9)

_Runs = dict[str, tuple[float, ...]]  # the times of one backend's runs, by the model solved


@dataclass(frozen=True)
class Summary:
    """One backend's record. The times are shifted geometric means over the models that it solved.

    Attributes
    ----------
    solved : int
        The models on which its own answer was right, to the comparison's accuracy.
    success_rates : dict
        The share of the models that it solved, at each of the accuracies 1e-3, 1e-6 and 1e-9.
    rank : int
        By `solved`, and then by time. Backends that noise cannot tell apart share a rank.
    wrong_claims : int
        The claimed statuses that a proof contradicts.
    seconds, translation_seconds, check_seconds : float or None
        In the solver, in the backend around it, and in psvopt's work on its certificate.
    ratio : float or None
        Its time over the leading backend's, on the models that both have solved.
    spread_seconds : float or None
        `seconds` in the slowest round of the repeats, less that in the fastest.
    held, recovered, unproved : int
        The models whose certificate held as given, was recovered, or is missing.
    median_distance, worst_distance : float or None
        Of its cells' `distance`.
    peak_bytes : int or None
        The most memory that it held on any model.
    """

    solved: int
    success_rates: dict[float, float]
    rank: int
    wrong_claims: int
    seconds: float | None
    translation_seconds: float | None
    check_seconds: float | None
    ratio: float | None
    spread_seconds: float | None
    held: int
    recovered: int
    unproved: int
    median_distance: float | None
    worst_distance: float | None
    peak_bytes: int | None

    @property
    def proved(self) -> int:
        """The models with a proof, held or recovered."""
        return self.held + self.recovered


def shifted_mean(seconds: Sequence[float]) -> float | None:
    if not seconds:
        return None
    return float(SHIFT_SECONDS * np.expm1(np.log1p(np.divide(seconds, SHIFT_SECONDS)).mean()))


def summarise(cells: Sequence[Cell]) -> dict[str, Summary]:
    columns = _grouped(cells, by="backend")
    solved = {name: [cell for cell in own if cell.solved] for name, own in columns.items()}
    times = {name: {c.model: c.seconds for c in own} for name, own in solved.items()}
    runs = {name: {c.model: c.times for c in own} for name, own in solved.items()}
    # The leader has solved most, and among equals in the least time.
    leader = min(times.values(), key=lambda own: (-len(own), shifted_mean([*own.values()]) or 0))
    summaries = {}
    for name, own in columns.items():
        distances = [cell.distance for cell in own if cell.distance is not None]
        rounds = _rounds(runs[name].values())
        summaries[name] = Summary(
            solved=len(solved[name]),
            success_rates={it: sum(c.is_within(it) for c in own) / len(own) for it in ACCURACIES},
            rank=1 + sum(_is_ahead(other, runs[name]) for other in runs.values()),
            wrong_claims=sum(cell.error == np.inf for cell in own),
            seconds=shifted_mean([*times[name].values()]),
            translation_seconds=shifted_mean([c.translation_seconds or 0.0 for c in solved[name]]),
            check_seconds=shifted_mean([c.check_seconds or 0.0 for c in solved[name]]),
            ratio=_ratio(times[name], leader),
            spread_seconds=max(rounds) - min(rounds) if rounds[1:] else None,
            held=sum(cell.outcome == "held" for cell in own),
            recovered=sum(cell.outcome == "recovered" for cell in own),
            unproved=sum(not cell.proved for cell in own),
            median_distance=float(np.median(distances)) if distances else None,
            worst_distance=max(distances, default=None),
            peak_bytes=max((c.peak_bytes for c in own if c.peak_bytes), default=None),
        )
    return summaries


def disagreements(cells: Sequence[Cell]) -> dict[str, str]:
    """The models whose proved answers differ, each with those answers."""
    found = {}
    for model, row in _grouped(cell for cell in cells if cell.status != Status.UNKNOWN).items():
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
    """For Dolan and Moré's profile: each solved model's time over the best, in order.

    A time counts as the best if the two differ by no more than their repeats do.
    """
    ratios: dict[str, list[float]] = {cell.backend: [] for cell in cells}
    for row in _grouped(cell for cell in cells if cell.solved).values():
        times = [max(seconds(cell), SHIFT_SECONDS) for cell in row]
        best = row[times.index(min(times))]
        for cell, time in zip(row, times, strict=True):
            noise = ((cell.spread_seconds or 0.0) + (best.spread_seconds or 0.0)) / 2
            ratios[cell.backend].append(time / min(times) if time > min(times) + noise else 1.0)
    return {name: sorted(own) for name, own in ratios.items()}


def _is_ahead(own: _Runs, other: _Runs) -> bool:
    """By more models solved, or by a lead in time that is larger than the spreads of both."""
    if len(own) != len(other):
        return len(own) > len(other)
    shared = own.keys() & other.keys()
    mine, theirs = (_rounds(runs[model] for model in shared) for runs in (own, other))
    if min(len(mine), len(theirs)) < MIN_REPEATS:
        return False
    lead = np.median(theirs) - np.median(mine)
    return bool(lead > max(np.ptp(mine) + np.ptp(theirs), _MIN_LEAD * np.median(mine)))


def _rounds(times: Iterable[Sequence[float]]) -> list[float]:
    """The mean over the models, for each round of the repeats."""
    return [shifted_mean(each) or 0.0 for each in zip(*times, strict=False)]


def _ratio(own: dict[str, float], leader: dict[str, float]) -> float | None:
    shared = [model for model in own if model in leader]
    mine, best = (shifted_mean([times[model] for model in shared]) for times in (own, leader))
    return mine / best if mine and best else None


def _grouped(cells: Iterable[Cell], by: str = "model") -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(getattr(cell, by), []).append(cell)
    return groups
