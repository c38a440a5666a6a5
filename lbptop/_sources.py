"""Videos, image files and arrays to grey frames of 8 bits, one at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lbptop._checks import ClipError, Pixels, as_pixels, within_limits
from lbptop._images import IMAGE_SUFFIXES, frame_files, read_image
from lbptop._video import video_frames

# The endings of the file names that are read, in lower case.
VIDEO_SUFFIXES = (
    ".avi", ".mp4", ".mpg", ".mpeg", ".mov", ".m4v", ".mkv", ".webm",
    ".wmv", ".flv", ".3gp", ".dv", ".vob", ".mts", ".m2ts", ".y4m",
)  # fmt: skip
#: A deep clip that would keep fewer grey levels than this is stretched over all of them.
MIN_LEVELS = 32
Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | ArrayLike
# Each call goes through the clip again, so that a large video is never held in memory.
Frames = Callable[[], Iterator[Pixels]]

# The decoders print lines that name no file, and would bury the ClipError that does.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # it moved in OpenCV 4.13


def source_name(source: Source, unnamed: str = "array") -> str:
    """The path of a video or folder, or the folder of a list of frames."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    paths = _paths(source)
    return str(paths[0].parent) if paths else unnamed


def open_frames(
    source: Source, pattern: str | None, on_loss: Callable[[int], object], note: Callable[[str], object]
) -> Frames:
    """The frames of any kind of source. At the end of a video, ``on_loss`` hears how many it has lost."""
    if isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise ClipError("the path is empty")
        path = Path(source)
        if not path.is_dir():
            _check_video_file(path)
            return _in_8_bits(partial(video_frames, path, on_loss))
        paths = frame_files(path, pattern, note)
    else:
        paths = _paths(source)
    if paths:
        within_limits(len(paths), 0)
        return _in_8_bits(partial(map, read_image, paths))
    if isinstance(source, list | tuple):
        if not source:
            raise ClipError("the list of frames is empty")
        return lambda: (_grey(as_pixels([frame], colour=True)[0]) for frame in source)
    pixels = as_pixels(source, colour=True)  # type: ignore[arg-type]
    return lambda: map(_grey, pixels)


def _paths(source: Source) -> list[Path]:
    """``source`` as paths if it is a list of them, or else none."""
    listed = isinstance(source, list | tuple) or (isinstance(source, np.ndarray) and source.ndim == 1)
    items = list(source) if listed else []  # type: ignore[arg-type]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    return paths if len(paths) == len(items) else []


def _grey(frame: np.ndarray, conversion: int = cv2.COLOR_RGB2GRAY) -> Pixels:
    if frame.ndim == 3 and frame.shape[2] > 1:
        frame = cv2.cvtColor(frame, conversion)
    return frame.reshape(frame.shape[:2])


def _check_video_file(path: Path) -> None:
    length = path.stat().st_size
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise ClipError("this is one image, not a clip; give the folder that holds the frames")
    # FFmpeg would also render a text file as a video.
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise ClipError(f"not a video: the name must end in one of {' '.join(VIDEO_SUFFIXES)}")
    if length == 0:
        raise ClipError("the file is empty")


def _in_8_bits(decoded: Callable[[], Iterator[np.ndarray]]) -> Frames:
    """Deeper frames share one scale, which a pass of its own finds. One for each frame would flicker."""

    @cache
    def scale() -> Callable[[np.ndarray], np.ndarray]:
        deep = [(f.min(), f.max(), f.dtype.kind == "f") for f in decoded() if f.dtype != np.uint8]
        if not np.isfinite(ends := np.array(deep, float)).all():
            raise ClipError("some pixels are NaN or infinite")
        return _scale(ends[:, 0].min(), ends[:, 1].max(), bool(ends[:, 2].any()))

    def shallow(frame: np.ndarray) -> Pixels:
        frame = (
            frame if frame.dtype == np.uint8 else scale()(frame.astype(float)).clip(0, 255).astype(np.uint8)
        )
        return _grey(frame, cv2.COLOR_BGR2GRAY)

    return lambda: map(shallow, decoded())


def _scale(low: float, high: float, floats: bool) -> Callable[[np.ndarray], np.ndarray]:
    """Floats up to 1 are shares of white. Other values have 8, 10, 12... bits: the fewest that hold them."""
    dropped = max(0, int(high).bit_length() - 7) // 2 * 2
    gain = 255 if floats and high <= 1 else 2.0**-dropped
    if low < 0 or (0 < gain * (high - low) < MIN_LEVELS and (floats or dropped)):
        return lambda frame: np.rint((frame - low) * 255 / ((high - low) or 1))
    return lambda frame: (np.floor if dropped else np.rint)(gain * frame)
