import gzip
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from psvopt.errors import InputError
from psvopt.formats.tables import read_table, write_rows
from psvopt.formats.tables.formats import libsvm
from psvopt.formats.tables.reading import open_table
from psvopt.formats.tables.table import table_of

ARFF = """% trees
@RELATION trees
@attribute 'trunk width' REAL
@attribute soil{clay, 'dry, sand'}
@attribute kind {oak,elm}

@data
"""


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def xlsx(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def test_libsvm_with_comments_queries_and_empty_rows(read, small_blocks):
    table = read("# top\n+1 qid:7 3:0.5 1:2 # note\n\n-1\n-1\t2:+4e1 \r\n1 5:1\n")
    assert table.X.tolist() == [[2, 0, 0.5, 0, 0], [0] * 5, [0, 40, 0, 0, 0], [0, 0, 0, 0, 1]]
    assert table.y.tolist() == [1, -1, -1, 1]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_from_scikit_learn(read, zero_based):
    X, stream = [[1.5, 0, 2], [0, -3, 0]], io.BytesIO()
    dump_svmlight_file(X, [0, 1], stream, zero_based=zero_based, comment="made up")
    assert read(stream.getvalue()).X.tolist() == X


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_is_parsed_once_and_a_stream_has_the_same_rows(save, monkeypatch, first):
    path, parsed, entries = save(f"1 {first}:2 4:0\n-1 2:3\n"), [], libsvm._entries
    monkeypatch.setattr(libsvm, "_entries", lambda it: parsed.append(len(it)) or entries(it))
    whole = read_table(path).X.tolist()
    assert parsed == [2]
    assert whole == [[[2, 0, 0, 0, 0], [0, 0, 3, 0, 0]], [[2, 0, 0, 0], [0, 3, 0, 0]]][first]
    assert table_of(open_table(path, is_part=True)).X.tolist() == whole


def test_libsvm_features_go_by_their_index(read):
    assert read("1 1:5 2:6 3:7\n0 2:8\n", features=["3", "2"]).X.tolist() == [[7, 6], [0, 8]]


@pytest.mark.parametrize("colon", [": ", " : ", ":\t", " :"])
def test_libsvm_with_spaces_at_its_colons(read, colon):
    table = read("+1 1:.5 2:1\n-1 1:4 2:-2\n".replace(":", colon))
    assert (table.X.tolist(), table.y.tolist()) == ([[0.5, 1], [4, -2]], [1, -1])
    assert read(f"+1 1{colon}.5\n-1 1{colon}4\n").X.tolist() == [[0.5], [4]]


@pytest.mark.parametrize(
    "row",
    [
        "2 'dry, sand' elm",
        "2\t'dry, sand'\t'elm' % it's a {note}, 100%",
        "2, 'dry, sand' elm%",
        "{0 2 1 'dry, sand' 2 elm} % {3}",
    ],
)
def test_arff_rows_as_weka_takes_them(read, row):
    table = read(ARFF.replace("{oak,elm}", "{oak elm} % {two}") + f"1 clay oak % one\n{row}\n")
    assert (table.X.tolist(), table.y.tolist()) == ([[1, 1, 0], [2, 0, 1]], ["oak", "elm"])


@pytest.mark.parametrize("values", [["1.1", "1.10", "2"], ["1", "1.0"], ["A", "a"]])
def test_the_values_that_a_file_declares_are_distinct_classes(read, values):
    rows = "".join(f"{k},{value}\n" for k, value in enumerate(values))
    text = f"@attribute x real\n@attribute y {{{','.join(values)}}}\n@data\n{rows}"
    assert read(text).y.tolist() == values
    assert read(text, classes=[values[1]]).rows.tolist() == [1]


def test_labels_of_equal_value_are_not_joined_in_silence(read):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": ["1.1", "1.10", "2"]})
    text = frame.to_csv(index=False)
    assert "the labels 1.1 and 1.10 taken for one class" in read(text).describe()
    for table in (
        read(text, labels_as_is=True),
        read(frame.astype({"y": "category"}).to_parquet()),
    ):
        assert table.y.tolist() == ["1.1", "1.10", "2"]


def test_arff_question_mark_in_quotes_is_text(read, small_blocks):
    top = "@attribute x real\n@attribute s string\n@attribute y {'?',b}\n@data\n"
    table = read(top + "1,'?','?'\n2,?,b\n3,u,?\n'?',u,b\n5,u,b\n", drop_missing=True)
    assert table.feature_names == ["x", "s=?", "s=u"]
    assert (table.X.tolist(), table.y.tolist()) == ([[1, 1, 0], [5, 0, 1]], ["?", "b"])


def test_arff_with_quotes_comments_and_sparse_rows(read, small_blocks):
    rows = "1.5, clay, oak\n% gap\n2,'dry, sand',\"elm\" % note\n{0 3, 2 elm}\n{}\n?,clay,oak\n"
    table = read(ARFF + rows, drop_missing=True)
    assert table.feature_names == ["trunk width", "soil=clay", "soil=dry, sand"]
    assert table.X.tolist() == [[1.5, 1, 0], [2, 0, 1], [3, 1, 0], [0, 1, 0]]
    assert table.y.tolist() == ["oak", "elm", "elm", "oak"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_from_pandas_leaves_out_the_index(read, pack):
    frame = pd.DataFrame({"a": [0.1, None, 3], "b": [1, 2, 2**60], "y": list("uvu")})
    frame["c"] = pd.Categorical(["7", "8", "8"])
    table = read(pack(frame.set_axis([9, 4, 6]).to_parquet()), label="y", drop_missing=True)
    assert table.X.tolist() == [[0.1, 1, 1, 0], [3, 2.0**60, 0, 1]]
    assert table.rows.tolist() == [0, 2]


@pytest.mark.parametrize(
    "content",
    [
        npz(X=[[1, 2], [3, 4]], y=[0.0, 1.0]),
        npz(y=[[0], [1]], x=np.array([[1, 2], [3, 4]], ">f4"), weights=[5, 6]),
        npz(arr_0=[[1, 2], [3, 4]], arr_1=[0, 1]),
        npz(table=[[1, 2, 0], [3, 4, 1]]),
        npz(label=[0, 1], a=[1, 3], b=[2, 4]),
    ],
    ids=["X and y", "further arrays", "no names", "one matrix", "columns"],
)
def test_npz_layouts(read, content):
    table = read(content)
    assert (table.X.tolist(), table.y.tolist()) == ([[1, 2], [3, 4]], [0, 1])


def test_xlsx_with_a_title_a_margin_and_numbers_as_text(read):
    rows = [["Trees"], [], [None, "a", "b", "y"], [None, 1.5, "2,5", "u"], [], [None, 3, 4, "v"]]
    table = read(xlsx(notes=[["Read me"]], trees=rows))
    assert (table.X.tolist(), table.feature_names) == ([[1.5, 2.5], [3, 4]], ["a", "b"])


def test_xlsx_with_two_tables_needs_a_choice(read):
    content = xlsx(train=[[1, 0], [2, 1]], test=[[3, 0], [4, 1]])
    with pytest.raises(InputError, match=r"train, test.*--sheet"):
        read(content)
    assert read(content, sheet="Test").X.tolist() == [[3], [4]]


def test_xlsx_beside_a_chart_and_a_far_note(read):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(train=[[1, 0], [2, 1]])))
    book["Sheet"]["ZZ50000"] = "a note"
    book.create_chartsheet("chart", 0).add_chart(openpyxl.chart.BarChart())
    book.save(stream := io.BytesIO())
    for sheet in (None, "1"):
        assert read(stream.getvalue(), sheet=sheet).X.tolist() == [[1], [2]]


