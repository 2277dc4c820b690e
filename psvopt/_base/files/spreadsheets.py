"""Writing CSV so that a spreadsheet takes no text for a formula."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO

# Apostrophes are skipped, so that text which already has one gets another and can be restored.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@\uff0d\uff0b\uff1d\uff20])")
_HARMLESS = re.compile(r"'*\s*[-+](?:[\d.,]*(?:[eE][-+]?\d+)?|inf|infinity|nan)\s*", re.IGNORECASE)


def guarded(text: str) -> str:
    """With an apostrophe in front if it starts like a formula. A number or a lone sign does not."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """The text that `guarded` made this cell of."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def write_csv(stream: IO[bytes], rows: Iterable[Iterable[object]], delimiter: str = ",") -> None:
    """Write UTF-8, with all text `guarded`. None is an empty cell."""
    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=delimiter, lineterminator="\n")
    writer.writerows([guarded(it) if isinstance(it, str) else it for it in row] for row in rows)
