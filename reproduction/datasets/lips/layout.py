"""What the module of each corpus provides: the rule that turns a list of files into utterances."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from lbptop import VIDEO_SUFFIXES, ClipError, read_clip

# The full-face releases are 480 and 1,080 pixels high; a mouth is a small part of that.
FACE_HEIGHT = 288
#: The advice for a corpus that anyone can download.
GET_IT = "Get it from {} and pass the folder that holds it as --data-dir."


@dataclass(frozen=True)
class Recording:
    """One copy of an utterance, which ``speaker``, ``label`` and ``repeat`` identify.

    It is the file or folder ``path``, or else ``frames``, which ``path`` then only names.
    ``mouth`` is None where the file could not be opened to tell a face from a crop.
    """

    speaker: str
    label: str
    repeat: str
    path: Path
    mouth: str | None
    frames: tuple[Path, ...] = ()
    images_inside: tuple[Path, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.frames or self.images_inside or (self.path,)

    @property
    def utterance(self) -> tuple[str, str, str]:
        return self.speaker, self.label, self.repeat


@dataclass
class Scan:
    """The recordings among some files, and the reasons for passing over others on purpose."""

    recordings: list[Recording] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    """How one corpus is delivered.

    ``scan`` takes the files and the folder that was searched. ``archive`` is a pattern for the names of
    archives worth unpacking. ``preferred`` wins where faces and crops hold equally many utterances.
    """

    title: str
    scan: Callable[[Sequence[Path], Path], Scan]
    example: str
    advice: str
    classes: tuple[str, ...] = ()
    archive: str | None = None
    published: tuple[int, int, int] | None = None
    preferred: str = "cropped"


def face_or_crop(files: Iterable[Path]) -> str | None:
    """The ``mouth`` of the first readable file, if any. Some corpora come both ways under the same names."""
    for path in filter(os.path.isfile, files):
        if (height := _height(path)) > 0:
            return "detect" if height >= FACE_HEIGHT else "cropped"
    return None


def _height(path: Path) -> float:
    """Of a video, only the header is read."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        capture = cv2.VideoCapture(os.fsencode(path), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        return capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    try:
        return read_clip([path], mouth="cropped").shape[1]
    except ClipError:
        return 0
