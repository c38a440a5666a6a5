"""Sui et al.'s claim that the mSDA trains 10 to 100 times faster than the SDA: the time to an equal error."""

import time
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from reproduction.benchmark.common import Setup, first_layer
from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import compile_step
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.objectives import Objective
from reproduction.models.rows import Rows
from reproduction.models.thin import descent_step
from reproduction.models.training import Loop

KINDS, NOISES, RATES, BATCH = ("mdae", "dae"), (0.25, 0.5, 0.75), (0.05, 0.2), 20
FINETUNING: dict[str, Any] = {"learning_rate": 0.3, "epochs": 10, "batch_size": 100}
#: The goals lie this many points above the lowest error that both kinds reach.
MARGINS = (0.4, 0.2, 0.0)


def _curves(setup: Setup) -> dict[str, Any]:
    """For each kind and setting, the pre-training time and the fine-tuned error after 1, 2, 4... epochs."""
    dataset = setup.dataset()
    X, y = dataset.train.take(slice(setup.sizes.race_rows))
    stack = StackedAutoencoder(setup.sizes.race_units, epochs=0, random_state=setup.seed).fit(X)
    start = first_layer(stack)

    def error(W: np.ndarray, b: np.ndarray) -> float:
        stack.weights_, stack.hidden_biases_ = [W], [b]
        model = FineTunedClassifier(stack, **FINETUNING, backend=setup.backend, random_state=setup.seed)
        return 100 * min(model.fit(X, y, X_val=dataset.valid.X, y_val=dataset.valid.y).validation_errors_)

    curves = []
    for noise, rate, kind in product(NOISES, RATES, KINDS):
        order, draws = np.random.default_rng(setup.seed).spawn(2)
        step = descent_step(setup.backend, BATCH)
        program = compile_step(setup.backend, step, Objective(kind, "ce", "maskout"))
        scalars = {"noise": noise, "rate": rate, "tau": 1, "contraction": 0}
        random = {"draws": (draws.random, X.shape[1])} if kind == "dae" else None
        loop = Loop(program, start, {"x": Rows(X)}, scalars, BATCH, random)
        spent, seconds, errors = 0.0, [], []
        with suppress(DivergenceError):
            for epoch in range(1, setup.sizes.race_epochs + 1):
                started = time.perf_counter()
                loop.train_epoch(order, kind, "")
                spent += time.perf_counter() - started
                if epoch.bit_count() == 1:
                    errors.append(error(*loop.snapshot(2)))
                    seconds.append(spent)
        curves.append({"kind": kind, "noise": noise, "rate": rate, "seconds": seconds, "errors": errors})
    return {"curves": curves, "no_pretraining": error(*start[:2])}


def goals(curves: list[dict[str, Any]]) -> list[dict[str, float]]:
    """For each goal, the shortest time in which any setting of each kind reached it."""
    points = {
        kind: [p for c in curves if c["kind"] == kind for p in zip(c["seconds"], c["errors"], strict=True)]
        for kind in KINDS
    }
    shared = max(min(error for _, error in points[kind]) for kind in KINDS)
    return [
        {"error": goal} | {kind: min(time for time, error in points[kind] if error <= goal) for kind in KINDS}
        for goal in (shared + margin for margin in MARGINS)
    ]


def measure(setup: Setup) -> dict[str, Any]:
    measured = setup.alone(1, _curves)
    return {"goals": goals(measured["curves"]), **measured}
