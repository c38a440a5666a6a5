"""Training by Adam with a cosine decay, on centred inputs: what ``optimizer="adam"`` means.

Inputs in [0, 1] all pull a unit's weights the same way, which ruins the conditioning of a sigmoid layer. So
a layer is trained as s((x − μ)W + b′), with μ its inputs' mean at the start. That is the same function as
s(xW + b) with b = b′ − μW, and the estimators store it in that form.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.tensor import TensorVariable as Tensor

from reproduction.models.graphs import Loss, Step, mlp_inputs
from reproduction.models.objectives import encode, negative_log_likelihood
from reproduction.models.rows import Rows

BETAS, EPSILON = (0.9, 0.999), 1e-8
#: This keeps the moments of an idle weight from decaying into slow denormal numbers.
TINY = 1e-25
#: The share of the steps over which the rate rises from 0.
WARM_UP = 0.05
#: The rows from which a centre is estimated.
CENTRE_ROWS = 1000


def _update(p: Tensor, m: Tensor, v: Tensor, g: Tensor, rate: Tensor) -> list[Tensor]:
    """From a parameter, its two moments, its gradient and the rate, the next values of the first three."""
    beta1, beta2, epsilon, tiny = map(np.float32, (*BETAS, EPSILON, TINY))
    m, v = beta1 * m + (1 - beta1) * g + tiny, beta2 * v + (1 - beta2) * g * g + tiny
    return [p - rate * m / (pt.sqrt(v) + epsilon), m, v]


def adam(loss: Loss) -> Step:
    """The state ends with the parameters' first moments, and then their second."""
    rate, gradients = pt.fscalar("rate"), pt.grad(loss.value, loss.parameters)
    first, second = ([p.type() for p in loss.parameters] for _ in BETAS)
    updates = (_update(*parts, rate) for parts in zip(loss.parameters, first, second, gradients, strict=True))
    moved, means, squares = zip(*updates, strict=True)
    state = [*loss.parameters, *loss.constants, *first, *second]
    return Step(state, [*loss.feeds, rate], [*moved, *loss.constants, *means, *squares])


def row_lengths(a: Tensor) -> Tensor:
    """As a column, and never 0, so that a gradient can be divided by them."""
    return pt.sqrt(pt.square(a).sum(axis=1, keepdims=True)) + np.float32(1e-15)


def noisy_finetuning_loss(hidden_layers: int, adversarial: bool = False) -> Loss:
    """Gaussian noise on the inputs, and dropout to the mean on the hidden units.

    If ``adversarial``, each noisy row then moves the distance ``push`` up the gradient of its loss.
    """
    parameters, (x, targets, share) = mlp_inputs(hidden_layers)
    centres = tuple(pt.fvector() for _ in range(hidden_layers + 1))
    draws = [pt.fmatrix(f"draws{depth}") for depth in range(hidden_layers + 1)]
    noise, dropout, push = map(pt.fscalar, ("input_noise", "dropout", "push"))

    def losses(seen: Tensor) -> Tensor:
        for depth in range(1, hidden_layers + 1):
            codes = encode(seen, *parameters[2 * depth - 2 : 2 * depth])
            seen = (codes - centres[depth]) * pt.ge(draws[depth], dropout) / (1 - dropout)
        return negative_log_likelihood(pt.dot(seen, parameters[-2]) + parameters[-1], targets)

    seen, feeds = x - centres[0] + noise * draws[0], [x, targets, share, noise, dropout, *draws]
    if adversarial:
        uphill = pt.grad(losses(seen).sum(), seen)
        seen, feeds = disconnected_grad(seen + uphill * (push / row_lengths(uphill))), [*feeds, push]
    return Loss((losses(seen) * share).sum(), parameters, feeds, centres)


def schedule(rate: float, steps: int) -> Callable[[np.ndarray], np.ndarray]:
    """The rate at each step, counted from 0. It holds Adam's correction of its moments' bias."""

    def at(step: np.ndarray) -> np.ndarray:
        shape = np.minimum((step + 1) / (WARM_UP * steps), 1) * (1 + np.cos(np.pi * step / steps)) / 2
        return rate * shape * np.sqrt(1 - BETAS[1] ** (step + 1)) / (1 - BETAS[0] ** (step + 1))

    return at


def centre_of(rows: Rows) -> np.ndarray:
    return rows[:: max(1, len(rows) // CENTRE_ROWS)].mean(axis=0)


def starting_state(parameters: Sequence[np.ndarray], centres: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [*parameters, *centres, *(np.zeros_like(part) for part in [*parameters, *parameters])]


def shift_layer(layer: Sequence[np.ndarray], centre: np.ndarray, sign: int) -> list[np.ndarray]:
    """An auto-encoder's W, b, c in the centred form (``sign`` 1), or back from it (−1)."""
    W, b, c = layer
    return [W, b + sign * (centre @ W), c + sign * W.sum(axis=1) / 2]


def shift_network(parts: Sequence[np.ndarray], centres: Sequence[np.ndarray], sign: int) -> list[np.ndarray]:
    """The same for an MLP's W, b, W, b and so on."""
    layers = zip(parts[::2], parts[1::2], centres, strict=True)
    return [part for W, b, centre in layers for part in (W, b + sign * (centre @ W))]
