"""The objectives of both papers, as pure PyTensor graphs.

Rows of ``x`` are samples, and ``W`` is (inputs, units). Each function that returns a loss or a penalty gives
one value a sample, summed over the inputs. Equation numbers are those of Sui et al. 2017 unless they say
Amaral. The graphs take their type from their inputs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple

import pytensor.tensor as pt
from pytensor.tensor import TensorVariable as Tensor

#: The registry of objectives: each ``kind`` of ``StackedAutoencoder``, and where its :class:`Kind` stands.
KINDS = {
    "mdae": "reproduction.models.objectives:MARGINALISED",
    "dae": "reproduction.models.objectives:DENOISING",
    "cae": "reproduction.models.objectives:CONTRACTIVE",
    "ae": "reproduction.models.objectives:PLAIN",
}


@dataclass(frozen=True)
class Objective:
    """The form of one layer's objective. Its numbers are graph inputs, so one compilation serves them all."""

    kind: str = "mdae"
    cost: str = "ce"
    noise_model: str = "maskout"
    decoder: str = "sigmoid"
    curvature: str = "gauss-newton"

    @property
    def definition(self) -> "Kind":
        return resolve_name(KINDS[self.kind])


class Layer(NamedTuple):
    """Tied weights, the hidden bias and the visible bias."""

    W: Tensor
    b: Tensor
    c: Tensor


class Knobs(NamedTuple):
    """The scalars of an objective: q or σ, the weight λ of a penalty, and the τ of EXP."""

    noise: Tensor
    contraction: Tensor
    tau: Tensor


class Terms(NamedTuple):
    """For a penalty: inputs ``x``, codes ``y``, reconstructions ``z``, W and ``squares`` W ∘ W."""

    x: Tensor
    y: Tensor
    z: Tensor
    W: Tensor
    squares: Tensor
    knobs: Knobs
    form: Objective


@dataclass(frozen=True)
class Kind:
    """An objective is the cost of reconstruction plus a ``penalty``, with one value a sample.

    If it ``corrupts``, the encoder sees noisy inputs. It ``reads_noise`` if the noise level matters at all.
    """

    penalty: Callable[[Terms], Tensor] | None = None
    corrupts: bool = False
    reads_noise: bool = False


def corrupt(x: Tensor, draws: Tensor, noise: Tensor, noise_model: str) -> Tensor:
    """Eq. 9. Mask-out zeroes an input whose uniform draw is below q; Gaussian adds σ times a normal draw."""
    return x * pt.ge(draws, noise) if noise_model == "maskout" else x + noise * draws


def encode(x: Tensor, W: Tensor, b: Tensor) -> Tensor:
    """Eq. 1: y = s(xW + b)."""
    return pt.sigmoid(pt.dot(x, W) + b)


def decode(y: Tensor, layer: Layer) -> Tensor:
    """Eq. 2 before its non-linearity: the logits yWᵀ + c."""
    return pt.dot(y, layer.W.T) + layer.c


def squared_error(x: Tensor, z: Tensor) -> Tensor:
    """Eq. 4, and Amaral's Eq. 3: Σ_k (z_k − x_k)²."""
    return pt.sqr(z - x).sum(axis=1)


def cross_entropy(x: Tensor, logits: Tensor) -> Tensor:
    """Eq. 5 with its minus sign, and Amaral's Eq. 4. From logits, so that it never takes log 0."""
    return (pt.softplus(logits) - x * logits).sum(axis=1)


def exponential(x: Tensor, z: Tensor, tau: Tensor) -> Tensor:
    """Amaral's Eq. 5: τ exp(SSE / τ)."""
    return tau * pt.exp(squared_error(x, z) / tau)


