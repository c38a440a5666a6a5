import csv
import gzip
import io
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reproduction.datasets.user import Schema, cells, limits, read_training
from reproduction.errors import UserError

CLEAN = "id,size,colour,weight,kind\na,1.5,red,10,007\nb,2.25,blue,,7\nc,-3,red,30,007\n"
X = [[1.5, 0, 1, 10], [2.25, 1, 0, np.nan], [-3, 0, 1, 30]]
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": "Plants, by size\nMay 2024\n\n" + CLEAN,
    "padded titles": "Plants,,,,\nYear,2024,,,\n,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": CLEAN.replace("7\n", "7,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "gzip": gzip.compress(CLEAN.encode()),
    **{word: CLEAN.replace(",,", f",{word},") for word in ("NA", "N/A", "NaN", "null", "?", "-")},
}


@pytest.fixture
def schema(write):
    return read_training(write(CLEAN, "train.csv"), target="kind").schema


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_as_the_clean_file(form, write, streamed, schema):
    path = write(SAVED[form], "DATA.CSV")
    training = read_training(path, target="KIND")
    assert_array_equal(training.X, X)
    assert training.X.dtype == np.float32
    assert training.y.tolist() == ["007", "7", "007"]
    assert training.schema.target == "kind"
    assert_array_equal(read_training(path).X[:, :4], X)
    values, ids, _ = streamed(path, schema)
    assert_array_equal(values, X)
    assert ids == {"id": ["a", "b", "c"]}


def test_each_decision_is_noted(write):
    rows = "".join(
        f'{n};{n + 11};k{n};12:0{n};"said {n} on\nthe two lines";5;;{n * n},5;{n % 2 * "x"};'
        f"s{n % 2};{n};{label}\n"
        for n, label in enumerate(["p", "q", "", "p", "q", "NA"])
    )
    header = "Survey\n;count;code;day;remark;five;void;area;flag;site;junk;label\n"
    training = read_training(write(header + rows), target="label", groups="site", ignore=["Junk"])
    assert_array_equal(training.X, [[0.5, 0], [1.5, 1], [9.5, 1], [16.5, 0], [25.5, 1]])
    assert training.groups.tolist() == ["s0", "s1", "s1", "s0", "s1"]
    assert training.notes == [
        "Skipped 1 title row above the table, from 'Survey'.",
        "Left out 1 row with an empty label.",
        "Left out 3 columns (IDs, which are copied to the output): 'Unnamed: 0', 'count', 'code'.",
        "Left out 1 column (dates or times, of which '12:00' cannot be read as a date): 'day'.",
        "Left out 1 column (free text, or too many distinct values): 'remark'.",
        "Left out 1 column (constant): 'five'.",
        "Left out 1 column (empty): 'void'.",
        "Left out 1 column (as asked): 'junk'.",
        "Read decimal commas in 1 column: 'area'.",
        "One-hot coded text column 'flag': 'x', and all zeros for 2 empty cells.",
        "Kept 'NA' as labels. Empty those cells if they mean 'unknown'.",
    ]


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("1,2,a\n4,6,b\n", "3", [[1, 2], [4, 6]]),
        ("1,2,a,\n4,6,b,\n", "3", [[1, 2], [4, 6]]),
        ("1,2,\n4,6,7\n5,5,8\n", None, [[1, 2, np.nan], [4, 6, 7], [5, 5, 8]]),
        ("1,5;2\n4;6,5\n", None, [[1.5, 2], [4, 6.5]]),
        ("  1.5  2\n 40.0 -6\n", None, [[1.5, 2], [40, -6]]),
        ("p,x\ne,x\np,y\n", "1", [[1, 0], [1, 0], [0, 1]]),
        ("cap,stem\np,x\ne,x\np,y\n", None, [[0, 1, 1, 0], [1, 0, 1, 0], [0, 1, 0, 1]]),
        ("0,1,2\n1.5,2,3\n4,6,8\n", None, [[1.5, 2, 3], [4, 6, 8]]),
        (",0,1\n0,2,3\n1,6,8\n", None, [[2, 3], [6, 8]]),
        ("plant,400,410,420\nx,2,3,1\ny,6,8,2\n", "plant", [[2, 3, 1], [6, 8, 2]]),
        ("c,n\nred,1\nRed,3\nAa,2\nAA,1\nred,1\n", "n", [[0, 0, 1]] * 2 + [[0, 1, 0], [1, 0, 0], [0, 0, 1]]),
        ("x\n3\n5\n", None, [[3], [5]]),
        ('x\n"1,234"\n"2,000.5"\n', None, [[1234], [2000.5]]),
        ("x;y\n1,234;1.000\n0,5;2 000\n", None, [[1.234, 1000], [0.5, 2000]]),
    ],
)
def test_headers_and_numbers(text, target, expected, write, streamed):
    path = write(text)
    training = read_training(path, target=target)
    assert_array_equal(training.X, np.float32(expected))
    assert_array_equal(streamed(path, training.schema)[0], training.X)


