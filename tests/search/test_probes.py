from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from reproduction import StackedAutoencoder
from reproduction.datasets.mnist import load_digits
from reproduction.search import probes
from reproduction.search.stacks import MSDA
from reproduction.search.trials import train_candidate

DIGITS = load_digits()
ROWS = {"X": DIGITS.train.X[:400], "X_val": DIGITS.valid.X}
LABELLED = ROWS | {"y": DIGITS.train.y[:400], "y_val": DIGITS.valid.y}
UNLABELLED = ROWS | probes.clusters(*ROWS.values(), 0)


def scores(data, limit=np.inf, **settings):
    stack = MSDA | {"hidden_units": [64], "noise": 0.5, "learning_rate": 0.02, "batch_size": 20} | settings
    return train_candidate(data, stack, {"learning_rate": 0.02}, [limit], 0, "auto")["scores"]


def test_half_the_brier_score_by_hand():
    guesses = np.array([[1, 0], [0.75, 0.25], [0.5, 0.5]])
    model = SimpleNamespace(classes_=np.array([3, 5]), predict_proba=lambda X: guesses)
    # The last row's class was not among the training rows.
    fitness, error = probes.judged(model, None, np.array([3, 5, 7]))
    assert fitness == pytest.approx(50 * (0 + 2 * 0.75**2 + 1.5) / 3)
    assert error == pytest.approx(200 / 3)


def test_the_label_free_probe_is_a_ridge_regression():
    stack = StackedAutoencoder(20, epochs=0, random_state=0).fit(ROWS["X"])
    codes, unseen = (stack.transform(rows).astype(float) for rows in ROWS.values())
    fits = [Ridge(p * len(codes) * codes.var(axis=0).mean()) for p in probes.PENALTIES]
    guesses = [fit.fit(codes, UNLABELLED["clusters"]).predict(unseen) for fit in fits]
    least = min(np.square(guess - UNLABELLED["clusters_val"]).sum(axis=1).mean() for guess in guesses)
    assert probes.label_free_probe(stack, UNLABELLED).fitness == pytest.approx(50 * least / 3, rel=1e-3)


@pytest.mark.parametrize("data", [LABELLED, UNLABELLED], ids=["labelled", "label-free"])
def test_a_bottleneck_is_not_rewarded(data):
    assert (
        scores(data, hidden_units=[64, 64])[-1].fitness < 0.8 * scores(data, hidden_units=[2, 64])[-1].fitness
    )


def test_a_weak_candidate_stops_after_its_first_round():
    first, _ = scores(LABELLED)
    assert scores(LABELLED, limit=first.fitness - 0.01) == [first]


def test_a_divergence_is_the_worst_score():
    assert scores(LABELLED, learning_rate=1e30)[-1].fitness == np.inf
