"""Transported square-root vector fields (TSRVF), in our reading of Su et al. 2014.

A frame is a covariance matrix, so a clip is a path among such matrices, with the affine-invariant metric.
Its velocities are transported to the identity and divided by the root of their length. The distance between
two such fields stays the same if both are warped in time alike, so it can be minimised over warps.
"""

from fractions import Fraction
from itertools import pairwise, product
from math import gcd

import numpy as np

from lbptop.compiling import cached
from reproduction.experiments.lips.protocol import Fold, Method, OneTask, Outcome
from reproduction.search.ties import first_best

#: The steps of a field, and the numbers in each: those of a symmetric 7 × 7 matrix.
STEPS, SIDE = 24, 7
#: A warp is a broken line through the grid of steps. Its pieces go so many steps along the two clips.
SLOPES = np.array([(a, b) for a, b in product(range(1, 5), repeat=2) if gcd(a, b) == 1])
#: Keeps the covariance of a blank frame invertible.
FLOOR = 1e-3


def covariances(clip: np.ndarray) -> np.ndarray:
    """For each frame, that of x, y, the grey level, and the sizes of its first and second derivatives."""
    grey = clip.astype(float)
    (dy, dx), places = np.gradient(grey, axis=(1, 2)), np.indices(clip.shape)[:0:-1]
    sizes = np.abs([dx, dy, np.gradient(dx, axis=2), np.gradient(dy, axis=1)])
    values = np.stack([*places, grey, *sizes], axis=1).reshape(len(clip), SIDE, -1)
    values -= values.mean(axis=2, keepdims=True)
    return values @ values.transpose(0, 2, 1) / values.shape[2] + FLOOR * np.eye(SIDE)


def _of_eigenvalues(function: np.ufunc, matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return vectors * function(values)[:, None] @ vectors.transpose(0, 2, 1)


def field_of(path: np.ndarray) -> np.ndarray:
    """(``STEPS``, 28) from a path of matrices. The sum of its squares is the path's length."""
    times = np.linspace(0, len(path) - 1, STEPS + 1)
    path = np.tensordot(np.maximum(0, 1 - np.abs(times[:, None] - np.arange(len(path)))), path, 1)
    # The velocity from P to Q, transported along the geodesic to the identity, is log(P^-½ Q P^-½).
    whiten = np.linalg.inv(_of_eigenvalues(np.sqrt, path[:-1]))
    rows, columns = np.triu_indices(SIDE)
    velocities = _of_eigenvalues(np.log, whiten @ path[1:] @ whiten)[:, rows, columns]
    velocities *= np.where(rows == columns, 1, 2**0.5)
    return velocities / np.sqrt(np.linalg.norm(velocities, axis=1, keepdims=True) + 1e-9)


def field(clip: np.ndarray) -> np.ndarray:
    return field_of(covariances(clip)).ravel()


def _overlaps() -> np.ndarray:
    """For each slope and each two steps within its piece, their weight in the inner product of the fields."""
    weights = np.zeros((len(SLOPES), SLOPES.max(), SLOPES.max()))
    for at, (a, b) in enumerate(SLOPES.tolist()):
        for start, end in pairwise(sorted({Fraction(k, n) for n in (a, b) for k in range(n + 1)})):
            weights[at, int(start * a), int(start * b)] = float(end - start) * (a * b) ** 0.5
    return weights


@cached()
def _best_warps(products: np.ndarray, slopes: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """The highest inner product over warps, from ``products`` of steps: (one's, another's, clips)."""
    steps, _, clips = products.shape
    best, total = np.full((steps + 1, steps + 1, clips), -np.inf), np.empty(clips)
    best[0, 0] = 0
    for i in range(1, steps + 1):
        for j in range(1, steps + 1):
            for slope in range(len(slopes)):
                k, m = i - slopes[slope, 0], j - slopes[slope, 1]
                if k < 0 or m < 0 or best[k, m, 0] == -np.inf:
                    continue
                for clip in range(clips):
                    total[clip] = best[k, m, clip]
                for a in range(k, i):
                    for b in range(m, j):
                        weight = overlaps[slope, a - k, b - m]
                        if weight:
                            for clip in range(clips):
                                total[clip] += weight * products[a, b, clip]
                for clip in range(clips):
                    best[i, j, clip] = max(best[i, j, clip], total[clip])
    return best[steps, steps]


def distances(new: np.ndarray, known: np.ndarray, aligned: bool) -> np.ndarray:
    """(new, known) between fields, each of shape (clips, ``STEPS``, 28)."""
    if aligned:
        columns, overlaps = np.ascontiguousarray(known.transpose(1, 2, 0)), _overlaps()
        products = (np.ascontiguousarray((one @ columns).swapaxes(0, 1)) for one in new)
        inner = np.array([_best_warps(some, SLOPES, overlaps) for some in products])
    else:
        inner = np.tensordot(new, known, ((1, 2), (1, 2)))
    lengths = np.square(new).sum(axis=(1, 2))[:, None] + np.square(known).sum(axis=(1, 2))
    return np.sqrt(np.maximum(lengths - 2 * inner, 0))


def _nearest(X: np.ndarray, fold: Fold, aligned: bool) -> Outcome:
    fields, known = X.reshape(len(X), STEPS, -1).astype(float), fold.known
    nearest = [
        first_best(range(len(row)), row.__getitem__)
        for row in distances(fields[~known], fields[known], aligned).tolist()
    ]
    return Outcome(fold.y[known][nearest])


def nearest_aligned(X: np.ndarray, fold: Fold, options: None) -> Outcome:
    return _nearest(X, fold, True)


def nearest_unaligned(X: np.ndarray, fold: Fold, options: None) -> Outcome:
    return _nearest(X, fold, False)


TSRVF = Method(
    "TSRVF, our reading",
    "paper",
    OneTask(nearest_aligned, field, roots=False),
    baseline="unaligned",
    printed_row=3,
    printed_protocol="dependent",
)
UNALIGNED = Method(
    "TSRVF, not aligned",
    "paper",
    OneTask(nearest_unaligned, field, roots=False),
    printed_protocol="dependent",
)
