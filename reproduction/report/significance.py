"""Paired tests, and their correction for multiple comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy import stats

LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Test:
    """A two-sided p, and the same adjusted for the test's family."""

    p: float
    p_holm: float | None = None

    @property
    def significant(self) -> bool:
        return (self.p if self.p_holm is None else self.p_holm) < LEVEL


@dataclass(frozen=True)
class Difference(Test):
    """The mean of the first minus the second, and its 95% interval."""

    difference: float
    low: float
    high: float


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
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return [replace(test, p_holm=min(float(one), 1.0)) for test, one in zip(tests, adjusted, strict=True)]


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p that two models err equally often, from whether each errs on each row."""
    disputed = int((first != second).sum())
    return float(stats.binomtest(int((first & ~second).sum()), disputed).pvalue) if disputed else 1.0
