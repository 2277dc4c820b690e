"""The names of the methods, and what each one promises."""

from typing import Any

METHODS = ("psv", "minimal", "hull", "psvh", "ka", "km", "relabel", "working-set", "aggregate")
PROVED_METHODS = ("psv", "minimal", "hull")  # for the hard margin, with a proof for every drop
SOFT_MARGIN_METHODS = ("aggregate", "working-set")  # exact for a given C
RATIONAL_METHODS = (*PROVED_METHODS, "aggregate", "auto")  # those that take ``exact=True``
ORDER_FREE_METHODS = ("psv", "minimal")  # they keep the rows of one batch, however it is cut


def promise_of(method: str, lossless: bool, svm_params: dict[str, Any]) -> str:
    """One sentence, with the numbers that training on the kept rows would work out differently."""
    given = {name: it for name, it in svm_params.items() if it is not None and not callable(it)}
    svm = ", ".join(f"{name}={it!r}" for name, it in given.items())
    if method == "working-set":
        return (
            f"The kept rows give the soft-margin SVM of all rows for {svm}, but not once other "
            "rows come."
        )
    scope = f" for {svm}" if given.keys() & {"gamma", "class_weight"} else ""
    if lossless:
        return f"The hard-margin SVM is the same on the kept rows{scope}, whatever rows come later."
    if method in PROVED_METHODS:
        return "The drops are proved only for a nearby kernel."
    return f"The method {method} is a heuristic, and no drop is proved{scope}."
