from dataclasses import astuple, replace
from types import SimpleNamespace

import numpy as np
import pytest

from reproduction import StackedAutoencoder
from reproduction.datasets.mnist import load_digits
from reproduction.datasets.splits import Data
from reproduction.experiments.searches import trials as probes
from reproduction.experiments.searches.plan import MSDA
from reproduction.experiments.searches.trials import train_candidate
from reproduction.models.settings import Finetuning
from reproduction.search.fitness import PENALTIES, clusters

LABELLED = load_digits().without_test(400)
UNLABELLED = Data(LABELLED.X, X_val=LABELLED.X_val, clusters=clusters(LABELLED.X, LABELLED.X_val, 0))


def scores(data, limit=np.inf, **settings):
    stack = replace(MSDA, **{"hidden_units": [64], "learning_rate": 0.02} | settings)
    return train_candidate(
        data, stack, Finetuning(epochs=1, learning_rate=0.02, batch_size=20), [limit], 0, "auto"
    )


def test_half_the_brier_score_by_hand():
    guesses = np.array([[1, 0], [0.75, 0.25], [0.5, 0.5]])
    model = SimpleNamespace(classes_=np.array([3, 5]), predict_proba=lambda X: guesses)
    # The last row's class was not among the training rows.
    fitness, error = astuple(probes.judged(model, None, np.array([3, 5, 7])))
    assert fitness == pytest.approx(50 * (0 + 2 * 0.75**2 + 1.5) / 3)
    assert error == pytest.approx(200 / 3)


def test_the_label_free_probe_is_a_ridge_regression():
    stack, (known, truth) = (
        StackedAutoencoder(20, epochs=0, random_state=0).fit(LABELLED.X),
        UNLABELLED.clusters,
    )
    codes, unseen = (stack.transform(rows).astype(float) for rows in (LABELLED.X, LABELLED.X_val))
    codes, unseen = codes - codes.mean(axis=0), unseen - codes.mean(axis=0)
    gram, errors = codes.T @ codes, []
    for share in PENALTIES:
        weights = np.linalg.solve(gram + share * gram.trace() / 20 * np.eye(20), codes.T @ known)
        errors.append(np.square(unseen @ weights + known.mean(axis=0) - truth).sum(axis=1).mean())
    assert probes.label_free_probe(stack, UNLABELLED).fitness == pytest.approx(50 * min(errors) / 3, rel=1e-3)


def test_a_bottleneck_is_not_rewarded():
    wide, narrow = (scores(LABELLED, hidden_units=[units, 64])[-1].fitness for units in (64, 2))
    assert wide < 0.8 * narrow


def test_a_weak_candidate_stops_after_its_first_stage():
    first, _ = scores(LABELLED)
    assert scores(LABELLED, limit=first.fitness - 0.01) == [first]


def test_a_divergence_is_the_worst_score():
    assert scores(LABELLED, learning_rate=1e30)[-1].fitness == np.inf
