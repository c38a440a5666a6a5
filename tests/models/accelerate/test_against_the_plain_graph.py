"""The fast paths on terms that they were not written for, against PyTensor's own interpreter."""

import sys

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode
from pytensor.gradient import disconnected_grad

from reproduction import StackedAutoencoder
from reproduction.models import backends
from reproduction.models.adam import adam
from reproduction.models.graphs import descent, descent_with_momentum, pretraining_loss
from reproduction.models.objectives import Objective

TERMS = {
    "weight decay": lambda W, x: pt.sqr(W).sum(),
    "lasso": lambda W, x: abs(W).sum(),
    "orthogonality": lambda W, x: pt.sqr(pt.dot(W.T, W)).sum() / 50,
    "a scaled use": lambda W, x: pt.tanh(pt.dot(x, 2 * W)).sum(),
    "a stopped use": lambda W, x: (pt.dot(x, disconnected_grad(W)) * pt.dot(x, W)).mean(),
    "fewer rows": lambda W, x: pt.sqr(pt.dot(x[:2], W)).mean() + pt.sqr(W).sum(axis=0).sum(),
    "row norms": lambda W, x: pt.sqrt(pt.sqr(W).sum(axis=1)).sum(),
}

pytestmark = [
    pytest.mark.skipif("c" not in backends.installed_backends(), reason="no C++ compiler"),
    pytest.mark.filterwarnings("error:Training goes on without"),
]


def with_term(name):
    loss = pretraining_loss(Objective("mdae", "ce"))
    return loss._replace(value=loss.value + TERMS[name](loss.parameters[0], loss.feeds[0]))


@pytest.mark.parametrize(
    ("rule", "name"),
    [*((descent, name) for name in TERMS), (descent_with_momentum, "lasso"), (adam, "weight decay")],
)
def test_a_new_term_gives_the_plain_step(rule, name):
    rng = np.random.default_rng(0)
    with pytensor.config.change_flags(floatX="float32"):
        step = rule(with_term(name))
        plain = pytensor.function(
            step.state + step.feeds, step.updates, Mode("py", None), on_unused_input="ignore"
        )
    state = [rng.random(shape, "f") / 2 for shape in [(6, 4), 4, 6] * (len(step.state) // 3)]
    feeds = {"x": rng.random((3, 6)), "share": [0.5, 0.5, 0], "noise": 0.6, "rate": 0.1, "momentum": 0.9}
    feeds = {feed.name: np.array(feeds.get(feed.name, 1), "f") for feed in step.feeds}

    program = backends.compile_step("c", rule, 3, with_term, name)
    ours = program.run(program.start(state), {key: value[None] for key, value in feeds.items()}, 1)
    for part, expected in zip(ours, plain(*state, *feeds.values()), strict=True):
        np.testing.assert_allclose(part, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("broken", ["import", "rewrite"])
def test_training_goes_on_without_fast_paths_that_fail_and_says_so_once(monkeypatch, broken):
    X, settings = (
        np.random.default_rng(0).random((30, 5)),
        {"cost": "ce", "batch_size": 10, "random_state": 0},
    )
    expected = StackedAutoencoder((4, 3), **settings).fit_transform(X)
    monkeypatch.setattr(backends, "_failures", [])
    monkeypatch.setattr(backends, "_compile", backends._compile.__wrapped__)
    if broken == "import":
        monkeypatch.setitem(sys.modules, "reproduction.models.accelerate", None)
    else:
        monkeypatch.setattr("reproduction.models.accelerate.rewrites.merge_products", None)
    with pytest.warns(UserWarning, match="without its fast paths") as said:
        codes = StackedAutoencoder((4, 3), **settings).fit_transform(X)
    assert len(said) == 1
    np.testing.assert_allclose(codes, expected, atol=1e-5)
