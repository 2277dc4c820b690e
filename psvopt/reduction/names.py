"""The names of the methods, and what each one promises."""

METHODS = ("psv", "minimal", "hull", "psvh", "ka", "km", "relabel", "working-set", "aggregate")
PROVED_METHODS = ("psv", "minimal", "hull")  # for the hard margin, with a proof for every drop
SOFT_MARGIN_METHODS = ("aggregate", "working-set")  # exact for a given C
RATIONAL_METHODS = (*PROVED_METHODS, "aggregate", "auto")  # those that take ``exact=True``


def promise_of(method: str, lossless: bool) -> str:
    """One sentence, for a method that has none of its own."""
    if lossless:
        return "The hard-margin SVM is the same on the kept rows, whatever rows come later."
    if method == "working-set":
        return (
            "The kept rows give the soft-margin SVM of all rows for this C and kernel, but not "
            "once other rows come."
        )
    if method in PROVED_METHODS:
        return "The drops are proved only for a nearby kernel."
    return f"The method {method} is a heuristic, and no drop is proved."
