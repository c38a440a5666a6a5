"""The units of work that follow the improved search. A trained network travels as named arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.adam import CENTRE_ROWS
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.search import probes


def named(prefix: str, arrays: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}{depth}": array for depth, array in enumerate(arrays)}


def layers_of(arrays: Arrays) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each W and b, from the input upwards."""
    return [
        (arrays[f"W{depth}"], arrays[f"b{depth}"]) for depth in range(len(arrays)) if f"W{depth}" in arrays
    ]


def make_clusters(data: Arrays, seed: int, backend: str) -> dict[str, Any]:
    return probes.clusters(data["X"], data["X_val"], seed)


def pretrain(data: Arrays, stack: Settings, seed: int, backend: str) -> dict[str, Any]:
    model = StackedAutoencoder(**stack, backend=backend, random_state=seed).fit(data["X"])
    return named("W", model.weights_) | named("b", model.hidden_biases_)


def steepened(W: np.ndarray, b: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A layer whose activations vary by at least 1, about the same means.

    With few inputs they vary by less. The sigmoids are then straight lines, and fine-tuning stalls at the
    best linear model.
    """
    sums = X[:CENTRE_ROWS] @ W
    gain = 1 / float(np.clip(sums.std(axis=0).mean(), 0.1, 1))
    return gain * W, b + (1 - gain) * sums.mean(axis=0)


def finetune(
    data: Arrays, finetuning: Settings, seed: int, backend: str, last: bool = False
) -> dict[str, Any]:
    """Fine-tune the stack that ``data`` holds. Score ``X_val`` and predict ``X_test``, where they are given.

    Only the ``last`` run returns its network.
    """
    weights, biases = map(list, zip(*layers_of(data), strict=True))
    weights[0], biases[0] = steepened(weights[0], biases[0], data["X"])
    stack = StackedAutoencoder([len(b) for b in biases], epochs=0, backend=backend).fit(data["X"][:1])
    stack.weights_, stack.hidden_biases_ = weights, biases
    model = FineTunedClassifier(
        stack, **finetuning, optimizer="adam", validation_fraction=0, backend=backend, random_state=seed
    ).fit(data["X"], data["y"])
    result: dict[str, Any] = {}
    if "X_val" in data:
        result |= probes.judged(model, data["X_val"], data["y_val"])._asdict()
    if "X_test" in data:
        result["predictions"] = model.predict(data["X_test"])
    if last:
        result |= named("W", model.weights_) | named("b", model.biases_) | {"classes": model.classes_}
    return result
