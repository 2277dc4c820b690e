import io
import shlex

import numpy as np
import pandas as pd
import pytest

from psvopt.errors import InputError
from psvopt.formats.tables import (
    Selection,
    read_table,
    require_room_for_weights,
    write_rows,
)
from psvopt.formats.tables.reading import open_table
from psvopt.formats.tables.table import chunks_of
from psvopt.formats.tables.writing import write_joined

SUFFIXES = [".csv", ".tsv", ".arff", ".parquet", ".npz", ".xlsx"]
PLAIN = "a,b,y\n1.5,0,p\n2.5,1,q\n3.5,7,p\n4.5,0,q\n"
X = [[1.5, 0], [2.5, 1], [3.5, 7], [4.5, 0]]


def read_back(path, remark):
    words = shlex.split(remark.removesuffix(".").partition("read the file with ")[2])
    return read_table(
        path, Selection(**{flag[2:]: it for flag, it in zip(words[::2], words[1::2], strict=True)})
    )


def test_the_weight_is_neither_a_feature_nor_the_label(save, small_blocks):
    path = save("x,soil,y,w\n1,clay,p,2\n5,sand,q,0.5\n2,clay,p,\n9,sand,q,0\n")
    selection = Selection(weight="W", drop_missing=True)
    table = read_table(path, selection)
    assert table.X.tolist() == [[1, 1, 0], [5, 0, 1], [9, 0, 1]]
    assert (table.y.tolist(), table.weights.tolist()) == (["p", "q", "q"], [2, 0.5, 0])
    chunks = chunks_of(open_table(path, selection))
    assert [w for chunk in chunks for w in chunk.weights] == [2, 0.5, 0]
    assert "weights: w" in table.describe()


@pytest.mark.parametrize(
    ("cell", "flags", "message"),
    [
        ("-1", {}, "line 3, column 'w' has '-1': a weight cannot be negative"),
        ("much", {}, "line 3, column 'w' has 'much': a weight must be a number"),
        ("", {}, "line 3, column 'w' is empty"),
        ("inf", {}, "infinity"),
        ("1", {"label": "w"}, "holds the weights"),
        ("1", {"features": ["w", "x"]}, "holds the weights"),
    ],
)
def test_bad_weights_are_refused(read, cell, flags, message):
    with pytest.raises(InputError, match=message):
        read(f"w,x,y\n1,1,p\n{cell},2,q\n", weight="w", **flags)


@pytest.mark.parametrize(
    ("first", "second"), [*zip(SUFFIXES * 2, SUFFIXES + SUFFIXES[::-1], strict=True)]
)
def test_weights_are_added_kept_and_updated_in_every_format(read, tmp_path, first, second):
    plain, once = tmp_path / f"plain{first}", tmp_path / f"once{first}"
    assert write_rows(read(PLAIN).source, range(4), plain, weights=np.ones(4)) is None
    source = read_table(plain).source
    table = read_back(once, write_rows(source, [3, 0, 1], once, weights=[1 / 3, 2, 1]))
    assert (table.X.tolist(), table.weights.tolist()) == ([X[0], X[1], X[3]], [2, 1, 1 / 3])
    again = tmp_path / f"again{second}"
    write_rows(table.source, [0, 2], again)
    assert read_table(again, Selection(weight="weight")).weights.tolist() == [2, 1 / 3]
    for start, extra in ((source, [[0.25, 3]]), (table.source, [[0.25, 3]]), (table.source, [])):
        weights = [2, 0.125, 6][: 2 + len(extra)]
        remark = write_rows(start, [0, 1], again, (extra, ["q"] * len(extra)), weights)
        back = read_back(again, remark)
        assert (back.X.tolist(), back.weights.tolist()) == ([X[0], X[1], *extra], weights)
        assert back.y.tolist() == ["p", "q", "q"][: len(weights)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("T;;\r\nx;y\r\n1,50;p\r\n2;q", "T;;\r\nx;y;weight\r\n1,50;p;0,5\r\n2;q;3"),
        ('"x\nx",y\n1,p,\n2,q,""\n', '"x\nx",y,weight\n1,p,0.5\n2,q,3\n'),
        ("weight,y,\n1,p,\n2,q,\n", "weight,y,sample_weight\n1,p,0.5\n2,q,3\n"),
        ("# x y\n1  p\n2  q\n", "# x y weight\n1  p 0.5\n2  q 3\n"),
        ("1\tp\n2\tq\n", "1\tp\t0.5\n2\tq\t3\n"),
        (
            "@attribute x real\n@attribute y {p,q}\n\n@data\n1 'p' % one\n{1 q}\n",
            "@attribute x real\n@attribute y {p,q}\n@attribute weight numeric\n\n@data\n"
            "1 'p',0.5 % one\n{1 q, 2 3}\n",
        ),
    ],
)
def test_a_line_keeps_its_bytes_before_its_weight(read, tmp_path, content, expected):
    table, path = read(content), tmp_path / "kept"
    back = read_back(path, write_rows(table.source, [0, 1], path, weights=[0.5, 3]))
    assert path.read_bytes() == expected.encode()
    assert (back.X.tolist(), back.y.tolist()) == (table.X.tolist(), ["p", "q"])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".npz"])
