"""A trained network with its scaling. It is plain NumPy, so it needs no backend."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduction.learning.scaling import Scaling
from reproduction.models.rows import Rows, sigmoid_layer


@dataclass(frozen=True)
class Network:
    """``layers`` are pairs of W and b. If there are ``classes``, the last one gives their logits."""

    scaling: Scaling
    layers: list[tuple[np.ndarray, np.ndarray]]
    classes: np.ndarray | None = None

    @property
    def hidden(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self.layers if self.classes is None else self.layers[:-1]

    @property
    def width(self) -> int:
        return len(self.hidden[-1][1])

    def transform(self, X: Any) -> np.ndarray:
        """The last hidden layer for raw rows, as float32 of shape (rows, ``width``)."""
        features = np.empty((X.shape[0], self.width), np.float32)
        for block in Rows(X, self.hidden).blocks():
            # In float32, a row's rounding would depend on its place among the others.
            codes = self.scaling(X[block]).astype(float)
            for W, b in self.hidden:
                codes = sigmoid_layer(codes, W, b)
            features[block] = codes
        return features

    def predict(self, X: Any) -> np.ndarray:
        if self.classes is None:
            raise ValueError("This network was fitted without labels.")
        W, b = self.layers[-1]
        return self.classes[(self.transform(X) @ W + b).argmax(axis=1)]
