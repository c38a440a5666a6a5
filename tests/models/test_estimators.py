import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduction import DivergenceError, FineTunedClassifier, StackedAutoencoder
from reproduction.datasets.mnist import load_digits
from reproduction.models import autoencoder, rows, training

DIGITS = load_digits()
X, Y = DIGITS.train


def stack(**settings):
    return StackedAutoencoder(**{"hidden_units": (20, 10), "epochs": 2, "random_state": 0} | settings)


@parametrize_with_checks(
    [StackedAutoencoder(6, epochs=2), FineTunedClassifier(StackedAutoencoder(20, epochs=1), epochs=20)]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_transform_is_the_stack_of_encoders():
    model = stack().fit(X)
    (W1, W2), (b1, b2) = model.weights_, model.hidden_biases_
    assert [c.shape for c in model.visible_biases_] == [(64,), (20,)]
    np.testing.assert_allclose(model.transform(X), expit(expit(X @ W1 + b1) @ W2 + b2), atol=1e-6)


def test_training_lowers_the_objective():
    assert stack(epochs=10).fit(X).objective(X)[0] < 0.5 * stack(epochs=0).fit(X).objective(X)[0]


def test_training_is_greedy():
    np.testing.assert_array_equal(stack().fit(X).weights_[0], stack(hidden_units=20).fit(X).weights_[0])


def test_sparse_and_memory_mapped_rows_give_the_same_stack(tmp_path):
    np.save(tmp_path / "X.npy", X)
    expected = stack().fit(X).weights_[1]
    for other in (sparse.csr_array(X), np.load(tmp_path / "X.npy", mmap_mode="r")):
        np.testing.assert_array_equal(stack().fit(other).weights_[1], expected)


def test_streaming_in_small_blocks_gives_the_same_stack(monkeypatch):
    expected = stack().fit(X).weights_[1]
    monkeypatch.setattr(training, "BLOCK_VALUES", 5000)
    monkeypatch.setattr(rows, "KEPT_VALUES", 0)
    np.testing.assert_allclose(stack().fit(X).weights_[1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({"noise": 1.0}, X, "must be below 1"),
        ({"noise": (0.5, 1.45), "kind": "dae"}, X, "must be below 1"),
        ({}, np.where(X == 1, np.nan, X), "NaN"),
        ({"cost": "ce"}, X * 16, r"needs inputs in \[0, 1\], but X runs from 0 to 16"),
        ({"cost": "ce"}, X - 0.5, r"needs inputs in \[0, 1\]"),
        ({"cost": "mse"}, X, "cost must be one of sse, ce, exp"),
        ({"noise": (0.1, 0.2, 0.3)}, X, "3 values for 2 layers"),
        ({"hidden_units": (10, 0)}, X, "hidden_units"),
        ({"hidden_units": 10**9}, X, "the limit is"),
        ({"learning_rate": float("nan")}, X, "learning_rate"),
        ({"backend": "cuda"}, X, "backend must be"),
    ],
)
def test_bad_input_is_refused_before_any_training(monkeypatch, settings, data, message):
    monkeypatch.setattr(autoencoder, "compile_step", None)
    with pytest.raises(ValueError, match=message):
        stack(**settings).fit(data)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"cost": "ce", "learning_rate": 1e8}, "Lower learning_rate"),
        ({"kind": "dae", "cost": "exp", "tau": 0.01}, "raise tau"),
    ],
)
def test_divergence_is_an_error(settings, remedy):
    with pytest.raises(DivergenceError, match=f"Epoch 1 of layer 1 diverged.*{remedy}"):
        stack(**settings).fit(X)


def test_the_classifier_learns_digits_with_the_users_labels():
    names = np.array(list("abcdefghij"))
    model = FineTunedClassifier(stack(hidden_units=50), random_state=0).fit(X, names[Y])
    assert model.score(DIGITS.valid.X, names[DIGITS.valid.y]) > 0.94


def test_fine_tuning_keeps_the_best_epoch_and_stops_after_its_patience():
    pretrained = stack(hidden_units=20).fit(X)
    before = pretrained.weights_[0].copy()
    model = FineTunedClassifier(pretrained, epochs=500, patience=5, random_state=0)
    model.fit(X, Y, X_val=DIGITS.valid.X, y_val=DIGITS.valid.y)
    assert model.best_epoch_ == np.argmin(model.validation_errors_) + 1 == len(model.validation_errors_) - 5
    assert 1 - model.score(*DIGITS.valid) == pytest.approx(min(model.validation_errors_))
    np.testing.assert_array_equal(pretrained.weights_[0], before)