@pytest.mark.parametrize("header", ["the kind,a,b\n", ""])
def test_a_label_in_another_place_is_found_again(read, tmp_path, header, suffix):
    source, path = (
        read(header + "p,1.5,0\nq,2.5,1\np,3,3\n", label="-3").source,
        tmp_path / f"k{suffix}",
    )
    back = read_back(path, write_rows(source, [0, 1], path, weights=[2, 3]))
    assert (back.X.tolist(), back.y.tolist(), back.weights.tolist()) == (X[:2], ["p", "q"], [2, 3])


def test_only_a_line_whose_weight_changes_is_rewritten(save, tmp_path):
    paths = save('x,w,y\n1.50,2.0,"p"\n', "1"), save('x,w,y\n2.50,2.0,"q"\n', "2")
    parts = [(read_table(path, Selection(weight="w")).source, np.array([0])) for path in paths]
    write_joined(parts, tmp_path / "kept", np.array([2.0, 7.0]))
    assert (tmp_path / "kept").read_text() == 'x,w,y\n1.50,2.0,"p"\n2.50,7,q\n'


def test_pandas_reads_fractions_in_a_column_that_had_whole_weights(read, tmp_path):
    frame = pd.DataFrame({"x": [1, 5], "w": pd.array([1, 2], "Int64"), "y": [0, 1]})
    source = read(frame.to_parquet(), weight="w").source
    write_rows(source, [0, 1], tmp_path / "kept", weights=[0.5, 2])
    assert pd.read_parquet(tmp_path / "kept").w.tolist() == [0.5, 2]


@pytest.mark.parametrize("arrays", [[[[1, 0], [5, 1]]], [[[1], [5]], [0, 1]]])
def test_arrays_with_no_names_take_weights(read, tmp_path, arrays):
    np.savez(stream := io.BytesIO(), *arrays)
    path = tmp_path / "kept"
    back = read_back(path, write_rows(read(stream.getvalue()).source, [0, 1], path, None, [2, 3]))
    assert (back.X.tolist(), back.y.tolist(), back.weights.tolist()) == ([[1], [5]], [0, 1], [2, 3])


def test_libsvm_cannot_hold_weights(read, tmp_path):
    with pytest.raises(InputError, match="LIBSVM has no place"):
        require_room_for_weights(read("1 1:2\n0 1:5\n").source, tmp_path / "kept")
    with pytest.raises(InputError, match="LIBSVM has no place"):
        write_rows(read(PLAIN).source, [0], tmp_path / "kept.svm", weights=[2])
    assert not (tmp_path / "kept.svm").exists()


def test_a_weight_column_that_was_not_named_is_pointed_out(read):
    assert "give --weight weight" in read("x,y,weight\n1,p,2\n5,q,1\n").describe()
