import numpy as np
import pytest
from scipy.stats import spearmanr

from reproduction.report.fitnesses import ceiling, spearman
from reproduction.report.learning import verdict
from reproduction.report.searches import cost_to_match, mean_curve
from reproduction.report.significance import mcnemar

RUNS = [{"spent": [1, 3, 8], "error": [9, 5, 3]}, {"spent": [2, 4, 9], "error": [7, 3, 5]}]


def test_the_rank_correlation_is_scipys_with_ties():
    first, second = np.random.default_rng(0).integers(5, size=(2, 30))
    assert spearman(first, second) == pytest.approx(spearmanr(first, second).statistic)


def test_the_ceiling_is_what_the_true_quality_reaches():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=4000)
    errors = quality[:, None] + 1.5 * rng.normal(size=(4000, 3))
    assert ceiling(errors) == pytest.approx(spearmanr(quality, errors.mean(axis=1)).statistic, abs=0.03)


def test_the_mean_curve_and_the_cost_to_match_by_hand():
    np.testing.assert_array_equal(mean_curve(RUNS, "error", np.array([1, 2, 4, 8, 9])), [np.nan, 8, 4, 3, 4])
    shares = [cost_to_match(RUNS, [{"spent": [10], "error": [goal]}], "error") for goal in (8, 4, 3)]
    assert shares == [0.2, 0.4, None]  # it touches 3, and does not stay there


def test_mcnemar_by_hand():
    first, second = np.arange(20) < 8, (np.arange(20) >= 6) & (np.arange(20) < 9)
    assert mcnemar(first, second) == pytest.approx(2 * (1 + 7) / 2**7)
    assert mcnemar(first, first) == 1


@pytest.mark.parametrize(
    ("wrong", "words"),
    [(5, "Learning helped"), (18, "did not clearly help"), (20, "did not help"), (25, "Use PCA")],
)
def test_the_verdict_is_against_the_better_baseline(wrong, words):
    counts = {"raw": 40, "pca": 20, "learned": wrong}
    assert words in verdict({kind: 100.0 * (np.arange(100) < n) for kind, n in counts.items()}, True)
