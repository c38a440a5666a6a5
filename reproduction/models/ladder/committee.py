"""Trained ladder networks, whose answers are averaged. It is plain NumPy, so using it needs no backend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from reproduction.models.network import Network
from reproduction.models.rows import BLOCK_VALUES

#: Pairs of W and b, with the batch normalisation folded in. Rectifiers lie between them.
Layers = list[tuple[np.ndarray, np.ndarray]]


def ramped(X: np.ndarray, ramps: int) -> np.ndarray:
    """Each column in [0, 1] as so many, each of which rises from 0 to 1 over its own part of that range.

    A first layer can then bend each input on its own, as a tree's splits do.
    """
    if ramps == 1:
        return X
    return np.clip(X[:, :, None] * ramps - np.arange(ramps, dtype=X.dtype), 0, 1).reshape(len(X), -1)


def forward(layers: Layers, X: np.ndarray) -> np.ndarray:
    """The last layer before any rectifier. The first matrix's height tells the number of ramps."""
    (W, b), *others = layers
    a = ramped(X, len(W) // X.shape[1]) @ W + b
    for W, b in others:
        a = np.maximum(a, 0) @ W + b
    return a


@dataclass(frozen=True)
class Committee(Network):
    """``layers`` are those of the first member, which alone gives the features.

    If it predicts a quantity, ``units`` are the mean and the deviation that its output is measured in.
    """

    others: Sequence[Layers] = ()
    units: tuple[float, float] | None = None

    @property
    def members(self) -> list[Layers]:
        return [self.layers, *self.others]

    @property
    def target(self) -> str:
        return super().target if self.units is None else "quantity"

    def _by_block(self, X: Any, answer: Callable[[np.ndarray], np.ndarray], raw: bool) -> np.ndarray:
        """In float64, since in float32 a row's rounding would depend on its place among the others."""
        X = self._matrix(X) if raw else X
        size = max(1, BLOCK_VALUES // max(max(W.shape) for layers in self.members for W, _ in layers))
        blocks = (X[start : start + size] for start in range(0, max(1, X.shape[0]), size))
        scaled = map(self.scaling, blocks) if raw and self.scaling else blocks
        return np.concatenate([answer(block.astype(float)) for block in scaled])

    def _features(self, X: np.ndarray) -> np.ndarray:
        return np.tanh(np.maximum(forward(self.hidden, X), 0) / 2).astype(np.float32)

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return np.mean([softmax(forward(layers, X), axis=1) for layers in self.members], axis=0)

    def _output(self, X: np.ndarray) -> np.ndarray:
        return np.mean([forward(layers, X)[:, 0] for layers in self.members], axis=0)

    def codes(self, X: Any) -> np.ndarray:
        return self._by_block(X, self._features, raw=False)

    def logits(self, X: Any) -> np.ndarray:
        return np.log(self._by_block(X, self._probabilities, raw=False) + np.finfo(float).tiny)

    def transform(self, X: Any) -> np.ndarray:
        """The last hidden layer, squashed into [0, 1], as float32 of shape (rows, ``width``)."""
        return self._by_block(X, self._features, raw=True)

    def probabilities(self, X: Any) -> np.ndarray:
        return self._by_block(X, self._probabilities, raw=True)

    def predict(self, X: Any) -> np.ndarray:
        if self.units is not None:
            return self.units[0] + self.units[1] * self._by_block(X, self._output, raw=True)
        if self.classes is None:
            raise ValueError("This network was fitted without labels.")
        return self.classes[self.probabilities(X).argmax(axis=1)]
