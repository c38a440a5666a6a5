"""Any source to a grey clip of the mouth."""

from collections.abc import Iterator, Sequence
from statistics import median_low

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lbptop._checks import Pixels, collect, one_of, wholes, within_limits
from lbptop._errors import ClipError, naming
from lbptop._mouth import mouths_by_eyes, mouths_by_face
from lbptop._regions import blend_fields, resize
from lbptop._sources import Source, open_frames, source_name

MOUTHS = ("detect", "cropped")
MAX_SIDE = 16_384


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

    Examples
    --------
    >>> read_clip(np.zeros((5, 40, 50, 3), np.uint8), mouth="cropped", size=(20, 30)).shape
    (5, 20, 30)
    """
    check_reading(mouth, box, eyes, size, deinterlace, pattern)
    with naming(source_name(source)):
        return mouth_clip(source, mouth, box, eyes, size, deinterlace, pattern)


def mouth_clip(
    source: Source,
    mouth: str,
    box: Sequence[int] | None,
    eyes: ArrayLike | None,
    size: Sequence[int] | None,
    deinterlace: bool,
    pattern: str | None,
) -> Pixels:
    """``read_clip`` for a caller that has checked the settings and names the errors itself."""
    frames = open_frames(source, pattern)
    crops: Iterator[Pixels]
    if eyes is not None:
        crops = mouths_by_eyes(frames, _eye_positions(eyes))
    elif box is None and mouth == "detect":
        crops = mouths_by_face(frames)
    else:
        crops = map(blend_fields, frames()) if deinterlace else frames()
        if box is not None:
            crops = (_inside(frame, *map(int, box)) for frame in crops)
    if size is not None:
        crops = (resize(crop, tuple(map(int, size))) for crop in crops)
    return _stack(collect(crops))


def check_reading(
    mouth: str,
    box: Sequence[int] | None,
    eyes: ArrayLike | None,
    size: Sequence[int] | None,
    deinterlace: bool,
    pattern: str | None,
) -> None:
    """Refuse bad settings before any clip is read."""
    one_of("mouth", mouth, MOUTHS)
    one_of("deinterlace", deinterlace, (False, True))
    if (mouth == "cropped") + (box is not None) + (eyes is not None) > 1:
        raise ValueError('Give only one of box, eyes and mouth="cropped".')
    if box is not None and 0 in wholes("box", box, ("left", "top", "width", "height"), MAX_SIDE, low=0)[2:]:
        raise ValueError(f"box is (left, top, width, height), and {box!r} is empty.")
    if eyes is not None:
        _eye_positions(eyes)
    if size is not None:
        wholes("size", size, ("height", "width"), MAX_SIDE)
    if not isinstance(pattern, str | None):
        raise ValueError(f'pattern must be text such as "color_*", not {pattern!r}.')


def _eye_positions(eyes: ArrayLike) -> NDArray[np.float64]:
    points = np.asarray(eyes)
    if points.dtype.kind not in "iuf" or points.ndim > 3 or points.shape[-2:] != (2, 2):
        raise ValueError("eyes must be ((x, y), (x, y)), or one such pair for each frame.")
    points = points.astype(np.float64)
    if not (abs(points) <= MAX_SIDE).all() or (abs(points[..., 0, 0] - points[..., 1, 0]) < 2).any():
        raise ValueError("eyes must be positions in pixels, at least 2 apart from left to right.")
    return points


def _inside(frame: Pixels, left: int, top: int, width: int, height: int) -> Pixels:
    if top + height > frame.shape[0] or left + width > frame.shape[1]:
        raise ClipError(
            f"the box reaches x={left + width} y={top + height}, "
            f"outside a frame {frame.shape[1]} wide and {frame.shape[0]} high"
        )
    return frame[top : top + height, left : left + width].copy()


def _stack(frames: list[Pixels]) -> Pixels:
    shape = tuple(median_low(frame.shape[axis] for frame in frames) for axis in (0, 1))
    within_limits(len(frames), len(frames) * shape[0] * shape[1])
    return np.stack([frame if frame.shape == shape else resize(frame, shape) for frame in frames])
