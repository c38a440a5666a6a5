"""The symbolic objectives against NumPy loops, finite differences, Monte Carlo and Amaral's gradients."""

from itertools import product

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode
from scipy.special import expit

from reproduction.models.objectives import Knobs, Layer, Objective, classification_loss, sample_objective

D, H, NOISE, CONTRACTION, TAU = 5, 3, 0.3, 0.7, 2.0
NOISE_MODELS = ("maskout", "gaussian")
COSTS = [("ce", "sigmoid"), *product(("sse", "exp"), ("sigmoid", "linear"))]
FORMS = [
    *(
        Objective(k, cost, n, decoder)
        for k in ("mdae", "dae")
        for n in NOISE_MODELS
        for cost, decoder in COSTS
    ),
    *(Objective(kind, cost, decoder=decoder) for kind in ("cae", "ae") for cost, decoder in COSTS),
    Objective("mdae", "sse", curvature="printed"),
]
INTERPRETED = Mode("py", None)


def name(form):
    return "-".join(vars(form).values())


def case(seed=0, rows=4):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(D, H)), rng.normal(size=H), rng.normal(size=D)], *rng.random((2, rows, D))


def symbolic(form, noise=NOISE):
    """A function of W, b, c, x and draws: each row's objective, then the three gradients of their sum."""
    layer, x, draws = Layer(pt.dmatrix(), pt.dvector(), pt.dvector()), pt.dmatrix(), pt.dmatrix()
    knobs = Knobs(*(pt.constant(value, dtype="float64") for value in (noise, CONTRACTION, TAU)))
    values = sample_objective(form, layer, x, draws, knobs)
    outputs = [values, *pt.grad(values.sum(), list(layer))]
    return pytensor.function([*layer, x, draws], outputs, mode=INTERPRETED, on_unused_input="ignore")


def by_loops(form, W, b, c, x, draws):
    """One row's objective, a number at a time."""
    seen = x
    if form.kind == "dae" and form.noise_model == "maskout":
        seen = [0 if draws[d] < NOISE else x[d] for d in range(D)]
    elif form.kind == "dae":
        seen = [x[d] + NOISE * draws[d] for d in range(D)]
    y = [expit(b[h] + sum(seen[d] * W[d, h] for d in range(D))) for h in range(H)]
    a = [c[k] + sum(y[h] * W[k, h] for h in range(H)) for k in range(D)]
    z = a if form.decoder == "linear" else expit(a)
    sse = sum((z[k] - x[k]) ** 2 for k in range(D))
    if form.cost == "ce":
        total = -sum(x[k] * np.log(z[k]) + (1 - x[k]) * np.log(1 - z[k]) for k in range(D))
    else:
        total = sse if form.cost == "sse" else TAU * np.exp(sse / TAU)

    slope = [1 if form.decoder == "linear" or form.curvature == "printed" else z_k * (1 - z_k) for z_k in z]
    for d, h in product(range(D), range(H)):
        dy_dx = y[h] * (1 - y[h]) * W[d, h]
        if form.kind == "cae":
            total += CONTRACTION * dy_dx**2
        if form.kind == "mdae":
            curvature = sum(2 * (slope[k] * W[k, h]) ** 2 for k in range(D))
            if form.cost == "ce":
                curvature = sum(slope[k] * W[k, h] ** 2 for k in range(D))
            if form.cost == "exp":
                first = sum(2 * (z[k] - x[k]) * slope[k] * W[k, h] for k in range(D))
                curvature = np.exp(sse / TAU) * (curvature + first**2 / TAU)
            variance = x[d] ** 2 * NOISE / (1 - NOISE) if form.noise_model == "maskout" else NOISE**2
            total += variance * curvature * dy_dx**2 / 2
    return total


def finite_differences(function, parameters, step=1e-6):
    gradients = [np.empty_like(part) for part in parameters]
    for part, gradient in zip(parameters, gradients, strict=True):
        for index in np.ndindex(part.shape):
            part[index] += step
            above = function()
            part[index] -= 2 * step
            gradient[index] = (above - function()) / (2 * step)
            part[index] += step
    return gradients


@pytest.mark.parametrize("form", FORMS, ids=name)
def test_value_matches_loops_and_gradient_matches_finite_differences(form):
    layer, x, draws = case()

    def looped():
        return [by_loops(form, *layer, *row) for row in zip(x, draws, strict=True)]

    values, *gradients = symbolic(form)(*layer, x, draws)
    np.testing.assert_allclose(values, looped(), rtol=1e-10)
    for ours, expected in zip(gradients, finite_differences(lambda: sum(looped()), layer), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max())


