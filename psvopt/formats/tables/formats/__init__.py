"""One file for each format, and the choice between them."""

import re
import zipfile
from collections.abc import Sequence

from psvopt._base.files.compression import format_suffix
from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.formats.tables.formats.arff import ArffGrid
from psvopt.formats.tables.formats.delimited import DelimitedGrid
from psvopt.formats.tables.formats.libsvm import SPACED_COLON, LibsvmGrid
from psvopt.formats.tables.formats.npz import NpzGrid
from psvopt.formats.tables.formats.parquet import ParquetGrid
from psvopt.formats.tables.formats.text import Text, is_row
from psvopt.formats.tables.formats.xlsx import XlsxGrid
from psvopt.formats.tables.grid import Grid
from psvopt.formats.tables.selection import FORMATS, Selection

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
    ".arff": "arff",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".npz": "npz",
    ".xlsx": "xlsx",
}
_LIBSVM_LINE = re.compile(r"([^\s,;]+|[\d,]+)\s+(qid|\d+):[^\s:]*(\s+\d+:|\s*#|$)")
_FOREIGN = {
    b"MATLAB": "a MATLAB file",
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    b"\x93NUMPY": "an .npy file",
    b"\x89HDF": "an HDF5 file",
    b"ARROW1": "a Feather file",
    b"%PDF-": "a PDF file",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
}


def open_grid(
    file: InputFile, selection: Selection, known: Sequence[str] = (), room: int = 0
) -> Grid:
    """Open a file as what its content shows it to be. A header may have the `known` names.

    Where the columns show only in all rows, those are held in `room` bytes.
    """
    if selection.format not in (None, *FORMATS):
        raise InputError(f"--format {selection.format}: choose from {', '.join(FORMATS)}")
    chosen = selection.format or _binary_format(file)
    if chosen == "parquet":
        return ParquetGrid(file)
    if chosen == "npz":
        return NpzGrid(file)
    if chosen == "xlsx":
        return XlsxGrid(file, selection, known)
    text = Text(file, selection.encoding)
    if not chosen and not selection.delimiter:
        chosen = _text_format(text)
    if chosen == "arff":
        return ArffGrid(text)
    if chosen == "libsvm":
        return LibsvmGrid(text, selection.precomputed, room)
    return DelimitedGrid(text, selection, known)


def _binary_format(file: InputFile) -> str | None:
    start = file.read(8)
    for signature, kind in _FOREIGN.items():
        if start.startswith(signature) and (signature != b"MATLAB" or b"\0" in file.read(256)):
            raise InputError(f"this is {kind}. The formats are {', '.join(FORMATS)}")
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    if not start.startswith(b"PK\x03\x04"):
        return None
    try:
        members = file.archive_members()
    except zipfile.BadZipFile:
        raise InputError("the archive is damaged or cut short") from None
    if "[Content_Types].xml" in members:
        return "xlsx"
    if all(name.endswith(".npy") for name in members):
        return "npz"
    raise InputError("this zip archive is neither .xlsx nor .npz. Unpack it, or save it as CSV")


def _text_format(text: Text) -> str | None:
    lines = [line.strip() for _, line in text.sample() if is_row(line)]
    if lines and re.match(r"@(relation|attribute)\s", lines[0], re.IGNORECASE):
        return "arff"
    if lines and re.match(r'\{\s*"|\[\s*[\[{]|[\[{]$|<[?!]|<html', lines[0]):
        raise InputError(f"this looks like JSON or markup. The formats are {', '.join(FORMATS)}")
    sparse = sum(bool(_LIBSVM_LINE.match(re.sub(SPACED_COLON, ":", line[:200]))) for line in lines)
    others = sum(len(line.split()) > 1 or "," in line for line in lines) - sparse
    named = SUFFIXES.get(format_suffix(text.file.path)) == "libsvm"
    return "libsvm" if sparse > others or (named and sparse) else None
