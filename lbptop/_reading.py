"""Any source to a grey clip of the mouth, which a box, the face or the eyes place in each frame."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lbptop._checks import ClipError, ClipWarning, Pixels, collect, naming, one_of, wholes, within_limits
from lbptop._regions import Region, blend_fields, cut, resize
from lbptop._sources import Frames, Source, open_frames, source_name
from lbptop._tracking import track_face

BOX = ("left", "top", "width", "height")
MAX_SIDE = 16_384
MOUTH_SHAPE = (60, 80)
MOUTH_IN_FACE = Region(0.3j, 0.58)  # in widths of the cascade's box
MOUTH_FROM_EYES = Region(1.15j, 1.6)  # in distances between the eyes
SEARCH_PIXELS = 240 * 320
Box = tuple[float, float, float, float, float]
Crop = tuple[Pixels, Box]


def read_clip(
    source: Source,
    *,
    mouth: str = "detect",
    box: Sequence[int] | None = None,
    eyes: ArrayLike | None = None,
    size: Sequence[int] | None = None,
    deinterlace: bool = False,
    pattern: str | None = None,
) -> Pixels:
    """The mouth in every frame, in grey.

    Parameters
    ----------
    source
        A video, a folder of frames, a list of frame files in order, or an array of
        (frames, height, width) grey or (frames, height, width, 3) RGB.
    mouth : "detect" or "cropped"
        "detect" follows the largest face and gives crops 60 high and 80 wide. "cropped" takes whole
        frames, and brings those that differ in size to the median size.
    box : (left, top, width, height), optional
        Take these pixels instead of looking for a face.
    eyes : ((x, y), (x, y)), or one such pair a frame, optional
        Place the 60 by 80 crop from the eyes instead of looking for a face.
    size : (height, width), optional
        Resize the result.
    deinterlace : bool
        Blend the two fields of a cropped clip or a box. Crops placed by face or eyes always are.
    pattern : str, optional
        Which files of a folder are frames, such as ``"color_*"``.

    Returns
    -------
    (frames, height, width) uint8

    Raises
    ------
    ClipError
        "PATH: cause", for a clip that is unreadable, empty, too long or without a face.

    Warns
    -----
    ClipWarning
        For a video that has lost frames, for frames without a face, and for a second face.

    Examples
    --------
    >>> read_clip(np.zeros((5, 40, 50, 3), np.uint8), mouth="cropped", size=(20, 30)).shape
    (5, 20, 30)
    """
    found = read_mouth(
        source, mouth=mouth, box=box, eyes=eyes, size=size, deinterlace=deinterlace, pattern=pattern
    )
    for warning in found.warnings:
        warnings.warn(f"{source_name(source)}: {warning}", ClipWarning, stacklevel=2)
    return found.pixels


@dataclass(frozen=True)
class Mouth:
    """A clip's ``pixels``, where they come from, and what the reader should know of them.

    ``boxes`` is (frames, 5): the centre's x and y, the width and the height in the source's pixels, and the
    clockwise tilt in degrees. ``lost`` counts the frames of a damaged video that are missing.
    """

    pixels: np.ndarray
    boxes: np.ndarray
    lost: int
    warnings: tuple[str, ...]


def read_mouth(source: Source, **settings: Any) -> Mouth:
    """As ``read_clip``, with the same settings, but it returns its warnings and its crops' boxes too."""
    reading = Reading(**read_clip.__kwdefaults__ | settings)  # type: ignore[operator]
    reading.check_reading()
    with naming(source_name(source)):
        return reading.read(source)


@dataclass(frozen=True)
class Reading:
    """The settings of ``read_clip``."""

    mouth: str
    box: Sequence[int] | None
    eyes: ArrayLike | None
    size: Sequence[int] | None
    deinterlace: bool
    pattern: str | None

    def check_reading(self) -> None:
        """Refuse bad settings before any clip is read."""
        one_of("mouth", self.mouth, ("detect", "cropped"))
        one_of("deinterlace", self.deinterlace, (False, True))
        if (self.mouth == "cropped") + (self.box is not None) + (self.eyes is not None) > 1:
            raise ValueError('Give only one of box, eyes and mouth="cropped".')
        if self.box is not None and 0 in wholes("box", self.box, BOX, MAX_SIDE, low=0)[2:]:
            raise ValueError(f"box is (left, top, width, height), and {self.box!r} is empty.")
        if self.eyes is not None:
            _eye_positions(self.eyes)
        if self.size is not None:
            wholes("size", self.size, ("height", "width"), MAX_SIDE)
        if not isinstance(self.pattern, str | None):
            raise ValueError(f'pattern must be text such as "color_*", not {self.pattern!r}.')

    def read(self, source: Source) -> Mouth:
        """For a caller that has checked the settings and names the errors itself."""
        losses, notes, boxes = [0], list[str](), list[Box]()
        frames = open_frames(source, self.pattern, losses.append, notes.append)
        if self.eyes is not None:
            crops = mouths_by_eyes(frames, _eye_positions(self.eyes))
        elif self.box is None and self.mouth == "detect":
            crops = mouths_by_face(frames, notes.append)
        else:
            whole = map(blend_fields, frames()) if self.deinterlace else frames()
            crops = (
                _inside(f, *map(int, (0, 0, *f.shape[::-1]) if self.box is None else self.box)) for f in whole
            )

        def sized(crop: Pixels, box: Box) -> Pixels:
            boxes.append(box)
            return crop if self.size is None else resize(crop, tuple(map(int, self.size)))

        pixels = _stack(collect(starmap(sized, crops)))
        if lost := max(losses):
            notes.insert(
                0, f"the video is damaged or cut: {lost:,} of {len(pixels) + lost:,} frames are lost"
            )
        return Mouth(pixels, np.array(boxes, np.float32), lost, tuple(notes))


