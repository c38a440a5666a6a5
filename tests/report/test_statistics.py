import numpy as np
import pytest
from scipy import stats

from reproduction.report.cells import judge, mean_percentage, proportion
from reproduction.report.cost_findings import comparisons, findings
from reproduction.report.significance import holm, paired_test


def test_wilson_interval_by_its_formula():
    n, p, z = 10_000, 0.013, 1.959964
    centre, half = p + z**2 / (2 * n), z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    expected = [100 * (centre + sign * half) / (1 + z**2 / n) for sign in (-1, 1)]
    assert proportion(np.arange(n) < 130) == pytest.approx([1.3, *expected])


def test_students_interval_by_hand():
    assert mean_percentage([40, 50, 60]) == pytest.approx((50, 50 - 24.841, 50 + 24.841), abs=1e-3)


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
    assert (
        judge(1.2, 1.5, published, lower_is_better=lower_is_better, budget=budget, same_data=same_data)[0]
        == verdict
    )


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.005]) == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])


def test_paired_test_with_and_without_spread():
    first, second = np.random.default_rng(0).random((2, 10))
    assert paired_test(first, second)["p"] == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired_test(first, first)["p"] == 1
    assert paired_test(first + 1, first)["p"] == stats.binomtest(10, 10).pvalue


def test_the_findings_name_planted_differences_and_no_others():
    rng = np.random.default_rng(0)
    shifts = {"AE/CE": -3, "DAE/EXP": 3, "control": -3}
    columns = ["control", *(f"{m}/{c}" for m in ("AE", "DAE") for c in ("none", "CE", "MSE", "EXP"))]
    errors = {"dna": {c: (10 + shifts.get(c, 0) + rng.normal(size=30)).tolist() for c in columns}}
    lines = findings(errors, comparisons(errors))[1].splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[3:6]] for line in lines] == [
        ["CE beats MSE and EXP", "helps with CE", "hurts with MSE, EXP"],
        ["CE beats EXP; MSE beats EXP", "hurts with EXP", "hurts with CE, MSE, EXP"],
    ]
