"""Every size at which predicting takes another path, forced low."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

LOW = {
    "engine.scorer.BUDGET": 12,
    "engine.scorer.DENSE_FROM": 1,
    "engine.scorer.MANY_RULES": 1,
    "engine.reorder.PAIRS_AT_ONCE": 2,
    "engine.tastes.ROWS_AT_ONCE": 2,
    "engine.values.LEAST_WIDE": 0,
    "dataset.history.MOST_ADDED_TABLES": 2,
    "dataset.times.MANY_TIMES": 0,
    "predict.predictor.MOST_KNOWN": 1,
    "predict.predictor.NEARLY_ALL": 0.51,
    "predict.predictor.ROWS_AT_ONCE": 2,
    "predict.queries.LARGEST_KEPT": 0,
    "predict.ranking.CELLS_AT_ONCE": 20,
    "predict.ranking.MOST_AT_ONCE": 2,
    "predict.reasons.TERMS_AT_ONCE": 2,
}


@contextmanager
def as_if_large(wanted=True):
    """All of them, none, or those named."""
    with ExitStack() as stack:
        for name in LOW if wanted is True else wanted or ():
            stack.enter_context(patch(f"ccp.{name}", LOW[name]))
        yield
