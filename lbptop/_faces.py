"""Faces in one frame, by the frontal cascade that ships with scikit-image."""

from functools import cache
from typing import Any

from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from lbptop._checks import Pixels
from lbptop._regions import Region, cut

WINDOW = 24  # the side of the smallest face that the cascade sees


@cache
def _cascade() -> Any:
    return Cascade(lbp_frontal_face_cascade_filename())


def faces_in(image: Pixels, smallest: int, largest: int) -> list[Region]:
    """Upright faces, largest first, from the centre of the image and in units of its width."""
    height, width = image.shape
    found = _cascade().detect_multi_scale(
        image, scale_factor=1.1, step_ratio=1, min_size=(smallest, smallest), max_size=(largest, largest)
    )
    return [
        Region(
            complex(box["c"] + (box["width"] - width) / 2, box["r"] + (box["height"] - height) / 2) / width,
            box["width"] / width,
        )
        for box in sorted(found, key=lambda box: -box["width"])
    ]


def largest_face(frame: Pixels, right: complex) -> Region | None:
    """The largest face whose rows run along ``right``, which is 1, -1, 1j or -1j."""
    height, width = frame.shape[::-1] if right.imag else frame.shape
    view = Region(complex(*frame.shape[::-1]) / 2, width * right)
    # Most faces are large, and are found in a small copy at a fraction of the cost.
    for shrink in (2, 1):
        shape = height // shrink, width // shrink
        if min(shape) > WINDOW and (faces := faces_in(cut(frame, view, shape), WINDOW, min(shape))):
            return view.part(faces[0])
    return None