def curvature(form: Objective, x: Tensor, z: Tensor, W: Tensor, squares: Tensor, tau: Tensor) -> Tensor:
    """c_h = ∂²ℓ/∂y_h² of Eq. 12, without the decoder's own second derivative.

    Cross-entropy (Eq. 15): Σ_k z_k(1 − z_k) W_kh². Squared error: 2 Σ_k (z_k(1 − z_k))² W_kh² behind a
    sigmoid decoder, and 2 Σ_k W_kh² behind a linear one, which is Eq. 14 as printed. EXP follows from the
    squared error by the chain rule.
    """
    slope = z * (1 - z)
    if form.cost == "ce":
        return pt.dot(slope, squares)
    if form.decoder == "linear" or form.curvature == "printed":
        of_squared_error = 2 * squares.sum(axis=0)
    else:
        of_squared_error = pt.dot(2 * pt.sqr(slope), squares)
    if form.cost == "sse":
        return of_squared_error
    gradient = pt.dot(2 * (z - x) * (1 if form.decoder == "linear" else slope), W)
    return pt.exp(squared_error(x, z) / tau)[:, None] * (of_squared_error + pt.sqr(gradient) / tau)


def noise_reaching_units(x: Tensor, squares: Tensor, noise: Tensor, noise_model: str) -> Tensor:
    """Σ_d σ_d² W_dh², with σ_d² = x_d² q / (1 − q) for mask-out (Eq. 10) and σ² for Gaussian noise."""
    if noise_model == "maskout":
        return pt.dot(pt.sqr(x) * (noise / (1 - noise)), squares)
    return pt.sqr(noise) * squares.sum(axis=0)


def marginalised_penalty(terms: Terms) -> Tensor:
    """The second term of Eq. 13: ½ Σ_h c_h (y_h(1 − y_h))² Σ_d σ_d² W_dh²."""
    x, y, z, W, squares, knobs, form = terms
    curvatures = curvature(form, x, z, W, squares, knobs.tau)
    variances = noise_reaching_units(x, squares, knobs.noise, form.noise_model)
    return (curvatures * pt.sqr(y * (1 - y)) * variances).sum(axis=1) / 2


def contractive_penalty(terms: Terms) -> Tensor:
    """λ times the squared Frobenius norm of ∂y/∂x: λ Σ_h (y_h(1 − y_h))² Σ_d W_dh²."""
    slopes = terms.y * (1 - terms.y)
    return terms.knobs.contraction * (pt.sqr(slopes) * terms.squares.sum(axis=0)).sum(axis=1)


MARGINALISED = Kind(marginalised_penalty, reads_noise=True)
DENOISING = Kind(corrupts=True, reads_noise=True)
CONTRACTIVE = Kind(contractive_penalty)
PLAIN = Kind()


def sample_objective(
    form: Objective, layer: Layer, x: Tensor, draws: Tensor, knobs: Knobs, centre: Tensor | None = None
) -> Tensor:
    """The objective of each sample: Eq. 13 for the mDAE, Eq. 3 with m = 1 for the DAE.

    Only the DAE reads ``draws``, which has the shape of ``x``. With a ``centre``, the biases are those of
    a layer that takes it from its inputs, and ½ from its codes.
    """
    kind = form.definition
    seen = corrupt(x, draws, knobs.noise, form.noise_model) if kind.corrupts else x
    y = encode(seen if centre is None else seen - centre, layer.W, layer.b)
    logits = decode(y if centre is None else y - 0.5, layer)
    z = logits if form.decoder == "linear" else pt.sigmoid(logits)
    if form.cost == "ce":
        loss = cross_entropy(x, logits)
    else:
        loss = squared_error(x, z) if form.cost == "sse" else exponential(x, z, knobs.tau)
    return (
        loss + kind.penalty(Terms(x, y, z, layer.W, pt.sqr(layer.W), knobs, form)) if kind.penalty else loss
    )


def negative_log_likelihood(logits: Tensor, targets: Tensor) -> Tensor:
    """Of one-hot ``targets``, under a softmax."""
    return -(targets * pt.special.log_softmax(logits, axis=1)).sum(axis=1)


def classification_loss(parameters: list[Tensor], x: Tensor, targets: Tensor) -> Tensor:
    """The loss of the MLP. ``parameters`` is W, b for each layer."""
    *hidden, U, d = parameters
    for W, b in zip(hidden[::2], hidden[1::2], strict=True):
        x = encode(x, W, b)
    return negative_log_likelihood(pt.dot(x, U) + d, targets)
