"""The compiled loops.

A frame is handled as one flat run of pixels, so a neighbour is the same run at another offset, and each
comparison is a long loop with no branch, which LLVM vectorises. The codes that this gives in the left
and right borders are meaningless and never read.
"""

import numpy as np
from numba import njit
from numpy import int32, uint8
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]
Weights = NDArray[np.int32]
Corners = tuple[Bytes, Bytes, Bytes, Bytes]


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


@njit(inline="always")
def _corner_runs(clip: Bytes, t: int, start: int, steps: Indices) -> Corners:
    return (
        _run(clip, t, start, steps[0]),
        _run(clip, t, start, steps[1]),
        _run(clip, t, start, steps[2]),
        _run(clip, t, start, steps[3]),
    )


@njit(cache=True, nogil=True, _nrt=False)
def _compare_blends(out: Bytes, clip: Bytes, t: int, start: int, steps: Indices, weights: Weights) -> None:
    """Set the odd bits, for the four diagonal neighbours. Being mirror images, they share their weights."""
    centre = clip[t].reshape(-1)[start:]
    a0, a1, a2, a3 = _corner_runs(clip, t, start, steps[1])
    b0, b1, b2, b3 = _corner_runs(clip, t, start, steps[3])
    c0, c1, c2, c3 = _corner_runs(clip, t, start, steps[5])
    d0, d1, d2, d3 = _corner_runs(clip, t, start, steps[7])
    w0, w1, w2, w3 = weights[0], weights[1], weights[2], weights[3]
    # Numba widens to 64 bits; the casts let LLVM stay in 32, with twice the lanes. Equal radii save a
    # quarter of the multiplications.
    if w1 == w2:
        for j in range(np.uint64(len(out))):
            own = int32((w0 + w1 + w2 + w3) * centre[j])
            a = int32(w0 * a0[j] + w1 * (a1[j] + a2[j]) + w3 * a3[j])
            b = int32(w0 * b0[j] + w1 * (b1[j] + b2[j]) + w3 * b3[j])
            c = int32(w0 * c0[j] + w1 * (c1[j] + c2[j]) + w3 * c3[j])
            d = int32(w0 * d0[j] + w1 * (d1[j] + d2[j]) + w3 * d3[j])
            out[j] |= (a >= own) << 1 | (b >= own) << 3 | (c >= own) << 5 | (d >= own) << 7
        return
    for i in range(np.uint64(len(out))):
        own = int32((w0 + w1 + w2 + w3) * centre[i])
        a = int32(w0 * a0[i] + w1 * a1[i] + w2 * a2[i] + w3 * a3[i])
        b = int32(w0 * b0[i] + w1 * b1[i] + w2 * b2[i] + w3 * b3[i])
        c = int32(w0 * c0[i] + w1 * c1[i] + w2 * c2[i] + w3 * c3[i])
        d = int32(w0 * d0[i] + w1 * d1[i] + w2 * d2[i] + w3 * d3[i])
        out[i] |= (a >= own) << 1 | (b >= own) << 3 | (c >= own) << 5 | (d >= own) << 7


@njit(cache=True, nogil=True)
def _frame_codes(clip: Bytes, t: int, ry: int, rx: int, steps: Indices, weights: Weights, out: Bytes) -> None:
    """Fill ``out`` (plane, height - 2 ry, width); column 0 belongs to pixel ``rx``."""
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
def clip_codes(clip: Bytes, ry: int, rx: int, steps: Indices, weights: Weights) -> Bytes:
    """Codes as (frame, plane, height - 2 ry, width), of which the last ``2 rx`` columns are padding."""
    frames, height, width = clip.shape
    out = np.zeros((frames, 3, height - 2 * ry, width), uint8)
    for t in range(frames):
        _frame_codes(clip, t, ry, rx, steps, weights, out[t])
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
    clip: Bytes,
    ry: int,
    rx: int,
    steps: Indices,
    weights: Weights,
    times: Indices,
    rows: Indices,
    columns: Indices,
    bin_of_code: Bytes,
) -> NDArray[np.float32]:
    """Histograms as (segment, row, column, plane, bin), for spans given as rows of (start, stop)."""
    bins = bin_of_code.max() + 1
    out = np.empty((len(times), len(rows), len(columns), 3, bins), np.float32)
    codes = np.empty((3, clip.shape[1] - 2 * ry, clip.shape[2]), uint8)
    counts = np.empty((len(rows), len(columns), 3, 256), np.uint32)
    binned = np.empty(bins, np.int64)
    for segment in range(len(times)):
        counts[:] = 0
        for t in range(times[segment, 0], times[segment, 1]):
            _frame_codes(clip, t, ry, rx, steps, weights, codes)
            for i in range(len(rows)):
                for j in range(len(columns)):
                    _tally(codes, rows[i], columns[j], counts[i, j])
        for i, j, plane in np.ndindex(counts.shape[:3]):
            binned[:] = 0
            for code in range(256):
                binned[bin_of_code[code]] += counts[i, j, plane, code]
            total = binned.sum()
            for k in range(bins):
                out[segment, i, j, plane, k] = binned[k] / total
    return out
