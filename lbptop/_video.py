"""A video file's frames, as a player shows them, and how many of them are lost."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path

import cv2
import numpy as np

from lbptop._checks import MAX_FRAMES, ClipError, within_limits
from lbptop._headers import Header, read_header

#: So many failures in a row end a video. A decoder reports its end and a bad frame alike.
PATIENCE = 250
#: A length that covers the sound too may pass the picture's by so many seconds.
SLACK = 0.25
#: More gaps in time show a varying frame rate and no damage, unless they lie within so many frames.
MOST_HOLES, HOLE_FRAMES = 3, 16
DEEP_GREY = int.from_bytes(b"Y1\0\x10", "little")


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    # Absolute, or FFmpeg takes a name with a colon for a protocol. Bytes, or one that is not UTF-8 crashes.
    capture = cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
    try:
        yield capture
    finally:
        capture.release()


def _has_frame(path: Path, index: int) -> bool:
    """Whether the frame is really there: the count that a video states can be wrong."""
    with _capture(path) as capture:
        return capture.set(cv2.CAP_PROP_POS_FRAMES, index) and capture.grab()


def _mirrored(frame: np.ndarray, a: int, b: int, c: int, d: int) -> np.ndarray:
    frame, across, down = (frame, a, d) if abs(a) > abs(b) else (frame.swapaxes(0, 1), c, b)
    return np.ascontiguousarray(frame[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])


def video_frames(path: Path, on_end: Callable[[int], object]) -> Iterator[np.ndarray]:
    """Every frame that decodes, in BGR or 16-bit grey. ``on_end`` then gets the number that are lost."""
    header, times, failed, bad = read_header(path), list[float](), 0, 0
    a, b, c, d = header.matrix
    with _capture(path) as capture:
        stated, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        if stated > MAX_FRAMES and _has_frame(path, MAX_FRAMES):
            within_limits(MAX_FRAMES + 1, 0)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0 if (mirror := a * d < b * c) else 1)  # OpenCV only turns
        if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == DEEP_GREY:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        while failed < PATIENCE:
            found, frame = capture.read()
            if not found:
                failed += 1
                continue
            failed, bad = 0, bad + failed
            times.append(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            yield _mirrored(frame, a, b, c, d) if mirror else frame
    if not times:
        raise ClipError("no frame can be decoded: the file is damaged, has no frames or is not a video")
    # No frame takes less than 8 bytes, so a higher count is the header's fault.
    on_end(max(bad, _shortfall(header, stated if 8 * stated < path.stat().st_size else 0, rate, times)))


def _shortfall(header: Header, stated: float, rate: float, times: Sequence[float]) -> int:
    """The frames that the header promises beyond those decoded, as far as nothing harmless explains them."""
    steps = np.diff(sorted(times)) * rate
    gaps, short = int(np.maximum(steps.round() - 1, 0).sum()), stated - len(times)
    if header.container == "avi":
        return round(short - gaps)  # a gap is a frame that the recorder left empty
    if header.container == "mp4" and header.seconds and header.seconds * rate > stated - 0.5:
        return round(short)
    if len(steps) and np.median(steps) > 1.5:
        return 0  # the rate is that of a clock, or of fields, and so the count is too
    slack = inf if header.container == "stream" else SLACK * rate
    if header.seconds:  # an MP4 that was trimmed without decoding holds frames that it does not show
        short, slack = min(short, header.seconds * rate - len(times)), 2.5
    places = np.flatnonzero(steps > 1.5)
    holes = gaps * (len(places) <= MOST_HOLES or np.ptp(places) < HOLE_FRAMES)
    return round(holes + short - gaps if short - gaps > slack else min(holes, short))
