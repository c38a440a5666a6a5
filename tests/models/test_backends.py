"""The compiled steps, after all rewrites, against plain NumPy and against each other."""

import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, softmax

from reproduction import FineTunedClassifier, StackedAutoencoder
from reproduction.errors import UserError
from reproduction.models import backends
from reproduction.models.graphs import descent, descent_with_momentum, finetuning_loss, pretraining_loss
from reproduction.models.objectives import Objective
from reproduction.models.rows import Rows
from reproduction.models.training import Loop

RNG = np.random.default_rng(0)
X = RNG.random((53, 12), dtype=np.float32)
Y = RNG.integers(3, size=53)


@pytest.fixture(params=backends.BACKENDS)
def backend(request):
    if request.param not in backends.installed_backends():
        pytest.skip(f"{request.param} is not installed")
    return request.param


def random_state(*shapes):
    rng = np.random.default_rng(1)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


def test_an_epoch_with_a_short_last_batch_is_plain_sgd(backend):
    W, b, c = start = random_state((12, 7), 7, 12)
    order = np.random.default_rng(2).permutation(53)
    for first in range(0, 53, 10):
        x = X[order[first : first + 10]]
        y = expit(x @ W + b)
        at_output = (expit(y @ W.T + c) - x) / len(x)
        at_code = at_output @ W * y * (1 - y)
        W, b, c = (
            W - 0.2 * (x.T @ at_code + at_output.T @ y),
            b - 0.2 * at_code.sum(0),
            c - 0.2 * at_output.sum(0),
        )

    # With no noise, the marginalised objective is the plain one.
    program = backends.compile_step(backend, descent, pretraining_loss, Objective("mdae", "ce"), False)
    loop = Loop(program, start, {"x": Rows(X)}, {"noise": 0, "tau": 1, "contraction": 0, "rate": 0.2}, 10)
    loop.epoch(order)
    for ours, expected in zip(loop.snapshot(3), (W, b, c), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_fine_tuning_is_sgd_with_momentum(backend):
    state = start = random_state((12, 7), 7, (7, 3), 3)
    speeds = zeros = [np.zeros_like(part) for part in start]
    targets = np.eye(3)[Y]
    for first in range(0, 53, 20):
        (W, b, U, d), x, t = state, X[first : first + 20], targets[first : first + 20]
        y = expit(x @ W + b)
        at_output = (softmax(y @ U + d, axis=1) - t) / len(x)
        at_code = at_output @ U.T * y * (1 - y)
        gradients = x.T @ at_code, at_code.sum(0), y.T @ at_output, at_output.sum(0)
        speeds = [0.9 * v + g for v, g in zip(speeds, gradients, strict=True)]
        state = [p - 0.1 * v for p, v in zip(state, speeds, strict=True)]

    tables = {"x": Rows(X), "targets": Rows(targets)}
    program = backends.compile_step(backend, descent_with_momentum, finetuning_loss, 1)
    loop = Loop(program, start + zeros, tables, {"rate": 0.1, "momentum": 0.9}, 20)
    loop.epoch(np.arange(53))
    for ours, expected in zip(loop.snapshot(4), state, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost": "ce"},
        {"cost": "ce", "batch_size": 40, "learning_rate": 0.3},
        {"cost": "ce", "noise_model": "gaussian"},
        {"kind": "dae", "cost": "exp", "tau": 5.0},
    ],
    ids=["maskout", "large-batch", "gaussian", "dae-exp"],
)
def test_the_backends_train_the_same_stack(settings):
    settings = {"batch_size": 10} | settings
    stacks = [
        StackedAutoencoder((9, 5), epochs=3, backend=name, random_state=0, **settings).fit(X)
        for name in backends.installed_backends()
    ]
    untrained = StackedAutoencoder((9, 5), epochs=0, random_state=0).fit(X)
    assert np.abs(stacks[0].transform(X) - untrained.transform(X)).max() > 0.05
    for other in stacks[1:]:
        np.testing.assert_allclose(other.transform(X), stacks[0].transform(X), atol=2e-5)


