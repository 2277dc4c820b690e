import io
import re
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from psvopt._base.threads import ahead
from psvopt.errors import InputError
from psvopt.formats.tables import Selection, read_table, write_rows
from psvopt.formats.tables.reading import open_table
from psvopt.formats.tables.table import chunks_of
from tests.shared import shared

PLANTS = "Height,Soil,Age,Kind\n1.5,clay,3,oak\n2.5,sand,NA,elm\n3.5,clay,5,ash\n4.5,peat,6,elm\n"


def test_text_is_one_hot_encoded_in_place(read):
    table = read(PLANTS, drop_missing=True)
    assert table.feature_names == ["Height", "Soil=clay", "Soil=peat", "Soil=sand", "Age"]
    assert table.X.tolist() == [[1.5, 1, 0, 0, 3], [3.5, 1, 0, 0, 5], [4.5, 0, 1, 0, 6]]
    assert table.rows.tolist() == [0, 2, 3]
    assert table.describe().splitlines() == [
        "Format: CSV, 4 rows, a header, 1 row dropped for missing values.",
        "Label: Kind; 3 classes (ash, elm, oak); 5 features (Height, Soil, Age; one-hot: Soil).",
    ]


@pytest.mark.parametrize("label", ["Soil", "SOIL", "1", "-3"])
def test_columns_go_by_name_in_any_case_or_by_number(read, label):
    table = read(PLANTS, label=label, features=["height"])
    assert (table.source.label, table.feature_names) == (1, ["Height"])


def test_only_the_chosen_rows_and_columns_need_be_complete(read):
    assert read(PLANTS, classes=["OAK", "ash"]).rows.tolist() == [0, 2]
    assert read(PLANTS, ignore=["age", "soil"]).X.tolist() == [[1.5], [2.5], [3.5], [4.5]]


def test_numeric_labels_are_compared_by_value(read):
    content = "7,1\n8,1.0\n9,+1\n10,-1\n11,5\n"
    assert read(content).y.tolist() == [1, 1, 1, -1, 5]
    assert read(content, classes=["1", "-1.0"]).rows.tolist() == [0, 1, 2, 3]
    assert read(content, classes=["-1,5"]).y.tolist() == [-1, 5]
    assert len(set(read("1,9007199254740992\n2,9007199254740993\n").y)) == 2


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (PLANTS, {}, "line 3, column 'Age' has 'NA': a missing value.*--drop-missing"),
        ("x,y\n,1\n2,2\n3,NA\n", {"task": "regress", "fill_missing": True}, "line 4.* has 'NA'"),
        ("1,a\n2,\n3,b\n", {}, "line 2, column 1 is empty.*--drop-missing"),
        ("x,c,y\n1,u,a\n2,?,b\n", {}, "line 3, column 'c' has '\\?'.*--drop-missing"),
        ("1,2,a\n2,-inf,b\n", {"drop_missing": True}, "line 2, column 1 has '-inf': infinity"),
        ("1,2,a\n2,1e999,b\n", {}, "line 2, column 1 has '1e999'"),
        ("1,a\n2,a\nthree,b\n", {"drop_missing": True}, "line 3, column 0 has 'three'"),
        ("x,y\n" + "low,a\n" * 2000 + "3,b\n", {}, "line 2, column 'x' has 'low'"),
        ("1,yes\n2,no\n3,Yes\n", {}, "line 3, column 1 has the label 'Yes'.*--merge-labels"),
        ("1,a b\n2,c\n3,a  b\n", {}, "differs only in case, spaces or a stop from 'a b' on line 1"),
        ("1,a\n2,b\n3,a \n", {}, "line 3, column 1 has the label 'a '.*--merge-labels"),
        ("1,>50K\n2,low\n3,>50K.\n", {}, "or a stop"),
        ("1,0.3\n2,0.9\n3,1.7\n", {}, "looks continuous.*--label"),
        ("".join(f"1,{n}\n" for n in range(30)), {}, "looks continuous"),
        ("1,0\n2,1\n3,1\n4,l\n", {}, "line 4, column 1 has the label 'l'"),
        ("x,y\n$1.50,a\n$2.00,b\n", {}, "line 2, column 'x' has '\\$1.50'.*--categorical 0"),
        ("x,y\n15%,a\n20%,b\n", {}, "a unit"),
        ("x,y\n2024-01-05,a\n2024-02-05,b\n", {}, "a date"),
        ("x,y\nred,a\nRed,b\n", {}, "line 3, column 'x' has 'Red'"),
        ("id,y\n" + "".join(f"p{n},a\n" for n in range(30)), {}, "hardly repeat"),
        (PLANTS, {"classes": ["fir"]}, "no such class. There are ash, elm, oak"),
        (PLANTS, {"label": "4"}, "0 to 3, and the names are Height, Soil, Age, Kind"),
        (PLANTS, {"features": ["Kind"]}, "is the label"),
        ("a,a,y\n1,2,u\n", {"features": ["a"]}, "columns 0, 1 have that name"),
        ("x,z,y\n1,NA,a\nNA,2,b\n", {"drop_missing": True}, "every row has a missing value"),
    ],
)
def test_doubtful_values_are_refused(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, **flags)


