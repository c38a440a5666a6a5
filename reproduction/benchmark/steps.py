"""An epoch of pre-training on each backend, beside the matrix products alone and beside PyTorch."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from math import ceil
from typing import Any

import numpy as np

from reproduction.benchmark import peers
from reproduction.benchmark.common import Setup, first_layer, seconds_side_by_side
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import compile_step, installed_backends
from reproduction.models.objectives import Objective
from reproduction.models.rows import Rows
from reproduction.models.thin import descent_step
from reproduction.models.training import Loop

NOISE, RATE = 0.5, 0.02
FORM = Objective("mdae", "ce", "maskout")


def _fit(backend: str, batch: int, X: np.ndarray, layer: Sequence[np.ndarray]) -> list[np.ndarray]:
    """All of ``fit``: its checks, new weights of the shape of ``layer``, and one epoch."""
    settings: dict[str, Any] = {"cost": FORM.cost, "noise": NOISE, "learning_rate": RATE, "batch_size": batch}
    stack = StackedAutoencoder(len(layer[1]), epochs=1, backend=backend, random_state=0, **settings).fit(X)
    return first_layer(stack)


def later_epoch(backend: str, batch: int, X: np.ndarray, layer: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What ``fit`` does for each further epoch, starting from ``layer``."""
    scalars = {"noise": NOISE, "rate": RATE, "tau": 1, "contraction": 0}
    program = compile_step(backend, descent_step(backend, batch), FORM)
    loop = Loop(program, layer, {"x": Rows(X)}, scalars, batch)
    loop.train_epoch(np.random.default_rng(0), "The benchmark", "")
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


def _layer(setup: Setup, inputs: int, units: int) -> list[dict[str, Any]]:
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
                {n: partial(f, rows, layer) for n, f in contenders.items()}, sizes.rounds
            )
            case = {"inputs": inputs, "units": units, "batch": batch, "weights": weights, "steps": steps}
            results.append(case | {"ms": {name: 1000 * value / steps for name, value in seconds.items()}})
    return results


def measure(setup: Setup) -> dict[str, Any]:
    """Milliseconds a step: with one thread, as in a worker, and with as many as there are jobs."""
    cases = [
        {"threads": threads} | case
        for threads in sorted({1, setup.jobs})
        for layer in setup.sizes.layers
        for case in setup.alone(threads, _layer, *layer)
    ]
    return {"default_backend": setup.backend, "cases": cases}
