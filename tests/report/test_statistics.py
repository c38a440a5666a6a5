import numpy as np
import pytest
from scipy import stats

from reproduction.report.cells import Cell, Difference, holm, mcnemar, paired_test, wilson


def test_wilson_interval_by_its_formula():
    n, p, z = 10_000, 0.013, 1.959964
    centre, half = p + z**2 / (2 * n), z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    expected = [100 * (centre + sign * half) / (1 + z**2 / n) for sign in (-1, 1)]
    assert wilson(1.3, n) == pytest.approx(expected)


def test_students_interval_by_hand():
    cell = Cell("", "", "").mean_of([40, 50, 60])
    assert (cell.value, cell.low, cell.high) == pytest.approx((50, 50 - 24.841, 50 + 24.841), abs=1e-3)


@pytest.mark.parametrize(
    ("published", "lower_is_better", "budget", "same_data", "verdict"),
    [
        (1.3, True, "standard", True, "agrees"),
        (2.0, True, "standard", True, "better"),
        (1.0, True, "large", True, "worse"),
        (2.0, False, "standard", True, "worse"),
        (1.3, True, "quick", True, "not comparable"),
        (1.3, True, "standard", False, "not comparable"),
    ],
)
def test_verdicts(published, lower_is_better, budget, same_data, verdict):
    cell = Cell("", "", "", value=1.35, low=1.2, high=1.5, published=published)
    assert cell.judged(lower_is_better=lower_is_better, budget=budget, same_data=same_data).verdict == verdict


def test_holm_by_hand():
    tests = holm([Difference(0, 0, 0, p=p) for p in (0.04, 0.01, 0.03, 0.6, 0.005)])
    assert [test.p_holm for test in tests] == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])


def test_paired_test_with_and_without_spread():
    first, second = np.random.default_rng(0).random((2, 10))
    assert paired_test(first, second).p == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired_test(first, first).p == 1
    assert paired_test(first + 1, first).p == stats.binomtest(10, 10).pvalue


def test_mcnemar_by_hand():
    first, second = np.arange(20) < 8, (np.arange(20) >= 6) & (np.arange(20) < 9)
    assert mcnemar(first, second) == pytest.approx(2 * (1 + 7) / 2**7)
    assert mcnemar(first, first) == 1
