"""Finding a face by the frontal cascade that ships with scikit-image, and following it through a clip.

The cascade's box jumps by a tenth of its size between frames, which would swamp the XT and YT codes.
So it only starts the track. Each frame is then aligned by its eyes and nose, which speech leaves still,
with one reference view; being always the same view, it lets no error build up.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from lbptop._checks import ClipError, Pixels
from lbptop._regions import Region, cut

WINDOW = 24  # the side of the smallest face that the cascade sees
QUARTER_TURNS = (1, 1j, -1j, -1)
# (extent, scale) of the frame. Large faces come first; the box of a close-up reaches past the frame.
SEARCHES = ((1.5, 0.5), (1, 1))
SURROUNDS = (1.45, 1.6, 1.75)
VIEWS = 2 * len(SURROUNDS)
FACE = 64  # pixels across a face in a view, which is twice as wide
UPPER_FACE = np.s_[44:74, 42:86]  # the eyes and nose in a view
POINTS = np.array([(x, y) for y in range(46, 74, 5) for x in range(44, 86, 5)], np.float32)
MIN_LIKENESS = 0.7
MAX_LOST = 0.25
STARTS = 5
PROBES = 5


def faces(
    frame: Pixels, turns: Sequence[complex] = QUARTER_TURNS, apart_from: Region | None = None
) -> Iterator[Region]:
    """Faces, large and upright ones first. Each of ``turns`` is a direction for a face's rows."""
    for (extent, scale), turn in product(SEARCHES, turns):
        height, width = frame.shape[::-1] if turn.imag else frame.shape
        view = Region(complex(*frame.shape[::-1]) / 2, extent * width * turn)
        shape = round(height * extent * scale), round(width * extent * scale)
        if min(shape) <= WINDOW:
            continue
        for box in _boxes(cut(frame, view, shape), WINDOW, min(shape), votes=4):
            if apart_from and abs(view.part(box).centre - apart_from.centre) < 0.7 * abs(apart_from.across):
                continue
            seen = sightings(frame, view.part(box))
            if len(seen) >= VIEWS * 2 / 3:
                yield view.part(box).part(median_box(seen))


def sightings(frame: Pixels, face: Region) -> list[Region]:
    """The cascade's boxes in several close views of ``face``, in its units.

    A real face is seen again at another scale and in a mirror. A chance pattern in hair or a wall is not.
    """
    seen = []
    for surround in (Region(0, width) for width in SURROUNDS):
        view = cut(frame, face.part(surround), (72, 72))
        for side in (1, -1):
            if boxes := _boxes(view[:, ::side], 32, 64, votes=6):
                centre, across = min(boxes, key=lambda box: abs(box.centre))
                seen.append(surround.part(Region(complex(side * centre.real, centre.imag), across)))
    return seen


def median_box(boxes: Sequence[Region]) -> Region:
    """The median position and size of upright boxes."""
    x, y, size = np.median([(box.centre.real, box.centre.imag, box.across.real) for box in boxes], axis=0)
    return Region(complex(x, y), float(size))


@cache
def _cascade() -> Any:
    return Cascade(lbp_frontal_face_cascade_filename())


def _boxes(image: Pixels, smallest: int, largest: int, votes: int) -> list[Region]:
    """Upright faces, largest first, from the centre of the image and in units of its width."""
    rows, cols = image.shape
    found = _cascade().detect_multi_scale(image, 1.1, 1, (smallest, smallest), (largest, largest), votes)
    boxes = [(b["c"], b["r"], b["width"], b["height"]) for b in sorted(found, key=lambda box: -box["width"])]
    return [Region(complex(x + (w - cols) / 2, y + (h - rows) / 2) / cols, w / cols) for x, y, w, h in boxes]


class Track(NamedTuple):
    """The face's box in every frame, the number of frames that hide it, and whether there is another face."""

    boxes: list[Region]
    hidden: int
    company: bool


