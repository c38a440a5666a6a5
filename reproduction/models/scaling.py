"""Raw columns to [0, 1], whatever their units, skew or outliers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reproduction.models.rows import BLOCK_VALUES

SEGMENTS = 8
#: In :attr:`Scaling.spans`, no segment counts as longer than so many of the column's median one.
LONGEST = 6
#: So many numbers stay in the processor's cache during all the passes over them.
CACHED_VALUES = 2**15


@dataclass(frozen=True)
class Scaling:
    """A broken line for each column, which spreads its distinct values evenly over [0, 1].

    Evenly spaced values, such as 0 and 1 or grey levels, are thus scaled linearly. ``knots`` is
    (``SEGMENTS`` + 1, columns), and ``medians`` stand in for NaN. A column of one value and NaN is
    ``ticked``: the two become 1 and 0, in some order.
    """

    knots: np.ndarray
    medians: np.ndarray

    @classmethod
    def of(cls, X: Any) -> "Scaling":
        X = X.tocsc() if sparse.issparse(X) else X
        knots, medians = np.zeros((SEGMENTS + 1, X.shape[1])), np.zeros(X.shape[1])
        width = max(1, BLOCK_VALUES // X.shape[0])
        for start in range(0, X.shape[1], width):
            block = X[:, start : start + width]
            for at, column in enumerate((block.toarray() if sparse.issparse(block) else block).T, start):
                if len(values := np.sort(column[~np.isnan(column)]).astype(float)):
                    distinct = np.unique(values)
                    ranks = np.linspace(0, len(distinct) - 1, SEGMENTS + 1)
                    knots[:, at] = np.interp(ranks, np.arange(len(distinct)), distinct)
                    medians[at] = (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
                    if len(distinct) == 1 and len(values) < len(column):
                        tick, other = distinct[0], float(distinct[0] == 0)
                        knots[:, at] = np.linspace(min(tick, other), max(tick, other), SEGMENTS + 1)
                        medians[at] = 2 * other - tick
        return cls(knots, medians)

    @property
    def ticked(self) -> np.ndarray:
        """What stands in for their NaN lies beyond their knots."""
        return (self.medians < self.knots[0]) | (self.medians > self.knots[-1])

    @property
    def spans(self) -> np.ndarray:
        """(columns, ``SEGMENTS``): each segment's share of the column's range, with long tails cut short."""
        lengths = np.maximum(np.diff(self.knots, axis=0).T, 1e-300)
        lengths = np.minimum(lengths, LONGEST * np.median(lengths, axis=1, keepdims=True))
        return (lengths / lengths.sum(axis=1, keepdims=True)).astype(np.float32)

    def __call__(self, X: Any) -> np.ndarray:
        """Dense float32. Values beyond those seen in fitting become 0 or 1."""
        scaled, lengths = np.empty(X.shape, np.float32), np.diff(self.knots, axis=0)
        slopes = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-300)
        rows = max(1, CACHED_VALUES // X.shape[1])
        for block in (slice(start, start + rows) for start in range(0, X.shape[0], rows)):
            x = X[block].toarray() if sparse.issparse(X) else X[block]
            x = np.where(np.isnan(x), self.medians, x)
            total, piece = np.zeros_like(x), np.empty_like(x)
            for low, high, slope in zip(self.knots[:-1], self.knots[1:], slopes, strict=True):
                np.minimum(np.maximum(x, low, out=piece), high, out=piece)
                piece -= low
                piece *= slope
                total += piece
            scaled[block] = total / SEGMENTS
        return scaled
