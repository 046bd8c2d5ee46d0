"""One split of a study, on which methods answer and are scored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from ccp.benchmarking.significance import Tally
from ccp.benchmarking.study import Study
from ccp.io.table import Table

Answer = TypeVar("Answer")
# None where a measure does not apply to a method.
Measures: TypeAlias = dict[str, float | None]


class Trial(ABC, Generic[Answer]):
    """A method sees `train` and `queries`, and neither holds the answers."""

    methods: ClassVar[Sequence[str]]
    queries: Table

    def __init__(self, study: Study, number: int) -> None:
        self.study, self.number, self.split = study, number, study.splits[number]
        self.seed = study.seed + number
        self.train = study.known.table.take(self.split.train)
        self.notes: list[str] = []
        # Work that was done for a method before its turn.
        self.seconds_ahead: dict[str, float] = {}

    @abstractmethod
    def answer(self, method: str) -> Answer:
        """That of one of `methods`. Raises `Unfit` if it cannot run here."""

    @abstractmethod
    def accept(self, name: str, given: Any) -> Answer:
        """Someone else's answer to each of the queries, checked."""

    @abstractmethod
    def score(self, answer: Answer) -> tuple[Measures, Tally]:
        """The task's lesser measures, and the tally of its main one."""
