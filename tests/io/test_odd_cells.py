"""One odd column or cell costs that column or cell, and never the table."""

import csv
import io
import uuid
from datetime import date, datetime, time, timedelta, timezone

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import ccp
from ccp.dataset.times import Times
from ccp.io import delimited, jsontext, parquet
from ccp.io.header import Options
from ccp.io.reader import read_table

BASE = {"user": ["ann", "bob"], "item": ["m1", "m2"], "rating": [4, 2]}


def cells(table, name):
    return [table.record(row)[name] for row in range(len(table))]


@given(st.lists(st.text('ab ,;|\t"\n', min_size=1), min_size=1, max_size=6), st.booleans())
def test_valid_rfc_4180_is_read_as_written(reviews, quote_all):
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([[*BASE, "review"], *(["a", "b", 1, review] for review in reviews)])
    assert cells(delimited.read(stream.getvalue(), "t", Options()), "review") == reviews


def test_a_quote_that_takes_in_rows_is_pointed_out(write):
    table = read_table(write("t", 'user,item,rating,note\na,b,1,"Great\na,c,2,ok\na,d,3,12"\n'))
    assert table.notes == ["t, line 2: a quote seems to take in the rows below it"]


@pytest.mark.parametrize(
    "content",
    ['item\ttitle\n1\t"Odd" Al\n2\tx\n', 'item;title\n1;"\\"Odd\\" Al"\n2;x\n'],
    ids=["no quoting", "backslashes"],
)
def test_other_ways_of_quoting(write, content):
    assert cells(read_table(write("t", content)), "title") == ['"Odd" Al', "x"]


def test_long_headers_and_cells(write):
    names = [f"{'q' * 200}{n}" for n in range(1000)]
    content = f"{','.join(names)},user,item\n{'x' * 200_000}{',' * 1000}ann,m1,\n"
    table = read_table(write("t", content))
    assert (table.names[:-2], cells(table, "item")) == (names, ["m1"])


def test_one_column_with_spaces_is_one_column(write):
    assert cells(read_table(write("t", "title\nTax Day\nOld Moth\n")), "title")[0] == "Tax Day"


def test_the_summary_names_another_encoding(cli, write):
    write("t.csv", "user,item,rating\nzoé,a,1\n".encode("cp1252"))
    assert "t.csv is read as cp1252, not UTF-8" in cli("mine t.csv").err


@pytest.mark.parametrize(
    "odd",
    [[{"app": "ios"}] * 2, [[{"url": "x"}], []], pd.period_range("2024", periods=2, freq="M")],
)
def test_a_column_that_cannot_be_used_is_set_aside(folder, odd):
    frame = pd.DataFrame(BASE | {"odd": odd})
    frame.to_parquet("t.parquet")
    sources = ["t.parquet"]
    if isinstance(odd, list):
        frame.to_json("t.jsonl", orient="records", lines=True)
        sources += ["t.jsonl", frame, pl.read_parquet("t.parquet")]
    for source in sources:
        table = read_table(source)
        assert table.names == list(BASE)
        assert '"odd" is set aside in' in table.notes[0]


@pytest.mark.parametrize("text", ["1 2 3 4 broken", "[1, 2, 3, 4, broken"])
def test_json_is_read_no_further_than_is_wanted(text):
    assert jsontext.read(text, "t", most=2).records == [1, 2, 3]


def test_one_nested_cell_is_unknown():
    table = read_table([{"user": {"id": 1}, "mood": "sad"}, {"user": {"id": 2}, "mood": {"a": 1}}])
    assert (cells(table, "user"), cells(table, "mood")) == (["1", "2"], ["sad", ""])
    assert "in 1 row" in table.notes[0]


@pytest.mark.parametrize("minutes", [330, -210])
def test_parquet_times_with_an_offset_stay_on_the_writers_clock(folder, capfd, minutes):
    when = datetime(2024, 1, 1, 10, tzinfo=timezone(timedelta(minutes=minutes)))
    pd.DataFrame(BASE | {"when": when}).to_parquet("t.parquet")
    assert cells(read_table("t.parquet"), "when")[0].startswith("2024-01-01 10:00")
    assert not capfd.readouterr().err


