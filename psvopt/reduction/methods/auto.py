"""The method `auto`: `psv` if the rows allow it, and else a method that is exact for one C."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from psvopt.errors import InputError, UnprovedError
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings

_T = TypeVar("_T")


def first_that_serves(settings: Settings, attempt: Callable[[Settings], _T]) -> _T:
    """`attempt`, with the method that was named or with each that `auto` stands for."""
    if settings.method != "auto":
        return attempt(settings)
    # With any other kernel, psv keeps every row or is not lossless.
    if settings.C is None and settings.kernel in ("linear", "poly"):
        # Rows too wide for psv are bad input to it alone. Any other fault is met again below.
        with suppress(NotSeparableError, UnprovedError, InputError):
            return attempt(replace(settings, method="psv"))
    return attempt(replace(settings, method=soft_margin_method(settings)))


def soft_margin_method(settings: Settings) -> str:
    if settings.kernel == "linear":
        return "aggregate"
    if settings.exact:
        raise InputError(
            "with this kernel auto takes the method working-set here, which trains in floats: do "
            "without exact, or name the method psv for the hard margin"
        )
    return "working-set"


@contextmanager
def advising(call: str, settings: Settings, *arguments: str) -> Iterator[None]:
    """End a "not separable" message with `call` again, and with what defines the user's SVM."""
    try:
        yield
    except NotSeparableError as error:
        shown = [*arguments, 'method="auto"']
        for name in ("kernel", "C", "gamma", "degree", "coef0", "class_weight"):
            if (value := getattr(settings, name)) != getattr(Settings, name):
                shown.append(f"{name}={name if callable(value) else repr(value)}")
        advice = f"use the soft margin: psvopt.{call}({', '.join(shown)})"
        raise error._restated(_advice=advice) from None
