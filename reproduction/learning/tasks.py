"""The units of work that follow the improved search."""

from dataclasses import dataclass

import numpy as np

from reproduction.datasets.splits import Data, no_rows
from reproduction.models.adam import CENTRE_ROWS
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.network import Network
from reproduction.models.settings import Finetuning, Stack
from reproduction.search.fitness import Score, judged


@dataclass(frozen=True)
class FineTuned:
    """The ``score`` on any validation rows, and the ``predictions`` for any test rows."""

    network: Network
    score: Score | None
    predictions: np.ndarray


def pretrain(X: np.ndarray, stack: Stack, seed: int, backend: str) -> Network:
    return StackedAutoencoder.of(stack, seed, backend).fit(X).network_


def steepened(W: np.ndarray, b: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A layer whose activations vary by at least 1, about the same means.

    With few inputs they vary by less. The sigmoids are then straight lines, and fine-tuning stalls at the
    best linear model.
    """
    sums = X[:CENTRE_ROWS] @ W
    gain = 1 / float(np.clip(sums.std(axis=0).mean(), 0.1, 1))
    return gain * W, b + (1 - gain) * sums.mean(axis=0)


def finetune(start: tuple[Data, Network], finetuning: Finetuning, seed: int, backend: str) -> FineTuned:
    data, (first, *others) = start[0], start[1].layers
    stack = StackedAutoencoder.holding(Network(None, [steepened(*first, data.X), *others]), "adam")
    model = FineTunedClassifier.of(stack, finetuning, seed, backend).fit(data.X, data.y)
    score = judged(model, data.X_val, data.y_val) if len(data.X_val) else None
    return FineTuned(model.network_, score, model.predict(data.X_test) if len(data.X_test) else no_rows())


def try_finetuning(start: tuple[Data, Network], finetuning: Finetuning, seed: int, backend: str) -> Score:
    """A trial's network is not worth storing."""
    return finetune(start, finetuning, seed, backend).score or Score(np.inf)
