import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psvopt._base.files import inputs
from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.formats.tables import Selection, read_table
from psvopt.formats.tables.formats import parsing
from psvopt.formats.tables.formats.text import Text

HEADER = "width,height,kind\n"
BODY = "1.5,2,oak\n-0.25,4,épicéa\n3,1e3,oak\n7.125,8,épicéa\n"
CLEAN = HEADER + BODY
X = [[1.5, 2], [-0.25, 4], [3, 1000], [7.125, 8]]
Y = ["oak", "épicéa", "oak", "épicéa"]


def each_line(template, text=CLEAN):
    return "".join(template.format(*line.split(",")) + "\n" for line in text.splitlines())


def numbered(template):
    lines = BODY.splitlines()
    return "".join(template.format(i + 1, *line.split(",")) + "\n" for i, line in enumerate(lines))


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_line('"{}","{}","{}"').replace(".", ","),
    "aligned": each_line("{:>8} {:>8}   {:<8}"),
    "tabs and spaces": BODY.replace(",", "\t").replace("\t", " \t\t", 1),
    "a tab before the label": each_line("{} {}\t{}", BODY),
    "padded": each_line(" {:<7}, {:>7} , {} "),
    "padded quotes": each_line('"{}" , "{}" , "{}" '),
    "single quotes": each_line("'{}','{}','{}'"),
    "single quotes on text": HEADER + each_line("{},{},'{}'", BODY),
    "single quotes, padded": each_line("'{}' ; {} ; '{}' "),
    "single quotes and spaces": each_line("'{}' {}  '{}'"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": BODY.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "cp1252 from DOS": CLEAN.encode("cp1252") + b"\x1a",
    "empty rows": "\n" + CLEAN.replace("oak\n", "oak\n\n,,\n  \n"),
    "title": "Trees, measured in 2024, by us, at home\n\n" + CLEAN,
    "padded title": "Trees,,\n,,\n" + CLEAN,
    "title, no header": "Trees\n" + BODY,
    "title with a comma, no header": "Trees, measured at home\n" + BODY,
    "long comment": "# one; two\n" * 1500 + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made today\n" + CLEAN + "# the end\n",
    "savetxt": "# " + CLEAN.replace(",", " "),
    "trailing commas": each_line("{},{},{},"),
    "trailing commas in the data only": HEADER + each_line("{},{},{},", BODY),
    "empty first column": each_line(",{},{},{}"),
    "pandas": "," + HEADER + numbered("{},{},{},{}"),
    "pandas twice": ",Unnamed: 0," + HEADER + numbered("{0},{0},{1},{2},{3}"),
    "pandas without names": ",0,1,2\n" + numbered("{},{},{},{}"),
    "write.csv": '"","width","height","kind"\n' + numbered('"{}",{},{},"{}"'),
    "write.table": '"width" "height" "kind"\n' + numbered('"{}" {} {} "{}"'),
    "line break in a name": CLEAN.replace("width", '"width\n(cm)"'),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "thousands": CLEAN.replace("1e3", '"1,000.0"'),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("in_blocks", [False, True])
def test_every_way_of_saving_gives_the_same_rows(read, request, name, in_blocks):
    if in_blocks:
        request.getfixturevalue("small_blocks")
    table = read(SAME[name])
    assert (table.X.tolist(), table.y.tolist(), table.rows.tolist()) == (X, Y, [0, 1, 2, 3])
    assert table.X.flags.c_contiguous


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data rows"),
        (HEADER, "no data rows"),
        ("1\n2\n3\n", "only one column"),
        (CLEAN + "1,oak\n", "line 6 is too short: it has 2 columns where the table has 3"),
        (CLEAN + "1,2,oak,4\n", "line 6 is too long"),
        ("1,oak\n" + BODY, "line 1 is too short"),
        ("width,kind\n" + BODY, "line 1"),
        ("width,kind\n1,5,oak\n2,5,elm\n", "line 1 does not fit"),
        ("a,b,c,d\n" + BODY, "line 1"),
        ("b,1\na,1,x\nc,2,y\nc,3,x\n", "line 1 does not fit"),
        (CLEAN + HEADER + BODY, "line 6, column 'width' has 'width'"),
        ("1.5,oops,oak\n" + BODY, "line 1, column 1 has 'oops'.*--no-header"),
        ("400,410,tree\n" + BODY * 3, "line 1, column 2 has 'tree'.*--header"),
        ("0,1,2\n1.5,2.5,1\n0.5,3.5,0\n", "line 1.*--header"),
        (CLEAN + '1,2,"oak\n3,4,oak\n', "line 6 opens a quote"),
        (CLEAN + '1,2,"oak\n3,4,oak"\n', "line 6.*line break"),
        ("a;b\n1,234;x\n2,500;y\n", "line 2, column 'a' has '1,234'.*--decimal"),
        ("a;b\n1.234;x\n250;y\n", "line 2, column 'a' has '1.234'.*--decimal"),
        ("a;b\n1,5;x\n2,5;x\n1.234;y\n", "line 4, column 'a' has '1.234'.*--decimal"),
        (CLEAN + "1,2\0,oak\n", "line 6 has a zero byte"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (b"MATLAB 5.0 MAT-file\0\0", "a MATLAB file"),
        ('[{"a": 1, "b": 2},\n{"a": 2, "b": 3}]', "JSON"),
    ],
)
def test_a_broken_or_ambiguous_file_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_flags_settle_what_is_ambiguous(read):
    doubtful = "a;b\n1,234;x\n2,500;y\n"
    assert read(doubtful, decimal=",").X.tolist() == [[1.234], [2.5]]
    assert read(doubtful, decimal=".").X.tolist() == [[1234], [2500]]
    assert read("400,410,tree\n" + BODY * 3, header=True).feature_names == ["400", "410"]
    assert len(read("400,410,tree\n" + BODY * 3, header=False).y) == 13
    assert read("4 2\n" + CLEAN, skip_lines=1).X.tolist() == X
    assert read(CLEAN.replace(",", ":"), delimiter=":").X.tolist() == X
    assert read("1,ż\n2,ł\n".encode("cp1250"), encoding="cp1250").y.tolist() == ["ż", "ł"]


