"""A written rule stands: neither the miner nor a user's history turns it around."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from synthetic import rmse, table, themed

import ccp
from ccp.mining import claims
from ccp.mining.api import mine_report


def effect(t):
    by_genre = (t["genre"] == "a") * -0.6 + (t["genre"] == "b") * 0.6
    return by_genre + 0.5 * (t["mood"] == "glad") + 0.3 * np.cos(t["item"])


WHOLE = table(3400, effect=effect, items=80)
RATINGS, TEST = WHOLE[:2400], WHOLE[2400:]
ITEMS = RATINGS.select("item", "genre", "country").unique().sort("item").to_dicts()


def mined(text, ratings=RATINGS, **options):
    return mine_report(ratings, keep=ccp.parse(text), purpose="ratings", **options)


def score(rules, context, genre):
    items = [item for item in ITEMS if item["genre"] == genre]
    queries = [{"context": context, "item": item} for item in items]
    return (
        ccp.Model(rules, items=ITEMS)
        .predict_many([query | {"item": query["item"]["item"]} for query in queries])
        .scores.mean()
    )


@pytest.mark.parametrize(
    ("rule", "here", "there", "gap"),
    [
        ("company=alone | genre=c ≻ others by 1.5", ("alone", "c"), ("kids", "c"), 1.5),
        ("genre=a ≻ genre=b by 1", ("kids", "a"), ("kids", "b"), 1),
        ("genre∈<A,b> ≻ others by 1", ("kids", "a"), ("kids", "d"), 1),
        ("company=kids | rating -1", ("kids", "c"), ("alone", "c"), -1),
    ],
)
def test_the_miner_never_undoes_a_written_rule(rule, here, there, gap):
    report = mined(rule)
    scores = [score(report.rules, {"company": company}, genre) for company, genre in (here, there)]
    assert scores[0] - scores[1] == approx(gap, abs=0.2)
    (note,) = report.notes
    assert note.startswith(f"the ratings disagree with line 1, {rule}: ")


def test_the_summary_gives_the_figures_of_a_disagreement_and_only_of_that():
    assert not mined("mood=glad | rating +0.5\ngenre=b ≻ genre=a by 1.1").notes
    words = " ".join(str(mined("mood=glad | rating -1")).split())
    glad = (RATINGS["mood"] == "glad").sum()
    shown = words.partition(f"{glad} ratings show ")[2].split()
    assert (float(shown[0]), shown[3:5]) == (approx(0.5, abs=0.1), ["not", "-1."])


def test_the_rest_is_the_same_however_strong_a_written_rule_is():
    weak, strong = (mined(f"company=alone | others ≻ genre=b by {n}").rules for n in (0.1, 100))
    assert (weak.rules[1:], weak.settings) == (strong.rules[1:], strong.settings)
    rest = TEST.filter((TEST["company"] != "alone") | (TEST["genre"] != "b"))
    errors = [rmse(ccp.Model(rules, RATINGS), rest) for rules in (strong, mined("").rules)]
    assert errors[0] < errors[1] * 1.005


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_nor_does_a_narrower_rule_undo_it(method):
    def narrow(t):
        return -1.5 * (t["genre"] == "c") * ((t["mood"] == "sad") | (t["user"] % 3 == 0))

    def lowering(rules):
        return [
            rule
            for rule in rules.rules
            for p in rule.preferences
            for side, level in zip(p.sides, p.levels, strict=True)
            if "c" in side and level < 0
        ]

    ratings = table(2000, effect=narrow, users=10)
    assert {bool(r.user) for r in lowering(mined("", ratings, method=method).rules)} == {
        True,
        False,
    }
    assert not lowering(mined("genre=c ≻ others by 1", ratings, method=method).rules)


def test_beyond_the_limit_the_weakest_rules_are_taken_at_their_word(monkeypatch):
    monkeypatch.setattr(claims, "MOST_CLAIMS", 1)
    report = mined("mood=glad | rating +0.5\ncompany=kids | rating -9")
    assert max(abs(rule.shift or 0) for rule in report.rules.rules[2:]) < 0.1


def test_a_written_theme_is_not_mined_again():
    ratings = table(6500, effect=themed, users=400, items=120).select("user", "item", "rating")
    odd, even = (",".join(map(str, range(first, 120, 2))) for first in (1, 0))
    assert ccp.dumps(mined(f"item∈<{odd}> ≻ item∈<{even}> by ±1", ratings).rules).count("±") == 1


SLEEPY = [{"item": {"id": n, "genre": "classical"}, "context": {"mood": "sleepy"}} for n in "abc"]


def when_awake(text, rating):
    history = [past | {"rating": rating} for past in SLEEPY]
    query = {"item": {"genre": "classical"}, "context": {"mood": "awake"}, "history": history}
    return ccp.Model(ccp.parse(f"method weighted\nmean 3\n{text}")).predict(query).rating


@settings(max_examples=25)
@given(
    st.sampled_from(["", "scale 1..5\n", "scale 1..10\n", "[user x]\n[everyone]\n"]),
    st.sampled_from(
        ["others ≻ genre=classical by ", "genre=pop ≻ genre=classical by ", "rating -"]
    ),
    st.decimals("0.01", 1000, places=2),
)
def test_lowering_in_one_context_never_raises_in_another(head, rule, size):
    assert when_awake(f"{head}mood=sleepy | {rule}{size}", 1) == approx(when_awake(head, 1))


@pytest.mark.parametrize("rule", ["others ≻ genre=classical", "genre=classical ≻ others"])
@pytest.mark.parametrize("rating", [2, 5])
def test_a_ban_or_a_boost_teaches_no_taste(rule, rating):
    assert when_awake(f"mood=sleepy | {rule} by 100", rating) == approx(when_awake("", rating))


def test_a_mined_rule_still_explains_a_rating_at_the_bottom():
    text = ccp.dumps(mined("", table(600, effect=lambda t: -2.0 * (t["mood"] == "sad"))).rules)
    (line,) = [line for line in text.splitlines() if line.startswith("mood=sad | rating -")]
    query = {"item": "m", "history": [{"item": "m", "context": {"mood": "sad"}, "rating": 1}]}
    head = "scale 1..5\nmean 3\nrating +0\n"
    as_mined, edited = (
        ccp.Model(ccp.parse(head + rule)).predict(query).rating
        for rule in (line, line.replace("-", "-1"))
    )
    assert edited == approx(ccp.Model(ccp.parse(head)).predict(query).rating)
    assert as_mined > edited + 0.3


def test_a_users_own_rule_stands_too():
    report = mined("[user 7]\ngenre=a ≻ genre=b by 3")
    touched = RATINGS.filter(RATINGS["user"] == 7, RATINGS["genre"] < "c")
    assert f"by 3: {len(touched)} ratings show " in report.notes[0]
    assert len([rule for rule in report.rules.rules if rule.user == "7"]) == 1
