"""Names that every LP reader takes as one plain word."""

import re

from psvopt.formats.lp.headings import KEYWORDS

_MOST_LETTERS = 90  # with a suffix, still within the 100 that CBC holds
_BRACKETS = str.maketrans("[]", "()")
_ILLEGAL = re.compile(r"""[^A-Za-z0-9!"#$%&(),.?@_'`{}~]""")
# HiGHS takes the start of "inflow" or "nano" for a number.
_LIKE_A_NUMBER = re.compile(r"[0-9.,]|inf|nan|$", re.IGNORECASE)
_RESERVED = KEYWORDS | {"free", "sos1", "sos2"}


def legal_in_lp(name: str) -> str:
    name = _ILLEGAL.sub("_", name.translate(_BRACKETS))
    if _LIKE_A_NUMBER.match(name) or name.lower() in _RESERVED:
        name = "_" + name
    return name[:_MOST_LETTERS]
