from itertools import product
from math import floor, sqrt

import numpy as np
import pytest
from skimage.feature import local_binary_pattern

import lbptop
from lbptop._neighbours import MAX_RADIUS, planes

# (row, column) of bits 0 to 7.
COMPASS = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]


def differences(clip, radii, plane, sampling="bilinear"):
    """Twice (neighbour - centre), exactly, as integers A and B of A + B√2; each is (bit, t, y, x)."""
    rx, ry, rt = radii
    padded = np.pad(clip.astype(np.int64), [(rt, rt), (0, 0), (0, 0)], "edge")
    axes = [(1, 2), (0, 2), (0, 1)][plane]
    rows, columns = ((rt, ry, rx)[axis] for axis in axes)

    def at(row, column):
        return np.roll(padded, (-row, -column), axes)[rt:-rt, ry:-ry, rx:-rx]

    whole, root = [], []
    for down, right in COMPASS:
        if not (down and right):
            a, b = 2 * at(down * rows, right * columns), 0
        elif sampling == "nearest":
            a, b = 2 * at(round(down * rows / sqrt(2)), round(right * columns / sqrt(2))), 0
        else:
            # p + u (q - p) + v (r - p) + u v (p - q - r + s), with u = m / √2 - i and v = n / √2 - j.
            m, n = down * rows, right * columns
            i, j = floor(m / sqrt(2)), floor(n / sqrt(2))
            p, q, r, s = at(i, j), at(i + 1, j), at(i, j + 1), at(i + 1, j + 1)
            a = 2 * (p - i * (q - p) - j * (r - p)) + (m * n + 2 * i * j) * (p - q - r + s)
            b = m * (q - p) + n * (r - p) - (m * j + n * i) * (p - q - r + s)
        whole.append(a - 2 * at(0, 0))
        root.append(b + 0 * a)
    return np.array(whole), np.array(root)


def exact_codes(clip, radii, plane, sampling):
    a, b = differences(clip, radii, plane, sampling)
    return np.packbits(a * abs(a) + 2 * b * abs(b) >= 0, axis=0, bitorder="little")[0]


def scikit_image_codes(clip, radius, plane, method):
    padded = np.pad(clip, [(radius, radius), (0, 0), (0, 0)], "edge")
    slices = [local_binary_pattern(image, 8, radius, method) for image in np.moveaxis(padded, plane, 0)]
    return np.stack(slices, plane)[(slice(radius, -radius),) * 3]


@pytest.mark.parametrize("plane", range(3), ids=["xy", "xt", "yt"])
@pytest.mark.parametrize("radius", [1, 2, 3, 5])
def test_codes_and_bins_match_scikit_image_apart_from_ties(noise, bin_of_code, radius, plane):
    clip = noise((12, 26, 30), seed=radius)
    a, b = differences(clip, (radius,) * 3, plane)
    # scikit-image rounds its offsets to five decimals, which moves a neighbour by up to 0.003.
    clear = (abs(a + b * sqrt(2))[1::2] > 0.006).all(axis=0)
    ours = lbptop.codes(clip, radius)[plane]
    assert clear.mean() > 0.99
    assert (ours == scikit_image_codes(clip, radius, plane, "default"))[clear].all()
    assert (bin_of_code[ours] == scikit_image_codes(clip, radius, plane, "nri_uniform"))[clear].all()


def test_every_code_has_the_bin_of_scikit_image():
    for code in range(256):
        image = np.full((7, 7), 100, np.uint8)
        for bit, (down, right) in enumerate(COMPASS):
            rows, columns = ([3 + 2 * step, 3 + 3 * step] for step in (down, right))
            image[np.ix_(rows, columns)] = 200 if code >> bit & 1 else 0
        histogram = lbptop.describe(image[None], blocks=(1, 1))[:59]
        assert lbptop.codes(image[None])[0].item() == code
        assert histogram[int(local_binary_pattern(image, 8, 3, "nri_uniform")[3, 3])] == 1


