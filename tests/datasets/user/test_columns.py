"""Columns that are easy to misread: fine steps, ticks, booleans, money, dates, and like names."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reproduction.datasets.user import Schema, limits, read_training
from reproduction.datasets.user.schema import Column
from reproduction.errors import UserError
from reproduction.models.scaling import Scaling


def table(*cells, separator=","):
    """A column x of these cells, beside one of numbers."""
    return f"x{separator}other\n" + "".join(
        f'"{cell}"{separator}{at * at}\n' for at, cell in enumerate(cells)
    )


@pytest.mark.parametrize(
    "values", [[17e11 + 5, 17e11 + 1, 17e11 + 3], [1 + 5e-12, 1 + 1e-12, 1 + 3e-12], [5e-60, 1e-60, 3e-60]]
)
@pytest.mark.parametrize("kind", ["csv", "npy", "libsvm"])
def test_small_steps_on_a_large_number_are_kept(values, kind, write, streamed):
    libsvm = "".join(f"1 1:{value!r}\n" for value in values)
    path = write({"csv": table(*values), "npy": np.c_[values], "libsvm": libsvm}[kind], f"data.{kind}")
    training = read_training(path)
    scaling, schema = (
        Scaling.of(training.X),
        Schema.from_json(json.loads(json.dumps(training.schema.to_json()))),
    )
    assert_allclose(scaling(training.X)[:, 0], [1, 0, 0.5], atol=1e-3)
    assert_allclose(scaling(streamed(path, schema)[0])[:, 0], [1, 0, 0.5], atol=1e-3)


def test_a_rare_fine_step_is_kept_and_ordinary_numbers_stay_float32(write):
    X = np.c_[np.full(5000, 2.0**24), np.random.default_rng(0).normal(size=5000)]
    assert read_training(write(X, "a.npy")).X.dtype == np.float32
    X[7, 0] += 1
    assert_array_equal(read_training(write(X, "a.npy")).X, X)


@pytest.mark.parametrize("tick", ["1", "0", "-2.5", "1e12", "TRUE", "no", "x"])
def test_empty_is_a_value_beside_a_single_other(tick, write):
    X = read_training(write(table(tick, "", "", tick))).X
    assert Scaling.of(X)(X)[:, 0].tolist() in ([1, 0, 0, 1], [0, 1, 1, 0])


def test_a_later_zero_is_an_empty_tick(write):
    training = read_training(write(np.array([[1.0], [np.nan]]), "a.npy"))
    assert training.notes == ["Counted empty as the second value of 1 column: 1."]
    assert Scaling.of(training.X)(np.array([[0], [np.nan], [1]])).ravel().tolist() == [0, 0, 1]


BOOLEANS = ["True False", "TRUE false", "1 0", "1.0 0.0", "yes No", "Y N", "t f", "WAHR FALSCH", "on off"]


@pytest.mark.parametrize("first", BOOLEANS)
def test_booleans_are_the_same_however_they_are_spelt(first, write, streamed):
    true, false = first.split()
    training = read_training(write(table(true, false, "", true)))
    assert_array_equal(training.X[:, 0], [1, 0, np.nan, 1])
    released = Schema((Column("x", "category", (false, true)),))
    for true, false in map(str.split, BOOLEANS):
        later = write(table(true, false, "", true))
        assert_array_equal(streamed(later, training.schema)[0], training.X)
        if first[0] != "1":
            assert streamed(later, released)[0].tolist() == [[0, 1], [1, 0], [0, 0], [0, 1]]


def test_spellings_may_mix_but_codes_are_no_booleans(write, streamed):
    training = read_training(write(table("yes", "N", "1", "False", "y")))
    assert training.X[:, 0].tolist() == [1, 0, 1, 0, 1]
    values, _, notes = streamed(write(table("maybe", "no")), training.schema)
    assert_array_equal(values[:, 0], [np.nan, 0])
    assert "'maybe' is neither true nor false" in notes[0]
    assert read_training(write(table(*"FNFN"))).schema.columns[0].categories == ("F", "N")


def test_only_an_empty_label_is_none_and_boolean_labels_are_two(write):
    assert read_training(write(table("1", "None", "2", "", "NA")), target="x").y.tolist() == [
        "1",
        "None",
        "2",
        "NA",
    ]
    y = read_training(write(table("TRUE", "True", "True", "0", "", "False", "False")), target="x").y
    assert y.tolist() == ["True"] * 3 + ["False"] * 3


def test_names_that_differ_by_case_are_two_columns(write, streamed):
    path = write("t,T,y\n1,5,a\n2,7,b\n")
    assert read_training(path, target="T").y.tolist() == ["5", "7"]
    schema = read_training(path, target="Y").schema
    assert streamed(write("T,t\n6,3\n"), schema)[0].tolist() == [[3, 6]]
    with pytest.raises(UserError, match="lacks 1 column that the model needs: 'T'"):
        streamed(write("t,u\n6,3\n"), schema)


def test_an_empty_column_of_text_gets_a_note(write, streamed):
    schema = read_training(write(table(*"abab"))).schema
    assert streamed(write(table("", " ")), schema)[2] == [
        "Filled 2 empty cells of text with all zeros, in 1 column: 'x'."
    ]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["$5", "-$1,234.50", "($2)", " $ -   ", ""], ",", [5, -1234.5, -2, 0, np.nan]),
        (["$52,000", "$7"], ",", [52_000, 7]),
        (["1.234,50 €", "-3\u00a0€"], ";", [1234.5, -3]),
        (["R$ 1,5", "R$ 2"], ";", [1.5, 2]),
        (["5%", "12.5 %", "NA"], ",", [0.05, 0.125, np.nan]),
        (["1%", "2%", "3%", "4%", "5%"], ",", [0.01, 0.02, 0.03, 0.04, 0.05]),
    ],
)
def test_money_and_percentages_are_numbers(cells, separator, expected, write, streamed):
    training = read_training(path := write(table(*cells, separator=separator)))
    assert_allclose(training.X[:, 0], expected, rtol=1e-6)
    assert_array_equal(streamed(path, training.schema)[0], training.X)


def test_a_later_file_cannot_change_its_unit_unnoticed(write, streamed, monkeypatch):
    dollars, shares = (read_training(write(table(*cells))).schema for cells in (["$1", "$5"], ["1%", "5%"]))
    assert "5% equals 0.05" in streamed(write(table(5, 7)), shares)[2][0]
    with pytest.raises(UserError, match="'€5' has another unit than in training"):
        streamed(write(table("€5")), dollars)
    monkeypatch.setattr(limits, "BLOCK_ROWS", 1)
    with pytest.raises(UserError, match=r"row 2.*another unit than further up"):
        streamed(write(table("5%", "7")), shares)


DAYS = pd.to_datetime(["2024-02-29", "1999-12-03", "2021-07-04"])
FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y"]
FORMATS += ["%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S.%f+00:00"]


@pytest.mark.parametrize("form", FORMATS)
def test_a_date_gives_time_elapsed_weekday_and_place_in_the_year(form, write, streamed):
    training = read_training(write(table(*DAYS.strftime(form), "")))
    angle = 2 * np.pi * np.array([59, 336, 184]) / 365.25
    elapsed = [(day - date(1970, 1, 1)).days for day in DAYS.date]
    assert_allclose(
        training.X[:3, :10], np.c_[elapsed, np.eye(7)[[3, 4, 6]], np.sin(angle), np.cos(angle)], atol=1e-6
    )
    assert np.isnan(training.X[3, :10]).all()
    assert "Found 1 empty cell," in training.notes[-1]
    assert_array_equal(streamed(write(table(*DAYS.date, "")), training.schema)[0], training.X)


def test_a_time_and_its_zone_count_in_the_time_elapsed(write):
    X = read_training(write(table("1970-01-02 06:00 PM", "1970-01-02T03:00+06:00"))).X
    assert X[:, [0, 5]].tolist() == [[1.75, 1], [0.875, 1]]


def test_day_and_month_are_never_guessed(write, streamed):
    unclear = write(table("01/02/1970", "01/03/1970"), "unclear.csv")
    assert "day and month could be swapped" in read_training(unclear).notes[0]
    assert read_training(unclear).schema.width == 1
    assert read_training(unclear, date_order="dmy").X[:, 0].tolist() == [31, 59]
    assert read_training(write("a,b\n01/02/1970,01/13/1970\n01/03/1970,01/14/1970\n")).X[:, 0].tolist() == [
        1,
        2,
    ]

    plain, british = (read_training(write(table(*DAYS.strftime(form)))).schema for form in ("%F", "%d/%m/%Y"))
    values, _, notes = streamed(unclear, british)
    assert values[:, 0].tolist() == [31, 59]
    assert "could be swapped" in notes[0]
    assert streamed(write(table("01/02/1970", "01/13/1970")), british)[0][:, 0].tolist() == [1, 12]
    with pytest.raises(UserError, match=r"row 1.*could be swapped.*--date-order dmy or mdy"):
        streamed(unclear, plain)
    with pytest.raises(UserError, match=r"row 2.*'31/02/1970' is not a date"):
        streamed(write(table("13/02/1970", "31/02/1970")), british)


def test_a_point_that_may_separate_thousands_is_not_guessed(write, streamed):
    schema = read_training(write(table("1.200,5", "950"))).schema
    assert streamed(write(table("3.4", "3.400")), schema)[0][:, 0].tolist() == pytest.approx([3.4, 3.4])
    with pytest.raises(UserError, match=r"'3\.400' could have a decimal mark"):
        streamed(write(table("3.400", "950")), schema)
    with pytest.raises(UserError, match=r"'1\.200' could have a decimal mark"):
        read_training(write(table("€1.200", "€950")))


def test_footnotes_are_skipped_and_hide_no_totals(write, streamed):
    text = "kind,a,b\n" + "".join(f"{'xy'[at % 2]},{at * at},{at % 7}\n" for at in range(30))
    training = read_training(path := write(f"{text},,\nSource: a survey,,\n* in 2024\n"), target="kind")
    assert training.notes == ["Skipped 2 footnotes below the table, from 'Source: a survey'."]
    assert_array_equal(streamed(path, training.schema)[0], training.X)
    assert "one row each: 'Mean'" in read_training(write(f"{text}Mean,1,2\n"), target="kind").notes[0]
    with pytest.raises(UserError, match="row of totals"):
        read_training(write(f"{text}Total,1,2\nSource: a survey,,\n"))
