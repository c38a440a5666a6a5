from types import SimpleNamespace as Run

import numpy as np
import pytest
from scipy.stats import spearmanr

from reproduction.experiments.searches.tables import ceiling, cost_to_match, mean_curve, spearman

RUNS = [Run(spent=[1, 3, 8], error=[9, 5, 3]), Run(spent=[2, 4, 9], error=[7, 3, 5])]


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
    shares = [cost_to_match(RUNS, [Run(spent=[10], error=[goal])], "error") for goal in (8, 4, 3)]
    assert shares == [0.2, 0.4, None]  # it touches 3, and does not stay there
