"""The compiled loops that give the codes of one plane.

A frame is handled as one flat run of pixels, so a neighbour is the same run at another offset, and each
step is a long loop with no branch, which LLVM vectorises. The codes that this gives in the left and right
borders are meaningless and never counted. A blend is at least the centre just if its whole part is, so
blends are kept as bytes, and the four that share a square of pixels are made together.
"""

import numpy as np
from numba import njit
from numpy import add, multiply, subtract

from lbptop._checks import Pixels
from lbptop._neighbours import Plane
from lbptop.compiling import cached

Runs = tuple[Pixels, Pixels, Pixels, Pixels]


# Numba's operators widen to 64 bits. NumPy's functions wrap round in the weights' type, with more lanes.
@njit
def _mirrored(falling: int, rising: int, twist: int, along: int, across: int | None, both: int) -> tuple:
    """The weighted sum of p - s, q - r and p - q - r + s, and its mirror images at q, r and s."""
    ps, qr = multiply(along, falling), multiply(along, rising)
    if across is not None:
        ps, qr = add(ps, multiply(across, rising)), add(qr, multiply(across, falling))
    up, down = multiply(both, twist), np.negative(multiply(both, twist))
    return add(up, ps), add(down, qr), subtract(down, qr), subtract(up, ps)


# These loops allocate nothing. Counting references to their many views would cost time.
@cached(nogil=True, _nrt=False)
def _blend(out: Pixels, square: Runs, weights: tuple, roots: tuple, rest: np.signedinteger) -> None:
    """Fill ``out`` (corner, pixel) with the blends at the corners of the squares p q / r s, rounded down."""
    lane, signed, bits = type(weights[0]), type(rest), np.iinfo(type(rest)).bits
    for x in range(len(square[0])):
        p, q, r, s = lane(square[0][x]), lane(square[1][x]), lane(square[2][x]), lane(square[3][x])
        terms = subtract(p, s), subtract(q, r), subtract(add(p, s), add(q, r))
        mean = lane(add(add(p, s), add(q, r)) << bits - 10)
        coarse, k = _mirrored(*terms, *weights), _mirrored(*terms, *roots)
        for corner in range(4):
            blend = add(add(mean, coarse[corner]), lane(signed(k[corner]) * rest >> bits))
            out[corner, x] = blend >> bits - 8


@cached(nogil=True, _nrt=False)
def _compare(out: Pixels, centre: Pixels, straight: Runs, diagonal: Runs) -> None:
    for x in range(len(out)):
        code = 0
        for k in range(4):
            code |= (straight[k][x] >= centre[x]) << 2 * k | (diagonal[k][x] >= centre[x]) << 2 * k + 1
        out[x] = code


@cached(nogil=True, _nrt=False)
def _fill(out: Pixels, clip: Pixels, first: int, plane: Plane, ring: Pixels) -> None:
    """``ring`` keeps a frame's blends from their use as later neighbours to their use as earlier ones."""
    number, (rx, ry), (m, n), (i, j), weights, roots, rest = plane
    width = clip.shape[2]
    # The next row of the plane is so many frames later and pixels down; the next column, so many pixels.
    later, down, right = ((0, width, 1), (1, 0, 1), (1, 0, width))[number]
    lag, below, beside = (2 * i + 1) * later, (2 * i + 1) * down, (2 * j + 1) * right
    size, corner = out[0].size - 2 * rx, -(i + 1) * down - (j + 1) * right

    def run(t: int, offset: int) -> Pixels:
        return clip[min(max(t, 0), len(clip) - 1)].reshape(-1)[ry * width + rx + offset :]

    for t in range(first - lag, first + len(out)):
        new, old = ring[t % (lag + 1)], ring[(t - lag) % (lag + 1)]
        p, r = run(t + i * later, corner), run(t + (i + 1) * later, corner + down)
        _blend(new, (p[: size + below + beside], p[right:], r, r[right:]), weights, roots, rest)
        if t >= first:
            before, after = run(t - m * later, -m * down), run(t + m * later, m * down)
            straight = run(t, n * right), before, run(t, -n * right), after
            diagonal = old[2][beside:], old[3], new[1][below:], new[0][below + beside :]
            _compare(out[t - first].reshape(-1)[:size], run(t, 0), straight, diagonal)


def plane_codes(clip: Pixels, first: int, count: int, plane: Plane) -> Pixels:
    """Codes as (frame, height - 2 ry, width). The last ``2 rx`` columns, and 16 bytes after, are padding."""
    frames, height, width = min(count, len(clip) - first), clip.shape[1] - 2 * plane.border[1], clip.shape[2]
    out = np.empty(frames * height * width + 16, np.uint8)[:-16].reshape(frames, height, width)
    _fill(out, clip, first, plane, np.empty((2 * plane.diagonal[0] + 2, 4, clip[0].size), np.uint8))
    return out
