"""What a comparison of methods returns."""

from collections.abc import Iterator
from dataclasses import dataclass

from psvopt._base.text import printable
from psvopt.compare.listings import Listing, number


@dataclass(frozen=True)
class Trial:
    """One training set of a `MethodComparison`. A refused method has a `note` and no figures.

    Attributes
    ----------
    name : str
        A method, ``all rows``, ``support vectors``, or ``random as`` and a method.
    kept : int or None
        The rows trained on, made-up ones included.
    svs_lost, psvs_lost : int or None
        How many support vectors and PSVs of all rows it lacks.
    test_error : float or None
        The share of test rows that its SVM gets wrong.
    seconds : float or None
        For choosing the rows and training on them.
    lossless : bool
        Whether the rows are proved to give the same hard-margin SVM.
    note : str
        The method's remarks, or why it refused.

    Examples
    --------
    >>> X = np.arange(40.0)[:, None]
    >>> psvopt.compare_methods(X, X[:, 0] > 19, "psv")["all rows"].kept
    30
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
    """What `compare_methods` returns. Iterate over its trials, or look one up by its name.

    Attributes
    ----------
    trials : tuple of Trial
        One for each training set.
    n_train, n_test : int
        The numbers of training and of test rows.
    n_svs : int
        The number of support vectors of all training rows.
    n_psvs : int or None
        The number of their PSVs, if those could be proved.

    Examples
    --------
    >>> X = np.arange(40.0)[:, None]
    >>> [trial.name for trial in psvopt.compare_methods(X, X[:, 0] > 19, "psv")]
    ['all rows', 'support vectors', 'psv', 'random as psv']
    """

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
            *Listing(list(map(_row, self.trials)), range(1, 6)).aligned(),
            *self._notes(),
        ]
        return "\n".join(map(printable, lines))

    def _notes(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for trial in self.trials:
            if trial.note:
                names.setdefault(trial.note, []).append(trial.name)
        return [line for note, who in names.items() for line in ("", f"{', '.join(who)}: {note}")]


def _row(trial: Trial) -> dict[str, str]:
    return {
        "training set": trial.name,
        "rows": number(trial.kept, ",.0f"),
        "SVs lost": number(trial.svs_lost, ",.0f"),
        "PSVs lost": number(trial.psvs_lost, ",.0f"),
        "test error": number(trial.test_error, ".2%"),
        "seconds": number(trial.seconds, ",.3f"),
        "lossless": "yes" if trial.lossless else "",
    }
