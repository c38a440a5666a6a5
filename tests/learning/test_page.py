import numpy as np
import pytest

from reproduction.learning import findings
from reproduction.learning.page import confusion_grid
from reproduction.learning.scoring import Answers


@pytest.mark.parametrize(
    ("wrong", "words"),
    [(5, "Learning helped"), (18, "did not clearly help"), (20, "did not help"), (25, "Use PCA")],
)
def test_the_features_verdict_is_against_the_better_baseline(wrong, words):
    counts = {"raw": 40, "pca": 20, "learned": wrong}
    losses = {kind: 100.0 * (np.arange(100) < n) for kind, n in counts.items()}
    assert words in findings.feature_verdict(losses, True)


def answers(**wrong):
    guesses = {model: 1.0 * (np.arange(1000) < n) for model, n in wrong.items()}
    return Answers(np.zeros(1000), guesses, dict.fromkeys(wrong, 50), np.array(["a", "b", "c"]))


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (2, "was worth it: its error is 0.2%, against 1.0% for an RBF SVM and 3.1% for guessing"),
        (9, "cannot be told"),
        (20, "was not worth it"),
        (29, "not clearly better than guessing"),
    ],
)
def test_the_models_verdict_is_against_the_guess_and_the_better_rival(wrong, words):
    assert words in findings.model_verdict(answers(network=wrong, boosting=15, svm=10, guess=31))


def test_classes_that_are_never_predicted_are_named():
    seen = Answers(np.array([0.0, 1.0]), {"network": np.zeros(2)}, {}, np.array(["a", "b", "c"]))
    assert findings.never_predicted(seen) == [
        "Never predicted for a held-out row: 'b'.",
        "In no held-out row, so no score covers it: 'c'.",
    ]


def test_the_confusion_matrix_by_hand():
    assert confusion_grid(np.array([0, 0, 0, 0, 1]), np.array([0, 0, 0, 2, 0]), "abc")[1:] == [
        ["a", "3", "0", "1", "75.0"],
        ["b", "1", "0", "0", "0.0"],
        ["c", "0", "0", "0", "-"],
    ]


def test_repeated_rows_are_found_with_their_gaps():
    X = np.array([[1, np.nan], [0, 2], [1, np.nan], [-0.0, 2], [3, 3]])
    [note] = findings.repeated_rows(X, np.array([2, 4]))
    assert "row 3 = row 1, row 4 = row 2." in note and "held-out rows, 1 also" in note
    assert findings.repeated_rows(X[2:], np.array([0])) == []
