"""A trained network. It is plain NumPy, so using it needs no backend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from reproduction.models.rows import Rows, sigmoid_layer
from reproduction.models.scaling import Scaling

#: A code this close to 0 or 1 passes next to no gradient.
SATURATED = 0.01
#: Rounding moves a logit by far less than this.
NEAR_TIE = 0.01


@dataclass(frozen=True)
class Network:
    """``layers`` are pairs of W and b. If there are ``classes``, the last one gives their logits.

    With a ``scaling``, ``transform``, ``probabilities`` and ``predict`` take raw rows, and with a ``coding``
    a user's table too. The other methods take scaled rows.
    """

    scaling: Scaling | None
    layers: list[tuple[np.ndarray, np.ndarray]]
    classes: np.ndarray | None = None
    coding: Callable[[Any], Any] | None = None

    @classmethod
    def of(cls, weights: Sequence[np.ndarray], biases: Sequence[np.ndarray], classes: Any = None) -> Self:
        return cls(None, list(zip(weights, biases, strict=True)), classes)

    @property
    def target(self) -> str:
        """What it predicts: "classes", "quantity" or "none"."""
        return "none" if self.classes is None else "classes"

    def _matrix(self, X: Any) -> Any:
        X = self.coding(X) if self.coding else X
        X = X if hasattr(X, "dtype") else np.asarray(X, float)
        if self.scaling and X.shape[1:] != self.scaling.medians.shape:
            raise ValueError(
                f"X has the shape {X.shape}, but this network takes {len(self.scaling.medians)} columns."
            )
        return X

    @property
    def hidden(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self.layers if self.target == "none" else self.layers[:-1]

    @property
    def width(self) -> int:
        return len(self.hidden[-1][1])

    def codes(self, X: Any) -> np.ndarray:
        """The last hidden layer, computed in float32 as in training."""
        return Rows(X, self.hidden).dense()

    def logits(self, X: Any) -> np.ndarray:
        codes, (W, b) = Rows(X, self.hidden), self.layers[-1]
        logits = np.empty((len(codes), len(b)), np.float32)
        for block in codes.blocks():
            logits[block] = codes[block] @ W + b
        return logits

    def saturation(self, X: np.ndarray) -> float:
        """The percentage of saturated codes, in the layer that has the most.

        The mDAE's penalty is a slope, and a saturated unit has none. So a high rate can throw a layer into
        saturation, where its objective stays finite and fine-tuning can hardly move it.
        """
        codes = (Rows(X, self.hidden[: depth + 1]).dense() for depth in range(len(self.hidden)))
        return max(100 * float(np.mean(np.minimum(h, 1 - h) < SATURATED)) for h in codes)

    def transform(self, X: Any) -> np.ndarray:
        """The last hidden layer, as float32 of shape (rows, ``width``)."""
        X = self._matrix(X)
        features = np.empty((X.shape[0], self.width), np.float32)
        for block in Rows(X, self.hidden).blocks():
            # In float32, a row's rounding would depend on its place among the others.
            codes = (self.scaling(X[block]) if self.scaling else X[block]).astype(float)
            for W, b in self.hidden:
                codes = sigmoid_layer(codes, W, b)
            features[block] = codes
        return features

    def probabilities(self, X: Any) -> np.ndarray:
        W, b = self.layers[-1]
        return softmax(self.transform(X).astype(float) @ W + b, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        if self.classes is None:
            raise ValueError("This network was fitted without labels.")
        X = self._matrix(X)
        logits, (W, b) = self.logits(self.scaling(X) if self.scaling else X), self.layers[-1]
        # Float32 is twice as fast, and decides all but near ties as ``transform`` would.
        if len(
            close := np.flatnonzero((logits > logits.max(axis=1, keepdims=True) - NEAR_TIE).sum(axis=1) > 1)
        ):
            logits[close] = self.transform(X[close]) @ W + b
        return self.classes[logits.argmax(axis=1)]
