"""Accuracy on public data sets, through the rule text. Run with -s to see the figures."""

import json

import numpy as np
import polars as pl
import pytest
import surprise
from synthetic import coverage, rmse

import ccp

BEST_PEER = {"ldos": 0.9636, "sts": 1.205, "rc": 0.6379, "depaul": 1.271}
# The paper's Table 1, and what a naive miner reaches with it.
PAPER = {
    "ldos": (75, "global", 1.12),
    "sts": (95, "item,global", 1.36),
    "rc": (75, "user,global", 0.71),
}
# myFM 0.4.0, a Bayesian factorisation machine with attributes and who rated what.
FACTORISATION_MACHINE = {"movies": 0.839, "tweets": 1.498}
RAW = {
    "ldos": "LDOS-CoMoDa.csv",
    "sts": "Data_STS.csv",
    "rc": "restaurants/rating_final.csv",
    "depaul": "DePaulMovie.txt",
}


def tidy(data, name):
    roles = json.loads((data / "tidy/roles.json").read_text())[name]
    return pl.read_csv(data / f"tidy/{name}.csv", infer_schema=False), roles


def cold_start(splits, table, columns=("train0", "train1", "train2")):
    for subset in "01234":
        for column in columns:
            inside, known = splits["subset"] == subset, splits[column] == "1"
            yield table.filter(inside & known), table.filter(inside & ~known)


def at_random(table, seeds=3):
    for seed in range(seeds):
        known = np.random.default_rng(seed).random(len(table)) < 0.8
        yield table.filter(known), table.filter(~known)


def fitted(train, sides=None, **options):
    rules = ccp.mine(train, purpose="ratings", **(sides or {}), **options)
    return ccp.Model(ccp.parse(ccp.dumps(rules)), train, **(sides or {}))


@pytest.mark.parametrize("name", BEST_PEER)
def test_weighted_beats_the_best_peer_with_honest_intervals(public_data, name):
    table, roles = tidy(public_data, name)
    errors, covered = [], []
    for train, test in cold_start(table, table):
        model = fitted(train, **roles)
        errors.append(rmse(model, test))
        covered.append(coverage(model, test))
    print(f"\n{name}: RMSE {np.mean(errors):.4f}, coverage {np.mean(covered):.3f}")
    assert np.mean(errors) < BEST_PEER[name]
    assert 0.75 <= np.mean(covered) <= 0.87


@pytest.mark.parametrize("name", FACTORISATION_MACHINE)
def test_themes_beat_a_factorisation_machine_on_ordinary_tables(public_data, name):
    table = pl.read_parquet(public_data / f"mid/{name}.parquet")
    train, test = (table.filter(test=held).drop("test", "later") for held in (False, True))
    model = fitted(train, {"items": public_data / f"mid/{name}.items.parquet"})
    error, covered = rmse(model, test), coverage(model, test)
    print(f"\n{name}: RMSE {error:.4f}, coverage {covered:.3f}")
    assert error < FACTORISATION_MACHINE[name]
    assert 0.75 <= covered <= 0.87


@pytest.mark.parametrize("name", PAPER)
def test_reorder_with_the_papers_settings(public_data, name):
    (table, roles), (similarity, fallback, limit) = tidy(public_data, name), PAPER[name]
    options = {"method": "reorder", "similarity": similarity, "fallback": fallback, **roles}
    error = np.mean(
        [rmse(fitted(train, **options), test) for train, test in cold_start(table, table)]
    )
    print(f"\n{name}: reorder RMSE {error:.4f}")
    assert error <= limit


@pytest.mark.parametrize("name", BEST_PEER)
def test_ordinary_splits_against_svd_plus_plus(public_data, name):
    table, roles = tidy(public_data, name)
    ratings = table["rating"].cast(float)
    ours, theirs = [], []
    for train, test in at_random(table):
        ours.append(rmse(fitted(train, **roles), test))
        known, asked = ([(u, i, float(r)) for u, i, r, *_ in part.rows()] for part in (train, test))
        source = surprise.Dataset(surprise.Reader(rating_scale=(ratings.min(), ratings.max())))
        peer = surprise.SVDpp(random_state=0).fit(
            source.construct_trainset([(*r, None) for r in known])
        )
        theirs.append(surprise.accuracy.rmse(peer.test(asked), verbose=False))
    print(f"\n{name}: 80/20 RMSE {np.mean(ours):.4f}, SVD++ {np.mean(theirs):.4f}")
    assert np.mean(ours) <= np.mean(theirs)


@pytest.mark.parametrize("name", RAW)
def test_raw_files_without_flags_do_as_well_as_tidy_ones(public_data, name):
    (table, roles), path = tidy(public_data, name), public_data / "raw" / RAW[name]
    raw = pl.read_csv(path, infer_schema=False, separator="\t" if name == "sts" else ",")
    places = [
        path.with_name(f"{part}.csv") for part in ("geoplaces2", "chefmozcuisine", "chefmozparking")
    ]
    sides = {"items": places, "users": path.with_name("userprofile.csv")} if name == "rc" else {}
    assert not ccp.check(ccp.dumps(ccp.mine(path, **sides))).problems
    splits = {
        "cold start": lambda rows: cold_start(table, rows, ["train0"]),
        "80/20": lambda rows: at_random(rows, seeds=1),
    }
    for label, split in splits.items():
        from_raw = np.mean([rmse(fitted(train, sides), test) for train, test in split(raw)])
        from_tidy = np.mean([rmse(fitted(train, **roles), test) for train, test in split(table)])
        print(f"\n{name}, {label}: raw {from_raw:.4f}, tidy {from_tidy:.4f}")
        assert from_raw <= from_tidy * 1.02
