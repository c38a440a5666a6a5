"""Training one ladder network on the one loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from math import ceil
from typing import Any, Self

import numpy as np

from reproduction.models import adam
from reproduction.models.backends import compile_step
from reproduction.models.ladder.committee import Layers, ramped
from reproduction.models.ladder.graph import EPSILON, Form, Target, adamw, initial_parameters, ladder_loss
from reproduction.models.rows import BLOCK_VALUES, Rows
from reproduction.models.settings import Ladder
from reproduction.models.training import Loop, Scalars

#: The most steps between two checks for divergence.
ROUND = 500
#: The least share of a batch that has labels.
LABELLED_SHARE = 1 / 3
#: The most rows from which the normalisation's means and deviations are taken at the end.
STATISTICS_ROWS = 5000


@dataclass(frozen=True)
class Examples:
    """Shuffled rows in [0, 1]. ``y`` is NaN where a row has no label.

    Otherwise it is the number of one of the ``classes``, or if there are none a standardised quantity.
    ``spans`` are those of the scaling that made ``X``.
    """

    X: np.ndarray
    y: np.ndarray
    classes: int = 0
    spans: np.ndarray | None = None

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.y)

    @property
    def target(self) -> Target:
        return "classes" if self.classes else "quantity" if self.known.any() else "none"

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows])


@dataclass(frozen=True)
class Inputs:
    """What a network with so many ``ramps`` sees of some ``examples``, made when it is read.

    Ramps do best on evenly spread values. A network without them needs the distances between the raw rows, so
    it gets each segment of the scaling back at its own length, where those are known.
    """

    examples: Examples
    ramps: int

    @property
    def _spans(self) -> np.ndarray | None:
        return self.examples.spans if self.ramps == 1 else None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.examples.X), self.examples.X.shape[1] * self.ramps

    def __getitem__(self, index: slice | np.ndarray) -> np.ndarray:
        X = self.examples.X[index]
        if (spans := self._spans) is None:
            return ramped(X, self.ramps)
        return np.einsum("rcs,cs->rc", ramped(X, spans.shape[1]).reshape(len(X), *spans.shape), spans)

    def folded(self, layers: Layers) -> Layers:
        """The same network on the scaled rows: each segment is a ramp, whose weights are times its span."""
        if (spans := self._spans) is None:
            return layers
        (W, b), *others = layers
        return [((spans[:, :, None] * W[:, None]).reshape(spans.size, -1), b), *others]


def form_of(settings: Ladder, target: Target) -> Form:
    decodes, consistent = settings.reconstruction > 0 or target == "none", settings.consistency > 0
    return Form(target, len(settings.hidden_units), decodes, consistent and target == "classes")


@cache
def _pool(size: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(size, np.float32)


def _normal(rng: np.random.Generator, shape: Sequence[int], dtype: Any) -> np.ndarray:
    """A slice of numbers drawn ahead, from a random place. Fresh ones would cost as much as a layer."""
    size = int(np.prod(shape))
    pool = _pool(BLOCK_VALUES * (1 + ceil(size / BLOCK_VALUES)))
    return pool[rng.integers(len(pool) - size) :][:size].reshape(shape)


def _endless(rows: np.ndarray, rng: np.random.Generator) -> Iterator[int]:
    while len(rows):
        yield from rng.permutation(rows).tolist()


def labelled_in_batch(form: Form, batch_size: int, labelled: int, rows: int) -> int:
    """A row without a label is in no batch, unless some cost can learn from it."""
    if not labelled:
        return 0
    if not (form.decodes or form.consistent):
        return batch_size
    return ceil(batch_size * max(LABELLED_SHARE, labelled / rows))


def _scalars(settings: Ladder, form: Form, steps: int, labelled: int) -> Scalars:
    rate = adam.schedule(settings.learning_rate, steps)
    sigmas = (*settings.noise, settings.noise[-1])[: form.noisy_layers]

    def trust(step: np.ndarray) -> np.ndarray:
        """The network's own guesses are worth nothing at first."""
        return np.minimum(1, 2 * step / steps)

    return {
        "rate": rate,
        "shrinking": lambda step: settings.decay * rate(step),
        "each": 1 / settings.batch_size,
        "each_known": 1 / max(1, labelled),
        "reconstruction": settings.reconstruction if labelled else 1,
        "consistency": lambda step: settings.consistency * trust(step),
        "push": lambda step: settings.push * trust(step),
        **{f"noise{at}": sigma for at, sigma in enumerate(sigmas)},
    }


