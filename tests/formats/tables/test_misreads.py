"""Files that invite a silent misreading: each is read rightly, or refused."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.table import Table

from psvopt.errors import InputError
from psvopt.formats.tables import read_table, write_rows

X = np.random.default_rng(0).random((12, 3)).round(4)
Y = np.arange(12) % 2


def workbook(rows, table=None, formula_value=None):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if table:
        book.active.add_table(table)
    book.save(stream)
    if formula_value is None:
        return stream.getvalue()
    with zipfile.ZipFile(stream) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            new.writestr(name, part.replace(b"<v />", b"<v>%d</v>" % formula_value))
    return changed.getvalue()


@pytest.mark.parametrize("flag", ["ignore", "categorical"])
def test_a_column_that_is_not_read_as_numbers_does_not_settle_the_decimal_mark(read, flag):
    text = "version;income;y\n1.2;950;0\n1.2;1.200;1\n1.3;2.500;1\n"
    with pytest.raises(InputError, match=r"line 3, column 'income' has '1\.200'.*--decimal"):
        read(text, **{flag: ["version"]})
    assert read(text, decimal=",", **{flag: ["version"]}).X[:, -1].tolist() == [950, 1200, 2500]


@pytest.mark.parametrize(
    "frame",
    [
        pd.concat([pd.DataFrame(X), pd.Series(Y)], axis=1),
        pd.concat([pd.Series(Y), pd.DataFrame(X)], axis=1),
        pd.DataFrame({0: X[:, 0], 1: Y}),
        pd.DataFrame(np.arange(48).reshape(12, 4) % 5),
    ],
)
def test_a_header_of_numbers_is_not_taken_for_a_row(read, frame):
    with pytest.raises(InputError, match="unclear whether that line is a header"):
        read(frame.to_csv(index=False))


def test_a_header_of_numbers_above_row_numbers_is_one(read):
    table = read(pd.concat([pd.DataFrame(X), pd.Series(Y)], axis=1).to_csv())
    assert np.array_equal(table.X, X)


@pytest.mark.parametrize("first", ["0,0,0", "0,1,0", "0,0,1"])
def test_a_first_row_of_small_numbers_is_data_among_its_like(read, first):
    assert len(read(first + "".join(f"\n{i},{i / 2},{i % 2}" for i in range(12))).X) == 13


@pytest.mark.parametrize("place", [0, 1])
def test_a_row_that_starts_like_a_comment_is_not_lost(read, place):
    rows = ["bolt,1,0", "nut,5,1"]
    rows.insert(place, "# 2 nut,4,0")
    text = "\n".join(["item,a,y", *rows])
    with pytest.raises(InputError, match=f"line {place + 2} starts like a comment"):
        read(text)
    assert len(read(text.replace("# 2 nut", '"# 2 nut"')).X) == 3
    assert len(read("a,b,y\n1,1,0\n# 2,4,0\n5,5,1\n").X) == 2


@pytest.mark.parametrize("cell", ["{}kg", "2020-{:02}"])
def test_weights_and_months_are_no_categories(read, cell):
    with pytest.raises(InputError, match="which looks like"):
        read("c,y" + "".join(f"\n{cell.format(i % 6 + 1)},{i % 2}" for i in range(24)))


TREES = [["x", "z", "y"], *([k, k / 4, k % 2] for k in range(1, 9))]


@pytest.mark.parametrize(
    "save_as", [workbook, lambda rows: pd.DataFrame(rows).to_csv(header=False, index=False)]
)
@pytest.mark.parametrize(
    ("place", "row", "kind"),
    [
        (1, ["cm", "kg", None], "units"),
        (1, ["[cm]", None, "class"], "units"),
        (1, ["-", "-", "-"], "units"),
        (1, [36, 9, None], "totals"),
        (9, [36, 9, None], "totals"),
        (9, [36, 9, 4], "totals"),
        (9, [None, 9, "all"], "totals"),
        (9, ["Total", 9, None], "totals"),
        (9, [4.5, 1.125, "Mean"], "totals"),
        (5, ["Subtotal", 2.5, None], "totals"),
    ],
)
def test_a_row_of_units_or_totals_is_named(read, save_as, place, row, kind):
    with pytest.raises(InputError, match=f"(line|row) {place + 1} looks like a row of {kind}"):
        read(save_as([*TREES[:place], row, *TREES[place:]]))


def test_a_row_that_is_no_total_or_is_left_out_is_not_refused(read):
    trees = "".join(f"{x},{z},{y}\n" for x, z, y in TREES)
    assert len(read(trees + "36,9,\n", drop_missing=True).y) == 8
    assert len(read(trees + "36,9,4\n", classes=["0", "1"]).y) == 8
    assert len(read(trees + "36,9,4\n", labels_as_is=True).y) == 9
    assert len(read(trees + "36,8,4\n").y) == len(read(trees + "36,9,1\n").y) == 9


def test_a_formula_needs_a_calculated_value(read):
    rows = [["a", "b", "y"], [1, "=A2*2", 0], [2, "=A3*2", 1]]
    for placeholder in (None, 0):
        content = workbook(rows, formula_value=placeholder)
        with pytest.raises(InputError, match="row 2, column 'b' has the formula"):
            read(content)
        assert read(content, ignore=["b"]).X.tolist() == [[1], [2]]
    assert read(workbook(rows, formula_value=7)).X.tolist() == [[1, 7], [2, 7]]


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#NAME?"])
def test_an_error_cell_is_missing(read, error):
    rows = [["x", "y"], [1, "a"], [2, error], [error, "b"], [4, "b"]]
    with pytest.raises(InputError, match=r"cell B3 .*: a missing value"):
        read(workbook(rows))
    for content in (workbook(rows), "".join(f"{x},{y}\n" for x, y in rows)):
        assert read(content, drop_missing=True, missing=["-9"]).X.tolist() == [[1], [4]]


def test_the_main_part_of_a_workbook_may_have_any_name(read):
    content = io.BytesIO(workbook([["x", "y"], [1, "a"], [2, "b"]]))
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"workbook.xml", b"book2.xml")
            new.writestr(name.replace("workbook.xml", "book2.xml"), part)
    assert read(changed.getvalue()).X.tolist() == [[1], [2]]


def test_the_totals_of_a_table_are_no_row(read):
    rows = [["a", "y"], [1, 0], [2, 1], [3, 1]]
    table = read(workbook(rows, Table(displayName="t", ref="A1:B4", totalsRowCount=1)))
    assert table.X.tolist() == [[1], [2]]
    assert "the totals in sheet row 4 skipped" in table.describe()


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".arff", ".parquet"])
@pytest.mark.parametrize("names", [list("abcy"), range(4)])
def test_row_numbers_stay_no_feature_through_a_conversion(read, tmp_path, suffix, names):
    table = read(pd.DataFrame(np.column_stack([X, Y]), columns=names).to_csv())
    write_rows(table.source, [1, 2, 5, 8], tmp_path / f"kept{suffix}")
    assert np.array_equal(read_table(tmp_path / f"kept{suffix}").X, X[[1, 2, 5, 8]])
