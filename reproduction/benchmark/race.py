"""Sui et al.'s claim that the mSDA trains 10 to 100 times faster than the SDA: the time to an equal error."""

import time
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier

from reproduction.benchmark.common import Setup
from reproduction.errors import DivergenceError
from reproduction.models.backends import compile_step
from reproduction.models.graphs import pretraining_step
from reproduction.models.objectives import Objective
from reproduction.models.rows import Rows, sigmoid_layer
from reproduction.models.training import Loop, initial_weights

KINDS, NOISES, RATES, BATCH = ("mdae", "dae"), (0.25, 0.5), (0.05, 0.2), 20
#: The goals lie this many points above the lowest error that both kinds reach.
MARGINS = (1.0, 0.5, 0.0)


def _curves(setup: Setup) -> list[dict[str, Any]]:
    """For each kind and setting, the pre-training time and a linear probe's error after each epoch."""
    dataset, units = setup.dataset(), setup.sizes.race_units
    X, y = dataset.train.take(slice(setup.sizes.race_rows))
    curves = []
    for noise, rate, kind in product(NOISES, RATES, KINDS):
        start, order, draws = np.random.default_rng(setup.seed).spawn(3)
        loop = Loop(
            compile_step(setup.backend, pretraining_step, Objective(kind, "ce", "maskout")),
            [initial_weights(X.shape[1], units, start), np.zeros(units), np.zeros(X.shape[1])],
            {"x": Rows(X)},
            {"noise": noise, "rate": rate, "tau": 1, "contraction": 0},
            BATCH,
            draws.random if kind == "dae" else None,
        )
        seconds, errors = [0.0], []
        for _ in range(setup.sizes.race_epochs):
            started = time.perf_counter()
            try:
                loop.train_epoch(order, kind, "")
            except DivergenceError:
                break
            seconds.append(seconds[-1] + time.perf_counter() - started)
            W, b = loop.snapshot(2)
            probe = RidgeClassifier().fit(sigmoid_layer(X, W, b).astype(np.float64), y)
            errors.append(100 * (1 - probe.score(sigmoid_layer(dataset.valid.X, W, b), dataset.valid.y)))
        curves.append({"kind": kind, "noise": noise, "rate": rate, "seconds": seconds[1:], "errors": errors})
    return curves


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
    curves = setup.alone(1, _curves)
    return {
        "rows": setup.sizes.race_rows,
        "units": setup.sizes.race_units,
        "goals": goals(curves),
        "curves": curves,
    }
