"""Finding the user, the item and the column to join on, where no usual name says."""

import shlex

import polars as pl
import pytest
from polars import col
from surveying import surveyed
from synthetic import table

import ccp

BASE = table(600, users=30, items=24, effect=lambda t: t["item"] % 2).select(
    "user", "item", "rating"
)
ROW = pl.int_range(pl.len())
BASKET = col("user") * 10 + ROW % 4


def test_a_shops_log():
    log = BASE.select(
        InvoiceNo=BASKET,
        StockCode=pl.format("{}A", "item"),
        Description=pl.format("MUG {}", "item"),
        Quantity=ROW % 7 - 1,
        InvoiceDate=pl.format("12/{}/2010 8:26", ROW % 28 + 1),
        UnitPrice=col("item") + 0.55 + (ROW % 9 == 0),
        CustomerID=pl.when(ROW % 11 > 0).then("user"),
    )
    report = ccp.mine_report(log, max_links=0)
    assert report.roles == {"user": "CustomerID", "item": "StockCode", "count": "Quantity"}
    assert {column.name: column.role for column in report.columns} == {
        "InvoiceNo": "set aside",
        "Description": "set aside",
        "InvoiceDate": "context",
        "UnitPrice": "attribute",
    }
    assert '"StockCode" is taken for the item' in report.notes[0]


def test_weight_is_a_count_unless_it_is_the_items():
    plays = BASE.select(userID="user", artistID="item", weight=ROW % 50 + 1)
    assert surveyed(plays).settings.roles == {
        "user": "userID",
        "item": "artistID",
        "count": "weight",
    }
    assert "count" not in surveyed(plays.with_columns(weight=col("artistID") * 3)).settings.roles


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        (
            {
                "basket_id": BASKET,
                "household_id": "user",
                "store_id": col("user") % 3,
                "item": "item",
            },
            "--user-column household_id",
        ),
        ({"who": "user", "the dish": "item"}, "--user-column who --item-column 'the dish'"),
        (
            {"user": "user", "store_id": ROW % 3, "dish": pl.format("d{}", "item")},
            "--item-column dish",
        ),
        ({"user": "user", "place_id": ROW % 3, "movie_id": "item"}, "--item-column movie_id"),
        ({"usr": "user", "item": ROW}, "--user-column usr"),
    ],
)
def test_doubt_gives_the_whole_command(cli, columns, guess):
    BASE.select("rating", **columns).write_csv("my table.csv")
    command = cli(["mine", "my table.csv", "--for", "ratings"]).err.splitlines()[-1].strip()
    assert command == f"ccp mine 'my table.csv' --for ratings {guess}"
    assert "by 30 users" in cli(shlex.split(command)[1:]).err


def test_a_wrong_flag_is_replaced_in_the_command(cli):
    BASE.rename({"user": "who"}).write_csv("t.csv")
    assert cli("mine t.csv --user-column woh").err.endswith("ccp mine t.csv --user-column who\n")


def test_one_persons_export():
    export = BASE.head(40).select(
        Date=pl.format("2024-03-{}", ROW % 28 + 1),
        Name=pl.format("Film {}", ROW),
        Year=ROW % 30 + 1990,
        Rating="rating",
        Pages=ROW**2,
    )
    report = ccp.mine_report(export, purpose="ratings")
    assert (report.ratings, report.users, report.items) == (40, 1, 40)
    assert report.rules.settings.attributes == ("Year", "Pages")
    model = ccp.Model(ccp.parse(ccp.dumps(report.rules)), export)
    assert model.predict({"user": "me", "item": "Film 3"}).ratings_used == 40


def test_one_persons_log():
    log = BASE.select(artistName=col("item") % 9, trackName=pl.format("t{}", "item"), ms=ROW**2)
    assert surveyed(log).settings.roles == {"user": "none", "item": "trackName"}


def test_a_file_of_many_users_does_not_take_a_table_without_them():
    with pytest.raises(ccp.TableError, match='add user_column="none"'):
        ccp.Model(ccp.mine(BASE, purpose="ratings"), BASE.drop("user"))


ODD = ["odd" if n % 2 else "even" for n in range(24)]


@pytest.mark.parametrize(
    "columns",
    [
        {"rank": range(1, 25), "film_key": range(24)},
        {"seasons": [n % 3 for n in range(24)], "what": range(24)},
        {"id": range(24), "item_id": range(900, 924)},
        {"id": range(1, 25), "item_id": range(24)},
    ],
)
def test_a_side_table_is_joined_where_the_ids_are(columns):
    items = pl.DataFrame(columns | {"kind": ODD})
    rules = ccp.mine(BASE, items=items, attributes="kind", purpose="ratings")
    model = ccp.Model(rules, BASE, items)
    assert model.dataset.items.cells("3") == {"kind": "odd"}


def test_without_ratings_only_a_first_column_is_taken_for_the_id():
    rules = ccp.parse("kind=a ≻ others")
    assert ccp.Model(rules, items=[{"film_key": "x", "kind": "a"}]).dataset.items.knows("x")
    with pytest.raises(ccp.TableError, match="has no item column"):
        ccp.Model(rules, items=[{"kind": "a", "zip_code": "x"}])


def test_a_side_table_without_the_ids():
    with pytest.raises(ccp.TableError, match=r"none of its columns .* holds the items"):
        ccp.mine(BASE, items=pl.DataFrame({"film_key": ["x", "y"], "kind": ["a", "b"]}))


def test_the_item_is_the_id_that_the_side_table_has():
    reviews = BASE.select(
        "user", "rating", asin=pl.format("{}v{}", "item", ROW % 2), parent_asin="item"
    )
    report = ccp.mine_report(
        reviews, items=pl.DataFrame({"kind": ODD, "parent_asin": range(24)}), purpose="ratings"
    )
    assert (report.roles["item"], report.rules.settings.context) == ("parent_asin", ())
