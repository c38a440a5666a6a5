"""A mouth clip as the network sees it: small, of one length, and in training warped at random."""

from itertools import product

import cv2
import numpy as np

#: Frames, height and width: of a clip as it is kept, and of one view of it.
KEPT, VIEW = (20, 30, 40), (12, 23, 31)
#: At a strength of 1: the largest shift as a share of the width, zoom, tilt, and cut of either end.
SHIFT, ZOOM, TILT, TRIM = 0.08, 0.15, 0.12, 0.15
#: The two cuts and the warp of each timing over which a prediction is averaged, and of the clip as it is.
TIMINGS, UNTIMED = tuple(product((-0.6, 0.6), repeat=3)), ((0.0, 0.0, 0.0),)
Timings = tuple[tuple[float, ...], ...]


def _resampling(times: np.ndarray, frames: int) -> np.ndarray:
    """The weights that give the frames at ``times``, from 0 to 1. Each averages over its neighbourhood."""
    reach = max(1, (frames - 1) / (len(times) - 1))
    weights = np.maximum(0, 1 - np.abs((frames - 1) * times[:, None] - np.arange(frames)) / reach)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def shrunk(clip: np.ndarray) -> np.ndarray:
    """(frames, height, width) grey levels as a row of ``KEPT``, with a mean of 0 and a spread of 1."""
    small = np.array(
        [cv2.resize(frame.astype("f"), KEPT[:0:-1], interpolation=cv2.INTER_AREA) for frame in clip]
    )
    values = _resampling(np.linspace(0, 1, KEPT[0]), len(clip)) @ small.reshape(len(clip), -1)
    return ((values - values.mean()) / (values.std() + 1)).ravel()


def views(kept: np.ndarray, moves: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """A row of (height, width, frames) for each row of ``kept``.

    Its eight ``moves`` are shares of the largest: two shifts, zoom, aspect, tilt, two cuts and a warp.
    """
    (frames, height, width), steps = VIEW, np.linspace(0, 1, VIEW[0])
    result = np.empty((len(kept), height, width, frames), np.float32)
    for view, clip, move, mirror in zip(result, kept, moves, mirrored, strict=True):
        right, down, zoom, aspect, tilt, first, last, bend = move
        times = np.interp(steps + 0.1 * bend * np.sin(np.pi * steps), [0, 1], [TRIM * first, 1 - TRIM * last])
        timed = (_resampling(times.clip(0, 1), KEPT[0]) @ clip.reshape(KEPT[0], -1)).T.reshape(
            *KEPT[1:], frames
        )
        turn = np.array([[1, -TILT * tilt], [TILT * tilt, 1]]) * 1.2 * np.exp(ZOOM * zoom)
        turn[:, 0] *= np.exp(ZOOM / 2 * aspect) * (-1 if mirror else 1)
        centre = (np.array(KEPT[:0:-1]) - 1) / 2 + SHIFT * KEPT[2] * np.array([right, down])
        matrix = np.c_[turn, centre - turn @ [(width - 1) / 2, (height - 1) / 2]]
        for some in (slice(start, start + 4) for start in range(0, frames, 4)):  # OpenCV takes four channels
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            view[..., some] = cv2.warpAffine(
                timed[..., some].copy(), matrix, (width, height), None, flags, cv2.BORDER_REPLICATE
            )
    return result.reshape(len(kept), -1)


def random_views(kept: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    return views(kept, strength * rng.uniform(-1, 1, (len(kept), 8)), rng.random(len(kept)) < 0.5)


def plain_views(kept: np.ndarray, timings: Timings = UNTIMED) -> list[np.ndarray]:
    """The clips at each of the ``timings``, as they are and in a mirror."""
    return [
        views(kept, np.tile([0, 0, 0, 0, 0, *timing], (len(kept), 1)), np.full(len(kept), mirror))
        for timing, mirror in product(timings, (False, True))
    ]
