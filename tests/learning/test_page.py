import numpy as np
import pytest

from reproduction.learning.page import verdict


@pytest.mark.parametrize(
    ("wrong", "words"),
    [(5, "Learning helped"), (18, "did not clearly help"), (20, "did not help"), (25, "Use PCA")],
)
def test_the_verdict_is_against_the_better_baseline(wrong, words):
    counts = {"raw": 40, "pca": 20, "learned": wrong}
    assert words in verdict({kind: 100.0 * (np.arange(100) < n) for kind, n in counts.items()}, True)
