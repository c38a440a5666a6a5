"""The tiles against PyTensor's own interpreter, also on terms and shapes that they were not written for."""

import sys

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode
from pytensor.gradient import disconnected_grad
from scipy.special import expit
from threadpoolctl import threadpool_limits

from reproduction import StackedAutoencoder
from reproduction.models import backends
from reproduction.models.accelerate import fast_program, native, tiled
from reproduction.models.adam import adam, noisy_finetuning_loss
from reproduction.models.graphs import (
    Step,
    descent,
    descent_with_momentum,
    finetuning_loss,
    pretraining_loss,
    scoring,
)
from reproduction.models.objectives import Objective
from reproduction.models.programs import Block

TERMS = {
    "weight decay": lambda W, x: pt.sqr(W).sum(),
    "lasso": lambda W, x: abs(W - 0.02).sum(),
    "orthogonality": lambda W, x: pt.sqr(pt.dot(W.T, W)).sum() / 50,
    "a scaled use": lambda W, x: pt.tanh(pt.dot(x, 2 * W)).sum(),
    "a stopped use": lambda W, x: (pt.dot(x, disconnected_grad(W)) * pt.dot(x, W)).mean(),
    "row norms": lambda W, x: pt.sqrt(pt.sqr(W).sum(axis=1)).sum(),
    "rectifiers": lambda W, x: pt.maximum(pt.dot(x, W) - 0.5, 0).var(axis=0).sum(),
}
#: These have operations that the tiles lack.
OTHER_TERMS = {
    "fewer rows": lambda W, x: pt.sqr(pt.dot(x[:2], W)).mean() + pt.sin(W).sum(),
}
FORMS = [
    *(Objective("mdae", cost, noise) for cost in ("ce", "sse", "exp") for noise in ("maskout", "gaussian")),
    *(Objective(kind, cost) for kind, cost in (("ae", "sse"), ("dae", "exp"), ("cae", "ce"))),
    Objective("mdae", "sse", curvature="printed"),
    Objective("mdae", "exp", decoder="linear"),
]
SCALARS = {"noise": 0.3, "rate": 0.1, "momentum": 0.9, "tau": 300, "dropout": 0.2, "input_noise": 0.1}

pytestmark = pytest.mark.skipif("c" not in backends.installed_backends(), reason="no C++ compiler")


@pytest.fixture(autouse=True)
def in_float32():
    with pytensor.config.change_flags(floatX="float32"):
        yield


def both(build):
    """The fast program, and the plain graph as a function."""
    step = build()
    plain = pytensor.function(
        step.state + step.feeds, step.updates, Mode("py", None), on_unused_input="ignore"
    )
    return fast_program("c", build()), plain


def check(program, plain, state, feeds, tolerance=2e-5):
    """Two steps, so that the second reads what the first wrote."""
    state, feeds = (
        [np.array(part, "f") for part in state],
        {n: np.array(feeds[n], "f") for n in program.feed_names},
    )
    ours = program.epoch(program.start(state), {}, [Block(np.zeros((2, 1), int), feeds)])
    for step in range(2):
        state = plain(*state, *(feed[step] for feed in feeds.values()))
    for part, expected in zip(ours, state, strict=True):
        np.testing.assert_allclose(part, expected, rtol=tolerance, atol=tolerance * np.abs(expected).max())
    return ours


def feeds_for(rng, batch, **widths):
    feeds = {name: [SCALARS.get(name, 1)] * 2 for name in (*SCALARS, "contraction", "push", "rows")}
    feeds |= {name: rng.random((2, batch, width)) for name, width in widths.items()}
    return feeds | {"share": np.full((2, batch), 1 / batch)}


def check_layer(program, plain, rng, copies=1, more=()):
    batch, inputs, units = rng.integers([3, 1, 1], [30, 140, 140])
    state = [rng.random(shape) / 20 for shape in [(inputs, units), units, inputs] * copies]
    return check(program, plain, [*state, *more], feeds_for(rng, batch, x=inputs, draws=inputs))