def test_a_label_with_spaces_is_not_split(read):
    for delimiter in ",\t;":
        table = read("1,2,type 1\n3,4,type 2\n".replace(",", delimiter))
        assert table.y.tolist() == ["type 1", "type 2"]


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("'dry, sand'", "dry, sand"),
        (r"'it\'s \"5\%\"'", 'it\'s "5%"'),
        ("'it''s'", "it's"),
        ("'it's'", "it's"),
        ("\"'a'\"", "'a'"),
        ("'90s", "'90s"),
        ("O'Neil's", "O'Neil's"),
    ],
)
def test_single_quotes_count_only_around_a_whole_cell(read, cell, label):
    assert read(f"x,y\n1,{cell}\n2,{cell}\n3,b\n").y.tolist() == [label, label, "b"]


def test_apostrophes_do_not_join_the_cells_of_a_full_row(read):
    table = read("era,x,y\nnow,1,b\nnow,2,b\n'90s,3,rockin'\n", features=["x"])
    assert (table.X.tolist(), table.y.tolist()) == ([[1], [2], [3]], ["b", "b", "rockin'"])


def test_a_title_is_not_taken_for_a_header_above_row_names(read):
    assert read("Two words\n1 2 a\n4 5 b\n").X.tolist() == [[1, 2], [4, 5]]


def test_a_header_above_text_alone_is_found(read):
    body = "red,yes\nblue,no\n" * 5
    assert read("colour,ripe\n" + body).feature_names == ["colour=blue", "colour=red"]
    assert len(read(body).y) == 10


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_late_accent_shows_the_encoding_of_the_whole_file(read, encoding):
    for count in (2**14 - 1, 100_000):  # the first puts it at the end of a block
        table = read(("1,a\n" * count + "22,é\n").encode(encoding))
        assert (len(table.y), table.y[-1]) == (count + 1, "é")


