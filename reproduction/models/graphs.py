"""What gets compiled: a loss over one minibatch, and a rule that makes a step of it."""

from collections.abc import Callable
from typing import NamedTuple

import pytensor.tensor as pt
from pytensor.tensor import TensorVariable as Tensor

from reproduction.models.objectives import Knobs, Layer, Objective, classification_loss, sample_objective


class Loss(NamedTuple):
    """``value`` is the mean over a batch. ``constants`` are arrays that no step changes.

    ``feeds`` are known by name. ``share`` is each row's weight in the mean, and 0 for one that pads a batch.
    """

    value: Tensor
    parameters: list[Tensor]
    feeds: list[Tensor]
    constants: tuple[Tensor, ...] = ()


class Step(NamedTuple):
    """``updates`` are the next values of ``state``, which starts with the parameters and the constants.

    A step that is ``stable`` as it is written may be run without PyTensor's algebra, which takes seconds.
    """

    state: list[Tensor]
    feeds: list[Tensor]
    updates: list[Tensor]
    stable: bool = False


Rule = Callable[[Loss], Step]


def pretraining_loss(form: Objective, centred: bool = False) -> Loss:
    """One layer's objective. If ``centred``, the mean of its inputs is a constant."""
    layer = Layer(pt.fmatrix("W"), pt.fvector("b"), pt.fvector("c"))
    x, draws, share = pt.fmatrix("x"), pt.fmatrix("draws"), pt.fvector("share")
    knobs, centre = Knobs(*map(pt.fscalar, Knobs._fields)), (pt.fvector("centre"),) * centred
    mean = (sample_objective(form, layer, x, draws, knobs, *centre) * share).sum()
    return Loss(mean, list(layer), [x, share, *knobs, *[draws] * form.definition.corrupts], centre)


def mlp_inputs(hidden_layers: int) -> tuple[list[Tensor], list[Tensor]]:
    """W and b for each layer, and the feeds ``x``, ``targets`` and ``share``."""
    parameters = [part for _ in range(hidden_layers + 1) for part in (pt.fmatrix(), pt.fvector())]
    return parameters, [pt.fmatrix("x"), pt.fmatrix("targets"), pt.fvector("share")]


def finetuning_loss(hidden_layers: int) -> Loss:
    parameters, (x, targets, share) = mlp_inputs(hidden_layers)
    return Loss((classification_loss(parameters, x, targets) * share).sum(), parameters, [x, targets, share])


def descent(loss: Loss) -> Step:
    """Plain gradient descent (Amaral's Eqs. 6-8)."""
    rate, gradients = pt.fscalar("rate"), pt.grad(loss.value, loss.parameters)
    moved = [p - rate * g for p, g in zip(loss.parameters, gradients, strict=True)]
    return Step([*loss.parameters, *loss.constants], [*loss.feeds, rate], [*moved, *loss.constants])


def descent_with_momentum(loss: Loss) -> Step:
    """The state ends with the parameters' velocities."""
    rate, momentum = pt.fscalar("rate"), pt.fscalar("momentum")
    gradients, velocities = pt.grad(loss.value, loss.parameters), [p.type() for p in loss.parameters]
    moves = [momentum * v + g for v, g in zip(velocities, gradients, strict=True)]
    moved = [p - rate * move for p, move in zip(loss.parameters, moves, strict=True)]
    state = [*loss.parameters, *loss.constants, *velocities]
    return Step(state, [*loss.feeds, rate, momentum], [*moved, *loss.constants, *moves])


def scoring(loss: Loss) -> Step:
    """Change nothing, and add the loss, times the batch's rows, to a total at the end of the state."""
    total, rows, fixed = pt.fscalar("total"), pt.fscalar("rows"), [*loss.parameters, *loss.constants]
    return Step([*fixed, total], [*loss.feeds, rows], [*fixed, total + rows * loss.value])
