"""An epoch on each backend beside PyTorch, and the C backend's share of it in matrix products."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from math import ceil

import numpy as np

from reproduction.experiments.speed.protocol import Setup, first_layer, seconds_side_by_side
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import installed_backends
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.settings import Finetuning, Stack
from reproduction.report.tables import Grid

STACK = Stack(cost="ce", noise=0.5, learning_rate=0.02, epochs=1)
FINETUNING = Finetuning(epochs=1, learning_rate=0.003, input_noise=0.3, dropout=0.1, batch_size=100)
Contenders = Mapping[str, Callable[[], object]]


@dataclass(frozen=True)
class Case:
    """``ms`` is each contender's time for a step. ``in_products`` is c's share, over all threads."""

    threads: int
    step: str
    inputs: int
    units: int
    batch: int
    ms: dict[str, float]
    in_products: float | None


@dataclass(frozen=True)
class Steps:
    default_backend: str
    cases: list[Case]

    def grid(self) -> Grid:
        ours, names = self.default_backend, list(self.cases[0].ms)
        peers = [name for name in names if name.startswith("torch")]
        grid = [
            ["Threads", "Step", "Layer", "Batch", *names, "c in products", *(f"{ours} / {n}" for n in peers)]
        ]
        for case in self.cases:
            row = [str(case.threads), case.step, f"{case.inputs}×{case.units}", str(case.batch)]
            row += [f"{case.ms[name]:.1f}" if name in case.ms else "-" for name in names]
            row.append(f"{case.in_products:.0%}" if case.in_products else "-")
            grid.append(row + [f"{case.ms[n] / case.ms[ours]:.2f}×" if n in case.ms else "-" for n in peers])
        return grid


def _pretraining(setup: Setup, stack: Stack, X: np.ndarray, start: StackedAutoencoder) -> Contenders:
    """All of ``fit``: its checks, new weights or those of a trained ``start``, and one epoch."""

    def fit(backend: str) -> object:
        model = StackedAutoencoder.of(stack, 0, backend)
        return (
            copy(start).set_params(**model.get_params() | {"warm_start": True}) if start.epochs else model
        ).fit(X)

    contenders: dict[str, Callable[[], object]] = {name: partial(fit, name) for name in installed_backends()}
    if find_spec("torch"):
        pretrain = partial(import_module(f"{__package__}.peers").pretrain, stack, X, first_layer(start))
        contenders["torch"] = pretrain
        if setup.sizes.compiled_torch:
            contenders["torch.compile"] = partial(pretrain, compiled=True)
    return contenders


def _finetuning(X: np.ndarray, y: np.ndarray, start: StackedAutoencoder) -> Contenders:
    stack = StackedAutoencoder.holding(start.network_, "adam")
    contenders = {
        name: partial(FineTunedClassifier.of(stack, FINETUNING, 0, name).fit, X, y)
        for name in installed_backends()
    }
    if find_spec("torch"):
        contenders["torch"] = partial(
            import_module(f"{__package__}.peers").finetune, FINETUNING, X, y, start.network_.width
        )
    return contenders


def _races(setup: Setup, inputs: int, units: int) -> Iterator[tuple[str, int, int, Contenders]]:
    """Each step's name, batch and number of steps, with its contenders."""
    sizes, (X, y), stack = setup.sizes, setup.dataset().train, replace(STACK, hidden_units=(units,))
    if inputs != X.shape[1]:  # the input of a second layer
        X = StackedAutoencoder(inputs, epochs=0, random_state=0).fit_transform(X)
    fresh = StackedAutoencoder.of(replace(stack, epochs=0), 0, setup.backend).fit(X[:1])
    trained = StackedAutoencoder.of(stack, 0, setup.backend).fit(
        np.resize(X, (20 * sizes.training_steps, inputs))
    )
    for batch, (name, start) in product(sizes.batches, {"mDAE": fresh, "mDAE, trained": trained}.items()):
        # A step takes about as long as its products would with 20 rows more.
        steps = max(ceil(sizes.work / (inputs * units * (batch + 20))), 20)
        rows = np.resize(X, (steps * batch, inputs))
        yield name, batch, steps, _pretraining(setup, replace(stack, batch_size=batch), rows, start)
    # A step of fine-tuning has a fifth of the products.
    count = 100 * (steps := 5 * steps)
    yield "fine-tuning", 100, steps, _finetuning(np.resize(X, (count, inputs)), np.resize(y, count), trained)


def _layer(setup: Setup, threads: int, inputs: int, units: int) -> list[Case]:
    cases = []
    for name, batch, steps, contenders in _races(setup, inputs, units):
        for contender in contenders.values():
            contender()  # compiles
        ms = {n: 1000 * s / steps for n, s in seconds_side_by_side(contenders, setup.sizes.repeats).items()}
        share = None
        if "c" in contenders:
            share = (
                import_module("reproduction.models.accelerate.native").share_in_products(contenders["c"])
                / threads
            )
        cases.append(Case(threads, name, inputs, units, batch, ms, share))
    return cases


def measure(setup: Setup) -> Steps:
    """With one thread, as in a worker, and with as many as there are jobs."""
    layers = product(sorted({1, setup.jobs}), setup.sizes.layers)
    return Steps(setup.backend, [case for n, layer in layers for case in setup.alone(n, _layer, n, *layer)])
