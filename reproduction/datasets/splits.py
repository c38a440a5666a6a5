"""A data set with its three splits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reproduction.files import digest


class Split(NamedTuple):
    """Inputs as float32 in [0, 1], one row a sample, and their classes counted from 0."""

    X: np.ndarray
    y: np.ndarray

    def take(self, rows: slice | np.ndarray) -> "Split":
        return Split(self.X[rows], self.y[rows])


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Split
    valid: Split
    test: Split

    def without_test_labels(self) -> dict[str, np.ndarray]:
        """All that a training task may see. Its predictions are scored afterwards, elsewhere."""
        return {
            "X": self.train.X,
            "y": self.train.y,
            "X_val": self.valid.X,
            "y_val": self.valid.y,
            "X_test": self.test.X,
        }

    def checksum(self) -> str:
        """The SHA-256 of the loaded arrays."""
        return digest(*self.train, *self.valid, *self.test)
