"""Where the eight neighbours of a voxel lie, and the integer weights that blend the diagonal ones exactly."""

from functools import lru_cache
from math import floor, gcd, isqrt, sqrt
from typing import NamedTuple

import numpy as np

MAX_RADIUS = 32


class Plane(NamedTuple):
    number: int  # among XY, XT and YT
    border: tuple[int, int]  # the x and y radii
    straight: tuple[int, int]  # rows and columns to the straight neighbours
    diagonal: tuple[int, int]  # rows and columns to the nearest pixel of a diagonal neighbour's square
    weights: tuple  # of the three terms of a blend, in fixed point; the second is None where it would be 0
    roots: tuple  # likewise of k; see ``_plane``
    rest: np.signedinteger  # the part of k's factor that lies past the last place of that fixed point


@lru_cache(maxsize=32)
def planes(rx: int, ry: int, rt: int, sampling: str) -> list[Plane]:
    return [_plane(k, (rx, ry), radii, sampling) for k, radii in enumerate([(ry, rx), (rt, rx), (rt, ry)])]


def _side(radius: int, sampling: str) -> tuple[int, int, int]:
    """The pixel before radius / √2, and a and b for which its weight less that of the next is a - b√2."""
    if sampling == "nearest":
        return round(radius / sqrt(2)) - 1, -1, 0
    return floor(radius / sqrt(2)), 2 * floor(radius / sqrt(2)) + 1, radius


def _plane(number: int, border: tuple[int, int], radii: tuple[int, int], sampling: str) -> Plane:
    """A plane whose blends are exact once rounded down.

    With U = a - b√2 and V = c - d√2, four times the blend at p of the square p q / r s is
    p + q + r + s + (U + V)(p - s) + (U - V)(q - r) + UV(p - q - r + s). So twice the blend is a whole number
    plus k unit / √2, for a whole k, and only that product has to be rounded down exactly. A factor with
    55 binary places does so up to MAX_RADIUS. One with 23 fits 16-bit lanes, and is tried on every k.
    """
    (i, a, b), (j, c, d) = (_side(radius, sampling) for radius in radii)
    wholes, roots = np.array([(a + c, a - c, a * c + 2 * b * d), (-b - d, d - b, -a * d - b * c)])
    unit = gcd(*roots) or 1
    most = min(-510 * roots[2] // unit, 2**15)
    k = np.arange(-most, most + 1)
    narrow = most < 2**15 and (k * isqrt(unit**2 << 45) >> 23 == np.floor(k * unit / sqrt(2))).all()
    bits, signed = (16, np.int16) if narrow else (32, np.int32)
    high, low = divmod(isqrt(unit**2 << 4 * bits - 19) + 2 ** (bits - 1), 2**bits)
    both = np.array([(wholes << bits - 10) + high * (roots // unit), roots // unit]).astype(f"uint{bits}")
    weights, counts = ((along, None if b == d else across, twist) for along, across, twist in both)
    return Plane(number, border, radii, (i, j), weights, counts, signed(low - 2 ** (bits - 1)))
