"""The flags that set the SVM and the methods' own parameters."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from typing import Any

_SHAPE = ("gamma", "degree", "coef0")
_NAMES = ("kernel", "C", *_SHAPE, "class_weight", "rho", "theta", "k", "sample_size")


def add_svm_options(
    parser: ArgumentParser, kernels: str, ranges: bool = False
) -> Callable[..., object]:
    """Returns what adds a further flag to the group."""
    add = parser.add_argument_group("the SVM", "As in scikit-learn's SVC.").add_argument
    add("--kernel", metavar="K", help=kernels)
    penalty = "the penalty on slack, for a soft margin (default: 1)"
    if ranges:
        add("-C", "--C", type=_number_or_range, help=f"{penalty}; aggregate also takes LOW:HIGH")
    else:
        add("-C", "--C", type=float, help=penalty)
    add("--gamma", type=_number_or_word, metavar="G", help="a number, auto or scale (default)")
    add("--degree", type=int, metavar="N", help="of the poly kernel (default: 3)")
    add("--coef0", type=float, metavar="X", help="of the poly and sigmoid kernels (default: 0)")
    return add


def add_method_options(parser: ArgumentParser, ranges: bool = False) -> None:
    add = add_svm_options(parser, "linear (default), poly, rbf or precomputed", ranges)
    add("--class-weight", choices=("balanced",), help="weigh each class alike")
    add = parser.add_argument_group("a method's own parameters").add_argument
    add("--rho", type=float, metavar="X", help="ka: the inner ball's share (default: 0.5)")
    add("--theta", type=float, metavar="DEGREES", help="ka: the cone's angle (default: 0)")
    add("-k", "--k", type=int, metavar="N", help="km: the number of clusters (default: 10)")
    add("--sample-size", type=int, metavar="N", help="relabel: rows to sample (default: 5000)")


def method_options_from(args: Namespace) -> dict[str, Any]:
    """Those that were given, as `reduce` takes them."""
    return given_among(args, _NAMES)


def given_among(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _number_or_range(text: str) -> float | tuple[float, float]:
    """A comma will not do between the two, since it may be a decimal mark."""
    low, colon, high = text.partition(":")
    try:
        return (float(low), float(high)) if colon else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor a range, as 0.01:100") from None


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
