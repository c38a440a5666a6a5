"""What the module of each corpus provides: the rule that turns a list of files into utterances."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from lbptop import VIDEO_SUFFIXES, ClipError, read_mouth

#: A lower frame is a mouth. So is a higher one, unless one of the first ``PROBES`` files shows a face.
FACE_HEIGHT, PROBES = 288, 3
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
    archives worth unpacking, and ``member`` for those of their files.
    ``preferred`` wins where faces and crops hold equally many utterances.
    """

    title: str
    scan: Callable[[Sequence[Path], Path], Scan]
    example: str
    advice: str
    classes: tuple[str, ...] = ()
    archive: str | None = None
    member: str = ""
    published: tuple[int, int, int] | None = None
    preferred: str = "cropped"


def face_or_crop(files: Iterable[Path], release: tuple[int, int]) -> str | None:
    """The ``mouth`` of some like files, if any is readable. Some corpora come both ways under the same names.

    Frames with the height and width of the makers' ``release`` are faces. Other large ones must show one.
    """
    frames = (frame for path in filter(os.path.isfile, files) if (frame := _first_frame(path)) is not None)
    found = None
    for frame in islice(frames, PROBES):
        if len(frame) < FACE_HEIGHT:
            return "cropped"
        with suppress(ClipError):
            if frame.shape[:2] == release or read_mouth([frame]):
                return "detect"
        found = "cropped"
    return found


def _first_frame(path: Path) -> np.ndarray | None:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        found, frame = cv2.VideoCapture(os.fsencode(path), cv2.CAP_FFMPEG).read()  # type: ignore[call-overload]
        return frame[..., ::-1] if found else None
    with suppress(ClipError):
        return read_mouth([path], mouth="cropped").pixels[0]
    return None
