"""What a comparison of methods returns."""

from collections.abc import Iterator
from dataclasses import dataclass

from psvopt._base.text import printable
from psvopt.compare.listings import Listing, aligned

_HEADINGS = ("training set", "rows", "SVs lost", "PSVs lost", "test error", "seconds", "lossless")


@dataclass(frozen=True)
class Trial:
    """One training set. A method that was refused has a `note` and no figures.

    `kept` counts made-up rows too. `seconds` is for choosing the rows and training on them.
    """

    name: str
    kept: int | None = None
    svs_lost: int | None = None
    psvs_lost: int | None = None
    test_error: float | None = None
    seconds: float | None = None
    lossless: bool = False
    note: str = ""


@dataclass(frozen=True, repr=False)
class MethodComparison:
    """Its trials can be looked up by name. `n_psvs` is None unless the PSVs could be proved."""

    trials: tuple[Trial, ...]
    n_train: int
    n_test: int
    n_svs: int
    n_psvs: int | None

    def __iter__(self) -> Iterator[Trial]:
        return iter(self.trials)

    def __getitem__(self, name: str) -> Trial:
        return {trial.name: trial for trial in self.trials}[name]

    def __repr__(self) -> str:
        psvs = "no PSVs are defined" if self.n_psvs is None else f"{self.n_psvs:,} PSVs"
        lines = [
            f"{self.n_train:,} training rows ({self.n_svs:,} support vectors, {psvs}) "
            f"and {self.n_test:,} test rows.",
            "",
            *aligned(Listing(_HEADINGS, list(map(_cells, self.trials)), range(1, 6))),
            *self._notes(),
        ]
        return "\n".join(map(printable, lines))

    def _notes(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for trial in self.trials:
            if trial.note:
                names.setdefault(trial.note, []).append(trial.name)
        return [line for note, who in names.items() for line in ("", f"{', '.join(who)}: {note}")]


def _cells(trial: Trial) -> tuple[str, ...]:
    figures = trial.kept, trial.svs_lost, trial.psvs_lost, trial.test_error, trial.seconds
    forms = ",", ",", ",", ".2%", ",.3f"
    shown = ("-" if v is None else format(v, form) for v, form in zip(figures, forms, strict=True))
    return trial.name, *shown, "yes" if trial.lossless else ""
