"""LBP-TOP beside scikit-image's LBP run over the three planes, on one core."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.feature import local_binary_pattern

import lbptop
from reproduction.benchmark.common import Setup, seconds_side_by_side

SHAPE, RADIUS, REPEATS = (40, 60, 80), 3, 100


def _compare(setup: Setup) -> dict[str, Any]:
    smooth = gaussian_filter(np.random.default_rng(setup.seed).normal(size=SHAPE), 2)
    clip = np.interp(smooth, (smooth.min(), smooth.max()), (0, 255)).astype(np.uint8)
    planes = [plane for axis in range(3) for plane in np.ascontiguousarray(np.moveaxis(clip, axis, 0))]
    lbptop.describe(clip, RADIUS)  # compiles
    contenders = {
        "lbptop": lambda: [lbptop.describe(clip, RADIUS) for _ in range(REPEATS)],
        "scikit-image": lambda: [local_binary_pattern(plane, 8, RADIUS, "nri_uniform") for plane in planes],
    }
    seconds = seconds_side_by_side(contenders, 3 * setup.sizes.rounds)
    # lbptop leaves out the border, so it is credited only with the voxels that it codes.
    coded = SHAPE[0] * (SHAPE[1] - 2 * RADIUS) * (SHAPE[2] - 2 * RADIUS)
    voxels = {"lbptop": REPEATS * coded, "scikit-image": clip.size}
    return {"shape": SHAPE, "voxels_a_second": {name: voxels[name] / seconds[name] for name in seconds}}


def measure(setup: Setup) -> dict[str, Any]:
    """On a synthetic clip. Our time includes the histograms; scikit-image's is for the codes alone."""
    return setup.alone(1, _compare)
