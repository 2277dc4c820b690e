"""The fixed form, in which a field is known by its position and so may be blank or hold spaces."""

import re

from psvopt.errors import InputError

# The gaps must be blank, or a long name or number would be cut short unnoticed.
_LAYOUT = re.compile(r" (.{2}) (.{8})  (.{8})  (.{14}) (.{8})  (.{22}) ")
_WIDTH = 72  # the rest of a punched card holds its serial number
_COMMENT_STARTS = (14, 39)


def fixed_fields(line: str) -> list[str]:
    """The fields that are filled, and the first name even when it is blank."""
    for start in _COMMENT_STARTS:
        if line[start : start + 1] == "$":
            line = line[:start]
    match = _LAYOUT.match(line.ljust(_WIDTH))
    if not match:
        raise InputError("the fields are out of line with those of the fixed form above")
    code, name, *rest = (field.strip() for field in match.groups())
    return [*filter(None, [code]), name, *filter(None, rest)]
