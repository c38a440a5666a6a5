"""A small synthetic corpus: drawn mouths that run through a few shapes."""

from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from reproduction.datasets.lips.corpus import Clip, Corpus
from reproduction.datasets.lips.descriptors import SIZE

SEED = 2017
SPEAKERS = 6
REPEATS = 4
# Half the width and half the height of the opening, in pixels, and how much of the teeth shows.
SHAPES = {"m": (20, 0.5, 0), "a": (20, 12, 0.3), "i": (26, 4, 1), "o": (13, 9, 0), "u": (10, 4, 0)}
# "ami" and "ima" hold the same shapes, in opposite order.
WORDS = ("ami", "ima", "mama", "momo", "uiu")


class Face:
    """What stays the same in all the clips of one speaker."""

    def __init__(self, random: np.random.Generator) -> None:
        grain = gaussian_filter(random.normal(size=SIZE), random.uniform(1.2, 2.0))
        self.skin = random.uniform(130, 180) + 5 * grain / grain.std()
        self.scale = random.uniform(0.85, 1.15)
        self.lip_width = random.uniform(4, 7)
        self.lip_grey = random.uniform(80, 110)
        self.frames = random.uniform(18, 24)


def render() -> Corpus:
    """The same clips at every call."""
    random = np.random.default_rng(SEED)
    clips = []
    for number in range(1, SPEAKERS + 1):
        speaker, face = f"synthetic{number}", Face(random)
        for word, repeat in product(WORDS, range(1, REPEATS + 1)):
            frames = _utter(word, face, random)
            clips.append(Clip(f"{speaker}/{word}/{repeat}", speaker, word, frames, "cropped"))
    return Corpus("demo", "Synthetic demo (drawn mouths, not speech)", tuple(clips), WORDS, synthetic=True)


def _utter(word: str, face: Face, random: np.random.Generator) -> np.ndarray:
    """From closed lips through the shapes of ``word`` and back, at an uneven pace."""
    shapes = np.array([SHAPES[sound] for sound in f"m{word}m"], float)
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
