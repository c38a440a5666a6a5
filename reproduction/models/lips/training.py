"""Training the network by Adam on the one loop, with new views of the clips in each epoch."""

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
from reproduction.models.rows import Rows
from reproduction.models.training import Loop

BATCH, SMOOTHING = 32, 0.1


@dataclass(frozen=True, kw_only=True)
class Convolution:
    """The noise is ``dropout`` before the last layer. ``augmentation`` scales the warps of a view."""

    widths: tuple[int, ...] = (16, 32, 48, 96)
    learning_rate: float = 0.005
    dropout: float = 0.3
    augmentation: float = 1.0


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


def train(
    kept: np.ndarray, y: np.ndarray, classes: int, settings: Convolution, epochs: int, seed: int, backend: str
) -> list[np.ndarray]:
    """The parameters, from clips as ``views.shrunk`` keeps them and their classes counted from 0."""
    start, order, warps, noise = np.random.default_rng(seed).spawn(4)
    parameters = [
        start.standard_normal(shape, np.float32) / np.sqrt(shape[1], dtype="f")
        if shape[1:]
        else np.zeros(shape, "f")
        for shape in layers.shapes(settings.widths, classes)
    ]
    parameters[-2] *= 0.1
    targets = (1 - SMOOTHING) * np.eye(classes)[y] + SMOOTHING / classes
    program = compile_step(
        resolve_backend(backend), adam.adam, reading_loss, settings.widths, classes, min(BATCH, len(y))
    )
    scalars = {
        "rate": adam.schedule(settings.learning_rate, epochs * ceil(len(y) / BATCH)),
        "dropout": settings.dropout,
    }
    tables = {"x": Rows(random_views(kept, settings.augmentation, warps)), "targets": Rows(targets)}
    draws = {"draws": (noise.random, parameters[-2].shape[1])}
    loop = Loop(program, adam.starting_state(parameters, []), tables, scalars, BATCH, draws)  # type: ignore[arg-type]
    for epoch in range(epochs):
        if epoch:
            loop.tables["x"] = program.place(Rows(random_views(kept, settings.augmentation, warps)))
        loop.train_epoch(order, f"Epoch {epoch + 1} of the lip reader", "Try another seed.", len(parameters))
    return loop.snapshot(len(parameters))
