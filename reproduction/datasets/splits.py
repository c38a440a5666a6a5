"""A data set with its three splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reproduction.files import digest


class Split(NamedTuple):
    """Inputs as float32 in [0, 1], one row a sample, and their classes counted from 0."""

    X: np.ndarray
    y: np.ndarray

    def take(self, rows: slice | np.ndarray) -> "Split":
        return Split(self.X[rows], self.y[rows])

    def cut(self, place: int) -> tuple["Split", "Split"]:
        return self.take(slice(place)), self.take(slice(place, None))


def no_rows() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True)
class Data:
    """All that a training task may see, which is no test label. What is not given is empty."""

    X: np.ndarray
    y: np.ndarray = field(default_factory=no_rows)
    X_val: np.ndarray = field(default_factory=no_rows)
    y_val: np.ndarray = field(default_factory=no_rows)
    X_test: np.ndarray = field(default_factory=no_rows)
    #: What stands in for ``y`` and ``y_val`` in a search without labels.
    clusters: Sequence[np.ndarray] = ()


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Split
    valid: Split
    test: Split

    def without_test(self, rows: int | None = None) -> Data:
        """The first training ``rows``, and the validation rows."""
        return Data(*self.train.take(slice(rows)), *self.valid)

    def without_test_labels(self, rows: int | None = None) -> Data:
        """The same with the test inputs. Predictions for them are scored afterwards, elsewhere."""
        return Data(*self.train.take(slice(rows)), *self.valid, self.test.X)

    def checksum(self) -> str:
        """The SHA-256 of the loaded arrays."""
        return digest(*self.train, *self.valid, *self.test)
