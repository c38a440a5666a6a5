"""Telling full faces from mouth crops, in corpora that come both ways under the same file names."""

import os
from collections.abc import Iterable
from pathlib import Path

import cv2

from lbptop import VIDEO_SUFFIXES, ClipError, read_clip

# The full-face releases are 480 and 1,080 pixels high; a mouth is a small part of that.
FACE_HEIGHT = 288


def face_or_crop(files: Iterable[Path]) -> str | None:
    """The ``mouth`` setting that suits the first readable video or image, or None if there is none."""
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
