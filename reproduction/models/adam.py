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

from reproduction.models.adam_update import BETAS, AdamUpdate
from reproduction.models.graphs import Step, mean_objective
from reproduction.models.objectives import Objective, encode, negative_log_likelihood
from reproduction.models.rows import Rows

#: The share of the steps over which the rate rises from 0.
WARM_UP = 0.05
#: The rows from which a centre is estimated.
CENTRE_ROWS = 1000


def _descend(loss: Tensor, parameters: list[Tensor], constants: list[Tensor], feeds: list[Tensor]) -> Step:
    """The state is the parameters, the constants, and each parameter's two moments."""
    rate, gradients = pt.fscalar("rate"), pt.grad(loss, parameters)
    first, second = ([p.type() for p in parameters] for _ in BETAS)
    updates = (AdamUpdate()(*parts, rate) for parts in zip(parameters, first, second, gradients, strict=True))
    moved, means, squares = map(list, zip(*updates, strict=True))
    return Step(parameters + constants + first + second, [*feeds, rate], moved + constants + means + squares)


def adam_pretraining_step(form: Objective) -> Step:
    centre = pt.fvector("centre")
    layer, feeds, mean = mean_objective(form, centre)
    return _descend(mean, list(layer), [centre], feeds)


def adam_finetuning_step(hidden_layers: int, pushed: bool = False) -> Step:
    """Gaussian noise on the inputs, and dropout to the mean on the hidden units.

    If ``pushed``, each noisy row then moves a fixed distance up the gradient of its loss.
    """
    parameters = [part for _ in range(hidden_layers + 1) for part in (pt.fmatrix(), pt.fvector())]
    centres = [pt.fvector() for _ in range(hidden_layers + 1)]
    draws = [pt.fmatrix(f"draws{depth}") for depth in range(hidden_layers + 1)]
    x, targets, share = pt.fmatrix("x"), pt.fmatrix("targets"), pt.fvector("share")
    noise, dropout, push = map(pt.fscalar, ("input_noise", "dropout", "push"))

    def losses(seen: Tensor) -> Tensor:
        for depth in range(1, hidden_layers + 1):
            codes = encode(seen, *parameters[2 * depth - 2 : 2 * depth])
            seen = (codes - centres[depth]) * pt.ge(draws[depth], dropout) / (1 - dropout)
        return negative_log_likelihood(pt.dot(seen, parameters[-2]) + parameters[-1], targets)

    seen, feeds = x - centres[0] + noise * draws[0], [x, targets, share, noise, dropout, *draws]
    if pushed:
        uphill = pt.grad(losses(seen).sum(), seen)
        length = pt.sqrt(pt.square(uphill).sum(axis=1, keepdims=True)) + np.float32(1e-15)
        seen, feeds = disconnected_grad(seen + uphill * (push / length)), [*feeds, push]
    return _descend((losses(seen) * share).sum(), parameters, centres, feeds)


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
