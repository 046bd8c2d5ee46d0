"""One answer for each query, however it is asked."""

import csv
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from thresholds import LOW, as_if_large

import ccp
from ccp.server.app import create_app
from ccp.server.live import Live

RULES = """
temperature∈<..5> | rating -1
place=cinema | genre=war ≻ genre=comedy by 0.7
company=kids ∧ temperature=? | genre∈<comedy,"a|b"> ≻ others by 0.3
budget∈<80000000..> ≻ others by 0.4
company=kids | never genre=war
[user ana]
mood=sad | item=m1 ≻ others by 0.9
"""
HEADS = [
    "",
    "method reorder\nsimilarity 40",
    "scale 1..5\nmean 3\ncontext temperature, place, company, mood\nattributes genre, budget",
    "unknown NA, -1",
]
RATINGS = "user,item,rating,company,mood,genre\n" + "".join(
    f"{user},m{n % 4},{1 + n % 5},{['kids', 'alone'][n % 2]},{['sad', 'glad', ''][n % 3]},"
    f"{['war', 'comedy', 'war|comedy', ''][n % 4]}\n"
    for n, user in enumerate(["ana", "ben", "7"] * 7)
)
CELLS = {
    "user": ["ana", "Ana", "7", "7.0", "new", None],
    "item": ["m1", "m2", " m3", "other"],
    "temperature": ["-1", "-3", "4.50", "20", "cold", "NA", None],
    "place": ["cinema", "Cinema", "cinem", None],
    "company": ["kids", "alone", "-1", "kids|alone", None],
    "mood": ["sad", "?", None],
    "genre": ["war", "COMEDY", "war|comedy", "a|b", None],
    "budget": ["85,000,000", "85000000", "$90,000,000", "~5m", "1,5", None],
    "device": ["tv", None],
}


@st.composite
def tables(draw):
    names = ["item", *(name for name in CELLS if name != "item" and draw(st.booleans()))]
    row = st.fixed_dictionaries({name: st.sampled_from(CELLS[name]) for name in names})
    return draw(st.lists(row, min_size=1, max_size=5))


def nested(row):
    of_item = {name: row[name] for name in ("genre", "budget", "year") if name in row}
    context = {name: v for name, v in row.items() if name not in ("user", "item", *of_item)}
    return {"user": row.get("user"), "context": context, "item": {"id": row["item"], **of_item}}


def said(answer):
    """But for the ids, which come back as they were given."""
    fields = json.loads(json.dumps(answer if isinstance(answer, dict) else answer.to_dict()))
    figures = [fields.pop("rating"), *fields.pop("interval", ())]
    return [round(f, 5) for f in figures], fields | {"user": None, "item": None}


@pytest.fixture(scope="module", params=HEADS, ids=["plain", "reorder", "declared", "markers"])
def served(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "r.ccp").write_text(request.param + RULES, encoding="utf-8")
    (folder / "r.csv").write_text(RATINGS)
    live = Live(str(folder / "r.ccp"), ratings=[folder / "r.csv"])
    with TestClient(create_app(live), base_url="http://localhost") as client:
        yield folder, client


