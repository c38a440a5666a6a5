"""Checks of settings and pixel arrays, the limits on both, and the error for a bad clip."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]

MAX_FRAMES = 20_000
MAX_PIXELS = 2**31


class ClipError(ValueError):
    """One clip is unreadable, empty, too small, too large or faceless. Other clips may be fine.

    A bad setting, which would fail on every clip, is a plain ``ValueError``.
    """


class ClipWarning(UserWarning):
    """A clip can be read, but has lost frames, frames without a face, or a second face."""


@contextmanager
def naming(name: object, kind: type[ValueError] = ClipError, end: str = "") -> Iterator[None]:
    """Raise a ``ClipError``, or a failed read or write, as a ``kind`` that has ``name`` before the cause."""
    try:
        yield
    except (ClipError, OSError) as error:
        raise kind(f"{name}: {getattr(error, 'strerror', None) or error}{end}") from None


def whole(name: str, value: Any, high: int, low: int = 1) -> int:
    """``value`` as an int, if it is a whole number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    return int(value)


def wholes(name: str, values: Any, parts: tuple[str, ...], high: int, low: int = 1) -> tuple[int, ...]:
    """One whole number for each of ``parts``."""
    if not isinstance(values, tuple | list | np.ndarray) or np.shape(values) != (len(parts),):
        raise ValueError(f"{name} must be ({', '.join(parts)}), not {values!r}.")
    return tuple(whole(f"each part of {name}", value, high, low) for value in values)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    """Refuse a ``value`` that is not among ``choices``."""
    if np.ndim(value) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def within_limits(frames: int, pixels: int) -> None:
    """Refuse a clip that would not fit in memory."""
    if frames > MAX_FRAMES or pixels > MAX_PIXELS:
        limits = f"{MAX_FRAMES:,} frames or {MAX_PIXELS:,} pixels"
        raise ClipError(f"the clip has over {limits}; cut it into utterances")


def collect(frames: Iterable[Pixels]) -> list[Pixels]:
    """The frames as a list, stopping as soon as they pass a limit."""
    kept, pixels = [], 0
    for frame in frames:
        kept.append(frame)
        pixels += frame.size
        within_limits(len(kept), pixels)
    return kept


def as_pixels(clip: ArrayLike, colour: bool = False) -> Pixels:
    """``clip`` as uint8, if that changes no value."""
    try:
        array = np.asarray(clip)
    except ValueError:
        raise ClipError("the frames of an array must all have one size") from None
    if array.ndim != 3 and not (colour and array.ndim == 4 and array.shape[3] in (1, 3, 4)):
        other = "or (frames, height, width, 3)" if colour else "(read_clip takes paths and colour)"
        raise ClipError(f"a clip has the shape (frames, height, width) {other}, not {array.shape}")
    if array.size == 0:
        raise ClipError(f"the clip is empty: its shape is {array.shape}")
    within_limits(len(array), len(array) * array.shape[1] * array.shape[2])
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "biuf" or not (0 <= array.min() <= array.max() <= 255) or (array % 1).any():
        raise ClipError(
            f"pixels must be whole numbers from 0 to 255; convert this {array.dtype} {_advice(array)}"
        )
    return array.astype(np.uint8)


def _advice(array: np.ndarray) -> str:
    """A conversion that keeps the picture."""
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        return "to finite numbers, and then to uint8"
    levels = "255.0 * (clip - float(clip.min())) / (float(clip.max()) - float(clip.min()))"
    if array.min() >= 0 and not 1 < array.max() < 32 and array.max() <= 255:
        levels = "255 * clip" if array.max() <= 1 else "clip"
    return f"to uint8 with np.rint({levels}).astype(np.uint8)"
