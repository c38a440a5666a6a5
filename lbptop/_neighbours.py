"""Where the eight neighbours of a voxel lie, their integer weights, and the bin of each code."""

from functools import lru_cache
from math import floor, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BINS = 59
MAX_RADIUS = 32

# A diagonal neighbour minus the centre is (A + B√2) / 2 for integers A and B. 2 * COS_45 / ONE is the
# convergent 3880899 / 2744210 of √2, and no fraction with a smaller denominator lies between the two.
# Up to MAX_RADIUS, |B| stays under that denominator, so the integer sum has exactly the sign of the
# real one, zero included. 255 * ONE fits in an int32.
ONE = 5_488_420
COS_45 = 3_880_899

# The (row, column) direction of bits 0 to 7: anticlockwise from the right, as in scikit-image.
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
# The axes of a clip that are the rows and the columns of XY, XT and YT.
PLANES = ((1, 2), (0, 2), (0, 1))


def _bin_of_code() -> NDArray[np.uint8]:
    """The bin of each code, numbered as scikit-image's ``nri_uniform``."""
    bins = np.full(256, BINS - 1, np.uint8)
    bins[0], bins[255] = 0, BINS - 2
    for ones in range(1, 8):
        run = 2**ones - 1
        for turn in range(8):
            bins[(run >> turn | run << (8 - turn)) & 255] = 1 + 8 * (ones - 1) + turn
    return bins


BIN_OF_CODE = _bin_of_code()


def _diagonal(rows: int, columns: int, sampling: str) -> list[tuple[int, int, int]]:
    """(row, column, weight) of the pixels that make up the point (rows, columns) / √2."""
    if sampling == "nearest":
        return [(round(rows * sqrt(0.5)), round(columns * sqrt(0.5)), ONE)]
    i, j = floor(rows * sqrt(0.5)), floor(columns * sqrt(0.5))
    down, across = rows * COS_45 - i * ONE, columns * COS_45 - j * ONE
    # The product of the two fractions, multiplied out so that cos² 45° is exactly one half.
    both = rows * columns * ONE // 2 - (rows * j + columns * i) * COS_45 + i * j * ONE
    return [
        (i, j, ONE - down - across + both),
        (i, j + 1, across - both),
        (i + 1, j, down - both),
        (i + 1, j + 1, both),
    ]


class Neighbourhood(NamedTuple):
    """What the compiled loops need to know of a radius and a sampling."""

    rx: int
    ry: int
    steps: NDArray[np.int64]  # (plane, bit, corner, axis)
    weights: NDArray[np.int32]  # (plane, corner), of the diagonals


@lru_cache(maxsize=32)
def neighbourhood(rx: int, ry: int, rt: int, sampling: str) -> Neighbourhood:
    steps = np.zeros((3, 8, 4, 3), np.int64)
    weights = np.zeros((3, 4), np.int32)
    for plane, axes in enumerate(PLANES):
        rows, columns = ((rt, ry, rx)[axis] for axis in axes)
        for bit in range(0, 8, 2):
            steps[plane, bit, 0, axes] = np.multiply(DIRECTIONS[bit], (rows, columns))
        for corner, (row, column, weight) in enumerate(_diagonal(rows, columns, sampling)):
            weights[plane, corner] = weight
            for bit in range(1, 8, 2):
                steps[plane, bit, corner, axes] = np.multiply(DIRECTIONS[bit], (row, column))
    return Neighbourhood(rx, ry, steps, weights)
