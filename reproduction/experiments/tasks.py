"""The units of work that experiments share. Each runs in a worker, and none of them sees a test label."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.search.fitness import last_layer_objective

Arrays = Mapping[str, np.ndarray]
Settings = Mapping[str, Any]


def particle_fitness(data: Arrays, stack: Settings, seed: int, backend: str) -> dict[str, Any]:
    """The paper's fitness of one stack on ``data["X"]``."""
    model = StackedAutoencoder(**stack, backend=backend, random_state=seed)
    return {"fitness": last_layer_objective(model, data["X"])}


def train_classifier(
    data: Arrays, stack: Settings, finetuning: Settings, seed: int, backend: str, filters: int = 0
) -> dict[str, Any]:
    """Pre-train and fine-tune, and predict ``X_test`` if there is one. A divergence is a result too."""
    model = FineTunedClassifier(StackedAutoencoder(**stack), **finetuning, backend=backend, random_state=seed)
    try:
        model.fit(data["X"], data["y"], X_val=data["X_val"], y_val=data["y_val"])
    except DivergenceError as error:
        return {"diverged": str(error)}
    result = {
        "validation_error": 100 * min(model.validation_errors_),
        "best_epoch": model.best_epoch_,
        "filters": model.autoencoder_.weights_[0].T[:filters],
    }
    return result | ({"predictions": model.predict(data["X_test"])} if "X_test" in data else {})


def require_trained(result: Arrays, what: str) -> Arrays:
    """For a model that a table cannot do without."""
    if "diverged" in result:
        raise DivergenceError(f"{what}: {result['diverged']}")
    return result


def _epoch_seconds(weights: float, products: int, rows: int, batch_size: int) -> float:
    """A rough time on one core: 50 GFLOP/s, a pass through memory, and a fixed cost for each step."""
    return ceil(rows / batch_size) * (1.5e-4 + weights * (products * 2 * batch_size / 50e9 + 1e-9))


def pretraining_seconds(widths: Sequence[float], rows: int, stack: Settings) -> float:
    """The planned time to pre-train. ``widths`` starts with the number of inputs."""
    products = 10 if stack["kind"] == "mdae" else 5
    layers = (_epoch_seconds(a * b, products, rows, stack["batch_size"]) for a, b in pairwise(widths))
    return stack["epochs"] * sum(layers)


def finetuning_seconds(widths: Sequence[float], rows: int, epochs: int, batch_size: int) -> float:
    return epochs * _epoch_seconds(sum(a * b for a, b in pairwise(widths)), 3, rows, batch_size)