def test_an_id_with_a_point_is_given_back_as_written(write):
    model = ccp.Model(ccp.parse("mean 3"), items=write("t.csv", "item\n1.10\n"))
    assert [entry.item for entry in model.recommend({})] == ["1.10"]


@pytest.mark.parametrize(
    ("values", "kind", "spelled"),
    [
        ([2.5, float("nan"), None], pl.Float32, ["2.5", "NaN", ""]),
        ([None] * 3, pl.Int8, [""] * 3),
        ([None] * 3, pl.String, [""] * 3),
        ([True, None, False], pl.Boolean, ["true", "", "false"]),
        (["b", None, "a"], pl.Categorical, ["b", "", "a"]),
        (["b", None, "b"], pl.Enum(["c", "b"]), ["b", "", "b"]),
        ([1, None, 1], pl.Decimal(5, 1), ["1.0", "", "1.0"]),
        ([date(2024, 3, 5), None, None], pl.Date, ["2024-03-05", "", ""]),
    ],
)
def test_every_type_of_column(values, kind, spelled):
    assert cells(read_table(pl.DataFrame({"x": pl.Series(values, dtype=kind)})), "x") == spelled


def test_a_frames_own_times_are_those_of_its_text():
    times = pl.Series([datetime(1960, 1, 1, 0, 0, 0, 5), None, datetime(2024, 7, 1, 23, 30)])
    column = read_table(pl.DataFrame({"x": times.dt.replace_time_zone("Asia/Tokyo")})).columns["x"]
    given, read = (Times.read(c, "ymd").seconds for c in (column, column._replace(readings=None)))
    assert "ymd" in column.readings
    assert given == pytest.approx(read, nan_ok=True, rel=0)


def test_binary_ids(folder):
    code = uuid.UUID(int=2**127 + 5)
    pl.DataFrame(BASE | {"user": [b"ann", code.bytes]}).write_parquet("t.parquet")
    assert cells(read_table("t.parquet"), "user") == ["ann", str(code)]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_a_parquet_file_is_refused_before_its_rows_are_read(write, monkeypatch, limit):
    stream = io.BytesIO()
    pl.DataFrame(BASE).write_parquet(stream)
    monkeypatch.setattr(parquet, limit, 1)
    without_pages = b"PAR1" + bytes(60) + stream.getvalue()[64:]
    with pytest.raises(ccp.TableError, match="has 2 rows of 3 columns; the limit"):
        read_table(write("t.parquet", without_pages))


def sheet_of(book, name, *rows):
    sheet, as_date = book.add_worksheet(name), book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
    for number, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(number, place, value, as_date if isinstance(value, date | time) else None)
    return sheet


def test_excel_dates_and_times_are_as_shown(folder):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet_of(
            book,
            "A",
            ["item", "day", "clock", "both"],
            ["a", date(2024, 3, 5), time(19, 30), datetime(2024, 3, 5)],
            ["b", date(2024, 3, 6), time(0, 0), datetime(2024, 3, 5, 8)],
        )
    table = read_table("t.xlsx")
    assert list(table.record(0).values()) == ["a", "2024-03-05", "19:30", "2024-03-05 00:00:00"]
    assert table.record(1)["clock"] == "00:00"


def test_hidden_sheets_charts_and_a_hash_in_a_name(folder):
    with xlsxwriter.Workbook("t#1.xlsx") as book:
        sheet_of(book, "Old #2", ["user", "item"], ["a", "old"]).hide()
        sheet_of(book, "New", ["user", "item"], ["a", "new"]).activate()
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=New!$A$1:$A$2"})
        book.add_chartsheet().set_chart(chart)
    assert cells(read_table("t#1.xlsx"), "item") == ["new"]
    assert cells(read_table("t#1.xlsx#Old #2"), "item") == ["old"]


@pytest.mark.parametrize("ids", [(9500000000000001, 7), (4111111111111110, 4111111111111120)])
def test_long_ids_in_excel_must_be_text(folder, ids):
    for name, spell in ("text.xlsx", str), ("numbers.xlsx", int):
        with xlsxwriter.Workbook(name) as book:
            sheet_of(book, "A", list(BASE), *([spell(user), "a", 1] for user in ids))
    assert ccp.mine_report("text.xlsx").users == 2
    with pytest.raises(ccp.TableError, match=r"line 2.*has lost digits"):
        ccp.mine("numbers.xlsx")
