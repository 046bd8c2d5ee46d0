import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from synthetic import table

import ccp
from ccp.benchmarking import entrants
from ccp.benchmarking.runner import benchmark

WHOLE = table(600, effect=lambda t: (t["mood"] == "sad") * 1.5 - (t["genre"] < "d"), users=30)
RATINGS, ITEMS = WHOLE.drop("genre"), WHOLE.select("item", "genre").unique()
BY_NAME = make_pipeline(make_column_transformer((OneHotEncoder(), ["mood", "genre"])), Ridge())


def entered(models, **options):
    options = {"protocol": "holdout", "methods": "global average", "items": ITEMS} | options
    return benchmark(RATINGS, models=models, **options)


def test_regressors_of_every_kind_get_input_that_they_can_learn_from():
    models = {
        "sparse": Ridge(),
        "dense": BayesianRidge(),
        "trees": RandomForestRegressor(10, min_samples_leaf=10, random_state=0),
        "scaled": make_pipeline(StandardScaler(), Ridge()),
        "encoded": make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge()),
        "by name": BY_NAME,
        "searched": GridSearchCV(BY_NAME, {"ridge__alpha": [1]}, cv=2),
        "ours": ccp.Regressor(),
    }
    found = entered(models)
    plain = found.row("Global Average")["rmse"]
    assert [name for name in models if found.row(name)["rmse"] < 0.85 * plain] == list(models)
    assert not hasattr(models["sparse"], "coef_")


def test_a_regressor_or_a_function_is_scored_as_a_baseline_is():
    def mean(train, queries):
        assert set(train) - set(queries) == {"rating"} and "genre" in queries
        return np.full(len(queries), train["rating"].mean())

    found = entered([DummyRegressor(), mean], protocol="k-fold", parts=2)
    assert set(found.methods) == {"your DummyRegressor", "your mean", "Global Average"}
    assert [row["rmse"] for row in found] == approx([found[0]["rmse"]] * 3)


def test_a_dense_matrix_is_kept_within_bounds(monkeypatch):
    monkeypatch.setattr(entrants, "MOST_DENSE_CELLS", 600 * 5)
    [note] = entered(BayesianRidge()).notes
    assert note.startswith("your BayesianRidge takes no sparse matrix")


def test_a_function_can_make_lists():
    def popular(train, queries):
        users = train.groupby("item", sort=False)["user"].nunique()
        return [users.sort_values(ascending=False, kind="stable").index] * len(queries)

    log = pl.DataFrame([{"user": u, "item": i} for u in range(30) for i in range(u)])
    test = [{"user": user, "item": user + 2} for user in range(1, 20)]
    found = benchmark(log, test=test, models=popular, methods="most popular")
    assert [row["ndcg"] for row in found] == approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("models", "task", "said"),
    [
        (lambda train, queries: [3], "ratings", "gave 1 finite ratings for 120 test rows"),
        (lambda train, queries: [np.nan] * 120, "ratings", "gave 0 finite ratings"),
        (lambda train, queries: [["typo"]] * len(queries), "lists", '"typo", which no table has'),
        (Ridge(), "lists", "for lists, give a function"),
        ({"Ridge": Ridge()}, "ratings", 'two methods are named "Ridge"'),
        ("ridge", "ratings", "neither a regressor nor a function"),
    ],
)
def test_faulty_models(models, task, said):
    with pytest.raises(ccp.TableError, match=said):
        entered(models, task=task, methods="weighted")
