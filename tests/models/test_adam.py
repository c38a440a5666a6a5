"""Training with optimizer="adam", against the textbook update in plain NumPy."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.preprocessing import normalize

from reproduction import FineTunedClassifier, StackedAutoencoder
from reproduction.datasets.mnist import load_digits
from reproduction.models import adam, backends
from reproduction.models.rows import Rows
from reproduction.models.training import Loop

X, Y = load_digits().train
SETTINGS = {"cost": "ce", "noise_model": "gaussian", "optimizer": "adam", "learning_rate": 0.01}


def stack(**changes):
    return StackedAutoencoder(**{"hidden_units": 20, "epochs": 2, "random_state": 0} | SETTINGS | changes)


@pytest.mark.parametrize("push", [0, 0.7])
def test_fine_tuning_is_adam_with_noise_dropout_an_adversarial_step_and_a_cosine_decay(push):
    rng = np.random.default_rng(0)
    x, targets = X[:40, 20:26], np.eye(10)[Y[:40]]
    state = start = [rng.normal(size=shape).astype("f") for shape in ((6, 5), 5, (5, 10), 10)]
    centres = [x.mean(axis=0), np.full(5, 0.5, "f")]
    normal, uniform = rng.normal(size=(4, 10, 6)).astype("f"), rng.random((4, 10, 5), "f")
    means = squares = [0] * 4
    for t in range(1, 5):
        (W, b, U, d), rows = state, slice(10 * t - 10, 10 * t)
        seen, kept = x[rows] - centres[0] + 0.3 * normal[t - 1], (uniform[t - 1] >= 0.2) / 0.8
        for distance in (push, 0):
            y = expit(seen @ W + b)
            at_output = (softmax((y - 0.5) * kept @ U + d, axis=1) - targets[rows]) / 10
            at_code = at_output @ U.T * kept * y * (1 - y)
            seen = seen + distance * normalize(at_code @ W.T)
        gradients = seen.T @ at_code, at_code.sum(0), ((y - 0.5) * kept).T @ at_output, at_output.sum(0)
        means = [0.9 * m + 0.1 * g for m, g in zip(means, gradients, strict=True)]
        squares = [0.999 * v + 0.001 * g**2 for v, g in zip(squares, gradients, strict=True)]
        rate = 0.1 * (1 + np.cos(np.pi * (t - 1) / 4)) / 2
        state = [
            p - rate * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
            for p, m, v in zip(state, means, squares, strict=True)
        ]

    backend = backends.resolve_backend("auto")
    program = backends.compile_step(backend, adam.adam, adam.noisy_finetuning_loss, 1, push > 0)
    scalars = {"rate": adam.schedule(0.1, 4), "input_noise": 0.3, "dropout": 0.2, "push": push}
    draws = {"draws0": (lambda *_, dtype: normal, 6), "draws1": (lambda *_, dtype: uniform, 5)}
    tables = {"x": Rows(x), "targets": Rows(targets)}
    loop = Loop(program, adam.starting_state(start, centres), tables, scalars, 10, draws)
    loop.epoch(np.arange(40))
    for ours, expected in zip(loop.snapshot(4), state, strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-3)


def test_the_centred_form_is_the_same_auto_encoder():
    rng = np.random.default_rng(0)
    layer, centre = [rng.normal(size=shape) for shape in ((64, 5), 5, 64)], X.mean(axis=0)
    (W, b, c), (_, shifted_b, shifted_c) = layer, adam.shift_layer(layer, centre, 1)
    y = expit(X @ W + b)
    np.testing.assert_allclose(expit((X - centre) @ W + shifted_b), y, atol=1e-6)
    np.testing.assert_allclose((y - 0.5) @ W.T + shifted_c, y @ W.T + c)


def test_adam_lowers_the_objective_that_sgd_is_scored_by():
    assert stack(epochs=10).fit(X).objective(X)[0] < 0.5 * stack(epochs=0).fit(X).objective(X)[0]


def test_a_warm_start_goes_on_from_the_fitted_weights():
    model = stack(warm_start=True).fit(X)
    codes = model.transform(X)
    np.testing.assert_allclose(model.set_params(learning_rate=1e-9).fit(X).transform(X), codes, atol=1e-5)
    with pytest.raises(ValueError, match="hidden_units of the last fit"):
        model.set_params(hidden_units=21).fit(X)


@pytest.mark.parametrize("push", [0, 0.3])
def test_the_backends_agree(push):
    settings = {"optimizer": "adam", "learning_rate": 0.01, "input_noise": 0.2, "dropout": 0.1, "epochs": 2}
    first, *others = (
        FineTunedClassifier(stack(), **settings, push=push, backend=name, random_state=0)
        .fit(X, Y)
        .predict_proba(X)
        for name in backends.installed_backends()
    )
    assert np.mean(first.argmax(axis=1) == Y) > 0.6
    for other in others:
        np.testing.assert_allclose(other, first, atol=2e-3)


@pytest.mark.parametrize("name", ["input_noise", "dropout", "push"])
def test_noise_without_adam_is_refused(name):
    with pytest.raises(ValueError, match='need optimizer="adam"'):
        FineTunedClassifier(**{name: 0.1}).fit(X, Y)
