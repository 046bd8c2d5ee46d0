from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from surveying import surveyed
from synthetic import table

import ccp
from ccp.dataset import timestamps

BASE = table(1200, items=60, users=40).select("user", "item", "rating", "mood")
ROW = pl.int_range(pl.len())


def report_of(**columns):
    return ccp.mine_report(BASE.with_columns(**columns), purpose="ratings")


def scores(rules, *queries, **tables):
    return ccp.Model(ccp.parse(ccp.dumps(rules)), **tables).predict_many(queries).scores.tolist()


@pytest.mark.parametrize(
    ("name", "values", "role", "detail"),
    [
        ("colour", col("item") % 4, "attribute", "4 values"),
        ("colour", pl.when(ROW == 5).then(9).otherwise(col("item") % 4), "attribute", "5 values"),
        ("smoker", col("user") % 2, "trait", "2 values"),
        ("light", ROW % 3, "context", "3 values"),
        ("director", col("item") % 30 * 23, "attribute", "30 codes"),
        ("made", col("item") + 1950, "attribute", "a quantity, in 5 ranges"),
        ("temperature", ROW % 6 + 1, "context", "6 values"),
        ("temperature", ROW % 35, "context", "a quantity, in 5 ranges"),
        (
            "tags",
            pl.format("a{}|b{}", col("item") % 3, col("item") % 2),
            "attribute",
            "5 values, several to a row",
        ),
        (
            "made",
            pl.when(col("item") == 0).then(pl.lit("TBD")).otherwise((col("item") + 1950).cast(str)),
            "attribute",
            "a quantity, in 5 ranges, and the text tbd",
        ),
        ("cost", pl.format("${}.50", col("item")), "attribute", "a quantity, in 5 ranges"),
        ("date", ROW % 28 + 20230101, "context", "a timestamp: daypart, day, season"),
        ("date", ROW % 300 + 45000, "context", "a timestamp: daypart, day, season"),
        (
            "watched",
            ROW * 10**7 + 1_700_000_000_000,
            "context",
            "a timestamp: daypart, day, season",
        ),
        (
            "sky",
            pl.when(col("rating") > 3).then(pl.lit("sun")).otherwise(pl.lit("rain")),
            "context",
            "2 values",
        ),
        ("mpaa_rating", col("item") % 4, "attribute", "4 values"),
        ("food_rating", ROW % 3, "set aside", "would leak the rating"),
        ("verdict", pl.format("word{}", col("rating")), "set aside", "would leak the rating"),
        ("good", col("rating") > 3, "set aside", "would leak the rating"),
        ("n", ROW + 1, "set aside", "a row number"),
        ("session", pl.format("s{}", ROW * 7 // 8), "set aside", "nearly unique"),
        ("title", pl.format("Film {}", col("item")), "set aside", "the items' titles"),
        (
            "light",
            pl.when(ROW == 5).then(pl.lit("dim.")).otherwise(pl.lit("dim")),
            "context",
            '2 values, "dim" and "dim." among them',
        ),
        ("n_steps", col("item") % 20, "attribute", "a quantity, in 5 ranges"),
        ("facts", pl.format("[{}.5, 1.5]", col("item") % 20), "set aside", "lists of measurements"),
        ("label", pl.format("l{}", col("item") % 4), "attribute", "4 values"),
        (
            "invoice",
            pl.format("i{}", col("user") * 2 + ROW % 2),
            "set aside",
            "an id of visits or orders",
        ),
        ("poster", pl.format("http://a.example/{}", col("item") % 9), "set aside", "web addresses"),
        ("meta", pl.format('[{{"id": {}}}]', ROW % 3), "set aside", "nested values"),
        ("also", pl.format("a{}|b{}", col("item"), col("item")), "set aside", "nearly unique"),
        ("fans", col("item") ** 3 + 7, "attribute", "a quantity, in 4 ranges"),
        ("gross", (col("item") % 12 + 3) * 500, "attribute", "a quantity, in 5 ranges"),
        (
            "fee",
            pl.format("€{}", (col("item") % 3 + 1) * 7),
            "attribute",
            "a quantity, in 3 ranges",
        ),
        ("studio", col("item") % 20 * 37 + 3, "attribute", "20 codes"),
        ("at", pl.format("{}:30", ROW % 24), "context", "a time of day: its daypart"),
        ("price", col("item") + 0.5 + (ROW % 7 == 0), "attribute", "a quantity, in 5 ranges"),
        ("said", pl.format("it was a fine film no {}", ROW % 50), "set aside", "free text"),
        ("app_version", pl.lit("x"), "set aside", "has one value"),
        (
            "seen",
            pl.format("0{}/02/2024", ROW % 9 + 1),
            "set aside",
            'dates with day or month first? Say so: dates="seen=dmy" (or mdy)',
        ),
    ],
)
def test_role(name, values, role, detail):
    assert surveyed(BASE.with_columns(**{name: values})).columns[1][:3] == (name, role, detail)


def test_flags_settle_doubts():
    ratings = BASE.with_columns(size=col("item") + 100, floor=col("item") % 20, food_rating=ROW % 3)
    settings = ccp.mine(
        ratings, categories="size", quantities="floor", context="food_rating"
    ).settings
    assert (list(settings.bands), settings.context, settings.attributes) == (
        ["floor"],
        ("food_rating",),
        ("size", "floor"),
    )
    with pytest.raises(ccp.TableError, match='no column "moood" to use; did you mean "mood"'):
        ccp.mine(ratings, context="moood")


def test_numbered_columns_merge_only_if_they_are_a_list():
    settings = report_of(
        genre1=col("item") % 5,
        genre2=col("item") % 3 + 5,
        grade1=col("item") % 2,
        grade2=col("item") % 3,
    ).rules.settings
    assert settings.merge == {"genre": ("genre1", "genre2")}
    assert settings.attributes == ("genre", "grade1", "grade2")


def test_awkward_names_and_values_survive_the_rule_text():
    values = ["3D", "18-25", "on foot", "in", "a,b", 'say "x"', "x\n[user y]"]
    ratings = table(3000).with_columns(
        **{"a-b": pl.Series(values).gather(np.arange(3000) % 7), "a_b": ROW % 2}
    )
    rules = ccp.mine(ratings.with_columns(col("rating") + ROW % 7 + ROW % 2))
    found = scores(rules, *({"item": "x", "context": {"a-b": value, "a_b": 0}} for value in values))
    assert np.diff(found) == pytest.approx([1] * 6, abs=0.25)


def test_ranges_take_any_number_and_minus_one_can_be_cold():
    heat = ROW % 30 - 10
    rules = report_of(
        heat=heat,
        year=pl.when(col("item") > 5).then(col("item") + 1950).otherwise(-1),
        rating=col("rating") + heat / 10,
    ).rules
    assert rules.settings.signed == ("heat",)
    far_below, low, minus_one, zero, unknown, high, far_above = scores(
        rules,
        *({"item": "x", "context": {"heat": heat}} for heat in (-99, -10, -1, 0, None, 19, 1e6)),
    )
    assert far_below == low < minus_one == zero < unknown < high == far_above


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%dT%H:%M:%S+02:00", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M", None],
)
def test_timestamps_become_context(form):
    times = [datetime(2023, 1, 1) + timedelta(minutes=191 * n) for n in range(2500)]
    spelled = [
        t.strftime(form) if form else int((t - datetime(1970, 1, 1)).total_seconds()) for t in times
    ]
    ratings = table(2500).with_columns(
        col("rating") + pl.Series([t.weekday() > 4 for t in times]), timestamp=pl.Series(spelled)
    )
    rules = ccp.mine(ratings)
    sunday, monday, named = scores(
        rules,
        *(
            {"item": "x", "context": c}
            for c in (
                {"timestamp": spelled[1]},
                {"timestamp": "2023-01-02 03:11"},
                {"timestamp_day": "weekend"},
            )
        ),
    )
    assert sunday - monday == pytest.approx(1, abs=0.15)
    assert named == pytest.approx(sunday, abs=0.1)
    assert ccp.Model(rules).predict_many(ratings).scores[1] == pytest.approx(sunday, abs=0.1)


