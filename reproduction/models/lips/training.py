"""Training the network by Adam on the one loop, with new views of the clips in each epoch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, prod

import numpy as np
import pytensor.tensor as pt

from reproduction.models import adam
from reproduction.models.backends import compile_step, resolve_backend
from reproduction.models.graphs import Loss
from reproduction.models.lips import layers
from reproduction.models.lips.views import VIEW, random_views
from reproduction.models.objectives import negative_log_likelihood
from reproduction.models.programs import Program
from reproduction.models.rows import Rows
from reproduction.models.training import Loop, Scalars

BATCH, SMOOTHING = 32, 0.1
#: The spread of the Gaussian noise in pre-training. A clip's own is 1.
NOISE = 0.15
Draws = tuple[Callable[..., np.ndarray], int]


@dataclass(frozen=True, kw_only=True)
class Convolution:
    """The noise is ``dropout`` before the last layer. ``augmentation`` scales the warps of a view.

    ``pretraining`` is the share of the epochs that go to denoising, before any label is used.
    """

    widths: tuple[int, ...] = (16, 32, 48, 96)
    learning_rate: float = 0.005
    dropout: float = 0.3
    augmentation: float = 1.0
    pretraining: float = 0.0


def reading_loss(widths: tuple[int, ...], classes: int, batch: int) -> Loss:
    parameters = [pt.tensor(dtype="float32", shape=shape) for shape in layers.shapes(widths, classes)]
    columns = {"x": prod(VIEW), "targets": classes, "draws": layers.SEGMENTS * widths[-1]}
    x, targets, draws = (pt.tensor(name, dtype="float32", shape=(batch, n)) for name, n in columns.items())
    share, dropout = pt.fvector("share"), pt.fscalar("dropout")
    logits = layers.logits(pt, parameters, x, pt.ge(draws, dropout) / (1 - dropout))
    return Loss(
        (negative_log_likelihood(logits, targets) * share).sum(),
        parameters,
        [x, targets, draws, share, dropout],
    )


def denoising_loss(widths: tuple[int, ...], batch: int) -> Loss:
    """The last layer is a decoder: from the code of a noisy frame, the clean one less the clip's mean."""
    parameters = [pt.tensor(dtype="float32", shape=shape) for shape in _denoiser_shapes(widths)]
    x, draws = (pt.tensor(name, dtype="float32", shape=(batch, prod(VIEW))) for name in ("x", "draws"))
    codes, (W, bias) = layers.codes(pt, parameters, x + np.float32(NOISE) * draws), parameters[-2:]
    decoded = pt.dot(W, codes.reshape((widths[-1], VIEW[0] * batch))) + bias[:, None]
    errors, share = decoded.reshape((prod(VIEW), batch)).T - layers.motion(pt, x)[0], pt.fvector("share")
    return Loss((pt.square(errors).mean(axis=1) * share).sum(), parameters, [x, draws, share])


def _denoiser_shapes(widths: tuple[int, ...]) -> list[tuple[int, ...]]:
    pixels = prod(VIEW[1:])
    return [*layers.shapes(widths, 0)[:-2], (pixels, widths[-1]), (pixels,)]


def _initial(shapes: Sequence[tuple[int, ...]], rng: np.random.Generator) -> list[np.ndarray]:
    parameters = [
        rng.standard_normal(shape, "f") / np.sqrt(shape[1], dtype="f") if shape[1:] else np.zeros(shape, "f")
        for shape in shapes
    ]
    parameters[-2] *= 0.1
    return parameters


def train(
    kept: np.ndarray, y: np.ndarray, classes: int, settings: Convolution, epochs: int, seed: int, backend: str
) -> list[np.ndarray]:
    """The parameters, from clips as ``views.shrunk`` keeps them and their classes counted from 0."""
    start, order, warps, noise = np.random.default_rng(seed).spawn(4)
    widths, batch, backend = settings.widths, min(BATCH, len(y)), resolve_backend(backend)

    def trained(
        program: Program, parameters: list[np.ndarray], epochs: int, draws: Draws, **tables: Rows
    ) -> list[np.ndarray]:
        rate = adam.schedule(settings.learning_rate, epochs * ceil(len(y) / BATCH))
        scalars: Scalars = {"rate": rate, "dropout": settings.dropout}
        tables["x"] = Rows(random_views(kept, settings.augmentation, warps))
        loop = Loop(program, adam.starting_state(parameters, []), tables, scalars, BATCH, {"draws": draws})
        for epoch in range(epochs):
            if epoch:
                loop.tables["x"] = program.place(Rows(random_views(kept, settings.augmentation, warps)))
            what = f"Epoch {epoch + 1} of the lip reader"
            loop.train_epoch(order, what, "Try another seed.", len(parameters))
        return loop.snapshot(len(parameters))

    parameters = _initial(layers.shapes(widths, classes), start)
    if first := int(settings.pretraining * epochs):
        program = compile_step(backend, adam.adam, denoising_loss, widths, batch)
        denoiser = parameters[:-2] + _initial(_denoiser_shapes(widths)[-2:], start)
        parameters[:-2] = trained(program, denoiser, first, (noise.standard_normal, prod(VIEW)))[:-2]
    program = compile_step(backend, adam.adam, reading_loss, widths, classes, batch)
    targets = Rows((1 - SMOOTHING) * np.eye(classes)[y] + SMOOTHING / classes)
    draws = (noise.random, parameters[-2].shape[1])
    return trained(program, parameters, epochs - first, draws, targets=targets)
