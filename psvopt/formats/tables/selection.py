"""What the user asks of a data file."""

from collections.abc import Sequence
from dataclasses import dataclass

FORMATS = ("csv", "tsv", "whitespace", "libsvm", "arff", "parquet", "npz", "xlsx")


@dataclass(frozen=True)
class Selection:
    """The columns and rows to use, and the answers to what a file leaves open.

    Each field stands for the flag of the same name. Columns are given by name or by number.
    """

    label: str | None = None
    features: Sequence[str] | None = None
    classes: Sequence[str] | None = None
    drop_missing: bool = False
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] | None = None
    merge_labels: bool = False
    labels_as_is: bool = False
    format: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    weight: str | None = None
    task: str = "classify"
    fill_missing: bool = False  # a feature's gaps are read as NaN, for the caller to fill
    precomputed: bool = False  # --kernel precomputed


AUTOMATIC = Selection()
