"""The compiled loops.

A frame is handled as one flat run of pixels, so a neighbour is the same run at another offset, and each
comparison is a long loop with no branch, which LLVM vectorises. The codes that this gives in the left
and right borders are meaningless and never read.
"""

import numpy as np
from numba import njit
from numpy import int32, uint8
from numpy.typing import NDArray

from lbptop._neighbours import BIN_OF_CODE, BINS, Neighbourhood

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]


@njit(inline="always")
def _run(clip: Bytes, t: int, start: int, step: Indices) -> Bytes:
    """The pixels from ``start`` of frame ``t`` onwards, moved by ``step``. The end frames repeat."""
    frame = clip[min(max(t + step[0], 0), len(clip) - 1)]
    return frame.reshape(-1)[start + step[1] * clip.shape[2] + step[2] :]


# These two allocate nothing. Counting references to their many views would cost time.
@njit(cache=True, nogil=True, _nrt=False)
def _compare_pixels(out: Bytes, first_bit: int, clip: Bytes, t: int, start: int, steps: Indices) -> None:
    """Set every other bit from ``first_bit``, for four neighbours that each lie on a pixel."""
    centre = clip[t].reshape(-1)[start:]
    a, b = _run(clip, t, start, steps[first_bit, 0]), _run(clip, t, start, steps[first_bit + 2, 0])
    c, d = _run(clip, t, start, steps[first_bit + 4, 0]), _run(clip, t, start, steps[first_bit + 6, 0])
    unit = uint8(1 << first_bit)
    for i in range(len(out)):
        own = centre[i]
        out[i] |= unit * uint8((a[i] >= own) | (b[i] >= own) << 2 | (c[i] >= own) << 4 | (d[i] >= own) << 6)


@njit(cache=True, nogil=True, _nrt=False)
def _compare_blends(out: Bytes, clip: Bytes, t: int, start: int, steps: Indices, weights: np.ndarray) -> None:
    """Set the odd bits, for the four diagonal neighbours. Being mirror images, they share their weights."""
    centre = clip[t].reshape(-1)[start:]
    w0, w1, w2, w3 = weights
    for bit in range(1, 8, 2):
        p, q = _run(clip, t, start, steps[bit, 0]), _run(clip, t, start, steps[bit, 1])
        r, s = _run(clip, t, start, steps[bit, 2]), _run(clip, t, start, steps[bit, 3])
        # Numba widens to 64 bits; the casts let LLVM stay in 32, with twice the lanes.
        for i in range(len(out)):
            blend = int32(w0 * p[i] + w1 * q[i] + w2 * r[i] + w3 * s[i])
            out[i] |= uint8(1 << bit) * (blend >= int32((w0 + w1 + w2 + w3) * centre[i]))


@njit(cache=True, nogil=True)
def _frame_codes(clip: Bytes, t: int, around: Neighbourhood, out: Bytes) -> None:
    """Fill ``out`` (plane, height - 2 ry, width); column 0 belongs to pixel ``rx``."""
    rx, ry, steps, weights = around
    start = ry * clip.shape[2] + rx
    for plane in range(3):
        run = out[plane].reshape(-1)[: out[plane].size - 2 * rx]
        run[:] = 0
        _compare_pixels(run, 0, clip, t, start, steps[plane])
        if weights[plane, 1] == 0:
            _compare_pixels(run, 1, clip, t, start, steps[plane])
        else:
            _compare_blends(run, clip, t, start, steps[plane], weights[plane])


@njit(cache=True, nogil=True)
def clip_codes(clip: Bytes, around: Neighbourhood) -> Bytes:
    """Codes as (frame, plane, height - 2 ry, width), of which the last ``2 rx`` columns are padding."""
    out = np.zeros((len(clip), 3, clip.shape[1] - 2 * around.ry, clip.shape[2]), uint8)
    for t in range(len(clip)):
        _frame_codes(clip, t, around, out[t])
    return out


@njit(cache=True, nogil=True)
def _tally(codes: Bytes, rows: Indices, columns: Indices, counts: NDArray[np.uint32]) -> None:
    """Add one block of a frame's codes to ``counts`` (plane, code)."""
    # Unsigned indices spare Numba's test for negative ones. Taking the planes in turn keeps a run of
    # equal codes from waiting on one counter.
    for y in range(np.uint64(rows[0]), np.uint64(rows[1])):
        for x in range(np.uint64(columns[0]), np.uint64(columns[1])):
            xy, xt, yt = codes[0, y, x], codes[1, y, x], codes[2, y, x]
            counts[0, xy] += 1
            counts[1, xt] += 1
            counts[2, yt] += 1


@njit(cache=True, nogil=True)
def clip_histograms(
    clip: Bytes, around: Neighbourhood, times: Indices, rows: Indices, columns: Indices
) -> NDArray[np.float32]:
    """Histograms as (segment, row, column, plane, bin), for spans given as rows of (start, stop)."""
    out = np.empty((len(times), len(rows), len(columns), 3, BINS), np.float32)
    codes = np.empty((3, clip.shape[1] - 2 * around.ry, clip.shape[2]), uint8)
    counts = np.empty((len(rows), len(columns), 3, 256), np.uint32)
    binned = np.empty(BINS, np.int64)
    for segment in range(len(times)):
        counts[:] = 0
        for t in range(times[segment, 0], times[segment, 1]):
            _frame_codes(clip, t, around, codes)
            for i, j in np.ndindex(counts.shape[:2]):
                _tally(codes, rows[i], columns[j], counts[i, j])
        for i, j, plane in np.ndindex(counts.shape[:3]):
            binned[:] = 0
            for code in range(256):
                binned[BIN_OF_CODE[code]] += counts[i, j, plane, code]
            out[segment, i, j, plane] = binned / binned.sum()
    return out