def test_the_objective_is_equation_13_on_every_backend(backend, monkeypatch):
    monkeypatch.setattr("reproduction.models.autoencoder.SCORING_BATCH", 10)
    stack = StackedAutoencoder((9, 5), cost="ce", noise=(0.2, 0.6), epochs=0, backend=backend)
    x, expected = X.astype(float), []
    for W, q in zip(stack.fit(X).weights_, stack.noise, strict=True):
        y = expit(x @ W)
        z = expit(y @ W.T)
        penalty = np.einsum("nk,kh,nh,nd,dh->n", z * (1 - z), W**2, (y * (1 - y)) ** 2, x**2, W**2)
        loss = -(x * np.log(z) + (1 - x) * np.log(1 - z)).sum(axis=1)
        expected.append(np.mean(loss + penalty * q / (1 - q) / 2))
        x = y
    np.testing.assert_allclose(stack.objective(X), expected, rtol=1e-5)


def test_auto_names_the_backend_it_took():
    model = FineTunedClassifier(StackedAutoencoder(4, epochs=0), epochs=1).fit(X, Y)
    assert model.backend_ == ("jax" if backends.has_gpu() else backends.installed_backends()[0])


def test_a_missing_backend_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(backends, "installed_backends", lambda: ["numba"])
    with pytest.raises(UserError, match=r"g\+\+"):
        backends.resolve_backend("c")
    with pytest.raises(UserError, match=r"pip install"):
        backends.resolve_backend("jax")


def test_neither_import_nor_training_changes_a_global_setting():
    script = """
import numpy, pytensor
def settings():
    names = "floatX", "mode", "linker", "optimizer", "cxx"
    return {name: str(getattr(pytensor.config, name)) for name in names}
before = settings()
from reproduction import StackedAutoencoder
import reproduction.table2
assert settings() == before
StackedAutoencoder(2, cost="ce", epochs=1).fit(numpy.eye(3))
assert settings() == before
print(before["floatX"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "float64"


def test_jax_keeps_the_users_precision():
    pytest.importorskip("jax")
    script = """
import jax, numpy
from reproduction import StackedAutoencoder
StackedAutoencoder(2, cost="ce", epochs=1, backend="jax").fit(numpy.eye(3))
print(jax.config.jax_enable_x64, jax.numpy.ones(1).dtype)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "float32"]


def test_an_epoch_of_jax_is_one_scan_of_static_length(monkeypatch):
    pytest.importorskip("jax")
    program, lowered = (
        backends.compile_step("jax", descent, pretraining_loss, Objective("dae", "ce"), False),
        [],
    )
    scan = program.scan
    monkeypatch.setattr(program, "scan", lambda *given: lowered.append(scan.trace(*given)) or scan(*given))
    monkeypatch.setattr("reproduction.models.training.BLOCK_VALUES", 200)
    StackedAutoencoder(7, kind="dae", cost="ce", batch_size=5, epochs=1, backend="jax").fit(X)
    [traced] = lowered
    assert [step.params["length"] for step in traced.jaxpr.eqns if step.primitive.name == "scan"] == [11]
    text = traced.lower().as_text()
    assert text.count("stablehlo.while") == 1
    assert re.search(r"cond \{\s+(%\w+) = stablehlo.constant dense<11>.*\s+.*compare +LT, %\w+, \1,", text)
    assert "precision = [DEFAULT" not in text and "precision = [HIGHEST" in text and "callback" not in text


def test_jax_compiles_nothing_but_the_epoch_for_a_new_width(caplog):
    jax = pytest.importorskip("jax")
    StackedAutoencoder(21, cost="ce", epochs=1, backend="jax").fit(X)
    with jax.log_compiles():
        StackedAutoencoder(23, cost="ce", epochs=2, backend="jax").fit(X)
    assert len([line for line in caplog.messages if line.startswith("Compiling")]) == 1


def test_rows_too_many_for_the_device_train_the_same_model(monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr("reproduction.models.training.BLOCK_VALUES", 200)
    model = StackedAutoencoder(7, kind="dae", cost="ce", batch_size=5, backend="jax", random_state=0)
    expected = model.fit_transform(X)
    monkeypatch.setattr("reproduction.models.programs.KEPT_VALUES", 500)
    np.testing.assert_allclose(model.fit_transform(X), expected, atol=1e-6)