@pytest.mark.parametrize("form", FORMS, ids=lambda form: "-".join(vars(form).values()))
def test_each_objective_is_tiled_and_gives_the_plain_step_at_any_shape(form):
    rng = np.random.default_rng(0)
    for rule, more in ((descent, []), (scoring, [0])):
        program, plain = both(lambda rule=rule: rule(pretraining_loss(form)))
        assert isinstance(program, tiled.TiledProgram)
        for _ in range(4):
            check_layer(program, plain, rng, more=more)


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        *((descent, name) for name in TERMS | OTHER_TERMS),
        (descent_with_momentum, "lasso"),
        (adam, "weight decay"),
    ],
)
def test_a_new_term_gives_the_plain_step(rule, name):
    def build():
        loss = pretraining_loss(Objective("mdae", "ce"))
        return rule(
            loss._replace(value=loss.value + (TERMS | OTHER_TERMS)[name](loss.parameters[0], loss.feeds[0]))
        )

    program, plain = both(build)
    assert isinstance(program, tiled.TiledProgram) == (name in TERMS)
    check_layer(program, plain, np.random.default_rng(1), copies=len(build().state) // 3)


@pytest.mark.parametrize("noisy", [False, True])
def test_fine_tuning_is_tiled_and_the_same_on_any_number_of_threads(monkeypatch, noisy):
    rng, shapes = np.random.default_rng(0), [(70, 130), 130, (130, 65), 65, (65, 3), 3]
    program, plain = both(
        lambda: adam(noisy_finetuning_loss(2, True)) if noisy else descent_with_momentum(finetuning_loss(2))
    )
    state = [rng.random(shape) / 9 for shape in [*shapes, *([70, 130, 65, *shapes] * noisy), *shapes]]
    feeds = feeds_for(rng, 25, x=70, targets=3, draws0=70, draws1=130, draws2=65)
    assert isinstance(program, tiled.TiledProgram)
    alone = check(program, plain, state, feeds, 1e-3)
    monkeypatch.setattr(tiled, "THREAD_WORK", 1)
    with threadpool_limits(3):
        np.testing.assert_equal(check(program, plain, state, feeds, 1e-3), alone)


@pytest.mark.parametrize(
    "update",
    [
        lambda A, B: [B, A],
        lambda A, B: [A.T, B],
        lambda A, B: [pt.dot(A, A) / 70, A + B],
        lambda A, B: [A + 1, B - A[0]],
        lambda A, B: [A[::-1], pt.concatenate([B[35:], A[:35]])],
        lambda A, B: [A - A.max(axis=0), B / B.max() + pt.dot(pt.sqr(A).T, pt.sqr(B).T) / 70],
    ],
    ids=["swap", "turn", "square", "broadcast", "slices", "maxima"],
)
def test_no_state_is_overwritten_while_it_is_still_read(update):
    def build():
        return Step(state := list(pt.fmatrices(2)), [pt.fscalar("rate")], update(*state))

    program, plain = both(build)
    assert isinstance(program, tiled.TiledProgram)
    check(program, plain, np.random.default_rng(0).random((2, 70, 70)), {"rate": [0, 0]})


def test_the_exponential_holds_to_the_ends_of_float32_and_keeps_nan():
    x = np.r_[np.linspace(-87, 88, 5001), -1e30, -np.inf, 100, np.inf, np.nan].astype("f")
    state = list(pt.fvectors(2))
    program = fast_program("c", Step(state, [pt.fscalar("rate")], [pt.exp(state[0]), pt.sigmoid(state[1])]))
    ours = program.epoch(program.start([x, x]), {}, [Block(np.zeros((1, 1), int), {"rate": np.zeros(1)})])
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(
            ours, [np.float32(np.exp(x.astype(float))), expit(x)], rtol=4e-7, atol=1e-37
        )
    assert (np.float32(1e-38) / np.float32(16)).tobytes() != bytes(4)  # denormal numbers work again


def test_products_take_some_but_not_all_of_the_time():
    fit = StackedAutoencoder(50, epochs=1, backend="c").fit
    assert 0 < native.share_in_products(lambda: fit(np.eye(60))) < 1


@pytest.mark.parametrize("broken", ["import", "compiler", "rewrite"])
def test_training_goes_on_without_fast_paths_that_fail_and_says_so_once(monkeypatch, broken):
    X, settings = (
        np.random.default_rng(0).random((30, 5)),
        {"cost": "ce", "batch_size": 10, "random_state": 0, "backend": "c"},
    )
    expected = StackedAutoencoder((4, 3), **settings).fit_transform(X)
    monkeypatch.setenv(backends.PLAIN, "")
    if broken == "import":
        monkeypatch.setitem(sys.modules, "reproduction.models.accelerate", None)
    elif broken == "compiler":
        monkeypatch.setattr(native, "FLAGS", ("--no-such-flag",))
        native.library.cache_clear()
    else:
        backends._compile.cache_clear()
        monkeypatch.setattr("reproduction.models.accelerate.rewrites.merge_products", None)
    with pytest.warns(UserWarning, match="without its fast paths") as said:
        codes = StackedAutoencoder((4, 3), **settings).fit_transform(X)
    backends._compile.cache_clear()  # or later tests would get the plain steps
    assert len(said) == 1
    np.testing.assert_allclose(codes, expected, atol=1e-5)
