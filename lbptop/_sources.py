"""Videos, image files and arrays to grey frames, one at a time."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lbptop._checks import MAX_FRAMES, ClipError, Pixels, as_pixels, naming, within_limits

# The endings of the file names that are read, in lower case.
VIDEO_SUFFIXES = (
    ".avi", ".mp4", ".mpg", ".mpeg", ".mov", ".m4v", ".mkv", ".webm",
    ".wmv", ".flv", ".3gp", ".dv", ".vob", ".mts", ".m2ts", ".y4m",
)  # fmt: skip
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | ArrayLike
# Each call goes through the clip again, so that a large video is never held in memory.
Frames = Callable[[], Iterator[Pixels]]

# The decoders print lines that name no file, and would bury the ClipError that does.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def source_name(source: Source, unnamed: str = "array") -> str:
    """The path of a video or folder, or the folder of a list of frames."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    paths = _paths(source)
    return str(paths[0].parent) if paths else unnamed


def open_frames(source: Source, pattern: str | None) -> Frames:
    """The frames of any kind of source."""
    if isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise ClipError("the path is empty")
        path = Path(source)
        if not path.is_dir():
            return lambda: _video(path)
        paths = _frame_files(path, pattern)
    else:
        paths = _paths(source)
    if paths:
        within_limits(len(paths), 0)
        return lambda: map(_image, paths)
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


def _video(path: Path) -> Iterator[Pixels]:
    _check_video_file(path)
    with _capture(path) as capture:
        if capture.get(cv2.CAP_PROP_FRAME_COUNT) > MAX_FRAMES and _has_frame(path, MAX_FRAMES):
            within_limits(MAX_FRAMES + 1, 0)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        found, frame = capture.read()
        if not found:
            raise ClipError("no frame can be decoded: the file is damaged, has no frames or is not a video")
        while found:
            yield _grey(frame, cv2.COLOR_BGR2GRAY)
            found, frame = capture.read()


def _has_frame(path: Path, index: int) -> bool:
    """Whether the frame is really there: the count that a video states can be wrong."""
    with _capture(path) as capture:
        return capture.set(cv2.CAP_PROP_POS_FRAMES, index) and capture.grab()


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    # Absolute, or FFmpeg takes a name with a colon for a protocol. Bytes, or one that is not UTF-8 crashes.
    capture = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
    try:
        yield capture
    finally:
        capture.release()


def _check_video_file(path: Path) -> None:
    length = path.stat().st_size
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise ClipError("this is one image, not a clip; give the folder that holds the frames")
    # FFmpeg would also render a text file as a video.
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise ClipError(f"not a video: the name must end in one of {' '.join(VIDEO_SUFFIXES)}")
    if length == 0:
        raise ClipError("the file is empty")
    # The first half of an AVI file decodes without complaint. A file written to a pipe states no length.
    with path.open("rb") as stream:
        magic, stated = stream.read(4), int.from_bytes(stream.read(4), "little")
    if magic == b"RIFF" and length < stated < 2**32 - 1:
        raise ClipError(f"the file is cut short: it has {length:,} of its {stated + 8:,} bytes")


def _image(path: Path) -> Pixels:
    with naming(f"frame {path.name}"), suppress(cv2.error):
        frame = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_COLOR)
        if frame is not None:
            return _grey(frame, cv2.COLOR_BGR2GRAY)
    raise ClipError(f"frame {path.name} is empty, damaged or not an image")


def _frame_files(folder: Path, pattern: str | None) -> list[Path]:
    """The frames in a folder, in natural order."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    images = [path for path in named if not path.name.startswith(".") and not path.is_dir()]
    images.sort(key=lambda path: (_natural(path), path.name))
    if pattern is None:
        images = _main_sequence(images)
    else:
        images = [path for path in images if fnmatchcase(path.name.casefold(), pattern.casefold())]
    if not images:
        wanted = " ".join(IMAGE_SUFFIXES) if pattern is None else pattern
        raise ClipError(f"the folder holds no frames ({wanted}); videos are given one by one")
    return images


def _natural(path: Path) -> tuple[str | int, ...]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


def _main_sequence(images: list[Path]) -> list[Path]:
    """The names that differ only in their numbers: no covers, copies or depth maps."""
    sequences = defaultdict(list)
    for path in images:
        words = _natural(path)[::2]
        if len(words) > 1 and not path.name.casefold().startswith("depth"):
            sequences[words].append(path)
    if not sequences:
        return images
    frames = max(sequences.values(), key=len)
    others = [path for paths in sequences.values() if paths is not frames for path in paths]
    first = {_natural(path): path for path in reversed(frames)}
    twins = [path for path in frames if first[_natural(path)] != path]
    if twins or len(others) >= len(frames):
        one, other = (first[_natural(twins[0])], twins[0]) if twins else (frames[0], others[0])
        cause = f"the folder holds more than one sequence of frames, such as {one.name} and {other.name}"
        raise ClipError(f"{cause}; choose one with a pattern")
    return frames