def test_a_scale_with_a_word_is_a_category(write):
    assert read_training(write("doors\n" + "2\n3\n4\n5more\n" * 10)).schema.width == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,oops\n5,6\n", r"row 2 \(line 3\), column 'b': 'oops' is not a number"),
        ("a,b\n1,$2\n3,4\n5,$2\n", r"'\$2' is not a number unless its whole column"),
        ("a,b\n1,$2\n3,€4\n5,$2\n", r"'\$2' is not a number unless its whole column"),
        ("a,b\n1,2\n3,1_0\n5,6\n", "'1_0' is not a number"),
        ("1,2,3\n4,x,6\n7,8,8\n", "row 2.*column 2: 'x'"),
        ("a,b\n1,2\n3,inf\n", "row 2.*'b': inf is infinite"),
        ("a,b\n1,1e39\n3,4\n", "row 1.*'b'.*beyond float32"),
        ('a,b\n1,"1,234"\n3,7\n', "'1,234' could have a decimal mark or a thousands"),
        ("a;b\n1;1.234\n3;987\n", "'1.234' could have"),
        ("a;b\n1;1.5\n3;2,5\n", "mixes decimal points and decimal commas"),
        ("a,a \n1,2\n3,4\n", "more than one column called 'a'"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells, but the table has 3"),
        ("a,b\n1,2\n4,5,6\n6,7\n8,9\n", "line 3 has 3 cells, but the table has 2"),
        ("a,b\n1,2\n4,5,6\n", "line 3 has 3 cells, but the table has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells, but the table has 2"),
        ("x\n1,5\n2,5\n", "line 2 has 2 cells"),
        ('a,b\n1,2\n3,"x\n5,6\n', "line 3: a quote is not closed"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        ("a,b\n", "no rows"),
        ('a,b\n"x",1\n"y",2\n"Total",3\n', "line 4 looks like a row of totals"),
        ("a,b\n1,2\n1,2\n", "no column to learn from"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("a,é\n1,2\n".encode("cp1252"), "Save it as UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "Save it as UTF-8"),
        (b"\x80\x04N.", "not UTF-8 text"),
        ('a,b\n1,2\n3,"4"5\n', "line 3: a quote is not closed or is followed by text"),
        ('a,b,c\n"x\ny",2,3\n"4,5",6\n7,8,9\n', "line 4 has 2 cells"),
        pytest.param("a,b\n1,2\n3," + "x" * 131_073, "line 3.*a cell is too long", id="long cell"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(content, message, write):
    with pytest.raises(UserError, match=f"data.csv.*{message}"):
        read_training(write(content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04\x14\x00[Content_Types].xml", "Excel workbook"),
        ("a.PKL", b"\x80\x04N.", "pickle"),
        ("a.parquet", b"PAR1\x15\x00", "Parquet"),
        ("a.json", "[[1, 2], [3, 4]]", "JSON"),
    ],
)
def test_another_format_is_named_by_its_suffix(name, content, message, write):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read_training(write(content, name))


def test_text_is_read_under_a_spreadsheet_suffix(write):
    assert_array_equal(read_training(write(SAVED["tabs"], "export.xls"), target="kind").X, X)


def test_bad_paths_and_options(write, tmp_path):
    path = write(CLEAN)
    for file, options, message in [
        (tmp_path, {}, "a folder"),
        (tmp_path / "none.csv", {}, "does not exist"),
        (path, {"target": "type"}, "no column 'type'.*'id', 'size', 'colour', 'weight', 'kind'"),
        (path, {"target": "kind", "groups": "kind"}, "only one of"),
        (path, {"target": "kind", "labels": path}, "not both"),
        (write("1,\n2,\n", "open.csv"), {"target": "2"}, "Every label.*is empty"),
        (path, {"groups": "weight"}, "row 2 has no group"),
    ]:
        with pytest.raises(UserError, match=message):
            read_training(file, **options)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_VALUES", 19, "20 values, and the limit is 19"),
        ("MAX_TEXT_BYTES", 10, f"{len(CLEAN)} bytes"),
        ("MAX_ROWS", 2, "3 rows"),
        ("MAX_COLUMNS", 4, "5 columns"),
        ("MAX_LINE", 20, "more than 20 characters"),
    ],
)
def test_limits(limit, value, message, write, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=message):
        read_training(write(CLEAN))


def test_later_files_match_by_name(write, streamed, schema, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_ROWS", 1)
    later = write(" WEIGHT ,extra,Colour,size\n5,x,green,1\n6,y,pink,2\n7,z,RED,3\n")
    values, ids, notes = streamed(later, schema)
    assert_array_equal(values, [[1, 0, 0, 5], [2, 0, 0, 6], [3, 0, 1, 7]])
    assert ids == {}
    assert len(notes) == 1 and "'green' was not seen in training" in notes[0]


def test_unused_columns_and_trailing_separators_in_a_later_file(write, streamed, schema):
    later = write("size,extra,colour,weight\n1,x,red,5,,\n2,y,blue,6,,\n")
    assert_array_equal(streamed(later, schema)[0], [[1, 0, 1, 5], [2, 1, 0, 6]])


@pytest.mark.parametrize("text", ["z,1,red,5,7\n", "z,1,red,5\n", "1,red,5\n"])
def test_later_files_without_a_header_match_by_position(text, write, streamed, schema):
    assert_array_equal(streamed(write(text), schema)[0], [[1, 0, 1, 5]])


def test_a_later_file_falls_back_on_the_decimal_mark_of_training(write, streamed):
    schema = read_training(write("a;b\n0,5;1\n2,5;3\n")).schema
    assert_array_equal(streamed(write("a;b\n1,250;4\n"), schema)[0], [[1.25, 4]])
    assert_array_equal(streamed(write("a,b\n1.250,4\n"), schema)[0], [[1.25, 4]])


def test_plain_numbers_are_not_read_as_text(write, streamed, schema, monkeypatch):
    monkeypatch.setattr(cells, "numbers", None)
    values, ids, _ = streamed(write('id,size,colour,weight\n007,1.5,red,NA\nNA,,"blue",3\n'), schema)
    assert_array_equal(values, [[1.5, 0, 1, np.nan], [np.nan, 1, 0, 3]])
    assert ids == {"id": ["007", "NA"]}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1.5\t2\n1,234\t-\n", [[1.5, 2], [1234, np.nan]]),
        ("0,5\t2\n3\t1.234\n", [[0.5, 2], [3, 1234]]),
    ],
)
def test_a_decimal_mark_holds_in_later_blocks(rows, expected, write, streamed, monkeypatch):
    schema = read_training(write("a,b\n1,2\n3,5\n")).schema
    monkeypatch.setattr(limits, "BLOCK_ROWS", 1)
    assert_array_equal(streamed(write("a\tb\n" + rows), schema)[0], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,colour,weight\nTrue,red,2\nFalse,red,3\n", "'True' is not a number"),
        ("size,colour,weight\n1,red,2\n\n1e39,red,3\n", r"row 2 \(line 4\).*beyond float32"),
        ("size,colour,weight\n1,red,2\n2,red\n3,red,4\n", "line 3 has 2 cells"),
        ("size;colour;weight\n1.234;red;2\n", "'1.234' could have"),
        ("size,other\n1,2\n", "lacks 2 columns that the model needs: 'colour', 'weight'"),
        ("size,colour,weight\n1,red,2\nbig,red,3\n", "row 2.*column 'size': 'big'"),
        ('size,colour,weight\n"1,234",red,2\n', "'1,234' could have"),
        ("size,colour,weight\n", "no rows"),
        ("1,2\n", "has 2 columns, but the model needs 3 or 4 or 5"),
    ],
)
def test_bad_later_files(text, message, write, streamed, schema):
    with pytest.raises(UserError, match=message):
        streamed(write(text), schema)


def test_the_schema_survives_json_and_refuses_damage(schema):
    data = json.loads(json.dumps(schema.to_json()))
    assert Schema.from_json(data) == schema
    columns = ([], [1], [["a", "odd", [], ""]], [["a", "category", [1], ""]], [["a", "number", ["x"], ""]])
    for bad in (
        None,
        {},
        data | {"index_base": 2},
        data | {"target": 1},
        *(data | {"columns": c} for c in columns),
    ):
        with pytest.raises(ValueError, match="malformed"):
            Schema.from_json(bad)


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_come_back_however_they_are_saved(seed, write, streamed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(limits, "BLOCK_ROWS", int(rng.integers(1, 9)))
    rows, width = rng.integers(6, 20), rng.integers(2, 6)
    values = rng.normal(0, 1000, (rows, width)).round(2)
    values[2:][rng.random((rows - 2, width)) < 0.15] = np.nan
    y = rng.choice(["a, b", 'say "c"', "d;e", "two\nlines"], rows)
    separator, mark, blank = rng.choice(list(",;\t")), rng.choice(list(".,")), rng.choice(["", "NA", "?"])
    table = [
        [*(blank if np.isnan(value) else f"{value:.2f}".replace(".", mark) for value in row), label]
        for row, label in zip(values, y, strict=True)
    ]
    header = rng.random() < 0.7
    if header:
        table.insert(0, [*(f"x{at}" for at in range(width)), "y"])
        table[:0] = [["A title", *[""] * rng.choice([0, width])]] * rng.integers(3)
    table.insert(rng.integers(len(table)), [""] * rng.choice([0, width + 1]))
    text, end = io.StringIO(), [""] * rng.integers(2)
    csv.writer(text, delimiter=str(separator)).writerows(row + end for row in table)
    path = write(text.getvalue())
    training = read_training(path, target="y" if header else str(width + 1))
    assert_array_equal(training.X, values.astype(np.float32))
    assert_array_equal(training.y, y)
    assert_array_equal(streamed(path, training.schema)[0], training.X)


def test_labels_that_are_spelled_two_ways_are_named(write):
    text = "x,y\n" + "".join(
        f"{x * x},{y}\n" for x, y in enumerate(["1", "1.0", "10", "0", "07", "7", "1.5"])
    )
    assert read_training(write(text), target="y").notes[-1].endswith(": '07', '1', '1.0', '7'.")