def _folded(
    parts: Sequence[np.ndarray], form: Form, h: np.ndarray, noise: Sequence[float], rng: np.random.Generator
) -> Layers:
    """The encoder, with the means and deviations of the rows ``h`` in its weights.

    Classes are told best with those of clean rows. A quantity needs the scale that it had in training, and so
    those of noisy ones.
    """

    def disturbed(a: np.ndarray, at: int) -> np.ndarray:
        return a + np.float32(noise[at]) * _normal(rng, a.shape, "f") if form.target == "quantity" else a

    layers, h = [], disturbed(h, 0)
    for at in range(1, form.noisy_layers):
        W, b = parts[2 * at - 2 : 2 * at]
        a = h @ W
        mean, deviation = a.mean(axis=0), np.sqrt(a.var(axis=0) + EPSILON)
        gain = np.exp(parts[2 * at]) if at > form.depth else 1
        layers.append((gain * W / deviation, gain * (b - mean / deviation)))
        h = np.maximum(disturbed((a - mean) / deviation, at) + b, 0)
    return layers + [(parts[2 * form.depth], parts[2 * form.depth + 1])] * (form.target == "quantity")


def train(examples: Examples, settings: Ladder, seed: int, backend: str) -> Layers:
    """The trained encoder, and any output layer."""
    rng, form, known = np.random.default_rng(seed), form_of(settings, examples.target), examples.known
    x, batch = Rows(inputs := Inputs(examples, settings.ramps)), settings.batch_size
    outputs = [examples.classes or 1] * (form.target != "none")
    widths = [x.shape[1], *settings.hidden_units, *outputs]
    y = examples.y[:, None]
    targets = y == np.arange(examples.classes) if examples.classes else np.nan_to_num(y)
    tables = {"x": x, "targets": Rows(targets), "known": Rows(known[:, None])}

    length = ceil(settings.steps / (rounds := ceil(settings.steps / ROUND)))
    labelled = labelled_in_batch(form, batch, int(known.sum()), len(known))
    scalars = _scalars(settings, form, rounds * length, labelled)
    draws = {f"draws{at}": (partial(_normal, rng), widths[at]) for at in range(form.noisy_layers)}
    parameters = initial_parameters(form, widths, rng)
    program = compile_step(backend, adamw, ladder_loss, form)
    tables = {name: rows for name, rows in tables.items() if name in program.feed_names}
    loop = Loop(program, adam.starting_state(parameters, []), tables, scalars, batch, draws, length * batch)

    streams = [
        (_endless(np.flatnonzero(which), rng), count)
        for which, count in ((known, labelled), (~known, batch - labelled))
    ]
    for _ in range(rounds):
        rows = [
            np.fromiter(islice(stream, length * count), int).reshape(length, count)
            for stream, count in streams
        ]
        loop.epoch(np.hstack(rows).ravel())
        loop.check("The ladder network", "Try a lower rate.", len(parameters))
    seen = np.flatnonzero(known) if labelled == batch else np.arange(len(known))
    # Few rows are taken several times, each time with other noise.
    sample = (
        np.resize(seen, int(np.clip(len(seen), 1000, STATISTICS_ROWS)))
        if form.target == "quantity"
        else seen[:STATISTICS_ROWS]
    )
    return inputs.folded(_folded(loop.snapshot(len(parameters)), form, x[sample], (*settings.noise, 0), rng))