def track_face(frames: Sequence[Pixels]) -> Track:
    cause = "no face found; if the clip shows only a mouth, say that it is cropped, or give a box or the eyes"
    middle_first = sorted(_spread(len(frames), STARTS), key=lambda t: abs(2 * t - len(frames)))
    for start in middle_first:
        if (face := next(faces(frames[start]), None)) is None:
            continue
        track, hidden = _follow(frames, start, face)
        if hidden > MAX_LOST * len(frames):
            cause = f"no face found in over {MAX_LOST:.0%} of the frames; trim the clip, or give a box"
        elif settled := _settle(frames, track):
            others = faces(frames[start], [_nearest_turn(face)], apart_from=face)
            return Track(settled, hidden, any(others))
    raise ClipError(cause)


def _spread(length: int, count: int) -> list[int]:
    return sorted({(2 * i + 1) * length // (2 * count) for i in range(count)})


def _view(frame: Pixels, face: Region) -> Pixels:
    return cut(frame, face.part(Region(0, 2)), (2 * FACE, 2 * FACE))


def _follow(frames: Sequence[Pixels], start: int, first: Region) -> tuple[list[Region], int]:
    """Track both ways from ``start``. Where the face is hidden, its box stays, and the frame is counted."""
    track, lost = [first] * len(frames), 0
    for times in (range(start + 1, len(frames)), range(start - 1, -1, -1)):
        face, reference = first, _view(frames[start], first)
        for t in times:
            moved = _align(reference, frames[t], face)
            if moved is None and (found := _find_again(frames[t], face)):
                moved = _align(reference, frames[t], found)
                if moved is None:
                    moved, reference = found, _view(frames[t], found)
            lost += moved is None
            if lost > MAX_LOST * len(frames):
                return track, lost
            track[t] = face = moved or face
    return track, lost


def _find_again(frame: Pixels, last: Region) -> Region | None:
    """A face anywhere in the frame, if it is about as large as ``last``."""
    candidates = faces(frame, [_nearest_turn(last)])
    return next((face for face in candidates if 0.5 < abs(face.across / last.across) < 2), None)


def _nearest_turn(face: Region) -> complex:
    return max(QUARTER_TURNS, key=lambda turn: (face.across / turn).real)


def _align(reference: Pixels, frame: Pixels, face: Region) -> Region | None:
    """Shift, turn and scale ``face`` until it shows what ``reference`` does, if it can."""
    for levels in (3, 0):
        views = _levelled(reference), _levelled(_view(frame, face))
        moved, seen, _ = cv2.calcOpticalFlowPyrLK(*views, POINTS, None, winSize=(13, 13), maxLevel=levels)  # type: ignore[call-overload]
        seen = seen.ravel() == 1
        if seen.sum() < len(POINTS) / 2:
            return None
        before, after = ((points[seen] + 0.5) / FACE - 1 for points in (POINTS, moved))
        fit, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.5 / FACE)
        if fit is None or abs(complex(*fit[:, 0]) - 1) > 0.3:
            return None
        face = face.part(Region(complex(*fit[:, 2]), complex(*fit[:, 0])))
    likeness = cv2.matchTemplate(_view(frame, face)[UPPER_FACE], reference[UPPER_FACE], cv2.TM_CCOEFF_NORMED)
    return face if likeness.item() >= MIN_LIKENESS else None


def _levelled(view: Pixels) -> Pixels:
    """The view with a fixed brightness and contrast in the face, since optical flow assumes as much."""
    upper = view[UPPER_FACE]
    return np.clip(128 + 32 * (view - upper.mean()) / (upper.std() + 1), 0, 255).astype(np.uint8)


def _settle(frames: Sequence[Pixels], track: list[Region]) -> list[Region] | None:
    """Take the head's usual tilt as level, and move the track onto the cascade's median box along it."""
    tilt = np.median([np.angle(face.across / _nearest_turn(face)) for face in track])
    track = [face.part(Region(0, np.exp(-1j * tilt))) for face in track]
    probes = _spread(len(frames), PROBES)
    seen = [box for t in probes for box in sightings(frames[t], track[t])]
    if len(seen) < VIEWS * len(probes) / 3:
        return None
    usual = median_box(seen)
    return [face.part(usual) for face in track]
