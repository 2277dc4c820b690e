import io

import numpy as np
import pandas as pd
import pytest

from psvopt.errors import InputError
from psvopt.formats.tables import Selection, read_table, write_rows
from psvopt.formats.tables.matching import Schema, open_matching
from psvopt.formats.tables.table import parts_of
from psvopt.formats.tables.writing import write_predictions

TRAINING = "x,soil,z,y\n1.5,clay,7,oak\n2.5,sand,8,elm\n"
BARE = "9,1.5,7,oak\n8,2.5,8,elm\n"


@pytest.fixture
def match(read, save):
    def match(training, content, trained_with=None, **flags):
        table = read(training, **trained_with or {})
        schema, classes = Schema.of(table.source), table.source.labels.classes.tolist()
        source, doubts = open_matching(save(content, "new"), Selection(**flags), schema, classes)
        (part,) = parts_of(source)
        return part.X.tolist(), part.codes.tolist(), doubts

    return match


@pytest.mark.parametrize(
    ("content", "flags", "codes"),
    [
        ("y,z,more,soil,x\nelm,4,u,sand,3\n", {}, [0]),
        ("Z;SOIL;X;Y\n4,0;Sand ;3;OAK\n", {}, [1]),
        ("z,soil,x\n4,sand,3\n", {}, [-1]),
        ("z,soil,x,y\n4,sand,3,\n", {}, [-1]),
        ("z,soil,x,kind\n4,sand,3,oak\n", {"label": "kind"}, [1]),
        ("c,b,a,y\n4,sand,3,oak\n", {"features": ["a", "b", "c"]}, [1]),
        ("z,soil,x\n4,sand,3\n", {"features": ["z", "soil", "x"]}, [-1]),
        ("3,sand,4,oak\n", {}, [1]),
        ("3,sand,4\n", {}, [-1]),
        ("2,3,sand,4,oak\n", {"weight": "0"}, [1]),
        ("1:3 3:1 4:4\n", {}, [-1]),
    ],
)
def test_the_models_features_are_found(match, content, flags, codes):
    assert match(TRAINING, content, **flags) == ([[3, 0, 1, 4]], codes, [])


