"""The ladder's compiled step, after all rewrites, against its loss in plain NumPy."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn.datasets import load_digits

from reproduction.models import adam, backends
from reproduction.models.ladder.committee import Committee, forward, ramped
from reproduction.models.ladder.graph import Form, adamw, initial_parameters, ladder_loss
from reproduction.models.ladder.training import Examples, Inputs, train
from reproduction.models.rows import Rows
from reproduction.models.scaling import Scaling
from reproduction.models.settings import Ladder
from reproduction.models.training import Loop

RNG = np.random.default_rng(0)
X, WIDTHS = RNG.random((16, 5), np.float32), [5, 6, 3]
TARGETS = np.eye(3)[RNG.integers(3, size=16)] * (np.arange(16) < 6)[:, None]
DRAWS = [RNG.standard_normal((16, width), np.float32) for width in WIDTHS]


def standard(a):
    return (a - a.mean(axis=0)) / np.sqrt(a.var(axis=0) + 1e-5)


def logits_and_laterals(parts, sigma, moved=0):
    W, b, U, d, gain = parts[:5]
    z0 = X + sigma * DRAWS[0] + moved
    z1 = standard(z0 @ W) + sigma * DRAWS[1]
    z2 = standard(np.maximum(z1 + b, 0) @ U) + sigma * DRAWS[2]
    return (z2 + d) * np.exp(gain), (z0, z1, z2)


def uphill(parts):
    """The chain rule by hand, for the cross-entropy of each row's likeliest class, with fixed statistics."""
    W, b, U, _, gain = parts[:5]
    logits, (_, z1, _) = logits_and_laterals(parts, 0)
    slope = (softmax(logits, axis=1) - np.eye(3)[logits.argmax(axis=1)]) * np.exp(gain)
    slope = slope / np.sqrt((np.maximum(z1 + b, 0) @ U).var(axis=0) + 1e-5) @ U.T * (z1 + b > 0)
    slope = slope / np.sqrt((X @ W).var(axis=0) + 1e-5) @ W.T
    return slope / np.maximum(np.linalg.norm(slope, axis=1, keepdims=True), 1e-30)


def loss(parts, guessed, moved):
    logits, (z0, z1, z2) = logits_and_laterals(parts, 0.3, moved)

    def mixed(lateral, above, a):
        mean = a[0] * standard(above) + a[1]
        return mean + (lateral - mean) * expit(a[2] * standard(above) + a[3])

    top = mixed(z2, softmax(logits, axis=1), parts[5:9])
    rebuilt = mixed(z0, mixed(z1, top @ parts[9], parts[10:14]) @ parts[14], parts[15:])
    logs = log_softmax(logits, axis=1)
    return (
        -(TARGETS * logs).sum() / 6
        - 2 * (guessed * logs).sum() / 16
        + 0.7 * np.square(rebuilt - X).sum() / 16
    )


@pytest.mark.parametrize("backend", backends.BACKENDS)
def test_a_step_is_adamw_on_the_ladders_loss(backend):
    if backend not in backends.installed_backends():
        pytest.skip(f"{backend} is not installed")
    form, rng = Form("classes", 1, decodes=True, consistent=True), np.random.default_rng(1)
    start = [np.float32(p + 0.2 * rng.normal(size=p.shape)) for p in initial_parameters(form, WIDTHS, rng)]
    scalars = {"each": 1 / 16, "each_known": 1 / 6, "reconstruction": 0.7, "consistency": 2, "push": 0.4}
    scalars |= {"rate": 0.01, "shrinking": 0.1, "noise0": 0.3, "noise1": 0.3, "noise2": 0.3}
    draws = {
        f"draws{at}": (lambda *_, one=one, **__: one[None], one.shape[1]) for at, one in enumerate(DRAWS)
    }
    program = backends.compile_step(backend, adamw, ladder_loss, form)
    loop = Loop(
        program, adam.starting_state(start, []), {"x": Rows(X), "targets": Rows(TARGETS)}, scalars, 16, draws
    )
    loop.epoch(np.arange(16))
    state, parts = loop.snapshot(2 * len(start)), [part.astype(float) for part in start]
    guessed, pushed = softmax(2 * logits_and_laterals(parts, 0)[0], axis=1), 0.4 * uphill(parts)
    for at, part in enumerate(parts):
        slope = np.zeros_like(part)
        for place in np.ndindex(part.shape):
            for sign in (1, -1):
                part[place] += sign * 1e-6
                slope[place] += sign * loss(parts, guessed, pushed) / 2e-6
                part[place] -= sign * 1e-6
        np.testing.assert_allclose(state[len(parts) + at], 0.1 * slope, rtol=1e-2, atol=2e-5)
        moved = part * (0.9 if part.ndim == 2 else 1) - 0.01 * 0.1 * np.sign(slope) / np.sqrt(0.001)
        np.testing.assert_allclose(state[at][abs(slope) > 1e-3], moved[abs(slope) > 1e-3], atol=1e-4)


def test_ramps_by_hand():
    np.testing.assert_allclose(ramped(np.array([[0.6, 0.1]]), 4), [[1, 1, 0.4, 0, 0.4, 0, 0, 0]])


def test_a_committee_averages_probabilities():
    first, second = ([(np.eye(2), np.zeros(2)), (np.eye(2), np.log([1, odds]))] for odds in (1, 9))
    committee = Committee(None, first, np.array(["a", "b"]), others=[second])
    np.testing.assert_allclose(committee.probabilities(np.zeros((1, 2))), [[0.3, 0.7]])


def test_unlabelled_digits_help():
    X, truth = load_digits(return_X_y=True)
    examples = Examples(np.float32(X / 16), np.where(np.arange(len(X)) < 30, truth, np.nan), 10)

    def error(**costs):
        """Of three seeds, since a backend's rounding alone can move one by a quarter."""
        ladder = Ladder(hidden_units=(64,), noise=(0.2, 0.3), learning_rate=0.02, steps=1000, **costs)
        networks = (train(examples, ladder, seed, backends.resolve_backend("auto")) for seed in range(3))
        return np.mean([forward(layers, examples.X).argmax(axis=1) != truth for layers in networks])

    assert error(reconstruction=2.5, consistency=5, push=1.4) < 0.7 * error()


def test_without_ramps_a_network_sees_light_tailed_columns_as_they_were():
    raw = np.random.default_rng(0).triangular(-1, 0, 2, (200, 3)) * [1, 50, 1e-3]
    scaling = Scaling.of(raw)
    inputs = Inputs(Examples(scaled := scaling(raw), np.zeros(200), 0, scaling.spans), 1)
    linear = (raw - raw.min(axis=0)) / np.ptp(raw, axis=0)
    np.testing.assert_allclose(inputs[:], linear, atol=1e-6)
    W, b = RNG.normal(size=(3, 2)), RNG.normal(size=2)
    np.testing.assert_allclose(forward(inputs.folded([(W, b)]), scaled), linear @ W + b, atol=1e-5)


def test_an_outlier_does_not_squash_its_column():
    column = np.array([[*range(8), 1e9]]).T
    np.testing.assert_allclose(Scaling.of(column).spans, np.array([[1] * 7 + [6]]) / 13)
