"""Rows of data as float32, a few at a time, whether they are dense, sparse or memory-mapped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

#: The most numbers that one block of rows holds.
BLOCK_VALUES = 2**21
#: Codes are kept in memory up to this many numbers (1 GiB).
KEPT_VALUES = 2**28


def sigmoid(a: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """NumPy's ``exp`` takes many numbers at a time. SciPy's and PyTensor's sigmoids take one."""
    out = np.negative(a, out=out)
    with np.errstate(over="ignore"):
        np.exp(out, out=out)
    out += 1
    return np.reciprocal(out, out=out)


def sigmoid_layer(x: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """s(xW + b) for a trained layer. It needs no compiler, so a fitted model runs anywhere."""
    a = x @ W
    a += b
    return sigmoid(a, out=a)


@dataclass(frozen=True)
class Rows:
    """``X`` as seen through trained ``layers``, each a pair (W, b)."""

    X: Any
    layers: Sequence[tuple[np.ndarray, np.ndarray]] = ()

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.layers[-1][0].shape[1] if self.layers else self.X.shape[1]

    def __getitem__(self, index: slice | np.ndarray) -> np.ndarray:
        x = self.X[index]
        x = np.ascontiguousarray(x.toarray() if sparse.issparse(x) else x, dtype=np.float32)
        for W, b in self.layers:
            x = sigmoid_layer(x, W, b)
        return x

    def blocks(self) -> Iterator[slice]:
        """Slices that cover the rows, each small enough to encode at once."""
        widest = max([self.X.shape[1], *(len(b) for _, b in self.layers)])
        size = max(1, BLOCK_VALUES // widest)
        return (slice(start, start + size) for start in range(0, len(self), size))

    def dense(self) -> np.ndarray:
        """All the rows as one array."""
        result = np.empty(self.shape, dtype=np.float32)
        for block in self.blocks():
            result[block] = self[block]
        return result

    def through(self, W: np.ndarray, b: np.ndarray) -> "Rows":
        """The codes of one more layer: stored if they are few enough, and otherwise computed when read."""
        codes = Rows(self.X, [*self.layers, (W, b)])
        return Rows(codes.dense()) if len(self) * W.shape[1] <= KEPT_VALUES else codes
