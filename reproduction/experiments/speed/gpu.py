"""An epoch on JAX's device, beside PyTorch on the same GPU and one core of the host."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from math import ceil

import numpy as np

from reproduction.experiments.speed.protocol import Setup, first_layer, seconds_side_by_side
from reproduction.experiments.speed.steps import FINETUNING, STACK
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import cpu_backend
from reproduction.models.classifier import FineTunedClassifier
from reproduction.report.tables import Grid

#: A core is timed on so many steps, and the device on all the training rows.
CORE_STEPS = 30


@dataclass(frozen=True)
class Case:
    """``ms`` is each contender's time for a step. ``compiling`` is what JAX's first fit takes in addition."""

    step: str
    inputs: int
    units: int
    batch: int
    ms: dict[str, float]
    compiling: float


@dataclass(frozen=True)
class OnDevice:
    device: str
    core_backend: str
    cases: list[Case]

    def grid(self) -> Grid:
        core = f"{self.core_backend}, one core"
        grid = [["Step", "Layer", "Batch", "jax", "torch", core, "core / jax", "torch / jax", "Compiling, s"]]
        for case in self.cases:
            row, ms = [case.step, f"{case.inputs}×{case.units}", str(case.batch)], case.ms
            row += [f"{ms[name]:.2f}" if name in ms else "-" for name in ("jax", "torch", "core")]
            row += [f"{ms[name] / ms['jax']:.1f}×" if name in ms else "-" for name in ("core", "torch")]
            grid.append([*row, f"{case.compiling:.1f}"])
        return grid


def _case(setup: Setup, inputs: int, units: int, batch: int, tuning: bool) -> Case:
    images, y = setup.dataset().train
    X, stack = np.resize(images, (len(y), inputs)), replace(STACK, hidden_units=(units,), batch_size=batch)
    start = StackedAutoencoder.of(replace(stack, epochs=0), 0, "jax").fit(X[:1])

    def fit(backend: str, rows: int) -> object:
        if not tuning:
            return StackedAutoencoder.of(stack, 0, backend).fit(X[:rows])
        holding = StackedAutoencoder.holding(start.network_, "adam")
        return FineTunedClassifier.of(holding, FINETUNING, 0, backend).fit(X[:rows], y[:rows])

    rows = {"jax": len(X), "torch": len(X), "core": min(len(X), CORE_STEPS * batch)}
    contenders: dict[str, Callable[[], object]] = {
        "jax": partial(fit, "jax", rows["jax"]),
        "core": partial(fit, cpu_backend(), rows["core"]),
    }
    if find_spec("torch") and import_module("torch").cuda.is_available():
        peers = import_module(f"{__package__}.peers")
        contenders["torch"] = (
            partial(peers.finetune, FINETUNING, X, y, units, device="cuda")
            if tuning
            else partial(peers.pretrain, stack, X, first_layer(start), device="cuda")
        )
    first = {}
    for name, contender in contenders.items():
        started = time.perf_counter()
        contender()
        first[name] = time.perf_counter() - started
    seconds = seconds_side_by_side(contenders, setup.sizes.repeats)
    ms = {name: 1000 * taken / ceil(rows[name] / batch) for name, taken in seconds.items()}
    return Case("fine-tuning" if tuning else "mDAE", inputs, units, batch, ms, first["jax"] - seconds["jax"])


def _cases(setup: Setup) -> OnDevice:
    jax = import_module("jax")
    jax.config.update("jax_enable_compilation_cache", False)  # or only a first run would time compiling
    StackedAutoencoder(1, cost="ce", epochs=1, backend="jax").fit(np.eye(2))  # starts the device
    kinds = [*((batch, False) for batch in setup.sizes.batches), (FINETUNING.batch_size or 1, True)]
    cases = [_case(setup, *layer, *kind) for layer in setup.sizes.layers for kind in kinds]
    return OnDevice(jax.devices()[0].device_kind, cpu_backend(), cases)


def measure(setup: Setup) -> OnDevice:
    """The host has one thread, as in a worker."""
    return setup.alone(1, _cases)
