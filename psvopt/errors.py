"""The errors that every part may raise."""


class InputError(ValueError):
    """Bad input. The message names the cause and where it lies."""


class BackendError(InputError):
    """A backend is unknown, is not installed, or cannot take this problem."""


class UnprovedError(RuntimeError):
    """An answer was asked for that has no proof."""
