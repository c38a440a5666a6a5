"""A small synthetic corpus: drawn mouths that run through a few shapes."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from reproduction.datasets.lips.corpus import Clip, Corpus
from reproduction.datasets.lips.mouths import SIZE

SEED = 2017
SPEAKERS = 6
REPEATS = 4
# Half the width and half the height of the opening, in pixels, and how much of the teeth shows.
SHAPES = {
    "m": (20.0, 0.5, 0.0),
    "a": (20.0, 12.0, 0.3),
    "i": (26.0, 4.0, 1.0),
    "o": (13.0, 9.0, 0.0),
    "u": (10.0, 4.0, 0.0),
}
# "ami" and "ima" hold the same shapes, in opposite order.
WORDS = ("ami", "ima", "mama", "momo", "uiu")


@dataclass(frozen=True)
class Face:
    """What stays the same in all the clips of one speaker."""

    skin: np.ndarray
    scale: float
    lip_width: float
    lip_grey: float
    frames: float


def render() -> Corpus:
    """The same clips at every call."""
    random = np.random.default_rng(SEED)
    clips = []
    for number in range(1, SPEAKERS + 1):
        speaker, face = f"synthetic{number}", _face(random)
        clips += [
            Clip(f"{speaker}/{word}/{repeat}", speaker, word, _utter(word, face, random), "cropped")
            for word in WORDS
            for repeat in range(1, REPEATS + 1)
        ]
    return Corpus("demo", "Synthetic demo (drawn mouths, not speech)", tuple(clips), WORDS, synthetic=True)


def _face(random: np.random.Generator) -> Face:
    grain = gaussian_filter(random.normal(size=SIZE), random.uniform(1.2, 2.0))
    return Face(
        skin=random.uniform(130, 180) + 5 * grain / grain.std(),
        scale=random.uniform(0.85, 1.15),
        lip_width=random.uniform(4, 7),
        lip_grey=random.uniform(80, 110),
        frames=random.uniform(18, 24),
    )


def _utter(word: str, face: Face, random: np.random.Generator) -> np.ndarray:
    """From closed lips through the shapes of ``word`` and back, at an uneven pace."""
    shapes = np.array([SHAPES[sound] for sound in f"m{word}m"])
    shapes *= random.uniform(0.8, 1.2, shapes.shape)
    reached = np.cumsum(random.uniform(0.6, 1.4, len(shapes)))
    times = np.linspace(reached[0], reached[-1], round(face.frames * random.uniform(0.85, 1.15)))
    width, height, teeth = (np.interp(times, reached, track)[:, None, None] for track in shapes.T)
    rows, columns = np.ogrid[: SIZE[0], : SIZE[1]]
    y = (rows - SIZE[0] / 2 - random.normal(0, 1.5)) / face.scale
    x = (columns - SIZE[1] / 2 - random.normal(0, 1.5)) / face.scale

    def ellipse(margin: float) -> np.ndarray:
        return expit(2 * (1 - np.hypot(x / (width + margin), y / (height + margin))) * (height + margin))

    inside = 30 + 170 * np.minimum(teeth, 1) * expit(-2 * (y + height - 4))
    image = face.skin + ellipse(face.lip_width) * (face.lip_grey - face.skin.mean())
    image += ellipse(0) * (inside - image)
    return np.clip(image + random.normal(0, 2, image.shape), 0, 255).round().astype(np.uint8)
