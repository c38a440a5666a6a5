"""The ladder network's loss over one minibatch, and AdamW.

The encoder adds noise to the input and to each normalised layer. The decoder comes back down, and in each
layer mixes the signal from above with the noisy layer beside it. As in Pezeshki et al. 2016, only the input's
reconstruction is paid for. Where the noisy encoder must agree with the clean one, its input is also pushed
towards the nearest other class, much as in virtual adversarial training.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.tensor import TensorVariable as Tensor
from pytensor.tensor.special import softmax

from reproduction.models.adam import adam, row_lengths
from reproduction.models.graphs import Loss, Step
from reproduction.models.objectives import negative_log_likelihood

#: Added to a variance before its root is taken.
EPSILON = 1e-5
#: The gains and biases of :func:`combine`, at the start.
COMBINATOR = 0.1, 0.0, 1.0, 0.0
#: The clean logits are multiplied by this, to make the targets of the consistency cost.
SHARPENING = 2
Target = Literal["classes", "quantity", "none"]


class Form(NamedTuple):
    """All that makes one graph differ from another. Widths, noise and weights are its inputs."""

    target: Target
    depth: int
    decodes: bool
    consistent: bool = False

    @property
    def noisy_layers(self) -> int:
        """The input, the hidden layers, and an output layer of classes."""
        return 1 + self.depth + (self.target == "classes")


def initial_parameters(form: Form, widths: Sequence[int], rng: np.random.Generator) -> list[np.ndarray]:
    """``widths`` are those of the input, the hidden layers and any output.

    First come W and b of each layer, then the logarithm of the logits' gain, and then from the top down each
    decoder layer's matrix, if a layer is above it, and its combinator.
    """

    def matrix(inputs: int, units: int) -> np.ndarray:
        return rng.standard_normal((inputs, units), np.float32) / np.float32(np.sqrt(inputs))

    parts = [part for shape in pairwise(widths) for part in (matrix(*shape), np.zeros(shape[1], "f"))]
    if form.target == "quantity":
        parts[-2] /= 10
    if form.target == "classes":
        parts.append(np.zeros(widths[-1], "f"))
    top = form.noisy_layers - 1
    for at in reversed(range(form.noisy_layers * form.decodes)):
        if at < top:
            parts.append(matrix(widths[at + 1], widths[at]))
        if at < top or form.target == "classes":
            parts += [
                np.full(widths[at], value, "f") for value in COMBINATOR[: 2 if form.target == "none" else 4]
            ]
    return parts


def normalised(a: Tensor, each: Tensor, apart: bool = False) -> Tensor:
    """Batch normalisation. ``each`` is one over the rows. If they are ``apart``, no gradient crosses them."""

    def mean(values: Tensor) -> Tensor:
        return (disconnected_grad(values) if apart else values).sum(axis=0, keepdims=True) * each

    centred = a - mean(a)
    return centred * (1 / pt.sqrt(mean(pt.square(centred)) + np.float32(EPSILON)))


def rectified(a: Tensor) -> Tensor:
    return a * (a > 0)


def combine(lateral: Tensor, above: Tensor, a: Sequence[Tensor]) -> Tensor:
    """The best guess at a Gaussian unit from its noisy value, if ``above`` gives its mean and variance."""
    mean = a[0] * above + a[1]
    return mean + (lateral - mean) * pt.sigmoid(a[2] * above + a[3])


def towards_rivals(logits: Tensor, x: Tensor) -> Tensor:
    """For each row of ``x``, the direction in which its likeliest class loses ground fastest, at length 1.

    It is that of the cross-entropy's gradient, which itself vanishes in float32 for a confident row.
    """
    first = pt.ge(logits, logits.max(axis=1, keepdims=True))
    rivals = softmax(logits - np.float32(1e4) * first, axis=1)
    slope = pt.grad(None, x, known_grads={logits: rivals - first})
    return slope * (1 / row_lengths(slope))


def ladder_loss(form: Form) -> Loss:
    """``known`` is 1 in a row with a label, and ``each_known`` one over the number of those in a batch."""
    x, targets, known = map(pt.fmatrix, ("x", "targets", "known"))
    each, each_known, reconstruction, consistency, push = map(
        pt.fscalar, ("each", "each_known", "reconstruction", "consistency", "push")
    )
    sigmas = [pt.fscalar(f"noise{at}") for at in range(form.noisy_layers)]
    draws = [pt.fmatrix(f"draws{at}") for at in range(form.noisy_layers)]
    layers = [(pt.fmatrix(), pt.fvector()) for _ in range(form.depth + (form.target != "none"))]
    parameters = [part for layer in layers for part in layer]

    def new(kind: pt.TensorType) -> Tensor:
        parameters.append(kind())
        return parameters[-1]

    gain = pt.exp(new(pt.fvector)) if form.target == "classes" else None

    def encode(h: Tensor, noisy: bool) -> tuple[list[Tensor], Tensor, Tensor]:
        """Each layer before its bias, the last hidden layer, and the output."""
        laterals = [h]
        for at, (W, b) in enumerate(layers[: form.noisy_layers - 1], 1):
            z = normalised(pt.dot(h, W), each, apart=not noisy)
            laterals.append(z + sigmas[at] * draws[at] if noisy else z)
            if at <= form.depth:
                h = rectified(laterals[-1] + b)
        W, b = layers[-1]
        return laterals, h, pt.dot(h, W) + b if gain is None else (laterals[-1] + b) * gain

    seen = x + sigmas[0] * draws[0]
    if form.consistent:
        clean = encode(x, noisy=False)[2]
        seen += push * disconnected_grad(towards_rivals(clean, x))
    laterals, code, output = encode(seen, noisy=True)
    costs, feeds = [], [x, each, *sigmas, *draws]
    if form.target == "classes":
        costs.append(each_known * negative_log_likelihood(output, targets).sum())
        feeds += [targets, each_known]
    if form.target == "quantity":
        costs.append(each_known * (known * pt.square(output - targets)).sum())
        feeds += [targets, known, each_known]
    if form.consistent:
        guessed = disconnected_grad(softmax(SHARPENING * clean, axis=1))
        costs.append(consistency * each * negative_log_likelihood(output, guessed).sum())
        feeds += [consistency, push]
    if form.decodes:
        *lower, top = laterals
        guess = code
        if form.target == "classes":
            above = normalised(softmax(output, axis=1), each)
            guess = combine(top, above, [new(pt.fvector) for _ in COMBINATOR])
        for lateral in reversed(lower):
            above = normalised(pt.dot(guess, new(pt.fmatrix)), each)
            if form.target == "none":
                # With no labels to serve, lateral connections would leave the upper layers nothing to learn.
                guess = new(pt.fvector) * above + new(pt.fvector)
                guess = guess if lateral is lower[0] else rectified(guess)
            else:
                guess = combine(lateral, above, [new(pt.fvector) for _ in COMBINATOR])
        costs.append(reconstruction * each * pt.square(guess - x).sum())
        feeds.append(reconstruction)
    return Loss(sum(costs[1:], costs[0]), parameters, feeds)


def adamw(loss: Loss) -> Step:
    """Adam, after which each matrix loses the share ``shrinking`` of what it was."""
    step, shrinking = adam(loss), pt.fscalar("shrinking")
    updates = list(step.updates)
    for at, part in enumerate(loss.parameters):
        if part.ndim == 2:
            updates[at] -= shrinking * part
    return Step(step.state, [*step.feeds, shrinking], updates, stable=True)