def _eye_positions(eyes: ArrayLike) -> NDArray[np.float64]:
    points = np.asarray(eyes)
    if points.dtype.kind not in "iuf" or points.ndim > 3 or points.shape[-2:] != (2, 2):
        raise ValueError("eyes must be ((x, y), (x, y)), or one such pair for each frame.")
    points = points.astype(np.float64)
    if not (abs(points) <= MAX_SIDE).all() or (abs(points[..., 0, 0] - points[..., 1, 0]) < 2).any():
        raise ValueError("eyes must be positions in pixels, at least 2 apart from left to right.")
    return points


def _inside(frame: Pixels, left: int, top: int, width: int, height: int) -> Crop:
    if top + height > frame.shape[0] or left + width > frame.shape[1]:
        raise ClipError(f"the box reaches x={left + width} y={top + height}, outside {_extent(frame)}")
    return frame[top : top + height, left : left + width].copy(), (
        left + width / 2,
        top + height / 2,
        width,
        height,
        0,
    )


def _stack(frames: list[Pixels]) -> Pixels:
    shape = tuple(median_low(frame.shape[axis] for frame in frames) for axis in (0, 1))
    within_limits(len(frames), len(frames) * shape[0] * shape[1])
    return np.stack([frame if frame.shape == shape else resize(frame, shape) for frame in frames])


def mouths_by_face(frames: Frames, note: Callable[[str], object]) -> Iterator[Crop]:
    """The mouth of the largest face. The search sees small copies; the crops come from the full frames."""
    shape = next(frames()).shape
    scale = min(1, (SEARCH_PIXELS / (shape[0] * shape[1])) ** 0.5)
    small = max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)
    faces, hidden, company = track_face(collect(resize(blend_fields(frame), small) for frame in frames()))
    if hidden:
        note(f"no face was found in {hidden:,} of {len(faces):,} frames, where the crop stays in place")
    if company:
        note("there is a second face, and the largest is taken; give a box for another")
    enlarge = Region(0, shape[1] / small[1])
    for frame, face in zip(frames(), faces, strict=False):
        yield _crop(resize(frame, shape), enlarge.part(face).part(MOUTH_IN_FACE))


def mouths_by_eyes(frames: Frames, eyes: NDArray[np.float64]) -> Iterator[Crop]:
    """The mouth below ``eyes``, which is (2, 2) for the whole clip or (frames, 2, 2)."""
    points = np.sort(eyes @ np.array([1, 1j]), axis=-1) + (0.5 + 0.5j)
    if points.ndim == 2 and (count := sum(1 for _ in frames())) != len(points):
        raise ClipError(f"the clip has {count} frames, but the eyes are given for {len(points)}")
    for t, frame in enumerate(frames()):
        left, right = points if points.ndim == 1 else points[t]
        yield _crop(frame, Region((left + right) / 2, right - left).part(MOUTH_FROM_EYES))


def _crop(frame: Pixels, mouth: Region) -> Crop:
    x, y = mouth.centre.real, mouth.centre.imag
    if not (0 <= x <= frame.shape[1] and 0 <= y <= frame.shape[0]):
        raise ClipError(f"the mouth, at x={x:.0f} y={y:.0f}, is outside {_extent(frame)}")
    width, tilt = abs(mouth.across), float(np.angle(mouth.across, deg=True))
    return cut(blend_fields(frame), mouth, MOUTH_SHAPE), (
        x,
        y,
        width,
        width * MOUTH_SHAPE[0] / MOUTH_SHAPE[1],
        tilt,
    )


def _extent(frame: Pixels) -> str:
    return f"a frame {frame.shape[1]} wide and {frame.shape[0]} high"
