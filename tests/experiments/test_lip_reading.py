from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.decomposition import PCA

from reproduction import FineTunedClassifier
from reproduction.datasets.lips import Descriptors
from reproduction.errors import UserError
from reproduction.experiments import improved_lips, lip_reading, lip_tasks

SPEAKERS = np.repeat(["ann", "bob", "cy", "di"], 12)
LABELS = np.tile([0, 1, 2], 16)
FEATURES = (np.random.default_rng(0).random((48, 30)) + np.repeat(np.eye(3), 10, axis=1)[LABELS]).astype("f")
CLIPS = Descriptors(FEATURES, np.arange(48).astype(str), SPEAKERS, LABELS, {}, "")
BUDGET = replace(lip_reading.BUDGETS["smoke"], depths=(1, 2), rates=(0.03, 0.3))


def run(runner, clips):
    return lip_reading.run(runner, dict.fromkeys(lip_reading.DESCRIPTORS, clips), BUDGET, 0)


def without_times(outcome):
    return {name: value for name, value in outcome.items() if not name.endswith("seconds")}


def test_nothing_is_learned_or_chosen_from_the_held_out_speaker(new_runner):
    # Spoil the labels of all Bob's clips, and the features of all but his first three. Any use of them in
    # scaling, search, pre-training or stopping would move a fitness, a choice or those three predictions.
    bob = np.flatnonzero(SPEAKERS == "bob")
    features, labels = FEATURES.copy(), LABELS.copy()
    features[bob[3:]] = 1000 * FEATURES[bob[3:], ::-1]
    labels[bob] = (labels[bob] + 1) % 3
    clean, spoiled = (
        run(new_runner(), CLIPS),
        run(new_runner(), replace(CLIPS, features=features, labels=labels)),
    )
    for method in ("pooled", "segmented", "msda"):
        first, second = (without_times(folds["bob"][method]) for folds in (clean, spoiled))
        np.testing.assert_array_equal(first.pop("predictions")[:3], second.pop("predictions")[:3])
        np.testing.assert_equal(first, second)
    # Where Bob is a training speaker, the same comparison does notice.
    assert clean["ann"]["msda"]["search"] != spoiled["ann"]["msda"]["search"]
    assert clean["bob"]["pooled"]["predictions"].tolist() == LABELS[bob].tolist()


def test_only_the_adapted_rows_of_the_improved_track_see_the_held_out_speaker(new_runner):
    bob = np.flatnonzero(SPEAKERS == "bob")
    features, labels = FEATURES.copy(), LABELS.copy()
    features[bob[3:]] = 1000 * FEATURES[bob[3:], ::-1]
    labels[bob] = (labels[bob] + 1) % 3
    noise = np.random.default_rng(1).random((48, 30), "f")
    clean, spoiled = (
        improved_lips.run(
            new_runner(),
            replace(CLIPS, labels=y),
            {"noise": noise, "signal": X},
            improved_lips.BUDGETS["smoke"],
            0,
        )["bob"]
        for X, y in ((FEATURES, LABELS), (features, labels))
    )
    for method in clean:
        first, second = (without_times(fold[method]) for fold in (clean, spoiled))
        same = np.array_equal(first.pop("predictions")[:3], second.pop("predictions")[:3])
        assert same == ("adapted" not in method)
        assert first["descriptors"] == "signal"
        np.testing.assert_equal(first, second)


def test_the_components_are_those_of_the_training_speakers():
    speakers = np.repeat(np.arange(4), 12)
    made = lip_tasks.principal_components({"X": FEATURES, "speakers": speakers}, 1, False, 3, "auto")["X"]
    scores = PCA(3).fit(FEATURES[speakers != 1]).transform(FEATURES)
    variances = scores[speakers != 1].var(axis=0)
    expected = 1.7 * scores / np.sqrt(variances + variances.mean())
    np.testing.assert_allclose(np.abs(logit(made)), np.abs(expected), atol=1e-3)


def test_adapting_removes_what_all_of_a_speakers_clips_share():
    speakers = np.repeat(np.arange(4), 12)
    accents = np.random.default_rng(2).normal(size=(4, 30)).astype("f")[speakers]
    plain, accented = (
        lip_tasks.principal_components({"X": X, "speakers": speakers}, 1, True, 2, "auto")["X"]
        for X in (FEATURES, FEATURES + accents)
    )
    np.testing.assert_allclose(plain, accented, atol=1e-3)


def test_the_validation_rows_are_whole_training_speakers():
    speakers = np.repeat(np.arange(11), 2)
    arrays = lip_reading._network_arrays(np.eye(22), speakers, speakers, held_out=9)
    assert sorted(arrays["y"][arrays["validation"]]) == [0, 0, 10, 10]
    assert 9 not in arrays["y"]


def test_speakers_with_no_class_in_common_are_refused_before_training(new_runner):
    runner = new_runner()
    with pytest.raises(UserError, match="too few classes in common"):
        run(runner, replace(CLIPS, labels=np.repeat(np.arange(4), 12)))
    assert not runner.pool.calls


def test_a_last_fine_tuning_that_collapses_is_not_kept(monkeypatch):
    class Collapsing(FineTunedClassifier):
        def fit(self, X, y, **validation):
            super().fit(X, y, **validation)
            if not validation:
                self.weights_[-1][:] = 0
            return self

    monkeypatch.setattr(lip_tasks, "FineTunedClassifier", Collapsing)
    data = {"X": FEATURES / 2, "y": LABELS, "validation": SPEAKERS == "di", "X_test": FEATURES / 2}
    result = lip_tasks.train_network(
        data, {"hidden_units": 10, "epochs": 0}, {"epochs": 60}, [0.3], 0, "auto"
    )
    assert not result["refitted"]
    assert np.mean(result["predictions"] == LABELS) > 0.9
