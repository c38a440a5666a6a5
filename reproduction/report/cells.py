"""One cell of a table: its value, its interval and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

#: The budgets whose results may be held against a published figure.
FULL_BUDGETS = ("standard", "large")


@dataclass(frozen=True)
class Cell:
    """Errors and accuracies are in percent. ``low`` and ``high`` bound a 95% interval.

    Programs find a cell by its ``id``, which never changes. ``row`` and ``column`` are for readers.
    """

    id: str
    row: str
    column: str
    track: str = "paper"
    value: float | str | None = None
    low: float | None = None
    high: float | None = None
    runs: Sequence[float] = ()
    published: float | str | None = None
    verdict: str = "new"
    reason: str | None = None

    def mean_of(self, runs: Sequence[float]) -> Self:
        """With the mean of two or more percentages, and its Student's t interval, cut to [0, 100]."""
        mean, half = float(np.mean(runs)), stats.t.interval(0.95, len(runs) - 1)[1] * stats.sem(runs)
        low, high = np.clip([mean - half, mean + half], 0, 100).tolist()
        return replace(self, value=mean, low=low, high=high, runs=runs)

    def judged(self, *, lower_is_better: bool, budget: str, same_data: bool) -> Self:
        """With its verdict. A result agrees if its interval holds the published figure."""
        if self.low is None or self.high is None or not isinstance(self.published, float):
            return self
        if not same_data or budget not in FULL_BUDGETS:
            return replace(
                self, verdict="not comparable", reason="reduced budget" if same_data else "other data"
            )
        if self.low <= self.published <= self.high:
            return replace(self, verdict="agrees")
        return replace(self, verdict="better" if (self.high < self.published) == lower_is_better else "worse")

    def figure(self, digits: int = 2) -> str:
        """The value, or the verdict of a cell that has none."""
        return self.verdict if self.value is None else f"{self.value:.{digits}f}"

    def text(self, digits: int = 2) -> str:
        """The same, with the interval."""
        return self.figure(digits) + (
            "" if self.value is None else f" [{self.low:.{digits}f}, {self.high:.{digits}f}]"
        )

    def judgement(self) -> str:
        return f"{self.verdict} ({self.reason})" if self.reason else self.verdict


def wilson(percent: float, rows: int) -> tuple[float, float]:
    """Wilson's interval for a mean over seeds. SciPy's takes only a whole number of ``rows``."""
    share, pull = percent / 100, float(stats.norm.ppf(0.975)) ** 2 / rows
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5
    low, high = (100 * (share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return max(0.0, min(low, percent)), min(100.0, max(high, percent))
