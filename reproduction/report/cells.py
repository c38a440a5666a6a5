"""The statistics of a table: a cell with its interval and verdict, and paired tests between cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import stats

#: The budgets whose results may be held against a published figure.
FULL_BUDGETS = ("standard", "large")
LEVEL = 0.05
AT_CHANCE = "stayed at chance"


def spread(runs: Sequence[float]) -> float:
    """The half-width of Student's 95% interval for the mean. A single run shows none."""
    return float(stats.t.interval(0.95, len(runs) - 1)[1] * stats.sem(runs)) if len(runs) > 1 else 0.0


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

    @property
    def failed_seeds(self) -> str | None:
        """The part of its reason that counts the seeds left out, if any are."""
        return next((part for part in (self.reason or "").split("; ") if AT_CHANCE in part), None)

    def mean_of(self, runs: Sequence[float]) -> Self:
        """With the mean of two or more percentages, and its Student's t interval, cut to [0, 100]."""
        mean, half = float(np.mean(runs)), spread(runs)
        low, high = np.clip([mean - half, mean + half], 0, 100).tolist()
        return replace(self, value=mean, low=low, high=high, runs=runs)

    def judged(self, *, lower_is_better: bool, budget: str, same_data: bool) -> Self:
        """With its verdict. A result agrees if its interval holds the published figure."""
        if self.low is None or self.high is None or not isinstance(self.published, float):
            return self
        if not same_data or budget not in FULL_BUDGETS:
            reasons = "reduced budget" if same_data else "other data", self.reason
            return replace(self, verdict="not comparable", reason="; ".join(filter(None, reasons)))
        if self.low <= self.published <= self.high:
            return replace(self, verdict="agrees")
        return replace(self, verdict="better" if (self.high < self.published) == lower_is_better else "worse")

    def figure(self, digits: int = 2) -> str:
        """The value, or the verdict of a cell that has none."""
        return self.verdict if self.value is None else f"{self.value:.{digits}f}"

    def text(self, digits: int = 2) -> str:
        """The same, with the interval."""
        bare = self.value is None or (len(self.runs) == 1 and self.low == self.high)
        interval = "" if bare else f" [{self.low:.{digits}f}, {self.high:.{digits}f}]"
        return self.figure(digits) + interval + ", one seed" * (len(self.runs) == 1)

    def judgement(self) -> str:
        return f"{self.verdict} ({self.reason})" if self.reason else self.verdict


def wilson(percent: float, rows: int) -> tuple[float, float]:
    """Wilson's interval for a mean over seeds. SciPy's takes only a whole number of ``rows``."""
    share, pull = percent / 100, float(stats.norm.ppf(0.975)) ** 2 / rows
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5
    low, high = (100 * (share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return max(0.0, min(low, percent)), min(100.0, max(high, percent))


@dataclass(frozen=True, kw_only=True)
class Test:
    """A two-sided p, and the same adjusted for the test's family."""

    p: float
    p_holm: float | None = None

    @property
    def significant(self) -> bool:
        return (self.p if self.p_holm is None else self.p_holm) < LEVEL


@dataclass(frozen=True)
class Interval:
    """The mean of the first minus the second, and its 95% interval."""

    difference: float
    low: float
    high: float

    def text(self, digits: int = 2) -> str:
        return f"{self.difference:+.{digits}f} [{self.low:+.{digits}f}, {self.high:+.{digits}f}]"


@dataclass(frozen=True)
class Difference(Interval, Test):
    """An interval with its test."""


T = TypeVar("T", bound=Test)


def paired_test(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Student's paired test."""
    differences = np.subtract(first, second)
    mean = float(differences.mean())
    if np.allclose(differences, mean):
        # With no spread there is no t. The sign test still applies.
        return Difference(mean, mean, mean, p=1.0 if np.isclose(mean, 0) else 2.0 ** (1 - len(differences)))
    result = stats.ttest_1samp(differences, 0)
    return Difference(mean, *map(float, result.confidence_interval()), p=float(result.pvalue))


def holm(tests: Sequence[T]) -> list[T]:
    """The tests with Holm's adjusted p-values, which bound the chance of any false finding among them."""
    p = np.array([test.p for test in tests])
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return [replace(test, p_holm=min(float(one), 1.0)) for test, one in zip(tests, adjusted, strict=True)]


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p that two models err equally often, from whether each errs on each row."""
    disputed = int((first != second).sum())
    return float(stats.binomtest(int((first & ~second).sum()), disputed).pvalue) if disputed else 1.0
