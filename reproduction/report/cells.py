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


def wilson(percent: float, rows: int) -> tuple[float, float]:
    """Wilson's interval for a share of ``rows``. It need not be a whole number of them."""
    share, pull = percent / 100, float(stats.norm.ppf(0.975)) ** 2 / rows
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5
    low, high = (100 * (share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return max(0.0, min(low, percent)), min(100.0, max(high, percent))


def proportion(hits: np.ndarray) -> tuple[float, float, float]:
    """The percentage of true values, and its Wilson interval."""
    percent = 100 * int(hits.sum()) / len(hits)
    return percent, *wilson(percent, len(hits))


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
