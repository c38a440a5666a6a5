"""A cropped grey clip to codes, histograms and a descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lbptop._checks import MAX_FRAMES, ClipError, Pixels, as_pixels, one_of, whole, wholes, within_limits
from lbptop._kernel import plane_codes
from lbptop._neighbours import MAX_RADIUS, Plane, planes
from lbptop._tally import BINS, tally

CHUNK = 64  # frames whose codes are held at a time
MAX_BLOCKS = 256
MAX_OVERLAP = 0.9
MAX_VALUES = 2**28


def describe(
    clip: ArrayLike,
    radius: int | Sequence[int] = 3,
    blocks: Sequence[int] = (2, 5),
    segments: int = 1,
    *,
    overlap: float = 0.0,
    sampling: str = "bilinear",
    frames: int | None = None,
) -> NDArray[np.float32]:
    """The LBP-TOP descriptor of a clip: per-frame histograms, averaged over each segment of time.

    Parameters
    ----------
    clip : (frames, height, width) uint8
    radius : int, or (x, y, t)
        How far the eight neighbours lie from the centre.
    blocks : (rows, columns)
        The grid over the frame, once a border of ``radius`` is left out.
    segments : int
        Parts in time. 1 averages over the whole clip.
    overlap : float from 0 to 0.9
        The share of a block's height or width that it has in common with the next block.
    sampling : "bilinear" or "nearest"
    frames : int, optional
        First resample the clip to this many frames.

    Returns
    -------
    (segments * rows * columns * 3 * 59,) float32
        For each segment and block, the XY, XT and YT histograms. Each sums to 1.

    Examples
    --------
    >>> describe(np.zeros((20, 60, 80), np.uint8)).shape
    (1770,)
    """
    return Describing(radius, blocks, segments, overlap, sampling, frames).histograms(clip).reshape(-1)


def frame_histograms(
    clip: ArrayLike,
    radius: int | Sequence[int] = 3,
    blocks: Sequence[int] = (2, 5),
    *,
    overlap: float = 0.0,
    sampling: str = "bilinear",
) -> NDArray[np.float32]:
    """The histograms of every frame, as (frames, rows, columns, 3, 59). See ``describe``.

    >>> frame_histograms(np.zeros((20, 60, 80), np.uint8)).shape
    (20, 2, 5, 3, 59)
    """
    pixels = as_pixels(clip)
    return Describing(radius, blocks, len(pixels), overlap, sampling, None).histograms(pixels)


def codes(clip: ArrayLike, radius: int | Sequence[int] = 3, *, sampling: str = "bilinear") -> Pixels:
    """The 8-bit XY, XT and YT codes, as (3, frames, height - 2 y radius, width - 2 x radius).

    Bit 0 is the neighbour to the right, the others follow anticlockwise, and a bit is set where the
    neighbour is at least the centre.

    >>> codes(np.zeros((1, 3, 3), np.uint8), radius=1).ravel()
    array([255, 255, 255], dtype=uint8)
    """
    three = _planes(radius, sampling)
    pixels = _frozen(as_pixels(clip))
    _, width = _interior(pixels, *three[0].border)
    return np.stack([plane_codes(pixels, 0, len(pixels), plane)[..., :width] for plane in three])


@dataclass(frozen=True)
class Describing:
    """The settings of ``describe``."""

    radius: int | Sequence[int]
    blocks: Sequence[int]
    segments: int
    overlap: float
    sampling: str
    frames: int | None

    def shape(self) -> tuple[int, ...]:
        """(segments, rows, columns, planes, bins) of a descriptor. Refuses bad settings."""
        _planes(self.radius, self.sampling)
        blocks = wholes("blocks", self.blocks, ("rows", "columns"), MAX_BLOCKS)
        shape = whole("segments", self.segments, MAX_FRAMES), *blocks, 3, BINS
        if (length := prod(shape)) > MAX_VALUES:
            raise ValueError(f"These settings give {length:,} values a clip; the limit is {MAX_VALUES:,}.")
        if not isinstance(self.overlap, Real) or not 0 <= self.overlap <= MAX_OVERLAP:
            raise ValueError(f"overlap must be from 0 to {MAX_OVERLAP}, not {self.overlap!r}.")
        if self.frames is not None:
            whole("frames", self.frames, MAX_FRAMES)
        return shape

    def histograms(self, clip: ArrayLike) -> NDArray[np.float32]:
        """The descriptor of ``clip``, in that shape."""
        segments, rows, columns, _, _ = self.shape()
        pixels = as_pixels(clip)
        pixels = _frozen(pixels if self.frames is None else _resample(pixels, int(self.frames)))
        three = _planes(self.radius, self.sampling)
        height, width = _interior(pixels, *three[0].border, rows, columns)
        blocks = _spans(height, rows, self.overlap), _spans(width, columns, self.overlap)
        counts = np.zeros((segments, rows, columns, 3, BINS), np.uint32)
        for first, plane in product(range(0, len(pixels), CHUNK), three):
            times = _spans(len(pixels), segments, 0) - first
            tally(plane_codes(pixels, first, CHUNK, plane), times, *blocks, counts[..., plane.number, :])
        return np.divide(counts, counts.sum(axis=-1, keepdims=True), out=np.empty(counts.shape, np.float32))


def _planes(radius: int | Sequence[int], sampling: str) -> list[Plane]:
    one_of("sampling", sampling, ("bilinear", "nearest"))
    if np.ndim(radius) == 0:
        return planes(*[whole("radius", radius, MAX_RADIUS)] * 3, sampling)
    return planes(*wholes("radius", radius, ("x", "y", "t"), MAX_RADIUS), sampling)


def _interior(pixels: Pixels, rx: int, ry: int, rows: int = 1, columns: int = 1) -> tuple[int, int]:
    """The height and width that have codes, which must leave a pixel for every block."""
    _, height, width = pixels.shape
    if height < 2 * ry + rows or width < 2 * rx + columns:
        need = f"these settings need at least {2 * ry + rows} by {2 * rx + columns}"
        raise ClipError(f"frames {height} high and {width} wide are too small; {need}")
    return height - 2 * ry, width - 2 * rx


@lru_cache(maxsize=256)
def _spans(length: int, parts: int, overlap: float) -> NDArray[np.int64]:
    """(start, stop) of ``parts`` equal spans that cover ``length``. None is empty."""
    stride = 1000 - round(1000 * float(overlap))
    total = (parts - 1) * stride + 1000
    starts = [part * stride * length // total for part in range(parts)]
    stops = [max((part * stride + 1000) * length // total, starts[part] + 1) for part in range(parts)]
    return np.array(list(zip(starts, stops, strict=True)), np.int64)


def _resample(pixels: Pixels, frames: int) -> Pixels:
    """Linear interpolation in time that keeps both end frames, in integers, with halves rounded up."""
    within_limits(frames, frames * pixels[0].size)
    out = np.empty((frames, *pixels.shape[1:]), np.uint8)
    gaps = max(frames - 1, 1)
    for t in range(frames):
        before, share = divmod(t * (len(pixels) - 1), gaps)
        first, second = pixels[[before, before + (share > 0)]].astype(np.int32)
        out[t] = (first * (gaps - share) + second * share + gaps // 2) // gaps
    return out


def _frozen(pixels: Pixels) -> Pixels:
    """A contiguous read-only view, so that every kind of array shares one compiled kernel."""
    view = np.ascontiguousarray(pixels).view()
    view.flags.writeable = False
    return view
