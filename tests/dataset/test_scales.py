"""Codes for "not rated", the ends and steps of a scale, and rows that an export doubled."""

import numpy as np
import polars as pl
import pytest
from polars import col
from synthetic import table

import ccp
from ccp.dataset import mending

ROW = pl.int_range(pl.len())


def rated(counts):
    ratings = np.random.default_rng(0).permutation(np.repeat(list(counts), list(counts.values())))
    return table(len(ratings)).select("user", "item", "mood", rating=ratings)


STARS = {1: 10, 2: 20, 3: 40, 4: 40, 5: 20}


@pytest.mark.parametrize(
    ("counts", "codes"),
    [
        (STARS | {99: 20}, "99"),
        (STARS | {9: 2}, "9"),
        (STARS | {-1: 30}, "-1"),
        (STARS | {-9: 5, -8: 1, 0: 90, 9: 9, 99: 3}, "-9,-8,0,9,99"),
        ({0: 200, 1: 1, 6: 5, 7: 40, 8: 90, 9: 30, 10: 8}, "0"),
        (dict.fromkeys(range(11), 9) | {-1: 9, 99: 9}, "-1,99"),
        (dict.fromkeys(np.linspace(-9.9, 9.9, 50), 2) | {99: 60}, "99"),
        (dict.fromkeys(range(-2, 3), 20) | {-9: 4}, "-9"),
        ({2: 1, 4: 2, 5: 1, 99: 1}, "99"),
    ],
)
def test_a_code_stops_the_run_with_a_question(counts, codes):
    with pytest.raises(ccp.TableError, match=f'add unrated="{codes}"; .* add unrated="none"'):
        ccp.mine(rated(counts))


def test_either_answer_is_declared_and_holds_for_later_tables(cli):
    rated(STARS | {-1: 30}).write_csv("t.csv")
    for answer, scale, unrated in ("-1", (1, 5), 30), ("none", (-1, 5), 0):
        rules = ccp.parse(cli(f"mine t.csv --for ratings --unrated {answer}").out)
        history = ccp.Model(rules, "t.csv").dataset.history
        assert (rules.settings.scale, np.isnan(history.rating).sum()) == (scale, unrated)
        assert history.size == 160
        assert ccp.mine("t.csv", keep=rules, purpose="ratings").settings.scale == scale


@pytest.mark.parametrize(
    ("counts", "scale", "steps"),
    [
        ({0: 25, 1: 42, 2: 48}, (0, 2), {0, 1, 2}),
        ({0: 200, 1: 20}, (0, 1), {0, 1}),
        ({0: 90, 1: 20, 2: 8, 3: 3}, (0, 3), {0, 1, 2, 3}),
        ({0: 30, 1: 15, 2: 20, 3: 30, 4: 60}, (0, 4), {0, 1, 2, 3, 4}),
        ({0: 60, 50: 40, 100: 60}, (0, 100), {0, 50, 100}),
        ({1: 20, 2: 30, 3: 30, 4: 20}, (1, 4), {1, 2, 3, 4}),
        ({1: 20, 2: 30, 3: 30, 4: 3}, (1, 5), {1, 2, 3, 4}),
        ({-1: 50, 1: 50}, (-1, 1), {-1, 1}),
        ({-1: 5, 1: 5}, (-1, 1), {-1, 1}),
        ({-2: 15, -1: 60, 1: 60, 2: 15}, (-2, 2), {-2, -1, 1, 2}),
        ({1: 1, 6: 9, 7: 40, 8: 40, 10: 2}, (1, 10), set(range(1, 11))),
    ],
)
def test_real_scales_pass_and_answers_stay_on_them(counts, scale, steps):
    ratings = rated(counts)
    rules = ccp.parse(ccp.dumps(ccp.mine(ratings, purpose="ratings")))
    assert rules.settings.scale == scale
    assert {p.most_likely for p in ccp.Model(rules, ratings).predict_many(ratings)} <= steps


def test_mined_steps_give_way_to_a_new_rating():
    counts = {-2: 15, -1: 20, 1: 20, 2: 15}
    earlier = ccp.mine(rated(counts), purpose="ratings")
    assert ccp.mine(rated(counts | {0: 9}), keep=earlier, purpose="ratings").settings.steps is None


@pytest.mark.parametrize("rows_to_tell", [100, 50_000])
def test_doubled_rows_are_counted_and_change_no_rule(monkeypatch, rows_to_tell):
    monkeypatch.setattr(mending, "ROWS_TO_TELL", rows_to_tell)
    once = table(600, users=300, items=40).unique(["user", "item"], maintain_order=True)
    once = once.with_columns(wind=ROW / 7)
    doubled = pl.concat([once, once.head(400), once.head(400)]).with_columns(index=ROW)
    report = ccp.mine_report(doubled, purpose="ratings")
    assert report.rules == ccp.mine(once, purpose="ratings")
    assert "skipped 800 doubled rows" in report.notes[0]


def test_real_repeats_count_each_time():
    report = ccp.mine_report(
        table(600, users=5, items=5).select("user", "item", "rating"), purpose="ratings"
    )
    assert (report.ratings, report.notes) == (600, [])


@pytest.mark.parametrize(("stray", "notes"), [("0", 0), ("0000-00-00 00:00:00", 0), ("soon", 1)])
def test_a_stray_among_dates_is_unknown(stray, notes):
    times = (ROW * 10**8 + 1_600_000_000_000).cast(str)
    ratings = table(200).with_columns(seen=pl.when(ROW == 0).then(pl.lit(stray)).otherwise(times))
    report = ccp.mine_report(ratings, purpose="ratings")
    assert report.columns[-1][1:] == ("context", "a timestamp: daypart, day, season", 1)
    assert len(report.notes) == len(ccp.Model(report.rules, ratings).notes) == notes
    with pytest.raises(ccp.TableError, match="is not a date"):
        ccp.Model(report.rules, ratings.with_columns(seen=col("mood"))).predict_many(ratings[1:])