@settings(max_examples=20)
@given(rows=tables(), low=st.sets(st.sampled_from(sorted(LOW))))
def test_a_query_has_one_answer(served, rows, low):
    folder, client = served
    model = ccp.Model(folder / "r.ccp", folder / "r.csv")
    expected = [said(model.predict(nested(row))) for row in rows]
    with (folder / "q.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    frame = pd.DataFrame(rows)
    with as_if_large(low):
        model = ccp.Model(folder / "r.ccp", folder / "r.csv", one_off=len(rows) % 2 == 0)
        for form in (
            folder / "q.csv",
            frame,
            pl.DataFrame(rows),
            rows,
            list(map(nested, rows)),
        ):
            assert list(map(said, model.predict_many(form))) == expected
        assert said(model.predict(frame.iloc[0])) == expected[0]
        assert said(model.predict_many(frame[-1:])[0]) == expected[-1]
    assert list(map(said, client.post("/eval", json=list(map(nested, rows))).json())) == expected
    assert said(client.post("/eval", json=nested(rows[0])).json()) == expected[0]


@st.composite
def training_tables(draw):
    """A table as it may be saved, and the keywords that mining it takes."""
    rng = draw(st.randoms(use_true_random=True))
    columns = {
        "customer": lambda n: f"Аня{n % 5}",
        "film": lambda n: f"m{n % 11}",
        "stars": lambda n: str(1 + n % 3 + rng.randrange(3)),
    }
    optional = {
        "user_id": lambda n: f"account {n % 2}",
        "temperature": lambda n: str(n % 3 * 9 - rng.randrange(4)),
        "mood": lambda n: ["-1", "1", "2"][n % 3],
        "budget": lambda n: f"{(1 + n % 11) * 10**7:,}" if n % 11 else "~5m",
        "seen": lambda n: f"{1 + n % 28}/{1 + n % 12}/2020 {n % 3 * 8}:30",
        "age": lambda n: str(20 + 7 * (n % 5) + (n > 85)),
    }
    columns |= {name: cell for name, cell in optional.items() if draw(st.booleans())}
    rows = [list(columns), *([cell(n) for cell in columns.values()] for n in range(90))]
    encoding = draw(st.sampled_from(["utf-8", "cp1251", "koi8-r"]))
    keywords = {"user_column": "customer", "encoding": None if encoding == "utf-8" else encoding}
    if draw(st.booleans()):
        keywords["columns"] = rows.pop(0)
    return rows, encoding, keywords


@settings(max_examples=25)
@given(training_tables())
def test_a_mined_file_reads_its_table_as_the_miner_did(tmp_path_factory, saved):
    rows, encoding, keywords = saved
    path = tmp_path_factory.mktemp("mined") / "t.csv"
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(rows)
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        from ccp.mining import api

        mine_rows = api.mine_rows
        patch.setattr(api, "mine_rows", lambda r, *a: seen.append(r) or mine_rows(r, *a))
        text = ccp.dumps(ccp.mine(path, purpose="ratings", **keywords))

    def facts(found):
        columns = found.user, found.context, found.item, found.rating
        return sorted(
            (found.users[u], sorted(found.contexts[c]), sorted(found.items[i]), rating)
            for u, c, i, rating in zip(*(column.tolist() for column in columns), strict=True)
        )

    assert facts(ccp.Model(ccp.parse(text), path).dataset.history) == facts(seen[0])


@pytest.mark.parametrize("low", [False, True])
def test_unix_times_keep_their_hour(low):
    rules = ccp.parse("mean 3\ntimestamp at=unix\nat_daypart=night | rating +1")
    midnight = 1_700_006_400
    rows = pl.DataFrame({"item": "m", "at": [midnight + 3600 * hour for hour in (2, 14, 26)]})
    with as_if_large(low):
        assert ccp.Model(rules).predict_many(rows).ratings.tolist() == [4, 3, 4]


def test_rows_that_disagree_give_one_value():
    rules = ccp.parse("mean 3\ntraits age\nnoise 1000\nage=27 | rating -1\nage=28 | rating +1")
    rows = [{"user": "u", "item": n, "rating": 3, "age": a} for n, a in enumerate([28, 27, 27])]
    dated = [row | {"when": f"2020-01-0{9 - n}"} for n, row in enumerate(rows)]
    ratings = [
        ccp.Model(rules, t).predict({"user": "u", "item": "x"}).rating for t in (rows, dated)
    ]
    assert ratings == approx([2, 4], abs=0.01)


def test_several_tables_are_one_and_no_flag_is_dropped(cli, write):
    lines = Path("ratings.csv").read_text().splitlines(keepends=True)
    write("old.csv", "".join(lines[:200]))
    write("new.csv", "".join([lines[0].replace("rating", "Stars"), *lines[200:]]))
    assert cli("mine old.csv new.csv").out == cli("mine ratings.csv").out != ""
    line = "eval film-night.ccp query.json --ratings "
    assert cli(line + "new.csv --ratings old.csv").out == cli(line + "ratings.csv").out != ""
    twice = cli("mine ratings.csv --context mood --context company")
    assert (twice.status, twice.out) == (2, "")
    assert "--context is given more than once; separate its values with commas" in twice.err


def test_in_one_persons_table_a_query_needs_no_user():
    rows = [{"item": f"m{n}", "rating": 1 + n % 5} for n in range(12)]
    model = ccp.Model(ccp.mine(rows), rows)
    assert model.predict({"item": "m1"}).ratings_used == 12
    assert model.predict_many(pl.DataFrame({"item": ["m1"]}))[0].ratings_used == 12


@pytest.mark.parametrize("method", ["weighted", "reorder"])
@pytest.mark.parametrize("low", [True, ["engine.scorer.BUDGET"], ["engine.scorer.DENSE_FROM"]])
def test_a_large_batch_keeps_its_order(folder, method, low):
    rows = pl.read_csv("ratings.csv").sample(40, seed=1).drop("rating")
    brought = [
        nested(row) | {"history": [{"item": "x", "rating": 5}]} for row in rows.to_dicts()[:6]
    ]
    model = ccp.Model("film-night.ccp", "ratings.csv", method=method)
    expected = [said(model.predict(query)) for query in [*rows.to_dicts(), *brought]]
    with as_if_large(low):
        found = [*model.predict_many(rows), *model.predict_many(brought)]
    assert list(map(said, found)) == expected
