"""Workbooks, Parquet files and other encodings give what the same table gives as a UTF-8 CSV file."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from openpyxl import Workbook

from reproduction.datasets.user import limits, read_training
from reproduction.errors import UserError

FRAME = pd.DataFrame(
    {
        "id": ["007", "008", "009", "010"],
        "größe": [1.234, 2.345, np.nan, 4.001],
        "member": [True, False, True, True],
        "seen": [datetime(2024, 1, day) for day in (2, 3, 5, 8)],
        "colour": pd.Categorical(["red", "None", "red", "None"]),
        "kind": [1, 2, 1, 2],
    }
)


@pytest.fixture
def clean(write):
    return read_training(write(FRAME.to_csv(index=False), "clean.csv"), target="kind")


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["B1"] = "A title" if len(frame) else None
    return path


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "indexed parquet", "cp1252", "utf-16"])
def test_each_format_reads_as_the_csv_does(kind, clean, tmp_path, write, streamed):
    options, path = {}, tmp_path / "DATA.PARQUET"
    if kind == "xlsx":
        path = workbook(tmp_path / "data.xlsx", empty=pd.DataFrame(), data=FRAME)
    elif "parquet" in kind:
        (FRAME.set_index("id") if "indexed" in kind else FRAME.set_axis([5, 1, 9, 2])).to_parquet(path)
    else:
        options, path = {"encoding": kind}, write(FRAME.to_csv(index=False).encode(kind))
        with pytest.raises(UserError, match=r"data\.csv is not UTF-8 text.*--encoding"):
            read_training(path)
    training = read_training(path, target="kind", **options)
    assert_array_equal(training.X, clean.X)
    assert training.y.tolist() == ["1", "2", "1", "2"]
    values, ids, _ = streamed(path, clean.schema, **options)
    assert_array_equal(values, clean.X)
    assert ids == {"id": FRAME["id"].tolist()}


def test_one_of_several_sheets_must_be_named(tmp_path, clean, write):
    path = workbook(tmp_path / "a.xlsx", notes=FRAME[["id"]], Data=FRAME)
    for sheet in ("data", "2"):
        assert_array_equal(read_training(path, target="kind", sheet=sheet).X, clean.X)
    for file, options, message in [
        (path, {}, "2 sheets with data. Name one with --sheet: 'notes', 'Data'"),
        (path, {"sheet": "3"}, "no sheet '3'"),
        (write("a,b\n1,2\n"), {"sheet": "1"}, "not a workbook"),
        (path, {"encoding": "hex"}, "--encoding 'hex' is not known"),
    ]:
        with pytest.raises(UserError, match=message):
            read_training(file, **options)


def test_a_workbooks_own_numbers_have_no_thousands_and_its_errors_name_the_row(tmp_path):
    frame = pd.DataFrame({"typed": [1.234, 2.345, 3.001], "text": ["0,5", "1,5", "0,5"]})
    assert_array_equal(read_training(workbook(tmp_path / "a.xlsx", a=frame)).X[0], np.float32([1.234, 0.5]))
    with pytest.raises(UserError, match=r"a\.xlsx, sheet 'a', row 5, column 'typed': 'oops'"):
        read_training(workbook(tmp_path / "a.xlsx", a=frame.assign(typed=[1, "oops", 3])))


def test_every_row_of_a_parquet_file_counts(tmp_path, streamed):
    pd.DataFrame({"400": [1, np.nan, 5], "410": [2, np.nan, 3]}).to_parquet(path := tmp_path / "a.parquet")
    pd.DataFrame({"y": [1, np.nan, 2]}).to_parquet(labels := tmp_path / "y.parquet")
    training = read_training(path, labels=labels)
    assert (training.y.tolist(), training.X.tolist()) == (["1", "2"], [[1, 2], [5, 3]])
    assert len(streamed(path, training.schema)[0]) == 3


def test_too_large_a_file_is_refused_unparsed(tmp_path, write, monkeypatch):
    FRAME.to_parquet(tmp_path / "a.parquet")
    paths = tmp_path / "a.parquet", workbook(tmp_path / "a.xlsx", a=FRAME)
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert len(read_training(write("Title\na,b,c\n\n1,2,3\n,,\n3,4,5\n\n")).X) == 2
    for name in ("read_csv", "read_parquet", "ExcelFile"):
        monkeypatch.delattr(pd, name)
    for text in ("a,b\n1,2\n3,4\n5,6", "a,b\r1,2\r3,4\r5,6", "1 1:2\n0 1:3\n1 1:4"):
        with pytest.raises(UserError, match="3 rows, and the limit is 2"):
            read_training(write(text, "data.txt"))
    monkeypatch.setattr(limits, "MAX_VALUES", 20)
    for path in paths:
        with pytest.raises(UserError, match="too large to hold in memory"):
            read_training(path)


def test_merged_cells_fill_their_rows_and_hidden_sheets_and_bare_formulas_are_no_surprise(tmp_path):
    sheet = (book := Workbook()).active
    for row in (["kind", "a", "twice"], ["x", 1, "=2*B2"], [None, 5, "=2*B3"], ["y", 2, "=2*B4"]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.create_sheet("lists", 0).append([1, 2])
    book["lists"].sheet_state = "hidden"
    book.active = 1
    book.save(tmp_path / "a.xlsx")
    training = read_training(tmp_path / "a.xlsx", target="kind")
    assert training.y.tolist() == ["x", "x", "y"]
    assert "formulas with no stored result" in training.notes[0]
