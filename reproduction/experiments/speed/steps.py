"""An epoch of pre-training on each backend, beside the matrix products alone and beside PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from math import ceil

import numpy as np

from reproduction.experiments.speed import peers
from reproduction.experiments.speed.protocol import Setup, first_layer, pretraining_loop, seconds_side_by_side
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import installed_backends
from reproduction.models.settings import Stack
from reproduction.report.tables import Grid

NOISE, RATE = 0.5, 0.02
STACK = Stack(cost="ce", noise=NOISE, learning_rate=RATE, epochs=1)


@dataclass(frozen=True)
class Case:
    """``ms`` is each contender's time for a step."""

    threads: int
    inputs: int
    units: int
    batch: int
    weights: str
    steps: int
    ms: dict[str, float]


@dataclass(frozen=True)
class Steps:
    default_backend: str
    cases: list[Case]

    def grid(self) -> Grid:
        ours, names = self.default_backend, list(self.cases[0].ms)[1:]
        peers = [name for name in names if name.startswith("torch")]
        grid = [
            [
                "Threads",
                "Layer",
                "Batch",
                "Weights",
                "Products, ms",
                *names,
                *(f"{ours} / {n}" for n in peers),
            ]
        ]
        for case in self.cases:
            start = [str(case.threads), f"{case.inputs}×{case.units}", str(case.batch), case.weights]
            shares = (f"{case.ms['products'] / case.ms[name]:.0%}" for name in names)
            ratios = (f"{case.ms[name] / case.ms[ours]:.2f}×" for name in peers)
            grid.append([*start, f"{case.ms['products']:.1f}", *shares, *ratios])
        return grid


def _fit(backend: str, batch: int, X: np.ndarray, layer: Sequence[np.ndarray]) -> list[np.ndarray]:
    """All of ``fit``: its checks, new weights of the shape of ``layer``, and one epoch."""
    stack = replace(STACK, hidden_units=(len(layer[1]),), batch_size=batch)
    return first_layer(StackedAutoencoder.of(stack, 0, backend).fit(X))


def later_epoch(backend: str, batch: int, X: np.ndarray, layer: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What ``fit`` does for each further epoch, starting from ``layer``."""
    loop = pretraining_loop(
        replace(STACK, batch_size=batch), backend, X, layer, rng := np.random.default_rng(0)
    )
    loop.train_epoch(rng, "The benchmark", "")
    return loop.snapshot(3)


def _contenders(setup: Setup, batch: int, inputs: int, units: int, weights: str) -> dict[str, peers.Epoch]:
    ours = _fit if weights == "fresh" else later_epoch
    contenders = {"products": peers.products_alone(batch, inputs, units)}
    contenders |= {backend: partial(ours, backend, batch) for backend in installed_backends()}
    if find_spec("torch"):
        contenders["torch"] = peers.pytorch(batch, NOISE, RATE, compiled=False)
        if setup.sizes.compiled_torch:
            contenders["torch.compile"] = peers.pytorch(batch, NOISE, RATE, compiled=True)
    return contenders


def _layer(setup: Setup, threads: int, inputs: int, units: int) -> list[Case]:
    sizes, X = setup.sizes, setup.dataset().train.X
    if inputs != X.shape[1]:  # the input of a second layer
        X = StackedAutoencoder(inputs, epochs=0, random_state=0).fit_transform(X)
    stack = StackedAutoencoder(units, epochs=0, random_state=0).fit(X[:1])
    fresh = first_layer(stack)
    trained = later_epoch(setup.backend, 20, np.resize(X, (20 * sizes.training_steps, inputs)), fresh)
    results = []
    for batch in sizes.batches:
        # A step takes about as long as its products would with 20 rows more.
        steps = max(ceil(sizes.work / (inputs * units * (batch + 20))), 20)
        rows = np.resize(X, (steps * batch, inputs))
        for weights, layer in (("fresh", fresh), ("trained", trained)):
            contenders = _contenders(setup, batch, inputs, units, weights)
            for name, epoch in contenders.items():
                epoch(rows if name == "jax" else rows[:batch], layer)  # compiles; JAX does for each shape
            seconds = seconds_side_by_side(
                {n: partial(f, rows, layer) for n, f in contenders.items()}, sizes.repeats
            )
            ms = {name: 1000 * value / steps for name, value in seconds.items()}
            results.append(Case(threads, inputs, units, batch, weights, steps, ms))
    return results


def measure(setup: Setup) -> Steps:
    """Milliseconds a step: with one thread, as in a worker, and with as many as there are jobs."""
    layers = product(sorted({1, setup.jobs}), setup.sizes.layers)
    return Steps(setup.backend, [case for n, layer in layers for case in setup.alone(n, _layer, n, *layer)])
