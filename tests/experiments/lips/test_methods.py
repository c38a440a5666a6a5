from dataclasses import replace

import numpy as np
import pytest

from reproduction import FineTunedClassifier
from reproduction.datasets.lips import Descriptors
from reproduction.datasets.splits import Data
from reproduction.errors import UserError
from reproduction.experiments.lips import paper
from reproduction.experiments.lips.protocol import Fold
from reproduction.experiments.lips.registry import METHODS, methods
from reproduction.experiments.lips.scores import Folds, split
from reproduction.experiments.lips.splits import folds_of
from reproduction.experiments.training import Training
from reproduction.models.settings import Stack
from reproduction.running.codec import encode

SPEAKERS = np.repeat(["ann", "bob", "cy", "di"], 12)
LABELS = np.tile([0, 1, 2], 16)
FEATURES = (np.random.default_rng(0).random((48, 30)) + np.repeat(np.eye(3), 10, axis=1)[LABELS]).astype("f")
CLIPS = Descriptors(FEATURES, np.arange(48).astype(str), SPEAKERS, LABELS, {}, "")
ON_PIXELS = "patterns", "tsrvf", "unaligned", "reader", "reader_networks", "reader_linear"
BOB = np.flatnonzero(SPEAKERS == "bob")


def outcome(runner, name, clips, speaker):
    learner = methods()[name].learner
    return encode(
        learner.train(
            runner, learner.features(lambda _: clips.features, "smoke"), folds_of(clips)[speaker], "smoke", 0
        )
    )


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ON_PIXELS])
def test_no_method_learns_from_the_held_out_speaker(new_runner, monkeypatch, name):
    # Spoil the labels of all Bob's clips, and the features of all but his first three. Any use of them in
    # scaling, search, pre-training or stopping would move a choice or those three predictions.
    monkeypatch.setitem(
        paper.BUDGETS, "smoke", replace(paper.BUDGETS["smoke"], depths=(1, 2), rates=(0.03, 0.3))
    )
    features, labels = FEATURES.copy(), LABELS.copy()
    features[BOB[3:]] = 1000 * FEATURES[BOB[3:], ::-1]
    labels[BOB] = (labels[BOB] + 1) % 3
    both = CLIPS, replace(CLIPS, features=features, labels=labels)
    clean, spoiled = (outcome(new_runner(), name, clips, "bob") for clips in both)
    assert "msda" in name or clean["predictions"] == LABELS[BOB].tolist()
    assert clean.pop("predictions")[:3] == spoiled.pop("predictions")[:3]
    assert clean == spoiled
    # Where Bob is a training speaker, the same comparison does notice.
    clean, spoiled = (outcome(new_runner(), name, clips, "ann") for clips in both)
    assert clean != spoiled


def test_a_fold_holds_no_label_of_its_speaker():
    assert folds_of(CLIPS)["bob"].y.tolist() == np.where(SPEAKERS == "bob", -1, LABELS).tolist()


def test_the_validation_rows_are_whole_training_speakers():
    speakers = np.repeat(np.arange(11), 2)
    train, validation = Fold(speakers, speakers, held_out=9).training_rows()
    assert sorted(speakers[train[validation]]) == [0, 0, 10, 10]
    assert 9 not in speakers[train]


def test_speakers_with_no_class_in_common_are_refused():
    with pytest.raises(UserError, match="too few classes in common"):
        folds_of(replace(CLIPS, labels=np.repeat(np.arange(4), 12)))


def test_a_last_fine_tuning_that_collapses_is_not_kept(monkeypatch):
    class Collapsing(FineTunedClassifier):
        def fit(self, X, y, **validation):
            super().fit(X, y, **validation)
            if not validation:
                self.weights_[-1][:] = 0
            return self

    monkeypatch.setattr(paper, "FineTunedClassifier", Collapsing)
    data = Data(FEATURES / 2, LABELS, X_test=FEATURES / 2)
    training = Training(pretraining_epochs=0, finetuning_epochs=60)
    budget = replace(paper.BUDGETS["smoke"], training=training, rates=(0.3,))
    result = paper.train_mlp(data, SPEAKERS == "di", Stack(hidden_units=(10,)), budget, 0, "auto")
    assert not result.refitted
    assert np.mean(result.predictions == LABELS) > 0.9


def test_a_file_of_a_whole_track_is_split_into_its_models():
    outcomes = {speaker: {"pooled": 1, "msda": 2} for speaker in ("bob", "ann")}
    models = split(["ann", "bob"], "paper-seed12", Folds({}, outcomes))
    assert sorted(models) == [f"{name}-seed12-fold{at}" for name in ("msda", "pooled") for at in (1, 2)]
    assert models["msda-seed12-fold2"].outcomes == {"bob": {"msda": 2}}
