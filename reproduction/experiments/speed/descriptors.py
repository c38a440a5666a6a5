"""LBP-TOP beside scikit-image's LBP run over the three planes, on one core."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.feature import local_binary_pattern

import lbptop
from reproduction.experiments.speed.protocol import Setup, seconds_side_by_side
from reproduction.report.tables import Grid

SHAPE, RADIUS, REPEATS = (40, 60, 80), 3, 100


@dataclass(frozen=True)
class Timed:
    shape: tuple[int, ...]
    ms: dict[str, float]
    share_coded: float

    def grid(self) -> Grid:
        grid = [["Function", "ms a clip", "Times scikit-image", "Not counting the border"]]
        for name, ms in self.ms.items():
            ratio = self.ms["scikit-image"] / ms
            fair = ratio * (1 if name == "scikit-image" else self.share_coded)
            grid.append([name, f"{ms:.2f}", f"{ratio:.0f}", f"{fair:.0f}"])
        return grid


def _repeat(function: Callable[..., np.ndarray], clip: np.ndarray) -> None:
    for _ in range(REPEATS):
        function(clip, RADIUS)


def _compare(setup: Setup) -> Timed:
    smooth = gaussian_filter(np.random.default_rng(setup.seed).normal(size=SHAPE), 2)
    clip = np.interp(smooth, (smooth.min(), smooth.max()), (0, 255)).astype(np.uint8)
    planes = [plane for axis in range(3) for plane in np.ascontiguousarray(np.moveaxis(clip, axis, 0))]
    ours: dict[str, Callable[..., np.ndarray]] = {"describe": lbptop.describe, "codes": lbptop.codes}
    contenders = {name: partial(_repeat, function, clip) for name, function in ours.items()}
    for contender in contenders.values():
        contender()  # compiles
    theirs = {"scikit-image": lambda: [local_binary_pattern(p, 8, RADIUS, "nri_uniform") for p in planes]}
    seconds = seconds_side_by_side({**contenders, **theirs}, 5 * setup.sizes.repeats)
    ms = {name: 1000 * value / (REPEATS if name in ours else 1) for name, value in seconds.items()}
    return Timed(SHAPE, ms, lbptop.codes(clip, RADIUS)[0].size / clip.size)


def measure(setup: Setup) -> Timed:
    """Milliseconds for a synthetic clip. ``describe`` also makes the histograms; the other two do not."""
    return setup.alone(1, _compare)
