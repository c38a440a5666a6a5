"""What gets compiled: a step of pre-training, a step of fine-tuning, and the value of an objective."""

from typing import NamedTuple

import pytensor.tensor as pt
from pytensor.tensor import TensorVariable as Tensor

from reproduction.models.objectives import Knobs, Layer, Objective, classification_loss, sample_objective


class Step(NamedTuple):
    """``updates`` are the next values of ``state``, after one minibatch. ``feeds`` are known by name.

    The feed ``share`` is each row's weight in the batch's mean, and 0 for the rows that pad a short batch.
    """

    state: list[Tensor]
    feeds: list[Tensor]
    updates: list[Tensor]


def mean_objective(form: Objective, centre: Tensor | None = None) -> tuple[Layer, list[Tensor], Tensor]:
    """A layer, its feeds, and its objective averaged over a batch."""
    layer = Layer(pt.fmatrix("W"), pt.fvector("b"), pt.fvector("c"))
    x, draws, share = pt.fmatrix("x"), pt.fmatrix("draws"), pt.fvector("share")
    knobs = Knobs(*(pt.fscalar(name) for name in Knobs._fields))
    feeds = [x, share, *knobs, *([draws] if form.kind == "dae" else [])]
    return layer, feeds, (sample_objective(form, layer, x, draws, knobs, centre) * share).sum()


def pretraining_step(form: Objective) -> Step:
    """Plain gradient descent on one layer's objective (Amaral's Eqs. 6-8)."""
    layer, feeds, mean = mean_objective(form)
    rate = pt.fscalar("rate")
    gradients = pt.grad(mean, list(layer))
    return Step(list(layer), [*feeds, rate], [p - rate * g for p, g in zip(layer, gradients, strict=True)])


def scoring_step(form: Objective) -> Step:
    """Leave the layer as it is, and add the batch's objective, times its rows, to a running total."""
    layer, feeds, mean = mean_objective(form)
    total, rows = pt.fscalar("total"), pt.fscalar("rows")
    return Step([total, *layer], [*feeds, rows], [total + rows * mean, *layer])


def mean_loss(hidden_layers: int) -> tuple[list[Tensor], list[Tensor], Tensor]:
    """An MLP's parameters, its feeds, and its loss averaged over a batch."""
    parameters = [part for _ in range(hidden_layers + 1) for part in (pt.fmatrix(), pt.fvector())]
    x, targets, share = pt.fmatrix("x"), pt.fmatrix("targets"), pt.fvector("share")
    return parameters, [x, targets, share], (classification_loss(parameters, x, targets) * share).sum()


def finetuning_step(hidden_layers: int, with_momentum: bool) -> Step:
    """Gradient descent on the MLP. With momentum, the state is the parameters and then their velocities."""
    parameters, feeds, mean = mean_loss(hidden_layers)
    rate, momentum = pt.fscalar("rate"), pt.fscalar("momentum")
    gradients = pt.grad(mean, parameters)
    velocities = [p.type() for p in parameters] if with_momentum else []
    moves = [momentum * v + g for v, g in zip(velocities, gradients, strict=False)]
    moved = [p - rate * move for p, move in zip(parameters, moves or gradients, strict=True)]
    return Step(parameters + velocities, [*feeds, rate, momentum], moved + moves)
