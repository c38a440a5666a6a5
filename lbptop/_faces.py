"""Faces in one frame, by the frontal cascade that ships with scikit-image."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from lbptop._checks import Pixels
from lbptop._regions import Region, cut

WINDOW = 24  # the side of the smallest face that the cascade sees
QUARTER_TURNS = (1, 1j, -1j, -1)
# (extent, scale) of the frame. Large faces come first; the box of a close-up reaches past the frame.
SEARCHES = ((1.5, 0.5), (1, 1))
SURROUNDS = (1.45, 1.6, 1.75)
VIEWS = 2 * len(SURROUNDS)


def faces(frame: Pixels, turns: Sequence[complex] = QUARTER_TURNS) -> Iterator[Region]:
    """Faces, large and upright ones first. Each of ``turns`` is a direction for a face's rows."""
    for (extent, scale), turn in product(SEARCHES, turns):
        height, width = frame.shape[::-1] if turn.imag else frame.shape
        view = Region(complex(*frame.shape[::-1]) / 2, extent * width * turn)
        shape = round(height * extent * scale), round(width * extent * scale)
        if min(shape) <= WINDOW:
            continue
        for box in _boxes(cut(frame, view, shape), WINDOW, min(shape), votes=4):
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
    height, width = image.shape
    found = _cascade().detect_multi_scale(image, 1.1, 1, (smallest, smallest), (largest, largest), votes)
    return [
        Region(
            complex(box["c"] + (box["width"] - width) / 2, box["r"] + (box["height"] - height) / 2) / width,
            box["width"] / width,
        )
        for box in sorted(found, key=lambda box: -box["width"])
    ]
