from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import load_digits

from reproduction.datasets.splits import Data
from reproduction.learning import procedure
from reproduction.models.network import Network
from reproduction.running.runner import Runner
from reproduction.search.plan import Plan, TimeAllowance
from reproduction.search.space import MSDA, Candidate


def test_saturation_is_that_of_the_worst_layer():
    # The first layer's codes are the sigmoids of 0, 1, -9 and 9. The second's are a half.
    layers = [(np.float32([[0, 1, -9, 9]]), np.zeros(4, "f")), (np.zeros((4, 3), "f"), np.zeros(3, "f"))]
    assert Network(None, layers).saturation(np.ones((2, 1), "f")) == 50


@pytest.mark.parametrize(("rate", "restarts", "last_rate"), [(0.03, 0, 0.03), (1.8, 1, 0.6), (90, 2, 10)])
def test_pretraining_that_saturates_starts_again_at_a_lower_rate(monkeypatch, rate, restarts, last_rate):
    X = np.float32(load_digits().data / 16)
    stack = replace(MSDA, hidden_units=(128,), noise=0.1, learning_rate=rate, epochs=5, batch_size=32)
    monkeypatch.setattr(procedure, "search", lambda *_: [Candidate(None, 0)])
    monkeypatch.setattr(Plan, "pretraining", lambda *_: stack)
    learned = procedure.learn(Runner("auto"), Data(X), TimeAllowance(search=1, training=1), 0, refit=False)
    assert (learned.restarts, learned.settings.stack.learning_rate) == (restarts, last_rate)
    [(W, b)] = learned.network.layers
    assert (np.median(np.abs(expit(X @ W + b) - 0.5)) > 0.49) == (restarts == 2)
