import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold

import ccp

TONIGHT = {"user": "ana", "context": {"company": "kids", "mood": "tired"}}


def test_every_public_name_exists():
    assert all(getattr(ccp, name, ...) is not ... for name in ccp.__all__)


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_a_model_pickles_and_is_shared_by_threads(folder, method):
    model = ccp.Model("film-night.ccp", "ratings.csv", method=method)
    asked = [TONIGHT | {"item": item} for item in pd.read_csv("films.csv")["item"]] * 4
    expected = list(map(pickle.loads(pickle.dumps(model)).predict, asked))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, asked)) == expected


def test_the_callers_ids_come_back():
    frame = pd.DataFrame({"user": [1, 2], "item": [10, 20], "rating": [2, 5]})
    model = ccp.Model(ccp.mine(frame), frame)
    assert [p[:2] for p in model.predict_many(frame)] == [(1, 10), (2, 20)]
    assert [entry.item for entry in model.recommend({"user": 1})] == [20]
    assert model.predict({"user": "1", "item": 10.0})[:2] == ("1", 10.0)


@pytest.mark.parametrize("method", ["weighted", "reorder"])
def test_recommend_agrees_with_predict(folder, method):
    model = ccp.Model("film-night.ccp", "ratings.csv", method=method)
    every = model.recommend(TONIGHT, 99, include_rated=True)
    assert [e.rating for e in every] == [
        model.predict(TONIGHT | {"item": e.item}).rating for e in every
    ]
    assert every == sorted(every, key=lambda e: (-e.rating, -e.score, e.item))
    rated = set(pd.read_csv("ratings.csv").query("user == 'ana'")["item"])
    assert model.recommend(TONIGHT, 4) == [e for e in every if e.item not in rated][:4]
    assert len(every) == 30


@pytest.mark.parametrize("rule", ["g=a ≻ g=b", "g=a ≻ g=b by 1"])
def test_rules_alone_rank(rule):
    items = [
        {"id": name, "g": g}
        for name, g in [(1, "b"), (10, "c"), (9, "c"), (5, "a"), (5, "a"), (7, "a")]
    ]
    best = ccp.Model(ccp.parse(rule)).recommend(
        {"items": items, "history": [{"item": 7, "rating": 3}]}
    )
    assert [entry.item for entry in best] == [5, 9, 10, 1]
    assert [entry.reason for entry in best[:2]] == ["+0.50 g=a (line 1)", "no rule sets it apart"]


def test_recommend_on_the_command_line(cli, write):
    line = "recommend film-night.ccp tonight.json --items films.csv -n 2 --format "
    best = cli(line + "json").json
    assert [entry["rating"] for entry in best] == [4.5, 4.5]
    assert cli(line + "csv").out.splitlines()[1].startswith(f"1,{best[0]['item']},4.5,")
    assert "nothing to rank" in cli("recommend film-night.ccp tonight.json").err
    assert (
        cli(f"recommend film-night.ccp {write('q.json', {'items': []})} --format json").json == []
    )


def test_estimator_in_a_grid_search(folder):
    X = pd.read_csv("ratings.csv")
    y = X.pop("rating")
    search = GridSearchCV(
        ccp.Regressor(), {"max_rules": [0, None]}, cv=KFold(2, shuffle=True, random_state=0)
    ).fit(X, y)
    assert search.best_params_ == {"max_rules": None}
    from_array = (
        ccp.Regressor(columns=list(X)).fit(X.to_numpy(), y.to_numpy()).predict(X.to_numpy())
    )
    assert np.array_equal(from_array, search.predict(X))


def test_stored_files_keep_their_meaning(request):
    stored = sorted((request.path.parent / "stored").glob("*.ccp"))
    assert stored
    for path in stored:
        outcomes = ccp.run_cases(ccp.Model(path), json.loads(path.with_suffix(".json").read_text()))
        assert [outcome.failures for outcome in outcomes] == [[]] * len(outcomes)