def test_only_writing_a_workbook_needs_openpyxl(read, monkeypatch, tmp_path):
    content = xlsx(train=[[1, 0], [2, 1]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    table = read(content)
    assert table.X.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="openpyxl is needed"):
        write_rows(table.source, [0], tmp_path / "kept.xlsx")


BROKEN = {
    "line 3 has '2', which is not index:value": "1 1:1\n0 1:2\n1 1:3 2\n",
    "line 2 has 'x', which is not a number": "1 1:1\n0 1:x\n",
    "line 2 has '1:3', whose index occurs twice": "1 1:1\n0 1:2 1:3\n",
    "line 3 has '1:2', where a single label belongs": "1 1:1\n0 1:1\n1:2 2:3\n",
    "line 1 has '1,2', where a single label": "1,2 1:1\n0 1:1\n",
    "line 2, column '1' has 'nan'": "1 1:1\n0 1:nan\n",
    "line 8, column 'soil' has 'mud', which the header does not": ARFF + "1,mud,oak\n",
    "label 'fir', which the header does not": ARFF + "1,clay,fir\n",
    "line 8 is too short": ARFF + "1,clay\n",
    "line 8 has an instance weight": ARFF + "1,clay,oak,{2}\n",
    "line 8 has index 3": ARFF + "{3 1}\n",
    "line 8 opens a quote": ARFF + "1,'clay,oak\n",
    "no @data line": ARFF.replace("@data", ""),
    "no array y has a label for each row": npz(X=np.ones((3, 2)), y=[0, 1]),
    "astype": npz(X=np.ones((2, 2)), y=np.array(["a", "b"], object)),
    "row 1, column 'X0' has 'inf'": npz(X=[[1], [np.inf]], y=[0, 1]),
    "damaged": npz(X=[[1]], y=[1])[:-30],
    "no readable Parquet": pd.DataFrame({"a": [1], "y": [1]}).to_parquet()[:-9],
    "neither numbers nor text": pd.DataFrame({"a": [[1, 2]], "y": [1]}).to_parquet(),
    "sheet row 3, column 'a' has the formula '=A2', which was never calculated": xlsx(
        s=[["a", "y"], [1, "u"], ["=A2", "v"]]
    ),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused(read, message):
    with pytest.raises(InputError, match=message):
        read(BROKEN[message])


STAMPS = np.array([1_700_000_000_123_456_000, 1_700_000_000_123_456_001])


@pytest.mark.parametrize(
    "content_of",
    [
        lambda a, b: f"t,y\n{a},p\n{b},q\n",
        lambda a, b: f"1 1:{a}\n2 1:{b}\n",
        lambda a, b: pd.DataFrame({"t": [a, b], "y": [1, 2]}).to_parquet(),
        lambda a, b: npz(t=[a, b], y=[1, 2]),
        lambda a, b: npz(X=[[a], [b]], y=[1, 2]),
    ],
)
def test_a_whole_number_is_never_rounded(read, content_of):
    with pytest.raises(InputError, match=f"{STAMPS[1]}.*which a float cannot hold"):
        read(content_of(2**60, STAMPS[1]))
    assert read(content_of(2**60, -(2**62))).X.tolist() == [[2**60], [-(2**62)]]


def test_large_numbers_as_floats_print_are_read(read):
    table = read(f"t,y\n{STAMPS[0]},p\n1.000000000000000123e+30,q\n")
    assert table.X.tolist() == [[1.700000000123456e18], [1.000000000000000123e30]]


def test_npz_with_records_or_a_row_of_labels(read):
    records = np.array([(1.5, "a"), (2.5, "b")], [("width", float), ("kind", "U1")])
    for content in (npz(table=records), npz(X=[[1.5], [2.5]], y=[["a", "b"]])):
        table = read(content)
        assert (table.X.tolist(), table.y.tolist()) == ([[1.5], [2.5]], ["a", "b"])


def test_parquet_with_decimal_commas_as_text(read):
    content = pd.DataFrame({"x": ["0,5", "1,25"], "y": [1, 2]}).to_parquet()
    with pytest.raises(InputError, match="--decimal"):
        read(content)
    assert read(content, decimal=",").X.tolist() == [[0.5], [1.25]]
