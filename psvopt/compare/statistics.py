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
FEWEST_REPEATS = 3  # from which the noise can be judged
_LEAST_LEAD = 0.1  # two processes that do the same work can differ steadily by nearly as much
_AGREEMENT = 1e-6

_Runs = dict[str, tuple[float, ...]]  # the times of one backend's runs, by the model proved


@dataclass(frozen=True)
class Summary:
    """One backend's record. The times are shifted geometric means over its proved answers.

    Attributes
    ----------
    held, recovered, unproved : int
        The models whose proof held as given, was recovered, or is missing.
    wrong_claims : int
        The claimed statuses that a proof contradicts.
    seconds, check_seconds : float or None
        The time in the solver, and in psvopt's own work.
    ratio : float or None
        Its time over the leading backend's, on the models that both have proved.
    spread_seconds : float or None
        `seconds` in the slowest round of the repeats, less that in the fastest.
    rank : int or None
        By proofs, and then by time. Backends that noise cannot tell apart share a rank.
    median_distance, worst_distance : float or None
        How far its raw answers were from proofs.
    peak_bytes : int or None
        The most memory that it held on any model.
    """

    held: int
    recovered: int
    unproved: int
    wrong_claims: int
    seconds: float | None
    check_seconds: float | None
    ratio: float | None
    spread_seconds: float | None = None
    rank: int | None = None
    median_distance: float | None = None
    worst_distance: float | None = None
    peak_bytes: int | None = None

    @property
    def proved(self) -> int:
        """The models with a proof, held or recovered."""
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
    runs = {name: {c.model: c.times for c in own if c.proved} for name, own in columns.items()}
    summaries = {}
    for name, own in columns.items():
        outcomes = Counter(cell.outcome for cell in own)
        claims = [(c.model, c.claim) for c in own if c.claim != Status.UNKNOWN]
        distances = [cell.distance for cell in own if cell.distance is not None]
        rounds = _rounds(runs[name].values())
        summaries[name] = Summary(
            held=outcomes["held"],
            recovered=outcomes["recovered"],
            unproved=len(own) - len(times[name]),
            wrong_claims=sum(claim[0] in settled and claim not in proved for claim in claims),
            seconds=shifted_mean([*times[name].values()]),
            check_seconds=shifted_mean([c.check_seconds or 0.0 for c in own if c.proved]),
            ratio=_ratio(times[name], leader),
            spread_seconds=max(rounds) - min(rounds) if rounds[1:] else None,
            rank=1 + sum(_is_ahead(other, runs[name]) for other in runs.values()),
            median_distance=float(np.median(distances)) if distances else None,
            worst_distance=max(distances, default=None),
            peak_bytes=max((c.peak_bytes for c in own if c.peak_bytes), default=None),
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
    """For Dolan and Moré's profile: each proved time over the best on its model, in order.

    A time counts as the best if the two differ by no more than their repeats do.
    """
    ratios: dict[str, list[float]] = {cell.backend: [] for cell in cells}
    for row in _proved_by_model(cells).values():
        times = [max(seconds(cell), SHIFT_SECONDS) for cell in row]
        best = row[times.index(min(times))]
        for cell, time in zip(row, times, strict=True):
            noise = ((cell.spread_seconds or 0.0) + (best.spread_seconds or 0.0)) / 2
            ratios[cell.backend].append(time / min(times) if time > min(times) + noise else 1.0)
    return {name: sorted(own) for name, own in ratios.items()}


def _is_ahead(own: _Runs, other: _Runs) -> bool:
    """By more proofs, or by a lead in time that is larger than the spreads of both."""
    if len(own) != len(other):
        return len(own) > len(other)
    shared = own.keys() & other.keys()
    mine, theirs = (_rounds(runs[model] for model in shared) for runs in (own, other))
    if min(len(mine), len(theirs)) < FEWEST_REPEATS:
        return False
    lead = np.median(theirs) - np.median(mine)
    return bool(lead > max(np.ptp(mine) + np.ptp(theirs), _LEAST_LEAD * np.median(mine)))


def _rounds(times: Iterable[Sequence[float]]) -> list[float]:
    """The mean over the models, for each round of the repeats."""
    return [shifted_mean(each) or 0.0 for each in zip(*times, strict=False)]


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
