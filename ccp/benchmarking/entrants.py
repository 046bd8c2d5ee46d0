"""Other people's models, given in Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import sparse

from ccp.benchmarking.ratings.coded import indicator
from ccp.benchmarking.study import Study
from ccp.benchmarking.trial import Trial
from ccp.dataset.lookup import Catalog
from ccp.errors import TableError
from ccp.io.table import Column, Table, text
from ccp.mining.purpose import RATINGS
from ccp.rules.values import key

if TYPE_CHECKING:
    from ccp.benchmarking.ratings.trial import RatingTrial

# From a trial to an answer for each of its queries: a rating, or a list of item ids.
Entrant: TypeAlias = Callable[[Trial[Any]], Any]

# The most cells of the matrix for a regressor that takes no sparse one.
MOST_DENSE_CELLS = 50_000_000


def entrants_of(models: Any, study: Study) -> dict[str, Entrant]:
    """`models` is one model, a list of them, or a dict by name."""
    if not isinstance(models, Mapping):
        given = [] if models is None else models if isinstance(models, list | tuple) else [models]
        models = {}
        for model in given:
            name = f"your {getattr(model, '__name__', type(model).__name__)}"
            models[f"{name} {len(models) + 1}" if name in models else name] = model
    return {str(name): _entrant(str(name), model, study) for name, model in models.items()}


def _entrant(name: str, model: Any, study: Study) -> Entrant:
    if hasattr(model, "fit") and hasattr(model, "predict"):
        if study.task != RATINGS:
            raise TableError(
                f"{name} predicts ratings; for lists, give a function (train, queries)"
            )
        return partial(_regress, name, model)
    if not callable(model):
        raise TableError(f"{name} is neither a regressor nor a function (train, queries)")
    return lambda trial: model(*_frames(trial))


def _regress(name: str, regressor: Any, trial: RatingTrial) -> Any:
    from sklearn.base import clone
    from sklearn.utils import get_tags

    if _takes_columns(regressor):
        known, asked = _frames(trial)
        known = known.drop(columns=trial.study.known.roles["rating"])
    else:
        known, asked = _one_hot(name, trial, get_tags(regressor).input_tags.sparse)
    fresh = clone(regressor, safe=False)
    fresh.fit(known, trial.coded[0].rating)
    return fresh.predict(asked)


def _takes_columns(model: Any) -> bool:
    """Whether it starts by picking or encoding columns, and so wants the table and no matrix."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import Pipeline
    from sklearn.utils import get_tags

    if isinstance(model, ColumnTransformer) or not hasattr(model, "__sklearn_tags__"):
        return True
    if isinstance(model, Pipeline):
        return _takes_columns(model[0])
    # A search or an ensemble hands its input on.
    for part in ("estimator", "regressor"):
        if hasattr(getattr(model, part, None), "fit"):
            return _takes_columns(getattr(model, part))
    return bool(get_tags(model).input_tags.categorical)


def _one_hot(name: str, trial: RatingTrial, as_sparse: bool) -> tuple[Any, Any]:
    """The users, items, contexts and attributes that training has, as the baselines get them."""
    known, asked = (
        sparse.hstack(
            [indicator(r.user, r.users), indicator(r.item, r.items), r.contexts, r.attributes],
            "csr",
        )
        for r in trial.coded
    )
    uses = known.sum(axis=0)
    columns = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    room = max(MOST_DENSE_CELLS // (known.shape[0] + asked.shape[0]), 1)
    if not as_sparse and len(columns) > room:
        trial.notes.append(f"{name} takes no sparse matrix, so it gets only the commonest columns")
        columns = columns[:room]

    def narrowed(matrix: Any) -> Any:
        matrix = matrix[:, np.sort(columns)]
        if not as_sparse:
            return matrix.toarray()
        # scikit-learn's trees and SVMs take only 32-bit indices.
        index = (part.astype(np.int32) for part in (matrix.indices, matrix.indptr))
        return sparse.csr_matrix((matrix.data, *index), matrix.shape).sorted_indices()

    return narrowed(known), narrowed(asked)


def _frames(trial: Trial[Any]) -> tuple[Any, Any]:
    """The training rows and the queries as pandas frames, with the side tables joined."""
    study = trial.study
    train = _frame(trial.train, study.known.roles, study)
    if "rating" in study.known.roles:
        train[study.known.roles["rating"]] = study.known.rating[trial.split.train]
    return train, _frame(trial.queries, study.asked.roles, study)


def _frame(table: Table, roles: Mapping[str, str], study: Study) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    columns = dict(table.columns)
    for role, sides in study.dataset.sources.sides.items():
        if ids := table.columns.get(key(roles[role])):
            ids = ids.as_ids()
            for name, column in Catalog(role, sides, study.dataset.schema).columns(ids).items():
                columns.setdefault(name, column.take(ids.codes))

    def values(column: Column) -> Any:
        cells = pd.Series(column.originals or [text(cell) or None for cell in column.cells])
        return cells.take(column.codes).reset_index(drop=True)

    return pd.DataFrame({column.name: values(column) for column in columns.values()})
