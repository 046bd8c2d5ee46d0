"""The columns, values and users that the tables have."""

from __future__ import annotations

from functools import cached_property, lru_cache

from ccp.dataset.dataset import Dataset
from ccp.predict.candidates import Candidates, Columns
from ccp.rules.values import ITEM


class Vocabulary:
    """A column is read when it is first asked about, whether or not the dataset's rules use it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.catalogue = Candidates.of_tables(Columns(dataset))
        self.values = lru_cache(maxsize=4096)(self._values)
        self.names = lru_cache(maxsize=2)(self._names)

    def is_complete(self, of_items: bool) -> bool:
        """Whether a column that the tables lack is amiss. A catalogue says nothing of contexts."""
        return bool(len(self.catalogue) if of_items else self.dataset.sources.ratings)

    @cached_property
    def users(self) -> set[str]:
        return set(map(str, self.dataset.users.all_ids().cells))

    @cached_property
    def ids_by_title(self) -> dict[str, str]:
        return {title.casefold(): item for item, title in self.dataset.titles.items()}

    def _names(self, of_items: bool) -> list[str]:
        dataset = self.dataset
        if of_items:
            return [ITEM, *dataset.catalog("item", lambda name: True).names.values()]
        ratings = dataset.sources.ratings
        of_rows = [column.name for column in ratings.other_columns.values()] if ratings else []
        return [*of_rows, *dataset.catalog("user", lambda name: True).names.values()]

    def _values(self, column: str, of_items: bool) -> dict[str, str] | None:
        """From each value to its spelling; None if the tables have no such column."""
        dataset, ratings = self.dataset, self.dataset.sources.ratings
        schema, catalog = self.catalogue.columns.reading(column, of_items, False)
        if of_items:
            facts = [*self.catalogue.column(column, False).facts]
        else:
            sides = catalog.columns(catalog.all_ids()).items() if catalog.names else ()
            facts = [f for name, c in sides for cell in c.cells for f in schema.facts(name, cell)]
        if ratings and any(schema.feeds(name, [column]) for name in ratings.other_columns):
            if column not in dataset.schema.columns(of_items):
                dataset = Dataset(schema, dataset.sources, refuse_typos=False)
            facts += (dataset.history.items if of_items else dataset.history.contexts).facts
        own = [fact for fact in facts if fact.column == column]
        return {fact.value: fact.spelled for fact in own if fact.value} if own else None