def test_flags_settle_doubtful_values(read):
    answers = "1,yes\n2,no\n3,Yes\n"
    assert read(answers, merge_labels=True).y.tolist() == ["yes", "no", "yes"]
    assert read(answers, labels_as_is=True).y.tolist() == ["yes", "no", "Yes"]
    assert read("1,0.3\n2,0.9\n3,1.7\n", labels_as_is=True).y.tolist() == [0.3, 0.9, 1.7]
    assert read("x,y\n2,a\nK,b\n", categorical=["x"]).feature_names == ["x=2", "x=K"]
    table = read("x,y\n1,NA\n-999.0,EU\n3,EU\n", missing=["-999"], drop_missing=True)
    assert (table.X.tolist(), table.y.tolist()) == ([[1], [3]], ["NA", "EU"])


@pytest.mark.parametrize(
    ("name", "numbers", "flag"),
    [
        ("Id", [1, 2, 3, 4], "Id"),
        ("plant no", [501, 502, 503, 504], "'plant no'"),
        ("PlantId", [17, 4, 9, 12], "PlantId"),
        ("acid", [17, 4, 9, 12], None),
        ("site_id", [1, 1, 2, 2], None),
    ],
)
def test_the_summary_points_out_a_feature_that_numbers_the_rows(read, name, numbers, flag):
    frame = pd.DataFrame(
        {"soil": list("uvuv"), name: numbers, "x": [0, 1, 5, 6], "k": list("aabb")}
    )
    for content in (frame.to_csv(index=False), frame.to_parquet()):
        notes = re.findall(
            r"; (.*?) seems to number the rows.*--ignore (.*)\)", read(content).describe()
        )
        assert [it[1] for it in notes] == [flag] * bool(flag)
        assert "--ignore" not in read(content, ignore=[name]).describe()


def test_chunks_are_the_rows_of_the_table(save, small_blocks):
    rows = [f"{n},{'clay' if n < 30 else 'sand'},{n // 15}\n" for n in range(45)]
    path = save("x,soil,y\n" + "".join(rows) + "NA,peat,2\n" * 5)
    selection = Selection(classes=["0", "2"], drop_missing=True)
    whole, chunks = read_table(path, selection), list(chunks_of(open_table(path, selection)))
    assert len(chunks) > 5
    assert whole.rows.tolist() == [*range(15), *range(30, 45)]
    for name in ("X", "y", "rows"):
        joined = np.concatenate([getattr(chunk, name) for chunk in chunks])
        assert np.array_equal(joined, getattr(whole, name))
    assert chunks[-1].dropped == whole.dropped == 5


def test_a_reading_that_is_given_up_waits_for_no_thread():
    release, ended = threading.Event(), []
    results = ahead(lambda k: k and ended.append(release.wait(20)), range(3), threads=1)
    next(results)
    results.close()
    assert not ended
    release.set()


def test_standard_input_can_be_written_back(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1.50 a\n2.50 b\n")))
    write_rows(read_table("-").source, [1], tmp_path / "kept")
    assert (tmp_path / "kept").read_bytes() == b"2.50 b\n"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("Skin_NonSkin.txt.gz", (245_057, 3), 2),
        ("cod-rna.gz", (59_535, 8), 2),
        ("heart_scale.gz", (270, 13), 2),
        ("ijcnn1.gz", (49_990, 22), 2),
        ("ionosphere.arff.gz", (351, 34), 2),
        ("iris.arff.gz", (150, 4), 3),
        ("iris.data.gz", (150, 4), 3),
        ("krkopt.data.gz", (28_056, 23), 18),
        ("penguins.csv.gz", (333, 12), 3),
        ("segment-challenge.arff.gz", (1500, 19), 7),
        ("shuttle.trn.gz", (43_500, 9), 7),
        ("sonar.csv.gz", (208, 60), 2),
        ("svmguide1.gz", (3089, 4), 2),
    ],
)
def test_public_data_sets(name, shape, classes):
    table = read_table(shared("classification", name), Selection(drop_missing=True))
    assert (table.X.shape, len(set(table.y))) == (shape, classes)
