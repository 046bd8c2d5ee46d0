"""What a benchmark measured."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean, median
from typing import Any, NamedTuple

from ccp.benchmarking.significance import NDCG, RMSE, Comparison, Evidence, Tally, compare
from ccp.benchmarking.trial import Measures
from ccp.errors import counted, html_table
from ccp.mining.purpose import LISTS, RATINGS

OURS = ("weighted", "CCP", "ICCP", "GCCP")
MEASURES = {RATINGS: RMSE, LISTS: NDCG}
# The paper compares these by their medians.
_WITH_MEDIANS = ("rmse", "mae")


class Heading(NamedTuple):
    """`unit` is what the statistics count: "user", or "item" where items are held out."""

    table: str
    task: str
    protocol: str
    seed: int
    unit: str


class Run(NamedTuple):
    """One method on one split."""

    method: str
    part: int
    repeat: int
    train_rows: int
    test_rows: int
    measures: Measures
    tally: Tally

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        del fields["measures"], fields["tally"]
        return fields | self.measures


class Results(list[dict[str, Any]]):
    """A row for each method, best first: `pandas.DataFrame(results)`, or Polars' alike.

    A row has the means over the runs, and the gap to `reference`: our method, if it ran.
    Runs on one table can be pooled, such as those of several seeds, if every method has them all.
    """

    def __init__(self, heading: Heading, runs: Sequence[Run], notes: Sequence[str] = ()) -> None:
        self.heading, self.runs, self.notes = heading, list(runs), list(notes)
        self.measure = measure = MEASURES[heading.task]
        self._evidence = {
            method: Evidence.of(measure, [run.tally for run in runs if run.method == method])
            for method in dict.fromkeys(run.method for run in runs)
        }
        sign = 1 if measure.lower_is_better else -1
        self.methods = sorted(self._evidence, key=lambda method: sign * self._evidence[method].mean)
        self.baselines = [method for method in self.methods if method not in OURS]
        self.reference = next((name for name in OURS if name in self.methods), self.methods[0])
        super().__init__(map(self._row, self.methods))

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (self.heading, self.runs, self.notes)

    def of(self, method: str, measure: str) -> list[float]:
        """The value in each run."""
        values = (run.measures[measure] for run in self.runs if run.method == method)
        return [value for value in values if value is not None]

    def row(self, method: str) -> dict[str, Any]:
        return self[self.methods.index(method)]

    def compare(self, method: str, baseline: str) -> Comparison:
        evidence = self._evidence
        return compare(self.measure, (method, baseline), evidence[method], evidence[baseline])

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each of our methods with each baseline."""
        ours = [method for method in OURS if method in self.methods]
        return [self.compare(method, baseline) for method in ours for baseline in self.baselines]

    def _row(self, method: str) -> dict[str, Any]:
        row: dict[str, Any] = {"method": method}
        for measure in self.runs[0].measures:
            values = self.of(method, measure)
            row[measure] = fmean(values) if values else None
            if measure in _WITH_MEDIANS:
                row[f"{measure}_median"] = median(values)
        gap = {} if method == self.reference else self.compare(self.reference, method)._asdict()
        return row | {name: gap.get(name) for name in ("gap", "low", "high", "outcome")}

    def verdict(self) -> str:
        name, label, ours = self.measure.name, self.measure.label, self.reference
        if ours not in OURS or not self.baselines:
            return f"{self.methods[0]} has the best {label}, {self[0][name]:.3f}."
        best = self.row(self.baselines[0])
        standing = {"better": "beat", "tie": "tie with", "worse": "lose to"}[best["outcome"]]
        outcomes = [self.row(baseline)["outcome"] for baseline in self.baselines]
        return (
            f"The rules ({ours}, {label} {self.row(ours)[name]:.3f}) {standing} the best baseline "
            f"({best['method']}, {best[name]:.3f}). Of {counted(len(outcomes), 'baseline')}, they "
            f"beat {outcomes.count('better')}, tie with {outcomes.count('tie')} "
            f"and lose to {outcomes.count('worse')}."
        )

    def to_dict(self) -> dict[str, Any]:
        return self.heading._asdict() | {
            "verdict": self.verdict(),
            "reference": self.reference,
            "methods": list(self),
            "runs": [run.to_dict() for run in self.runs],
            "comparisons": [comparison._asdict() for comparison in self.comparisons],
            "notes": self.notes,
        }

    def _repr_html_(self) -> str:
        def cell(value: object) -> object:
            return "" if value is None else round(value, 3) if isinstance(value, float) else value

        return html_table([self[0], *(map(cell, row.values()) for row in self)])