@pytest.mark.parametrize(
    ("training", "content", "message"),
    [
        (TRAINING, "x,soil,y\n3,sand,oak\n", "these names: z. The file has x, soil, y"),
        (TRAINING, "x,soil,z,z\n3,sand,4,5\n", "these names: z"),
        ("x,y\n1,a\n5,b\n", "x\n0,5\n7,5\n", "may be a broken header"),
        (TRAINING, "3,4\n", "2 of them do not show"),
        (TRAINING, "x,soil,z\n3,,4\n", "line 2, column 'soil' is empty"),
        (TRAINING, "x,soil,z\nlow,sand,4\n", "line 2, column 'x' has 'low'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(match, training, content, message):
    with pytest.raises(InputError, match=message):
        match(training, content)


SPECTRA = "400,500,600,class\n" + "1.5,2.5,3.5,oak\n4.5,5.5,6.5,elm\n" * 4


@pytest.mark.parametrize(
    "content",
    [
        "600,500,400\n3,2,1\n",
        "600.0,400.0,500.0\n3,1,2\n",
        "Spectra\n600;500;400\n3,0;2;1\n",
        "700,600,500,400\n9,3,2,1\n",
        "600,500,400,note\n3,2,1,dry\n",
        "1,2,3\n",
        pd.DataFrame({600: [3], 500: [2], 400: [1]}),
    ],
)
def test_a_header_of_numbers_is_matched_by_name(match, content):
    if isinstance(content, pd.DataFrame):
        content.to_excel(stream := io.BytesIO(), index=False)
        content = stream.getvalue()
    assert match(SPECTRA, content)[0] == [[1, 2, 3]]


@pytest.mark.parametrize("content", ["600,500,450\n3,2,1\n", "400,500,600\n400,500,600\n"])
def test_a_row_that_may_be_the_models_names_is_not_guessed(match, content):
    with pytest.raises(InputError, match="unclear whether that line is a header"):
        match(SPECTRA, content)
    assert len(match(SPECTRA, content, header=False)[0]) == 2


def test_no_rows_to_predict_is_an_error(match):
    with pytest.raises(InputError, match="no row has such a class"):
        match(TRAINING, TRAINING, classes=["fir"])
    with pytest.raises(InputError, match="every row has a missing value"):
        match(TRAINING, "x,soil,z\n1,,2\n", drop_missing=True)


def test_a_position_that_is_in_doubt_is_not_guessed(match):
    without_first = {"ignore": ["0"]}
    assert match(BARE, "1,3,4,oak\n", without_first)[0] == [[3, 4]]
    assert match(BARE, "3,4\n", without_first)[0] == [[3, 4]]
    assert match(BARE, "1,3,4\n", without_first, **without_first)[0] == [[3, 4]]
    with pytest.raises(InputError, match="--features"):
        match(BARE, "3,4,1\n", without_first)


def test_what_the_model_never_saw_is_pointed_out(match):
    X, codes, doubts = match(TRAINING, "x,soil,z,y\n3,clay,4,ash\n3,peat,4,oak\n5,peat,6,oak\n")
    assert (X, codes) == ([[3, 1, 0, 4], [3, 0, 0, 4], [5, 0, 0, 6]], [2, 1, 1])
    assert "'soil' has 'peat', which the model never saw, in 2 rows from line 3" in doubts[0]
    assert "'y' has 'ash'" in doubts[1]


def test_libsvm_indices_need_not_all_occur(match):
    training = "+1 0:1 3:2\n-1 1:4\n"
    assert match(training, "1.0 2:5\n")[:2] == ([[0, 0, 5, 0]], [1])
    assert match(training, "-1 2:5 9:1\n")[:2] == ([[0, 0, 5, 0]], [0])
    assert match(training, "1,2,3,4,-1\n")[:2] == ([[1, 2, 3, 4]], [0])


def test_a_model_of_a_frame_finds_the_label_by_its_values(save):
    schema, path = Schema.of_numbers(1, ["x"]), save("x,kind,id\n1.5,b,1\n2.5,a,2\n")
    assert open_matching(path, Selection(), schema, ["a", "b"])[0].label == 1


def predict(source, path, classes):
    source, _ = open_matching(source, Selection(), Schema.of_numbers(2, ["a", "b"]), classes)
    return write_predictions(source, path, lambda part: [(part.X[:, 0] > 2).astype(int)], classes)


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".parquet", ".npz", ".xlsx"])
def test_predictions_are_added_in_kind_or_in_a_conversion(
    read, read_cells, tmp_path, small_blocks, suffix
):
    path = tmp_path / f"new{suffix}"
    write_rows(read("a,b,y\n1.5,0,p\n2.5,1,q\n3.5,7,p\n").source, range(3), path)
    for name in (f"same{suffix}", "other.tsv", "other.arff", "other.parquet"):
        predict(path, tmp_path / name, ["=p, or so", "q"])
        table = read_table(tmp_path / name, Selection(label="prediction", features=["a", "b"]))
        assert table.X.tolist() == [[1.5, 0], [2.5, 1], [3.5, 7]]
        assert table.y.tolist() == ["=p, or so", "q", "q"]
        assert read_cells(tmp_path / name).text(2) == ["p", "q", "p"]


@pytest.mark.parametrize(
    ("content", "classes", "expected"),
    [
        ("a,b\r\n1.0,0\r\n3,0", ["=p", "q"], "a,b,prediction\r\n1.0,0,'=p\r\n3,0,q"),
        ("a;b\n1,5;0\n3;0\n", [-1, 0.5], "a;b;prediction\n1,5;0;-1\n3;0;0,5\n"),
        ("0 1:1.0 # one\n0 1:3 2:1\n", [-1, 1], "-1 1:1.0 # one\n1 1:3 2:1\n"),
        ("1:1.0\n1:3 2:1\n", [-1, 1], "-1 1:1.0\n1 1:3 2:1\n"),
    ],
)
def test_a_line_keeps_its_bytes_beside_its_prediction(save, tmp_path, content, classes, expected):
    predict(save(content), tmp_path / "out", classes)
    assert (tmp_path / "out").read_bytes() == expected.encode()


def test_parquet_keeps_the_columns_that_the_model_does_not_use(save, tmp_path):
    frame = pd.DataFrame({"tags": [{"k": 1}, {"k": 2}], "a": [1, 3], "b": [0, 0]}, index=[7, 4])
    predict(save(frame.to_parquet()), tmp_path / "out", [False, True])
    assert pd.read_parquet(tmp_path / "out").equals(frame.assign(prediction=[False, True]))


def test_a_wide_libsvm_file_stays_sparse(save):
    path = save("1 1:2 5000:3\n0 7:4\n")
    table = read_table(path, sparse_ok=True)
    assert table.X.nnz == 3 and np.array_equal(table.X.toarray(), read_table(path).X)
    assert "5,000 features" in table.describe()


@pytest.mark.parametrize(
    "flags",
    [
        {"drop_missing": True},
        {"drop_missing": True, "missing": ["-9"], "weight": "2", "task": "regress"},
        {"drop_missing": True, "categorical": ["7"], "classes": ["0", "1"]},
    ],
)
def test_flags_mean_the_same_for_sparse_rows(save, flags):
    path = save("1 1:2 2:1 5000:3\n0 7:4 3:0\n2 2:5 7:4\n1 9:nan\n0 1:-9\n")
    table, whole = (read_table(path, Selection(**flags), sparse_ok) for sparse_ok in (True, False))
    assert np.array_equal(table.X.toarray(), whole.X) and table.X.nnz == np.count_nonzero(whole.X)
    assert table.rows.tolist() == whole.rows.tolist() and 3 not in table.rows
    assert (4 in table.rows) != ("missing" in flags)


def test_a_zero_that_libsvm_leaves_out_may_mark_a_gap(read):
    assert read("1 1:2 2:3\n0 2:4\n", missing=["0"], task="regress", drop_missing=True).dropped == 1
