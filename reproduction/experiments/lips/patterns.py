"""Sequential Pattern Boosting, in our reading of Ong and Bowden 2011.

A feature says that one place of a frame is brighter than another. A pattern is a list of sets of features,
and a clip has it if the sets hold in some frames, in that order and with any gaps. AdaBoost combines
patterns for each pair of classes. Weights are whole numbers, so that no sum is rounded.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import cv2
import numpy as np
from numba import njit

from lbptop.compiling import cached
from reproduction.experiments.lips.protocol import Fold, Method, OneTask, Outcome

#: A clip's frames are the bits of a number. The places are the boxes of a grid.
FRAMES, GRID = 32, (12, 16)
#: The sum of the clips' weights, and how many comparisons are drawn for each one that is kept.
TOTAL, DRAWN = 2**24, 4


@dataclass(frozen=True, kw_only=True)
class Options:
    """A pattern has up to ``items`` features. The search keeps up to ``width`` patterns of each size.

    Each round searches the next ``offered`` of the ``comparisons``. Among all, some pattern fits a few clips
    by chance, and boosting would take it again and again.
    """

    comparisons: int = 1024
    offered: int = 64
    items: int = 4
    width: int = 8
    rounds: int = 200


def box_means(clip: np.ndarray) -> np.ndarray:
    """``FRAMES`` frames, evenly spaced ones of a longer clip. A shorter one ends in NaN."""
    means = np.full((FRAMES, *GRID), np.nan, np.float32)
    for at, t in enumerate(np.arange(count := min(len(clip), FRAMES)) * len(clip) // count):
        means[at] = cv2.resize(clip[t], GRID[::-1], interpolation=cv2.INTER_AREA)
    return means.ravel()


def feature_bits(X: np.ndarray, known: np.ndarray, comparisons: int) -> np.ndarray:
    """(clips, features) uint32, whose bit t says that the feature holds in frame t.

    Of random comparisons, those are kept that change within the most training clips. Each is two features.
    """
    first, second = np.random.RandomState(0).randint(np.prod(GRID), size=(2, DRAWN * comparisons))
    bits = np.empty((2, len(X), len(first)), np.uint32)
    for row, clip in enumerate(X.reshape(len(X), FRAMES, -1).transpose(0, 2, 1)):
        differences = clip[first] - clip[second]
        for way, holds in enumerate((differences > 0, differences <= 0)):
            bits[way, row] = np.packbits(np.ascontiguousarray(holds), axis=1, bitorder="little").view("<u4")[
                :, 0
            ]
    kept = np.argsort(-(bits[:, known] != 0).all(axis=0).sum(axis=0), kind="stable")[:comparisons]
    return bits[:, :, kept].transpose(1, 2, 0).reshape(len(X), -1)


@njit(inline="always")
def _later(frames: np.uint32) -> np.uint32:
    """The frames after the first of these."""
    return np.uint32(~(frames ^ (frames - np.uint32(1))))


@cached()
def ends(bits: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """For each clip, the frames in which ``pattern`` can end; 0 if the clip lacks it.

    An item below the number of features joins the last set. That number more starts a new set.
    """
    frames, count = np.full(len(bits), 0xFFFFFFFF, np.uint32), bits.shape[1]
    for item in pattern:
        for clip in range(len(bits)):
            frames[clip] = (_later(frames[clip]) if item >= count else frames[clip]) & bits[
                clip, item % count
            ]
    return frames


@cached()
def _weigh(
    bits: np.ndarray, frames: np.ndarray, weights: np.ndarray, positive: np.ndarray, sums: np.ndarray
) -> None:
    """For each further item, the weight of the negative and of the positive clips that keep the pattern."""
    sums[:] = 0
    count = bits.shape[1]
    for clip in np.flatnonzero(frames):
        row, weight = bits[clip], weights[clip]
        for start, allowed in ((0, frames[clip]), (count, _later(frames[clip]))):
            out = sums[int(positive[clip]), start : start + count]
            for feature in range(count):
                out[feature] += weight if np.uint32(row[feature] & allowed) else np.int32(0)


@cached()
def best_pattern(
    bits: np.ndarray, weights: np.ndarray, positive: np.ndarray, items: int, width: int
) -> np.ndarray:
    """The pattern that errs on the least weight if it is taken to mean ``positive``; the first in a tie.

    A longer pattern is had by no more clips. So the positive weight that a pattern misses bounds the error of
    all that extend it, and a branch whose bound is no better than the best error is pruned. The result is
    exact unless over ``width`` branches of one size survive. Then those with the least error and bound go on.
    """
    count, wanted = bits.shape[1], (weights * positive).sum()
    sums, beam = np.empty((2, 2 * count), np.int32), np.empty((1, 0), np.int64)
    best, least = np.zeros(1, np.int64), weights.sum() + 1
    for size in range(items):
        costs, branches, filled = np.empty(width + 1, np.int64), np.empty((width + 1, size + 1), np.int64), 0
        for pattern in beam:
            _weigh(bits, ends(bits, pattern), weights, positive, sums)
            for item in range(2 * count if size else count):
                bound = wanted - sums[1, item]
                error = bound + sums[0, item]
                if error < least:
                    best = np.append(pattern, item)
                least = min(least, error)
                if bound < least and (filled < width or error + bound < costs[width - 1]):
                    at = filled
                    while at and costs[at - 1] > error + bound:
                        costs[at], branches[at] = costs[at - 1], branches[at - 1]
                        at -= 1
                    costs[at], branches[at, :size], branches[at, size] = error + bound, pattern, item
                    filled = min(filled + 1, width)
        beam = branches[:filled].copy()
    return best


def boosted(known: np.ndarray, first: np.ndarray, new: np.ndarray, options: Options) -> np.ndarray:
    """From −1 to 1, how far the ``new`` clips look like the ``first`` ones. The two classes take turns."""
    shares, votes, said = np.where(first, 0.5 / first.sum(), 0.5 / (~first).sum()), np.zeros(len(new)), 1e-9
    for turn in range(options.rounds):
        positive, weights = first ^ bool(turn % 2), np.ceil(TOTAL * shares).astype(np.int32)
        start = 2 * (turn // 2 * options.offered % options.comparisons)
        bits, unseen = (
            np.ascontiguousarray(some[:, start : start + 2 * options.offered]) for some in (known, new)
        )
        pattern = best_pattern(bits, weights, positive, options.items, options.width)
        wrong = (ends(bits, pattern) != 0) != positive
        # As if half a clip were wrong and half a clip right, so that a flawless pattern has a finite say.
        error = (weights[wrong].sum() / weights.sum() + 0.5 / len(bits)) / (1 + 1 / len(bits))
        if error < 0.5:
            odds = (1 - error) / error
            votes += np.log(odds) * np.where((ends(unseen, pattern) != 0) ^ bool(turn % 2), 1, -1)
            shares, said = weights * np.where(wrong, odds, 1), said + np.log(odds)
            shares = shares / shares.sum()
    return votes / said


def pattern_boosting(X: np.ndarray, fold: Fold, options: Options | None) -> Outcome:
    """One against one. The class with the most wins is taken, and in a tie that with the widest margins."""
    options, classes = options or Options(), np.unique(fold.y[fold.known])
    new = (bits := feature_bits(X, fold.known, options.comparisons))[~fold.known]
    margins = np.zeros((len(new), len(classes), len(classes)))
    for a, b in combinations(range(len(classes)), 2):
        rows = np.isin(fold.y, classes[[a, b]])
        margins[:, a, b] = boosted(bits[rows], fold.y[rows] == classes[a], new, options).round(9)
    margins -= margins.transpose(0, 2, 1)
    return Outcome(classes[((margins > 0).sum(axis=2) + margins.mean(axis=2) / 2).round(9).argmax(axis=1)])


def _seconds(clips: int, options: Options) -> float:
    return 6e-6 * clips * options.rounds * options.width


_few = partial(Options, comparisons=256, width=2)
_SIZES = {
    "smoke": _few(rounds=6),
    "quick": _few(rounds=30),
    "standard": Options(),
    "large": Options(width=64, rounds=1000),
}
BOOSTING = Method(
    "Sequential Pattern Boosting, our reading",
    "paper",
    OneTask(pattern_boosting, box_means, _SIZES, roots=False, seconds=_seconds),
    baseline="zhao",
    printed_row=2,
)