@pytest.mark.parametrize("sampling", ["bilinear", "nearest"])
@pytest.mark.parametrize("seed", range(20))
def test_codes_match_exact_arithmetic_ties_included(noise, seed, sampling):
    rng = np.random.default_rng(seed)
    radii = rng.integers(1, MAX_RADIUS + 1 if seed % 4 == 0 else 6, 3).tolist()
    shape = rng.integers(1, 12, 3) + np.array([0, 2 * radii[1], 2 * radii[0]])
    levels = (2, 3, 256)[seed % 3]
    clip = noise(shape, seed, levels) * np.uint8(255 // (levels - 1))
    expected = [exact_codes(clip, radii, plane, sampling) for plane in range(3)]
    np.testing.assert_array_equal(lbptop.codes(clip, radii, sampling=sampling), expected)


@pytest.mark.parametrize("radii", [(2, 2), (3, 3), (7, 7), (8, 8), (3, 1), (2, 4), (5, 3), (32, 31)], ids=str)
def test_the_blends_nearest_to_a_tie_have_the_exact_sign(radii):
    rx, ry = radii
    i, j = floor(ry / sqrt(2)), floor(rx / sqrt(2))
    u, v = ry / sqrt(2) - i, rx / sqrt(2) - j
    squares = np.random.default_rng(0).integers(256, size=(10**6, 2, 2), dtype=np.uint8)
    blends = squares @ [1 - v, v] @ [1 - u, u]
    misses = abs(blends - blends.round())
    closest = np.argsort(np.where(misses > 1e-9, misses, 1))[:100]
    clip = np.zeros((100, 2 * ry + 1, 2 * rx + 1), np.uint8)
    for down, right in product((1, -1), repeat=2):
        clip[:, ry::down, rx::right][:, i : i + 2, j : j + 2] = squares[closest]
    clip[:, ry, rx] = blends[closest].round()
    expected = exact_codes(clip, (rx, ry, 1), 0, "bilinear")
    np.testing.assert_array_equal(lbptop.codes(clip, (rx, ry, 1))[0], expected)


def test_the_usual_radii_are_blended_in_16_bits():
    assert all(planes(r, r, r, "bilinear")[0].rest.dtype == np.int16 for r in range(1, 8))


def test_one_voxel_by_hand():
    clip = np.zeros((3, 3, 3), np.uint8)
    clip[1] = [[9, 1, 5], [2, 5, 7], [0, 6, 4]]
    clip[0, 1, 1] = clip[2, 2, 1] = 8
    xy, xt, yt = lbptop.codes(clip, 1, sampling="nearest")[:, 1, 0, 0]
    assert xy == 1 + 2 + 8 + 64  # right, the tie at the upper right, upper left, below
    assert xt == 1 + 4  # right, earlier
    assert yt == 1 + 4 + 128  # below, earlier, later and below


def test_an_interpolated_tie_sets_the_bit():
    # On the ramp x + y, the upper right and lower left neighbours equal the centre.
    ramp = np.add.outer(np.arange(20), np.arange(20)).astype(np.uint8)[None]
    assert (lbptop.codes(5 * ramp)[0] == 1 + 2 + 32 + 64 + 128).all()


def test_a_still_clip_has_known_codes_in_time(noise):
    frame = noise((10, 12), levels=4)
    _, xt, yt = lbptop.codes(np.stack([frame] * 5), 1)
    centre = frame[1:-1, 1:-1]
    for codes, ahead, behind in [
        (xt, frame[1:-1, 2:], frame[1:-1, :-2]),
        (yt, frame[2:, 1:-1], frame[:-2, 1:-1]),
    ]:
        assert (codes == 0b01000100 + 0b10000011 * (ahead >= centre) + 0b00111000 * (behind >= centre)).all()


@pytest.mark.parametrize("seed", range(5))
def test_brightness_and_contrast_change_nothing(noise, seed):
    clip = noise(seed=seed, levels=5)
    np.testing.assert_array_equal(lbptop.codes(clip + 50 * seed + 1), lbptop.codes(clip))
    np.testing.assert_array_equal(lbptop.describe(clip * 50 + seed), lbptop.describe(clip))


def test_swapping_x_and_y_swaps_the_planes_in_time(noise):
    clip = noise(levels=4)
    swapped = lbptop.codes(clip.swapaxes(1, 2), (2, 3, 1)).swapaxes(2, 3)
    np.testing.assert_array_equal(swapped[[2, 1]], lbptop.codes(clip, (3, 2, 1))[1:])