def test_a_huge_number_is_no_cut():
    prices = pl.Series(["1e300", "2", "3", "40"] * 300)
    assert surveyed(BASE.with_columns(price=prices)).settings.bands == {"price": (3, 40)}


def test_parts_of_a_time():
    assert timestamps.parts(*timestamps.read("Dec 24, 2023 7:30 pm", "dmy")) == (
        "evening",
        "weekend",
        "winter",
        "2023",
    )
    assert timestamps.read("31/02/2023", "dmy") is None


def test_side_tables():
    ratings = BASE.with_columns(col("rating") + (col("item") % 3 == 0) + (col("user") % 2))
    cuisines = [
        {"placeID": f"{i}.0", "cuisine": c}
        for i in [*range(1, 60), 99]
        for c in ("thai" if i % 3 == 0 else "deli", f"x{i % 2}")
    ]
    prices = [{"id": i, "budget": f"b{i % 2}"} for i in range(60)]
    people = [{"userID": u, "budget": "high" if u % 2 else "low"} for u in range(42)]
    report = ccp.mine_report(ratings, items=[cuisines, prices], users=people)
    settings = report.rules.settings
    assert (report.ratings, settings.attributes, settings.traits) == (
        1200,
        ("cuisine", "item_budget"),
        ("user_budget",),
    )
    assert "lacks 1 item" in report.notes[0]
    asked = [
        {"user": 41, "item": 99},
        {"user": 40, "item": 99},
        {"user": 40, "item": {"id": 99, "cuisine": "deli"}},
    ]
    assert -np.diff(
        scores(report.rules, *asked, items=[cuisines, prices], users=people)
    ) == pytest.approx([1, 1], abs=0.3)


def test_padded_codes_from_zero_are_no_timestamps():
    report = report_of(shelf=(col("item") % 4).cast(str).str.zfill(9))
    assert not report.rules.settings.timestamp
    assert [c[1:3] for c in report.columns if c.name == "shelf"] == [("attribute", "4 values")]
