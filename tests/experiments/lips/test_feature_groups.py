import numpy as np
import pytest

import lbptop
from reproduction.experiments.lips import kernels

# The 5 blocks divide the 20 coded columns evenly, so a mirror maps block to block.
CLIPS = np.random.default_rng(0).integers(0, 256, (3, 6, 14, 26)).astype(np.uint8)
FEATURES, MIRROR = (
    np.stack([lbptop.describe(c, segments=3) for c in cs]) for cs in (CLIPS, CLIPS[..., ::-1])
)


def test_mirrored_histograms_are_those_of_the_mirrored_clip():
    mirrored = kernels.mirrored(FEATURES.reshape(3, 3, 2, 5, 3, 59))
    np.testing.assert_allclose(mirrored.reshape(3, -1), MIRROR, atol=1e-6)


def test_the_groups_keep_the_products_of_the_symmetric_roots():
    X, roots = kernels.cut([[FEATURES]]).X, np.sqrt((FEATURES + MIRROR) / 2)
    np.testing.assert_allclose(X @ X.T, roots @ roots.T, rtol=1e-5)


def test_a_descriptor_that_never_changes_has_nothing_in_the_groups_for_change():
    groups = kernels.cut([[np.tile(FEATURES[:, :1770], 3)]])
    sizes = np.array([np.sum(group**2) for group in np.hsplit(groups.X, groups.edges[1:-1])])
    shares = kernels.shares(sizes / sizes.sum(), groups.traits, ["still"])
    assert shares["time"] == {"mean of the clip": 100, "change in time": 0}
    assert shares["plane"] == pytest.approx(dict.fromkeys(["XY", "XT", "YT"], 33.3))
