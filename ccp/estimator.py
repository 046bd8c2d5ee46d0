"""A regressor in scikit-learn's style. scikit-learn itself is not needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from attrs import asdict, define

from ccp.arrays import Floats, Ints
from ccp.errors import CcpError, TableError
from ccp.io import records
from ccp.io.reader import TableLike, read_table
from ccp.io.table import Table
from ccp.mining.api import mine
from ccp.model import Model

try:
    from sklearn.exceptions import NotFittedError as _Unfitted
except ImportError:
    _Unfitted = ValueError


class NotFittedError(CcpError, _Unfitted):  # type: ignore[misc]
    """Also scikit-learn's error of that name, where it is installed."""


@define(slots=False, eq=False)
class Regressor:
    """`X` has a user, an item, contexts and attributes in named columns; `y` has the ratings.

    `columns` names the columns of an array. After `fit`, `rules_` and `model_` are the result.
    """

    context: Sequence[str] | None = None
    attributes: Sequence[str] | None = None
    method: str | None = None
    max_rules: int | None = None
    keep: Any = None
    items: TableLike | None = None
    users: TableLike | None = None
    columns: Sequence[str] | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self, recurse=False)

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"Regressor has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two rows, and one of weight 0 as none."""
        table, rating = self._table(X), records.column("rating", np.ravel(y).tolist())
        if len(table) != len(rating.codes):
            raise TableError(f"X has {len(table):,} rows, but y has {len(rating.codes):,}")
        self.n_features_in_ = len(table.columns)
        self.feature_names_in_ = np.array(table.names, object)
        table = Table(table.name, (table.columns | {"rating": rating}).values(), table.lines)
        if sample_weight is not None:
            table = table.take(np.arange(len(table)).repeat(_repeats(sample_weight, len(table))))
        options = {name: value for name, value in self.get_params().items() if name != "columns"}
        self.rules_ = mine(table, purpose="ratings", rating_column="rating", **options)
        self.model_ = Model(self.rules_, table, self.items, self.users)
        return self

    def predict(self, X: TableLike) -> Floats:
        if not hasattr(self, "model_"):
            raise NotFittedError("this Regressor is not fitted yet; call fit before predict")
        return self.model_.predict_many(self._table(X)).ratings

    def score(self, X: TableLike, y: Any, sample_weight: Any = None) -> float:
        """R², as scikit-learn's `r2_score` gives it."""
        truth = np.ravel(y).astype(float)
        error = np.average((truth - self.predict(X)) ** 2, weights=sample_weight)
        mean = np.average(truth, weights=sample_weight)
        variance = np.average((truth - mean) ** 2, weights=sample_weight)
        return float(1 - error / variance) if variance else float(error == 0)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(categorical=True, string=True, allow_nan=True)
        return Tags(
            "regressor",
            TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=inputs,
        )

    def _table(self, X: TableLike) -> Table:
        if not isinstance(X, np.ndarray):
            return read_table(X)
        if self.columns is None or X.shape[1:] != (len(self.columns),):
            raise TableError("an array needs a name for each column: Regressor(columns=[…])")
        return Table("X", map(records.column, self.columns, X.T.tolist()), np.arange(len(X)) + 1)


def _repeats(sample_weight: Any, rows: int) -> Ints:
    """How often each row counts. Fractions carry over to the next row, so that they add up."""
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,) or not (np.isfinite(weights).all() and weights.min() >= 0):
        raise TableError("sample_weight needs a number of 0 or more for each row")
    if weights.any() and (weights % 1).any():
        weights = weights / weights.mean()
    return np.diff(weights.cumsum().round(), prepend=0).astype(np.intp)
