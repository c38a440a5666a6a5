"""Rectangles at any angle, and the pixels inside them."""

from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from lbptop._checks import Pixels


class Region(NamedTuple):
    """A position, size and angle. Points are x + iy, from the top left corner of the frame, y down."""

    centre: complex
    across: complex  # from the left edge to the right edge

    def part(self, inner: "Region") -> "Region":
        """Where ``inner`` lies, which is given from this region's centre, in units of its width."""
        return Region(self.centre + self.across * inner.centre, self.across * inner.across)


def cut(frame: Pixels, region: Region, shape: tuple[int, int]) -> Pixels:
    """The region, upright, as (height, width) pixels. Past the frame, its edge repeats."""
    # Sampling at the frame's own resolution and then averaging avoids aliasing.
    factor = min(ceil(abs(region.across) / shape[1]), 16)
    height, width = shape[0] * factor, shape[1] * factor
    step = region.across / width
    first = region.centre - step * complex(width - 1, height - 1) / 2 - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(frame, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return resize(np.asarray(fine, np.uint8), shape)


def resize(frame: Pixels, shape: tuple[int, ...]) -> Pixels:
    """A new frame of ``shape``: area means if it shrinks both ways, bilinear otherwise."""
    shrinks = shape[0] <= frame.shape[0] and shape[1] <= frame.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR_EXACT
    return np.asarray(cv2.resize(frame, shape[::-1], interpolation=method), np.uint8)


def blend_fields(frame: Pixels) -> Pixels:
    """Weigh each row 1:2:1 with its neighbours, which cancels the comb of interlacing."""
    return np.asarray(cv2.GaussianBlur(frame, (1, 3), 0), np.uint8)
