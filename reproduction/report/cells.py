"""One cell of a table: its value, its interval and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

#: The budgets whose results may be held against a published figure.
FULL_BUDGETS = ("standard", "large")


@dataclass(frozen=True)
class Cell:
    """Errors and accuracies are in percent. ``low`` and ``high`` bound a 95% interval."""

    row: str
    column: str
    track: str = "paper"
    value: float | str | None = None
    low: float | None = None
    high: float | None = None
    runs: list[float] = field(default_factory=list)
    published: float | str | None = None
    verdict: str = "new"
    reason: str | None = None

    def text(self, digits: int = 2) -> str:
        """The value with its interval, or the verdict of a cell that has no value."""
        if self.value is None:
            return self.verdict
        return f"{self.value:.{digits}f} [{self.low:.{digits}f}, {self.high:.{digits}f}]"

    def judgement(self) -> str:
        return f"{self.verdict} ({self.reason})" if self.reason else self.verdict


def proportion(hits: np.ndarray) -> tuple[float, float, float]:
    """The percentage of true values, and its Wilson interval."""
    count = int(hits.sum())
    interval = stats.binomtest(count, len(hits)).proportion_ci(method="wilson")
    return 100 * count / len(hits), 100 * float(interval.low), 100 * float(interval.high)


def mean_percentage(runs: Sequence[float]) -> tuple[float, float, float]:
    """The mean of two or more percentages, and its Student's t interval, cut to [0, 100]."""
    mean = float(np.mean(runs))
    half = float(stats.t.ppf(0.975, len(runs) - 1) * np.std(runs, ddof=1) / np.sqrt(len(runs)))
    return mean, max(mean - half, 0.0), min(mean + half, 100.0)


def judge(
    low: float, high: float, published: float, *, lower_is_better: bool, budget: str, same_data: bool
) -> tuple[str, str | None]:
    """The verdict and its reason. A result agrees if its interval holds the published figure."""
    if not same_data:
        return "not comparable", "other data"
    if budget not in FULL_BUDGETS:
        return "not comparable", "reduced budget"
    if low <= published <= high:
        return "agrees", None
    return "better" if (high < published) == lower_is_better else "worse", None
