"""LBP-TOP descriptors cut into the groups of features that a fold weighs. Each clip is treated alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from scipy.fft import dctn

BLOCKS, PLANES, BINS = (2, 5), ("XY", "XT", "YT"), 59
#: The values of each trait of a group, after the first, which is its descriptor.
TRAITS = {
    "plane": PLANES,
    "time": ("mean of the clip", "change in time"),
    "place": ("whole mouth", "differences between blocks"),
}
_RUNS = [1 + 8 * (ones - 1) + (ones - 5 - turn) % 8 for ones, turn in product(range(1, 8), range(8))]
#: The bin that each bin of the XY and XT planes becomes when left and right change places.
_MIRRORED_BINS = [0, *_RUNS, 57, 58]


def mirrored(histograms: np.ndarray) -> np.ndarray:
    """Those of the clip seen in a mirror. The last axes are block column, plane and bin."""
    flipped = histograms[..., ::-1, :, :].copy()
    flipped[..., :2, :] = flipped[..., :2, _MIRRORED_BINS]
    return flipped


def _groups(features: np.ndarray) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each group, after its places in :data:`TRAITS`. Histograms of another layout stay whole.

    A mouth speaks alike on both sides, so the histograms are averaged with their mirror image. The square
    root turns a product of two into their Hellinger affinity. A cosine transform keeps such products, and
    its first coefficient is the mean.
    """
    rows, halves = len(features), (slice(1), slice(1, None))
    if features.shape[1] % (prod(BLOCKS) * len(PLANES) * BINS):
        yield (-1,) * len(TRAITS), np.sqrt(features)
        return
    histograms = features.reshape(rows, -1, *BLOCKS, len(PLANES), BINS)
    roots = np.sqrt((histograms + mirrored(histograms)) / 2)
    waves = dctn(roots.reshape(rows, -1, prod(BLOCKS), len(PLANES), BINS), axes=(1, 2), norm="ortho")
    for plane, time, place in product(*(range(len(values)) for values in TRAITS.values())):
        yield (plane, time, place), waves[:, halves[time], halves[place], plane].reshape(rows, -1)


@dataclass(frozen=True)
class Groups:
    """All groups side by side, between ``edges``. A group's row of ``traits`` starts with its descriptor."""

    X: np.ndarray
    edges: np.ndarray
    traits: np.ndarray


def cut(menu: Sequence[Sequence[np.ndarray]]) -> Groups:
    groups = [
        ((at, *traits), X) for at, some in enumerate(menu) for one in some for traits, X in _groups(one)
    ]
    traits, columns = zip(*groups, strict=True)
    return Groups(np.hstack(columns), np.cumsum([0, *(X.shape[1] for X in columns)]), np.array(traits))


def shares(weights: np.ndarray, traits: np.ndarray, names: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each trait, the percentage of the weight that each of its values has."""
    return {
        trait: {value: round(100 * float(weights[column == at].sum()), 1) for at, value in enumerate(values)}
        for (trait, values), column in zip(({"descriptor": names} | TRAITS).items(), traits.T, strict=True)
    }
