"""Normalisations of a mouth clip, each of which removes something in which speakers differ.

Each takes and gives (frames, height, width) grey levels, and looks at no other clip.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

PACED_FRAMES = 20


def blurred(clip: np.ndarray, sigma: float = 2) -> np.ndarray:
    """Without the texture of the skin and the noise of the camera."""
    return ndimage.gaussian_filter(clip, (0, sigma, sigma), mode="nearest", truncate=2)


def moving(clip: np.ndarray) -> np.ndarray:
    """Without the face at rest. The differences are small, so they are doubled before they are rounded."""
    return 128 + 2 * blurred(clip - clip.mean(axis=0), 1)


def centred(clip: np.ndarray) -> np.ndarray:
    """Shifted by whole pixels, so that the middle of the motion is that of the frame."""
    motion = blurred(clip.var(axis=0, keepdims=True))[0] + 1e-3
    shift = np.rint((np.array(motion.shape) - 1) / 2 - ndimage.center_of_mass(motion))
    return ndimage.shift(clip, (0, *shift), order=0, mode="nearest")


def paced(clip: np.ndarray) -> np.ndarray:
    """Resampled so that about as much moves between any two frames. Pauses shrink to a fifth of the clip."""
    if len(clip) < 2:
        return clip
    motion = np.abs(np.diff(blurred(clip, 1), axis=0)).mean(axis=(1, 2))
    motion -= motion.min()
    progress = np.cumsum([0, *(motion + motion.mean() / 4 + 1e-6)])
    times = np.interp(np.linspace(0, progress[-1], PACED_FRAMES), progress, range(len(clip)))
    shares = np.maximum(0, 1 - np.abs(times[:, None] - np.arange(len(clip))))
    return np.tensordot(shares.astype(clip.dtype), clip, 1)


Normalisation = Callable[[np.ndarray], np.ndarray]
NORMALISATIONS: dict[str, Normalisation] = {one.__name__: one for one in (blurred, moving, centred, paced)}


def normalised(clip: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """A uint8 clip through each of the named normalisations in turn."""
    clip = clip.astype(np.float32)
    for name in names:
        if name not in NORMALISATIONS:
            raise ValueError(f"a normalisation must be one of {', '.join(NORMALISATIONS)}, not {name!r}")
        clip = NORMALISATIONS[name](clip)
    return np.rint(clip).clip(0, 255).astype(np.uint8)
