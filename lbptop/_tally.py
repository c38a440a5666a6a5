"""The compiled loops that count codes into bins.

Each bit of 64 codes is put in one word, so that a bin's count is the number of ones in a logical function
of a few words. That vectorises, and takes the same time however often a code recurs.
"""

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from lbptop._checks import Pixels
from lbptop.compiling import cached

Integers = NDArray[np.int64]
BINS = 59
GROUP = 256  # codes that fill a vector of each bit; a block is padded to a multiple
BATCH = 288  # words of each bit at a time; a constant shows LLVM that the rows of ``edges`` do not overlap

_ones = intrinsic(lambda _, word: (word(word), lambda _, builder, __, values: builder.ctpop(*values)))


@njit
def _shuffle(w: tuple[int, ...], step: int, mask: int) -> tuple[int, ...]:
    """One of the three rounds that transpose eight words with the eight bits of their bytes."""

    def swap(a: int, b: int) -> tuple[int, int]:
        moved = (a >> step ^ b) & mask * 0x0101010101010101
        return a ^ moved << step, b ^ moved

    return swap(w[0], w[4]) + swap(w[1], w[5]) + swap(w[2], w[6]) + swap(w[3], w[7])


@cached(nogil=True)
def _count(w: Integers, counts: NDArray[np.uint32]) -> None:
    """Add the codes in (8, at most BATCH) words to their bins, which are scikit-image's ``nri_uniform``."""
    edges, runless, full, mixed = np.empty((16, BATCH), np.int64), 0, 0, 0
    for x in range(uint64(w.shape[1])):
        words = w[0, x], w[1, x], w[2, x], w[3, x], w[4, x], w[5, x], w[6, x], w[7, x]
        bits = _shuffle(_shuffle(_shuffle(words, 4, 0x0F), 2, 0x33), 1, 0x55)
        # A run starts at a one that follows a zero. A code is uniform unless that happens twice.
        once = twice = 0
        for k in range(8):
            start = bits[k] & ~bits[k - 1 & 7]
            once, twice = once | start, twice | once & start
        for k in range(8):
            edges[k, x], edges[8 + k, x] = bits[k] & ~bits[k - 1 & 7] & ~twice, bits[k] & ~bits[k + 1 & 7]
        runless, full, mixed = runless + _ones(~once), full + _ones(~once & bits[0]), mixed + _ones(twice)
    counts[0] += runless - full
    counts[BINS - 2] += full
    counts[BINS - 1] += mixed
    for run in range(56):
        first, last, found = -run % 8, (run // 8 - run) % 8, 0
        for x in range(uint64(w.shape[1])):
            found += _ones(edges[first, x] & edges[8 + last, x])
        counts[1 + run] += found


@cached(nogil=True)
def tally(codes: Pixels, times: Integers, rows: Integers, columns: Integers, counts: np.ndarray) -> None:
    """Add ``codes``, which 16 spare bytes must follow, to ``counts`` (segment, row, column, bin)."""
    block = np.empty(codes.size + GROUP, np.uint8)
    # These views have an item of 16 bytes at every byte. What one copy takes too much, the next overwrites.
    source = as_strided(codes.reshape(-1)[:0].view(np.complex128), codes.shape, codes.strides)
    target = as_strided(block[:0].view(np.complex128), block.shape, block.strides)
    for segment in range(len(times)):
        first, last = max(times[segment, 0], 0), min(times[segment, 1], len(codes))
        for i, j in np.ndindex(len(rows) if first < last else 0, len(columns)):
            size = 0
            for t in range(first, last):
                for x in range(columns[j, 0], columns[j, 1], 16):
                    step = min(columns[j, 1] - x, 16)
                    for y in range(uint64(rows[i, 0]), uint64(rows[i, 1])):
                        target[uint64(size)] = source[uint64(t), y, uint64(x)]
                        size += step
            block[size : size + GROUP] = 0
            counts[segment, i, j, 0] -= -size % GROUP
            words = block[: size + -size % GROUP].view(np.int64)
            for k in range(0, len(words), 8 * BATCH):
                _count(words[k : k + 8 * BATCH].reshape(8, -1), counts[segment, i, j])
