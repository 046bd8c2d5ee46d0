import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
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


def test_every_result_becomes_strict_json(folder):
    model = ccp.Model("film-night.ccp", "ratings.csv")
    query = {"user": np.int64(7), "context": {"mood": float("nan")}}
    one = query | {"item": np.str_("Otter Post")}
    results = [
        model.predict(one),
        model.explain(one),
        model.predict_many(pd.DataFrame({"user": [np.nan, 1], "item": [np.int32(1), 2]})),
        model.recommend(query, explain=True),
        model.recommend_many([query]),
        ccp.check(model.rules, "ratings.csv"),
        ccp.mine_report("ratings.csv"),
        ccp.diff(model.rules, ccp.parse("mean 3")),
        *ccp.run_cases(model, json.loads((folder / "cases.json").read_text())),
    ]
    assert all(json.dumps(result.to_dict(), allow_nan=False) for result in results)


def test_keywords_are_the_flags(folder):
    frame = pd.read_csv("ratings.csv").rename(columns={"rating": "points"})
    rules = ccp.mine(frame, rating_column="points", no_individual=True)
    assert {rule.user for rule in rules.rules} == {None}
    with pytest.raises(TypeError, match='did you mean "context"'):
        ccp.mine(frame, contxt=["mood"])
    with pytest.raises(ccp.TableError, match='add rating_column="points"'):
        ccp.mine(frame)


@pytest.mark.parametrize("kind", ["float32", "Float32", "float32[pyarrow]", "double[pyarrow]"])
def test_frames_of_any_number_type(kind):
    rules = ccp.parse("mean 3\ncontent=0.1 | rating +1")
    rows = [{"item": 1, "content": 0.1}, {"item": 2, "content": None}]
    for table in rows, pd.DataFrame(rows).astype(kind):
        assert ccp.Model(rules).predict_many(table).ratings.tolist() == [4, 3]


def test_estimator_follows_scikit_learn(folder):
    X = pd.read_csv("ratings.csv")
    y = X.pop("rating")
    with pytest.raises(NotFittedError):
        ccp.Regressor().predict(X)
    fitted = ccp.Regressor().fit(X, y)
    assert fitted.n_features_in_ == X.shape[1]
    with_blank = X.reindex([0, -1, 1])
    assert fitted.predict(with_blank)[[0, 2]].tolist() == fitted.predict(X[:2]).tolist()
    weights = np.arange(len(y)) % 2
    for truth in y, y * 0 + 3:
        expected = r2_score(truth, fitted.predict(X), sample_weight=weights)
        assert fitted.score(X, truth, weights) == pytest.approx(expected)
    assert ccp.Regressor().fit(X, y, weights).rules_ == ccp.Regressor().fit(X[1::2], y[1::2]).rules_


def test_notebooks_get_short_and_safe_text(folder):
    rules = ccp.parse('mean 3\ngenre="<b>" ≻ others by 1')
    model, item = ccp.Model(rules, "ratings.csv"), {"id": "x", "genre": "<b>"}
    for shown in rules, model.explain(TONIGHT | {"item": item}):
        assert len(repr(shown)) < 200
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()
