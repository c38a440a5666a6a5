"""Paired tests, and their correction for multiple comparisons."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05


def paired_test(first: Sequence[float], second: Sequence[float]) -> dict[str, float]:
    """The mean of ``first − second``, its 95% interval, and the two-sided p of Student's paired test."""
    differences = np.subtract(first, second)
    mean = float(differences.mean())
    if np.allclose(differences, mean):
        # With no spread there is no t. The sign test still applies.
        p = 1.0 if np.isclose(mean, 0) else 2.0 ** (1 - len(differences))
        return {"difference": mean, "low": mean, "high": mean, "p": p}
    result = stats.ttest_1samp(differences, 0)
    low, high = result.confidence_interval()
    return {"difference": mean, "low": float(low), "high": float(high), "p": float(result.pvalue)}


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. They bound the chance of any false finding."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p that two models err equally often, from whether each errs on each row."""
    disputed = int((first != second).sum())
    return float(stats.binomtest(int((first & ~second).sum()), disputed).pvalue) if disputed else 1.0
