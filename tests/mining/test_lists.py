"""Mining `[ranking]`, from ratings and from logs."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from synthetic import table

import ccp
from ccp.mining.ranking import held_out, lifts, links, matrices, miner, popularity, slim

GENRES = ["news", "jazz", "rock", "talk", "kids", "sport"]
ITEMS = 120
CATALOGUE = [{"item": f"i{n}", "title": f"Show {n}", "genre": GENRES[n % 6]} for n in range(ITEMS)]


def log(users=300, each=12, seed=0, morning=1.0, series=0.0, again=0.0, timed=True):
    """Skewed popularity; mornings favour news; `series` go on to the next item, `again` return."""
    rng, rows = np.random.default_rng(seed), []
    popularity = rng.lognormal(0, 0.7, ITEMS)
    for user in range(users):
        own = []
        for step in range(each):
            daypart = str(rng.choice(["morning", "noon", "evening"]))
            weight = popularity.copy()
            weight[::6] *= morning if daypart == "morning" else 1
            weight[own] = 0
            item, luck = rng.choice(ITEMS, p=weight / weight.sum()), rng.random()
            if own and luck < series and (own[-1] + 1) % ITEMS not in own:
                item = (own[-1] + 1) % ITEMS
            elif own and luck > 1 - again:
                item = rng.choice(own)
            own.append(item)
            when = (
                {"when": datetime(2024, 1, 1) + timedelta(days=user % 50 + step)} if timed else {}
            )
            rows.append({"user": f"u{user}", "item": f"i{item}", "daypart": daypart, **when})
    return pl.DataFrame(rows)


def through_text(rows, **options):
    return ccp.parse(ccp.dumps(ccp.mine(rows, items=CATALOGUE, **options)))


def links_of(rules):
    return [rule for rule in rules.ranking if rule.is_link]


def genres(best):
    return [GENRES[int(entry.item[1:]) % 6] for entry in best]


@pytest.fixture(scope="module")
def rich():
    return log(morning=4, series=0.4)


@pytest.fixture(scope="module")
def mined(rich):
    return through_text(rich)


def test_a_strangers_morning_shows_what_mornings_favour():
    rows = log(morning=4)
    rules = through_text(rows)
    assert "daypart=morning | genre=news ≻ others by" in ccp.dumps(rules)
    model = ccp.Model(rules, rows, CATALOGUE)
    morning, evening = (
        model.recommend({"context": {"daypart": d}}) for d in ("morning", "evening")
    )
    assert genres(morning).count("news") >= max(5, genres(evening).count("news") + 3)
    assert any("genre=news when daypart=morning" in entry.reason for entry in morning)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("timed", [True, False])
def test_independent_choices_yield_only_popularity(seed, timed):
    rules = through_text(log(seed=seed, timed=timed))
    assert [rule.conditions for rule in rules.ranking] == [()]
    assert rules.settings.repeats is None


def test_where_nothing_shows_nothing_is_written():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"user": rng.integers(200, size=1500), "item": rng.integers(900, size=1500)}
    )
    assert ccp.mine(rows).ranking == ()


def test_one_users_binge_is_no_effect_of_the_context():
    binge = [{"user": "fan", "item": f"i{6 * (n % 20)}", "daypart": "noon"} for n in range(300)]
    rules = through_text(pl.concat([log(timed=False), pl.DataFrame(binge)]))
    assert not any(rule.on_context() for rule in rules.ranking)


def test_one_choice_leads_to_what_follows_it(rich, mined):
    model = ccp.Model(mined, rich, CATALOGUE)
    leaders = [model.recommend({"history": [f"i{n}"]})[0] for n in range(0, 100, 5)]
    assert sum(e.item == f"i{n + 1}" for e, n in zip(leaders, range(0, 100, 5), strict=True)) >= 16
    assert model.recommend({"history": ["i50", "i10"]})[0].item == "i11"
    best = model.recommend({"history": ["i10"]})[0]
    assert (best.title, best.rating) == ("Show 11", None)
    assert "after Show 10 (line" in best.reason


def test_a_logs_file_only_ranks_and_reads_top_down(rich, mined):
    assert (mined.method, mined.rules) == ("ranking", ())
    assert mined.ranking[0].on_context()
    assert [rule.is_link for rule in mined.ranking] == sorted(r.is_link for r in mined.ranking)
    assert all(rule.remark for rule in mined.ranking)
    assert all(
        r.remark.startswith(f"Show {r.conditions[0].members[0][1:]}, ") for r in links_of(mined)
    )
    assert ccp.check(ccp.dumps(mined), rich, CATALOGUE).problems == []
    with pytest.raises(ccp.QueryError, match="no rating to predict"):
        ccp.Model(mined).predict({"item": "i1"})


@pytest.mark.parametrize("kind", [{"again": 0.3}, {"timed": False, "again": 0.3}, {}])
def test_row_order_changes_no_byte(kind):
    rows = log(users=120, morning=4, series=0.4, **kind)
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1)
    first, second = (ccp.dumps(ccp.mine(r, items=CATALOGUE)) for r in (rows, shuffled))
    assert first == second


def test_blocks_change_nothing_and_samples_little(rich, mined, monkeypatch):
    monkeypatch.setattr(matrices, "PAIRS_AT_ONCE", 5000)
    assert through_text(rich) == mined
    for module, name, value in [
        (links, "MOST_ROWS", 3000),
        (links, "MOST_ITEMS", 115),
        (slim, "MOST_DENSE", 20),
        (slim, "LONGEST_STRETCH", 8),
        (lifts, "MOST_ROWS", 3000),
        (miner, "MOST_ROWS", 3000),
        (popularity, "ROWS_AT_ONCE", 100),
        (matrices, "LONG_ROW", 1),
        (held_out, "MOST_ITEMS", 80),
        (held_out, "MOST_QUERIES", 200),
        (held_out, "MOST_HELD", 300),
        (held_out, "LONGEST_PAST", 6),
    ]:
        monkeypatch.setattr(module, name, value)
    model = ccp.Model(through_text(rich), rich, CATALOGUE)
    found = [model.recommend({"history": [f"i{n}"]}, 3) for n in range(20)]
    assert sum(f"i{n + 1}" in [e.item for e in best] for n, best in enumerate(found)) >= 14
    assert any(rule.on_context() for rule in model.rules.ranking)


def test_limits_keep_the_file_small(rich):
    rules = through_text(rich, max_rules=2, max_links=3)
    assert len(rules.ranking) - len(links_of(rules)) == 2
    assert max(sum(len(members) for _, members in r.on_items()) for r in links_of(rules)) == 3
    assert through_text(rich, max_rules=0, max_links=0).ranking == ()


def test_people_who_come_back_get_their_own_items():
    rows = log(again=0.5)
    model = ccp.Model(through_text(rows), rows, CATALOGUE)
    own = set(rows.filter(user="u3")["item"])
    assert model.recommend({"user": "u3"})[0].reason.endswith("chosen before")
    assert not own & {e.item for e in model.recommend({"user": "u3"}, include_rated=False)}


def test_own_items_count_more_in_their_own_context():
    rng = np.random.default_rng(0)
    habits = rng.integers(ITEMS, size=(100, 2, 3))
    rows = [
        {
            "user": user,
            "item": f"i{rng.choice(habits[user, place])}",
            "place": ["home", "work"][place],
        }
        for user in range(100)
        for place in rng.integers(2, size=30).tolist()
    ]
    model = ccp.Model(through_text(rows), rows, CATALOGUE)
    assert model.settings.carryover["place"] < 0.2
    found = [
        model.recommend({"user": u, "context": {"place": "work"}}, 1)[0].item for u in range(100)
    ]
    assert sum(int(item[1:]) in habits[u, 1] for u, item in enumerate(found)) >= 95


def test_a_new_item_is_reached_through_its_attributes():
    rng = np.random.default_rng(0)
    rows = [
        {"user": user, "item": f"i{6 * n + (user % 6 if rng.random() < 0.7 else rng.integers(6))}"}
        for user in range(200)
        for n in rng.choice(20, 8, replace=False)
    ]
    new = [{"id": f"new {genre}", "genre": genre} for genre in GENRES]
    model = ccp.Model(through_text(rows), rows, CATALOGUE)
    assert model.recommend({"history": ["i2"], "items": new})[0].item == "new rock"


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("rating", lambda rng, n: np.ones(n, int)),
        ("rating", lambda rng, n: rng.lognormal(2, 1.5, n).astype(int) + 1),
        ("plays", lambda rng, n: rng.integers(1, 6, n)),
        ("hours", lambda rng, n: rng.lognormal(0, 1, n).round(1)),
    ],
)
def test_counts_and_constants_make_a_log(column, values):
    rows = log(users=60, timed=False)
    rows = rows.with_columns(pl.Series(column, values(np.random.default_rng(0), len(rows))))
    report = ccp.mine_report(rows)
    assert "log of choices" in str(report)
    assert report.rules.settings.roles["count"] == column
    assert ccp.Model(report.rules, rows).recommend({"user": "u1"})[0].rating is None


def test_ratings_under_an_unknown_name_raise_a_question(cli, folder):
    table(400).rename({"rating": "punkte"}).write_csv(folder / "t.csv")
    assert "--rating-column punkte; if not, add --for lists" in cli("mine t.csv").err
    assert "method weighted" in cli("mine t.csv --rating-column punkte").out
    assert "method ranking" in cli("mine t.csv --for lists").out


def test_ranking_changes_no_rating(rich):
    rows = rich.with_columns(rating=pl.Series(np.random.default_rng(0).integers(1, 6, len(rich))))
    both, alone, lists = (through_text(rows, purpose=p) for p in (None, "ratings", "lists"))
    assert both.ranking and lists.ranking and not alone.ranking and not lists.rules
    with_ranking, without = (
        ccp.Model(r, rows, CATALOGUE).predict_many(rows) for r in (both, alone)
    )
    assert with_ranking.ratings.tolist() == without.ratings.tolist()
    assert ccp.parse(ccp.dumps(both) + "rating +1\n").rules[-1].shift == 1


def test_written_lines_stand_when_mined_again(rich, mined):
    text = ccp.dumps(mined)
    first, edited = mined.ranking[0].origin.text, links_of(mined)[0]
    text = text.replace(first, "\n".join(f"# {line}" for line in first.split("\n")))
    text = text.replace(edited.origin.text, edited.origin.text.replace(" by ", " by 1", 1))
    text += "after=i10 | others ≻ item=i11 by 2\nitem=i3 ≻ others by 1\nnever genre=kids\n"
    again = ccp.mine(rich, items=CATALOGUE, keep=ccp.parse(text))
    conditions = [rule.conditions for rule in again.ranking]
    assert mined.ranking[0] not in again.ranking
    assert conditions.count(edited.conditions) == 1
    assert conditions.count(()) == 2
    after_ten = [r for r in links_of(again) if r.conditions[0].members == ("i10",)]
    assert [any("i11" in members for _, members in r.on_items()) for r in after_ten] == [
        True,
        False,
    ]
    once = ccp.dumps(again, as_typed=True)
    assert once.count("[ranking]") == 1
    assert ccp.dumps(ccp.mine(rich, items=CATALOGUE, keep=ccp.parse(once)), as_typed=True) == once


def test_written_rules_about_ratings_outlive_a_log(rich):
    rules = through_text(rich, keep=ccp.parse("mean 3\ngenre=jazz ≻ others by 50\n"))
    assert set(genres(ccp.Model(rules, rich, CATALOGUE).recommend({}))) == {"jazz"}


@pytest.mark.parametrize(
    "rows", [[("a", "x")], [("a", "x"), ("a", "y")], [(u, "x") for u in "abcde"] * 2]
)
def test_tiny_logs(rows):
    table = [{"user": user, "item": item} for user, item in rows]
    assert ccp.Model(ccp.mine(table), table).recommend({})[0].item == "x"


def test_the_summary_names_the_contexts_of_the_rules_written():
    ratings = table(
        6000,
        effect=lambda t: (
            0.6 * (t["mood"] == "sad")
            + (t["company"] == "kids") * ((t["genre"] == "a") * 1.0 - (t["genre"] == "b"))
        ),
    )
    report = ccp.mine_report(ratings)
    rules = (*report.rules.rules, *report.rules.ranking)
    assert set(report.contexts()) == {name for rule in rules for name, _ in rule.on_context()}
    assert "Change the order: company\n  Only shift all ratings: mood" in str(report)


def test_one_list_needs_only_its_own_links(rich, mined, cli, write, folder, monkeypatch):
    from ccp.cli import loading

    text = ccp.dumps(mined).replace(
        "\nafter=i5\n", "\nafter=i5 | item=i9 ≻ others\n  never item=i11\nafter=i5\n"
    )
    write("r.ccp", text)
    rich.write_csv(folder / "log.csv")
    query = {"user": "u1", "history": [{"item": {"ID": "i10"}}, "i20"]}
    line = f"recommend r.ccp {write('q.json', query)} --ratings log.csv --format json --explain"
    expected = cli(line).json
    monkeypatch.setattr(loading, "MANY_LINKS", 1)
    assert cli(line).json == expected
    assert "i11" not in [entry["item"] for entry in expected]
    model, _ = loading.model_and_queries(
        "r.ccp", "q.json", ranking=True, ratings="log.csv", items=None, users=None
    )
    assert 12 <= len(links_of(model.rules)) <= 16


def test_leaving_out_an_opposed_value_moves_no_other(rich, mined):
    def lifts(rules):
        best = ccp.Model(rules, items=CATALOGUE).recommend({}, ITEMS)
        return {entry.item: entry.lift for entry in best}

    before = lifts(mined)
    second = sorted(set(before.values()))[-2]
    opposed = [item for item, lift in before.items() if lift == second]
    written = ccp.parse(f"[ranking]\nothers ≻ item∈<{','.join(opposed)}> by 1")
    assert lifts(through_text(rich, keep=written)) == pytest.approx(
        before | dict.fromkeys(opposed, -1)
    )


@pytest.mark.parametrize("rows_tested", [links.ROWS_TESTED, 2500])
def test_where_links_as_a_whole_fail_a_clear_one_stays(rows_tested, monkeypatch):
    monkeypatch.setattr(links, "ROWS_TESTED", rows_tested)
    monkeypatch.setattr("ccp.mining.ranking.miner.CLEAR", np.inf)
    pair = [{"user": f"u{u}", "item": item, "daypart": "noon"} for u in range(30) for item in "xy"]
    found = links_of(ccp.mine(pl.concat([log(timed=False), pl.DataFrame(pair)])))
    assert sorted((r.conditions[0].members, r.on_items()[0][1]) for r in found) == [
        (("x",), ("y",)),
        (("y",), ("x",)),
    ]
