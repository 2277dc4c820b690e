import gzip

import openpyxl
import pandas as pd
import pytest
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

from psvopt.errors import InputError
from psvopt.formats.tables import Selection, check_output, read_table, write_rows
from psvopt.formats.tables.formats.text import TextGrid

SUFFIXES = [".csv", ".tsv", ".arff", ".libsvm", ".parquet", ".npz", ".xlsx"]
NUMBERS = "a;b;y\n0,30000000000000004;0;1\n2,5;1e-300;-1\n-3;7;1\n4;0;-1\n"
X = [[0.30000000000000004, 0], [2.5, 1e-300], [-3, 7], [4, 0]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_rows_are_kept_byte_for_byte(read, tmp_path, small_blocks, encoding):
    top = "Forêt;;\r\n\r\nx;note;y\r\n"
    rows = ['1,50; "a\r\nb" ;é\r\n', "2,5;;b\n", "+3;  c;b"]
    table = read(
        (top + "".join(rows)).replace(' "a\r\nb" ', '"a\r\nb"').encode(encoding), ignore=["note"]
    )
    write_rows(table.source, [2, 0], tmp_path / "kept.csv")
    expected = top + '1,50;"a\r\nb";é\r\n' + rows[2]
    assert (tmp_path / "kept.csv").read_bytes() == expected.encode(encoding)


@pytest.mark.parametrize("second", [*SUFFIXES, ".txt", ".xlsx.gz"])
@pytest.mark.parametrize("first", SUFFIXES)
def test_every_format_converts_to_every_other(read, tmp_path, first, second):
    write_rows(read(NUMBERS).source, range(4), tmp_path / f"all{first}")
    source = read_table(tmp_path / f"all{first}").source
    for extra_rows in ([], [[0.5, 0.25]]):
        write_rows(
            source, [0, 1, 3], tmp_path / f"kept{second}", (extra_rows, [-1] * len(extra_rows))
        )
        table = read_table(tmp_path / f"kept{second}")
        assert table.X.tolist() == [X[0], X[1], X[3], *extra_rows]
        assert table.y.tolist() == [1, -1, -1] + [-1] * len(extra_rows)


def test_other_programs_read_the_conversions(read, tmp_path):
    source = read("x,soil,note,y\n1.5,dry sand,it's,oak\n2,clay,,elm\n", ignore=["note"]).source
    write_rows(source, [0, 1], tmp_path / "kept.parquet")
    assert pd.read_parquet(tmp_path / "kept.parquet").iloc[0].tolist() == [
        1.5,
        "dry sand",
        "it's",
        "oak",
    ]
    note = write_rows(source, [0, 1], tmp_path / "kept.libsvm")
    features, labels = load_svmlight_file(tmp_path / "kept.libsvm", zero_based=False)
    assert (features.toarray().tolist(), labels.tolist()) == ([[1.5, 0, 1], [2, 1, 0]], [2, 1])
    assert note == "LIBSVM labels are numbers: 1 = elm, 2 = oak."
    write_rows(read(NUMBERS).source, [1], tmp_path / "kept.arff")
    assert arff.loadarff(tmp_path / "kept.arff")[0].tolist() == [(2.5, 1e-300, b"-1")]


def test_text_that_looks_like_a_formula_stays_text(read, tmp_path):
    source = read("x,n,y\n1,7,=1+1\n2,007,b\n", features=["x"]).source
    write_rows(source, [0, 1], tmp_path / "once.xlsx")
    source = read_table(tmp_path / "once.xlsx", Selection(features=["x"])).source
    write_rows(source, [0, 1], tmp_path / "twice.xlsx")
    for name in ("once.xlsx", "twice.xlsx"):
        sheet = openpyxl.load_workbook(tmp_path / name).active
        assert (sheet["C2"].value, sheet["C2"].data_type) == ("=1+1", "s")
        assert (sheet["B2"].value, sheet["B3"].value) == (7, "007")


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_conversion_to_csv_holds_no_formula(read, read_cells, tmp_path, suffix):
    labels = ["=1+1", "@A1", "-2+3", "+"]
    frame = pd.DataFrame({"=x": [-1.5, 2, 3, 9], "note": ["-5", "+a", "'=b", "c"], "y": labels})
    path = tmp_path / f"kept{suffix}"
    write_rows(read(frame.to_parquet(), ignore=["note"]).source, range(4), path)
    expected = "'=x,note,y\n-1.5,-5,'=1+1\n2,'+a,'@A1\n3,''=b,'-2+3\n9,c,+\n"
    assert path.read_text().replace("\t", ",") == expected
    table = read_table(path, Selection(features=["=x"]))
    assert (table.feature_names, table.y.tolist()) == (["=x"], labels)
    assert read_cells(path).text(1) == frame.note.tolist()


def test_a_formula_in_a_copied_line_stays_as_it_is(read, tmp_path):
    write_rows(read("1,=A1\n2,b\n").source, [0], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text() == "1,=A1\n"


def test_gz_compresses_and_an_unknown_extension_keeps_the_format(read, tmp_path):
    write_rows(read("+1 1:0.50 \n-1 2:1\n").source, [0], tmp_path / "kept.train.gz")
    assert gzip.decompress((tmp_path / "kept.train.gz").read_bytes()) == b"+1 1:0.50 \n"


def test_made_up_rows_follow_the_manner_of_the_file(read, tmp_path):
    write_rows(read("x;y\r\n1,5;+1\r\n2;-1").source, [1], tmp_path / "kept", ([[0.25]], [1]))
    assert (tmp_path / "kept").read_bytes() == b"x;y\r\n2;-1\r\n0,25;+1\r\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_made_up_rows_keep_their_label_where_cells_are_padded(read, tmp_path, suffix):
    source, path = read("x, z, y\n1, 2, 7\n3, 4, 8\n5, 1, 7\n").source, tmp_path / f"kept{suffix}"
    write_rows(source, [0], path, ([[0.5, 0.25]], [8]))
    table = read_table(path)
    assert (table.X.tolist(), table.y.tolist()) == ([[1, 2], [0.5, 0.25]], [7, 8])


def test_made_up_rows_cannot_lie_between_categories(read, tmp_path):
    source = read("soil,class\nclay,a\nsand,b\n").source
    with pytest.raises(InputError, match="'soil' is text"):
        write_rows(source, [0], tmp_path / "kept", ([[0.5, 0.5]], ["a"]))


def test_bad_targets_are_refused_early(save, tmp_path):
    data = save(NUMBERS)
    (tmp_path / "link").symlink_to(data)
    for name, message in {
        "data.txt": "is the input",
        "link": "is the input",
        "absent/kept.csv": "no folder",
        ".": "is a folder",
        "kept.xls": "the extensions are",
    }.items():
        with pytest.raises(InputError, match=message):
            check_output(data, tmp_path / name)


def test_an_interruption_leaves_the_old_file(read, save, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    source, old = read(NUMBERS).source, save("old", "kept.csv")
    monkeypatch.setattr(TextGrid, "pick", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_rows(source, [0], old)
    assert old.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.txt", "kept.csv"]


def test_rows_are_not_taken_from_a_file_that_changed(read, save, tmp_path):
    source = read(NUMBERS).source
    save(NUMBERS + "5;5;1\n")
    with pytest.raises(InputError, match="changed"):
        write_rows(source, [0], tmp_path / "kept.csv")
