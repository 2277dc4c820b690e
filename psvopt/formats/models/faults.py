"""What can be wrong with a model file."""

from collections.abc import Iterator
from contextlib import contextmanager

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import name_of_input
from psvopt.errors import InputError

_FEATURES = {  # by their sections in MPS
    "QCMATRIX": "quadratic constraints",
    "CSECTION": "conic constraints",
    "INDICATORS": "indicator constraints",
    "GENCONS": "general constraints",
    **dict.fromkeys(("SOS", "SETS"), "special ordered sets (SOS)"),
    **dict.fromkeys(("PWLOBJ", "PWLNAM", "PWLCON"), "piecewise-linear functions"),
    **dict.fromkeys(("MODELCUTS", "USERCUTS"), "user cuts"),
}
UNSUPPORTED = {k: f"the file has {it}, which psvopt does not solve" for k, it in _FEATURES.items()}


class LineError(InputError):
    """A fault on one line. The reader adds the name of the file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.cause = cause


class ModelFileWarning(UserWarning):
    """The file was read as most readers would, which may not be what its author meant."""


@contextmanager
def in_file(path: FilePath) -> Iterator[None]:
    """Puts the file's name before the cause of a fault."""
    try:
        yield
    except InputError as error:
        joint = "," if isinstance(error, LineError) else ":"
        raise InputError(f"{name_of_input(path)}{joint} {error}") from None


def quoted(text: str) -> str:
    """Text from a file, cut to a length that suits a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