@pytest.mark.parametrize("stray", [0, 2, 40_000])
@pytest.mark.parametrize("row", ["1,é,a\n", "1,u,é\n", "1,Á,é\n"])
def test_a_stray_byte_splits_no_class_and_no_category(read, row, stray):
    lines = [row.encode()] * (stray + 3)
    lines[stray] = row.encode("cp1252")
    with pytest.raises(InputError, match=f"(?i)line {stray + 1} is not utf-8"):
        read(b"".join(lines))


def test_a_stray_byte_does_no_harm_among_notes(read):
    content = "x,note,y\n1,é,a\n".encode() + b"2,\xe9,b\n"
    assert read(content, ignore=["note"]).y.tolist() == ["a", "b"]
    assert read("1,é\n".encode() + b"2,\xe9\n", encoding="cp1252").y.tolist() == ["Ã©", "é"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("padding", range(4))
def test_the_first_accent_may_come_after_any_amount_of_ascii(read, monkeypatch, encoding, padding):
    monkeypatch.setattr(inputs, "_SAMPLE_BLOCKS", 3)
    monkeypatch.setattr(inputs, "_SAMPLE_BLOCK_BYTES", 100)
    text = "1,a\n" * 498 + "2" * (2 + padding) + ",café\n" + "1,a\n" * 100
    assert read(text.encode(encoding)).y[498] == "café"


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        (BODY, {}),
        (BODY, {"task": "regress", "label": "width", "ignore": ["kind"]}),
        (BODY.replace("1e3", "NA").replace("1.5", ""), {"fill_missing": True}),
    ],
)
def test_a_table_is_parsed_once(read, monkeypatch, small_blocks, body, flags):
    parsed = []

    def read_csv(*arguments):
        parsed.append(arguments[0].size())
        return pyarrow.csv.read_csv(*arguments)

    monkeypatch.setattr(parsing, "read_csv", read_csv)
    assert len(read(HEADER + body * 10, **flags).y) == 40
    assert sum(parsed) == 10 * len(body.encode())


def test_lines_are_counted_across_blocks_and_quoted_breaks(read, small_blocks):
    content = 'a,note,b\n1,"long\n\n# and, more\ntext",x\n\n2,,y\n3,,x\noops,,y\n'
    with pytest.raises(InputError, match="line 9, column 'a' has 'oops'"):
        read(content, features=["a"])


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=6),
    st.text("ab ,;\"'\t\n#", max_size=8),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_exactly(
    tmp_path_factory, values, note, delimiter, quoting
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([["x", "note", "y"], *([x, note, i % 2] for i, x in enumerate(values))])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_table(path, Selection(features=["x"], decimal=".")).X[:, 0].tolist() == values


def test_long_numbers_are_rounded_correctly(read):
    cells = ["9007199254740993.0000000001", "0.1000000000000000055511151231257827", "2.5e-324"]
    for padding in ("", " "):
        table = read("".join(f"{padding}{cell},a\n" for cell in cells))
        assert table.X[:, 0].tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize(
    "top",
    ["", "BMI,k\n", "ID3,k\n", "MZ,k\n", "RIFF,k\n", "# coding: cp1252\n", "# coding: utf-8\n"],
)
def test_no_short_file_is_taken_for_another_encoding(save, top):
    rng = np.random.default_rng(len(top))
    letters = list(bytes(range(0x80, 0x100)).decode("cp1252", "ignore").replace("\xa0", ""))
    for encoding in ["utf-8", "cp1252"] * 30 + ["utf-16-le", "utf-16-be", "utf-32"]:
        labels = [rng.choice(["", "a", "xyz"]) + letter for letter in rng.choice(letters, 2)]
        text = top + "".join(f"{k},{label}\n" for k, label in enumerate(labels))
        assert Text(InputFile(save(text.encode(encoding))), None).top(9).lstrip("\ufeff") == text
