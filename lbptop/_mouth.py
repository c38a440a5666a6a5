"""Where the mouth is in each frame, from the face or from the eyes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lbptop._checks import Pixels, collect
from lbptop._errors import ClipError
from lbptop._regions import Region, blend_fields, cut, resize
from lbptop._sources import Frames
from lbptop._tracking import track_face

MOUTH_SHAPE = (60, 80)
MOUTH_IN_FACE = Region(0.3j, 0.58)  # in widths of the cascade's box
MOUTH_FROM_EYES = Region(1.15j, 1.6)  # in distances between the eyes
SEARCH_PIXELS = 240 * 320


def mouths_by_face(frames: Frames) -> Iterator[Pixels]:
    """The mouth of the largest face. The search sees small copies; the crops come from the full frames."""
    shape = next(frames()).shape
    scale = min(1, (SEARCH_PIXELS / (shape[0] * shape[1])) ** 0.5)
    small = max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)
    faces = track_face(collect(resize(blend_fields(frame), small) for frame in frames()))
    enlarge = Region(0, shape[1] / small[1])
    for frame, face in zip(frames(), faces, strict=False):
        yield _crop(resize(frame, shape), enlarge.part(face).part(MOUTH_IN_FACE))


def mouths_by_eyes(frames: Frames, eyes: NDArray[np.float64]) -> Iterator[Pixels]:
    """The mouth below ``eyes``, which is (2, 2) for the whole clip or (frames, 2, 2)."""
    points = np.sort(eyes @ np.array([1, 1j]), axis=-1) + (0.5 + 0.5j)
    if points.ndim == 2 and (count := sum(1 for _ in frames())) != len(points):
        raise ClipError(f"the clip has {count} frames, but the eyes are given for {len(points)}")
    for t, frame in enumerate(frames()):
        left, right = points if points.ndim == 1 else points[t]
        yield _crop(frame, Region((left + right) / 2, right - left).part(MOUTH_FROM_EYES))


def _crop(frame: Pixels, mouth: Region) -> Pixels:
    height, width = frame.shape
    x, y = mouth.centre.real, mouth.centre.imag
    if not (0 <= x <= width and 0 <= y <= height):
        raise ClipError(
            f"the mouth, at x={x:.0f} y={y:.0f}, is outside a frame {width} wide and {height} high"
        )
    return cut(blend_fields(frame), mouth, MOUTH_SHAPE)