def test_classification_loss_and_its_gradient():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(size=shape) for shape in [(D, H), H, (H, 4), 4, (4, 3), 3]]
    x, labels = rng.random((6, D)), rng.integers(3, size=6)

    def in_numpy():
        W1, b1, W2, b2, U, d = parameters
        odds = np.exp(expit(expit(x @ W1 + b1) @ W2 + b2) @ U + d)
        return -np.log(odds[np.arange(6), labels] / odds.sum(axis=1)).sum()

    symbols = [pt.as_tensor(part).type() for part in parameters]
    loss = classification_loss(symbols, pt.as_tensor(x), pt.as_tensor(np.eye(3)[labels])).sum()
    value, *gradients = pytensor.function(symbols, [loss, *pt.grad(loss, symbols)], INTERPRETED)(*parameters)
    assert value == pytest.approx(in_numpy())
    for ours, expected in zip(gradients, finite_differences(in_numpy, parameters), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["ae", "dae"])
@pytest.mark.parametrize("cost", ["sse", "ce", "exp"])
def test_gradients_match_amaral_equations_9_to_11_and_14(cost, kind):
    function = symbolic(Objective(kind, cost))
    for seed in range(5):
        (W, b, c), [x], [draws] = case(seed, rows=1)
        corrupted = np.where(draws < NOISE, 0, x) if kind == "dae" else x
        h = expit(b + corrupted @ W)
        x_hat = expit(c + W @ h)
        A = {"sse": 2, "ce": 1, "exp": 2 * np.exp(((x_hat - x) ** 2).sum() / TAU)}[cost]
        B = np.ones(D) if cost == "ce" else x_hat * (1 - x_hat)
        sums = [sum(B[k] * (x_hat[k] - x[k]) * W[k, i] for k in range(D)) for i in range(H)]
        dW = [
            [
                A * (B[j] * (x_hat[j] - x[j]) * h[i] + corrupted[j] * h[i] * (1 - h[i]) * sums[i])
                for i in range(H)
            ]
            for j in range(D)
        ]
        _, *gradients = function(W, b, c, x[None], draws[None])
        for ours, expected in zip(gradients, (dW, A * h * (1 - h) * sums, A * B * (x_hat - x)), strict=True):
            np.testing.assert_allclose(ours, expected, rtol=1e-9)


@pytest.mark.parametrize(("noise_model", "noise"), [("gaussian", 0.05), ("maskout", 0.01)])
@pytest.mark.parametrize(("cost", "decoder"), COSTS)
def test_marginalised_objective_is_the_mean_over_corruptions(cost, decoder, noise_model, noise):
    # Eq. 12 drops the terms between two units, and those that carry the reconstruction's error. Here no two
    # units share an input, and the visible bias makes the reconstruction exact.
    rng = np.random.default_rng(0)
    x = rng.uniform(0.3, 0.7, 12)
    W = rng.uniform(0.4, 0.8, (12, 1)) * np.repeat(np.eye(3), 4, axis=0)
    b = 0.2 - x @ W
    c = (x if decoder == "linear" else np.log(x / (1 - x))) - W @ expit(x @ W + b)

    def loss(inputs):
        a = expit(inputs @ W + b) @ W.T + c
        z = a if decoder == "linear" else expit(a)
        if cost == "ce":
            return -(x * np.log(z) + (1 - x) * np.log(1 - z)).sum(axis=-1)
        sse = ((z - x) ** 2).sum(axis=-1)
        return sse if cost == "sse" else TAU * np.exp(sse / TAU)

    shape = (200_000, 12)
    if noise_model == "gaussian":
        corrupted = x + noise * rng.standard_normal(shape)
    else:
        corrupted = x * (rng.random(shape) >= noise) / (1 - noise)  # unbiased, as Eq. 10 has it
    [objective], *_ = symbolic(Objective("mdae", cost, noise_model, decoder), noise)(
        W, b, c, x[None], x[None]
    )
    # The rise over the clean loss: 0 without the penalty, and twice as much with it doubled.
    assert objective - loss(x) == pytest.approx(loss(corrupted).mean() - loss(x), rel=0.05)


def test_the_penalty_vanishes_on_a_binary_input_that_is_reconstructed_exactly():
    # The code is ½ and the logit 20. Half of all noise switches the unit off, and the logit to -20.
    layer, x = [np.array([[80.0]]), np.array([-80.0]), np.array([-20.0])], np.ones((2, 1))
    draws = np.array([[-1.0], [1.0]])
    marginalised, real = (
        symbolic(Objective(kind, "ce", "gaussian"), 0.9)(*layer, x, draws)[0] for kind in ("mdae", "dae")
    )
    assert marginalised == pytest.approx(np.exp(-20) * 80**4 / 16 * 0.9**2 / 2, rel=1e-4)  # 0.002
    assert real.mean() == pytest.approx(10)


def test_cross_entropy_stays_finite_where_the_sigmoid_saturates():
    layer, x = [np.zeros((2, 1)), np.zeros(1), np.array([800.0, -800.0])], np.array([[0.0, 1.0]])
    with np.errstate(over="ignore"):
        value, _, _, dc = symbolic(Objective("ae", "ce"))(*layer, x, x)
    assert (value.tolist(), dc.tolist()) == ([1600], [1, -1])
