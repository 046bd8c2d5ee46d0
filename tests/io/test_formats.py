"""A table as people save it gives the clean file's rules, or a message that names the cause."""

import gzip
import io
import sys
import zipfile
from unicodedata import normalize

import pandas as pd
import polars as pl
import pytest
from synthetic import table

import ccp
from ccp.io import body, files

FRAME = table(300, effect=lambda t: (t["mood"] == "sad") * 1.0 + (t["genre"] == "a")).with_columns(
    pl.col("rating") - 0.5, pl.col("mood").replace("sad", "très las")
)
CLEAN = FRAME.write_csv()
HEAD, BODY = CLEAN.split("\n", 1)
EXPECTED, FOR_RATINGS = ccp.mine(FRAME), ccp.mine(FRAME, purpose="ratings")


def saved(writer):
    stream = io.BytesIO()
    writer(stream)
    return stream.getvalue()


def workbook(**sheets):
    def writer(stream):
        with pd.ExcelWriter(stream, engine="xlsxwriter") as book:
            for name, rows in sheets.items():
                pd.DataFrame(map(pd.Series, rows)).to_excel(
                    book, sheet_name=name, header=False, index=False
                )

    return saved(writer)


def zipped(parts):
    def writer(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    return saved(writer)


ARFF = "% A remark\n@RELATION 'some ratings'\n\n" + "".join(
    f"@attribute '{name}' string\n" for name in FRAME.columns
)
SPACED = FRAME.write_csv(separator=" ")
ROWS = [FRAME.columns, *FRAME.rows()]
VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.with_columns(
        pl.col("rating").cast(str).str.replace(".", ",", literal=True)
    ).write_csv(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "colons": CLEAN.replace(",", "::"),
    "title": "Ratings, by user\nExported on 2 May,,,,,,,\n\n" + CLEAN,
    "blank rows": HEAD + "\n\n" + BODY.replace("\n", "\n,,,,,,,\n \n", 3) + "\n\n",
    "repeated header": HEAD + "\n" + BODY.replace("\n", f"\n{HEAD}\n", 1),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": FRAME.write_csv(quote_style="always").replace(",", ", "),
    "trailing separators": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "non-breaking spaces": CLEAN.replace(" ", "\xa0").replace(",", ",\xa0"),
    "decomposed accents": normalize("NFD", CLEAN),
    "float ids": FRAME.cast({"user": float, "item": float}).write_csv(),
    "pandas index": pd.DataFrame(FRAME.to_dicts()).to_csv(),
    "trailing tab": (HEAD + "\n" + BODY.replace("\n", ",\n")).replace(",", "\t"),
    "spaces": SPACED,
    "aligned spaces": SPACED.replace("\n", " \n  ").replace(" f", "    f"),
    "R's row numbers": "\n".join(
        f'"{n}" {line}' if n else line for n, line in enumerate(SPACED.splitlines())
    ),
    "ARFF": ARFF + "@data\n" + BODY.replace("très las", " 'très las'"),
    "sparse ARFF": ARFF
    + "@data\n"
    + "\n".join(
        "{" + ", ".join(f"{n} '{v}'" for n, v in enumerate(row) if v) + "}" for row in ROWS[1:]
    ),
    "zip": zipped({"set/README.txt": "Hello", "set/r.csv": CLEAN, "__MACOSX/set/._r.csv": "x"}),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": saved(FRAME.write_parquet),
    "JSON Lines": FRAME.write_ndjson(),
    "JSON": FRAME.write_json(),
    "Excel": workbook(Notes=[["Read me"]], Data=[["Ratings"], [], *ROWS]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_the_clean_rules(write, variant, monkeypatch):
    path = write("table", VARIANTS[variant])
    assert ccp.mine(path, purpose="ratings") == FOR_RATINGS
    as_small = records_of(path)
    monkeypatch.setattr(body, "SMALL", 0)
    assert records_of(path) == as_small


def records_of(path):
    table = ccp.read_table(path)
    return [(table.place(row), table.record(row)) for row in range(len(table))]


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.lazy(),
        FRAME.to_dicts(),
        pd.DataFrame(FRAME.to_dicts()),
        pd.DataFrame(FRAME.to_dicts()).astype("category").set_index("user"),
    ],
)
def test_frames_give_the_clean_rules(frame):
    assert ccp.mine(frame) == EXPECTED


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert ccp.parse(cli("mine -").out) == EXPECTED


def test_other_names_and_no_header_are_declared_for_later(cli, write):
    expected = ccp.Model(EXPECTED, FRAME).predict_many(FRAME).ratings.tolist()
    for content, flags in (
        (
            HEAD.upper()
            .replace("USER", " User ID")
            .replace("ITEM", "movieId")
            .replace("RATING", "Stars")
            + "\n"
            + BODY,
            "",
        ),
        (
            CLEAN.replace("rating", "how good").replace("user", "who"),
            "--user-column who --rating-column how\xa0good",
        ),
        (BODY, f"--columns {HEAD}"),
    ):
        write("t.csv", content)
        rules = ccp.parse(cli(["mine", "t.csv", *filter(None, flags.split(" "))]).out)
        assert ccp.Model(rules, "t.csv").predict_many("t.csv").ratings.tolist() == expected


def test_choice_of_sheet_and_encoding(write):
    write("book.xlsx", workbook(Old=ROWS[:20], New=ROWS))
    assert ccp.mine("book.xlsx#New") == EXPECTED
    assert ccp.mine("book.xlsx", sheet="new").rules == EXPECTED.rules
    with pytest.raises(ccp.TableError, match="Old and New; choose one with sheet="):
        ccp.mine("book.xlsx")
    rules = ccp.mine(write("mac.csv", CLEAN.encode("mac_roman")), encoding="mac_roman")
    assert (rules.rules, rules.settings.encoding) == (EXPECTED.rules, "mac_roman")


LOOSE = "a,m,4,Time,Day a,m,4,Place,Home a,m,4,Time,Night b,m,2,Time,Day b,m,2,Place,Out".split()
LAYOUTS = {
    "compact": ["Time,Place", "a,m,4,Day,Home", "a,m,4,Night,NA", "b,m,2,Day,Out"],
    "loose": ["Dimension,Condition", *LOOSE],
    "loose, sorted": ["Dimension,Condition", *sorted(LOOSE, key=lambda row: "Place" in row)],
    "binary": [
        "time:day,time:night,place:home,place:out,place:na",
        "a,m,4,1,0,1,0,0",
        "a,m,4,0,1,0,0,1",
        "b,m,2,1,0,0,1,0",
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_carskit_layouts(cli, write, layout):
    write("r.ccp", "mean 0\ntime=day | rating +1\nplace=home | rating +10\nplace=? | rating +100")
    assert ccp.Model("r.ccp").predict_many(
        write("t.csv", "user,item,rating," + "\n".join(LAYOUTS[layout]))
    ).ratings.tolist() == [
        11,
        100,
        1,
    ]
    assert cli("eval r.ccp t.csv --format csv").out.count("\n") == len(LAYOUTS[layout])


def test_ids_and_ratings_are_what_they_say(write):
    ids = [
        "196",
        '"196"',
        "196.0",
        "007",
        "7",
        "12345678901234567",
        "12345678901234568",
        "NA",
        "-1",
    ]
    ratings = ["0", "-1", "2.5", "1", "1", "1", "1", "1", "1"]
    rows = [f"{user},m,{rating}" for user, rating in zip(ids, ratings, strict=True)]
    report = ccp.mine_report(
        write("t.csv", "\n".join(["user,item,rating", *rows, "x,m,-", "y,m,n/a", "z,m,"]))
    )
    assert (report.ratings, report.users) == (9, 10)
    assert (report.rules.settings.scale, report.rules.settings.step) == ((-1, 3), 0.5)
    assert report.notes == ["t.csv: 3 rows without a rating; they count only as choices"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("user,item,rating\n", "t.csv has no rows"),
        ("1,2,5\n1,3,4\n", "line 1: there is no header"),
        ("user,item,ratng\na,b,1\n", 'does "ratng" hold ratings?'),
        ("user,item,rating,Mood,mood \na,b,1,x,y\n", 'the header has "mood" twice'),
        ("user,movie_id,place_id,rating\na,b,c,1\n", '"movie_id" or "place_id"'),
        (
            'Title\nuser,item,rating\n\na,"b\nc",1\na,b,good\n',
            'line 6, column "rating": the rating "good" is not a number',
        ),
        (
            "user,item,rating\na,b,1\na,b,9\n",
            'line 3, column "rating": the rating 9 is outside the scale 1..5',
        ),
        ("user,item,rating\na,1.1,1\na,1.10,2\n", "the ids 1.1 and 1.10 are one number"),
        ("user,item,rating\n1.23457E+16,b,1\n", "has lost digits"),
        ("user,item,rating\na,b,1\na,b,c,2\n", "line 3: 4 cells, but the header has 3"),
        ('user,item,rating\na,b,1\na,"b,2\na,c,3\n', "line 3: a quote is not closed"),
        ('[{"user": 1, "item": 1},\n\n {"user": 1, "item": {"id": {}}}]', 'line 3, column "item"'),
        ('[{"user": 1, "item": 1},\n\n {"user": 1, "item": 2, "rating": "x"}]', "t.csv, line 3"),
        ('[{"user": 1, "item": 1},]', "column 25: broken JSON"),
        ('[{"user": 1, "item": 1}] x', "broken JSON"),
        ("@relation r\n@attribute user string\n@data\na,b", "line 4: the row does not fit"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "choose one, as in t.csv#a.csv"),
        (
            workbook(Ids=[["user", "item", "rating"], [12345678901234501, "a", 1]]),
            "has lost digits",
        ),
        ('{"user": 1,\n "item": }', "line 2, column 10: broken JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("user,item,rating," + ",".join(f"c{n}" for n in range(2000)), "the limit is 2,000"),
        (b"\x1f\x8b\x08 damaged", "damaged gzip"),
        (b"PAR1 damaged", "damaged Parquet"),
        (b"PK\x03\x04 damaged", "not a readable Excel"),
        (b"\x89PNG\x00\x00", "not text"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_tables(cli, write, content, message):
    result = cli(f"mine {write('t.csv', content)} --scale 1..5")
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    "content",
    [CLEAN, gzip.compress(b"a" * 100_000), zipped({"a": "a" * 100_000})],
    ids=["plain", "gzip", "zip"],
)
def test_size_limit(write, monkeypatch, content):
    monkeypatch.setattr(files, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(ccp.FileError, match="larger than the limit"):
        ccp.mine(write("t.csv", content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_of_rules_and_queries(cli, write, encoding):
    write("r.ccp", "mean 3\r\ng=é ≻ others by 1".encode(encoding))
    write("q.json", '{"item": {"g": "É"}}'.encode(encoding))
    assert cli("eval r.ccp q.json --format json").json["rating"] == 4


@pytest.mark.parametrize(
    ("content", "rating", "doubtful"),
    [
        ("item;budget;price\nx;950.000;4,5", 4, False),
        ("item;budget\nx;950.000\ny;1.200.000", 4, False),
        ("item;budget;price\nx;950.000;4.5", 3, False),
        ("item;budget\nx;950.000", 3, True),
        ("item\tbudget\nx\t950,000", 4, True),
        ('item,budget\nx,"950,000"', 4, False),
        ("item,budget\nx,$950000", 4, False),
    ],
)
def test_thousands_follow_the_file_or_are_pointed_out(cli, write, content, rating, doubtful):
    write("r.ccp", "mean 3\nbudget∈<500000..> ≻ others by 1")
    result = cli(f"eval r.ccp {write('q.csv', content)} --format csv")
    row = pl.read_csv(result.out.encode(), infer_schema=False).row(0, named=True)
    assert (float(row["prediction"]), "is read as" in result.err) == (rating, doubtful)
    assert row["budget"] in content


def test_a_side_table_without_a_header(write):
    write("r.dat", "1::1::5\n2::2::3\n")
    write("m.dat", "1::Animation|Comedy\n2::Action\n")
    rules = ccp.mine("r.dat", header="user,item,rating", items="m.dat#item,genre")
    assert rules.settings.attributes == ("genre",)


@pytest.mark.parametrize(
    "content",
    [
        "id,kind\nm1,movie\nm2,book\n",
        "id,kind,for\nm1,game,customer\nm2,book,x\n",
        "Movie\n\nid,kind\nm1,x\nm2,y\n",
    ],
)
def test_known_words_in_titles_and_data_make_no_header(write, content):
    model = ccp.Model(ccp.parse("kind=book ≻ others"), items=write("t.csv", content))
    assert sorted(entry.item for entry in model.recommend({})) == ["m1", "m2"]
