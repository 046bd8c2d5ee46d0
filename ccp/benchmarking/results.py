"""What a benchmark measured."""

from __future__ import annotations

from statistics import fmean, median
from typing import Any, NamedTuple

from ccp.benchmarking.significance import Comparison

OURS = ("weighted", "CCP", "ICCP", "GCCP")


class Run(NamedTuple):
    """One method on one split."""

    method: str
    part: int
    repeat: int
    train_rows: int
    test_rows: int
    mae: float
    rmse: float
    pairs: float | None
    ndcg: float | None
    fell_back: float
    rules: int | None
    seconds: float


class Summary(NamedTuple):
    """One method over all runs: means, and two medians."""

    method: str
    rmse: float
    rmse_median: float
    mae: float
    mae_median: float
    pairs: float | None
    ndcg: float | None
    fell_back: float | None
    rules: float | None
    seconds: float | None


class Results(NamedTuple):
    """`unit` is what a pair in the tests is: "user", or "item" where items are held out."""

    table: str
    protocol: str
    seed: int
    unit: str
    runs: list[Run]
    comparisons: list[Comparison]
    notes: list[str]

    def of(self, method: str, measure: str) -> list[float]:
        values = (getattr(run, measure) for run in self.runs if run.method == method)
        return [value for value in values if value is not None]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.method for run in self.runs))

    def summaries(self) -> list[Summary]:
        """Lowest mean RMSE first."""
        return sorted(map(self._summary, self.methods), key=lambda summary: summary.rmse)

    def _summary(self, method: str) -> Summary:
        rmse, mae = self.of(method, "rmse"), self.of(method, "mae")
        rest = (self.of(method, measure) for measure in Summary._fields[5:])
        return Summary(
            method,
            fmean(rmse),
            median(rmse),
            fmean(mae),
            median(mae),
            *(fmean(v) if v else None for v in rest),
        )

    def verdict(self) -> str:
        ranked = self.summaries()
        ours = next((s for s in ranked if s.method in OURS), None)
        peer = next((s for s in ranked if s.method not in OURS), None)
        if not (ours and peer):
            return f"{ranked[0].method} has the lowest RMSE, {ranked[0].rmse:.3f}."
        outcomes = [c.outcome for c in self.comparisons if c.method == ours.method]
        standing = "beat" if ours.rmse < peer.rmse else "do not beat"
        return (
            f"The rules ({ours.method}, RMSE {ours.rmse:.3f}) {standing} the best baseline "
            f"({peer.method}, {peer.rmse:.3f}); per {self.unit} they are significantly better than "
            f"{outcomes.count('better')} of {len(outcomes)} baselines "
            f"and worse than {outcomes.count('worse')}."
        )

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {
            "verdict": self.verdict(),
            "methods": [summary._asdict() for summary in self.summaries()],
            "runs": [run._asdict() for run in self.runs],
            "comparisons": [comparison._asdict() for comparison in self.comparisons],
        }
