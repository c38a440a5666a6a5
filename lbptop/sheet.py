"""A contact sheet of the crops, to check by eye that the mouth is inside."""

from collections.abc import Sequence

import cv2
import numpy as np

from lbptop._checks import Pixels
from lbptop._regions import resize

HEIGHT, WIDTH = 60, 80
COLUMNS = 15
MAX_ROWS = 1000
CAPTION = 18


def tiles(clip: Pixels, clips: int) -> Pixels:
    """Every frame in rows, or evenly spaced ones if they pass one clip's share of a sheet of ``clips``."""
    count = min(len(clip), COLUMNS * (MAX_ROWS // clips))
    scale = min(HEIGHT / clip.shape[1], WIDTH / clip.shape[2])
    height, width = (max(round(side * scale), 1) for side in clip.shape[1:])
    rows = np.full((-(-count // COLUMNS) * (HEIGHT + 1), COLUMNS * (WIDTH + 1)), 255, np.uint8)
    for i, t in enumerate(np.linspace(0, len(clip) - 1, count).round().astype(int)):
        top, left = i // COLUMNS * (HEIGHT + 1), i % COLUMNS * (WIDTH + 1)
        rows[top : top + height, left : left + width] = resize(clip[t], (height, width))
    return rows


def contact_sheet(names: Sequence[str], strips: Sequence[Pixels]) -> bytes:
    """A PNG of each clip's ``tiles`` under its name."""
    parts = []
    for name, strip in zip(names, strips, strict=True):
        caption = np.full((CAPTION, strip.shape[1]), 255, np.uint8)
        text = name[-120:].encode(errors="replace").decode()
        cv2.putText(caption, text, (2, CAPTION - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0,), 1, cv2.LINE_AA)
        parts += [caption, strip]
    return cv2.imencode(".png", np.vstack(parts))[1].tobytes()
