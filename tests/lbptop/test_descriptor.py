import numpy as np
import pytest

import lbptop


def counted(bins, times, rows, columns):
    return [
        np.bincount(block.ravel(), minlength=59) / block.size
        for t in times
        for y in rows
        for x in columns
        for block in bins[:, slice(*t), slice(*y), slice(*x)]
    ]


@pytest.mark.parametrize(
    ("settings", "times", "rows", "columns"),
    [
        ({}, [(0, 9)], [(0, 7), (7, 14)], [(0, 3), (3, 7), (7, 10), (10, 14), (14, 18)]),
        ({"blocks": (1, 2), "segments": 2}, [(0, 4), (4, 9)], [(0, 14)], [(0, 9), (9, 18)]),
        ({"blocks": (3, 2), "overlap": 0.5}, [(0, 9)], [(0, 7), (3, 10), (7, 14)], [(0, 12), (6, 18)]),
    ],
)
def test_histograms_count_the_codes_of_each_span(noise, bin_of_code, settings, times, rows, columns):
    clip = noise((9, 20, 24))
    descriptor = lbptop.describe(clip, **settings)
    assert descriptor.dtype == np.float32
    expected = counted(bin_of_code[lbptop.codes(clip)], times, rows, columns)
    np.testing.assert_allclose(descriptor, np.ravel(expected), rtol=1e-6)


@pytest.mark.parametrize("levels", [1, 2, 256])
@pytest.mark.parametrize("width", [1, 15, 16, 17, 50])
@pytest.mark.parametrize("frames", [1, 64, 65, 200])
def test_long_clips_and_wide_blocks_are_counted_exactly(noise, bin_of_code, frames, width, levels):
    clip = noise((3 * frames, 18, 2 * width + 6), levels=levels)
    times = [(k * frames, (k + 1) * frames) for k in range(3)]
    expected = counted(bin_of_code[lbptop.codes(clip)], times, [(0, 12)], [(0, width), (width, 2 * width)])
    np.testing.assert_array_equal(lbptop.describe(clip, 3, (1, 2), 3), np.float32(expected).ravel())


@pytest.mark.parametrize("seed", range(8))
def test_a_segment_is_the_mean_of_its_frames(noise, seed):
    rng = np.random.default_rng(seed)
    settings = {
        "radius": rng.integers(1, 5, 3),
        "blocks": rng.integers(1, 6, 2),
        "overlap": rng.uniform(0, 0.9),
        "sampling": ("bilinear", "nearest")[seed % 2],
    }
    clip = noise(seed=seed)
    frames = lbptop.frame_histograms(clip, **settings)
    np.testing.assert_allclose(frames.sum(axis=-1), 1, rtol=1e-5)
    pooled = frames.reshape(3, 3, -1).mean(axis=1).ravel()
    np.testing.assert_allclose(lbptop.describe(clip, segments=3, **settings), pooled, rtol=1e-5)


@pytest.mark.parametrize(("length", "chosen"), [(1, [0, 0, 0]), (2, [0, 0, 1])])
def test_a_clip_shorter_than_the_window_and_the_segments_is_described(noise, length, chosen):
    clip = noise((length, 20, 24))
    expected = lbptop.frame_histograms(clip)[chosen]
    np.testing.assert_allclose(expected.sum(axis=-1), 1, rtol=1e-5)
    np.testing.assert_array_equal(lbptop.describe(clip, segments=3), expected.ravel())


def test_resampling_interpolates_between_frames(noise):
    first, last = noise((2, 20, 24), levels=128) * 2
    stretched = np.stack([first, first // 2 + last // 2, last])
    np.testing.assert_array_equal(lbptop.describe([first, last], frames=3), lbptop.describe(stretched))
    np.testing.assert_array_equal(lbptop.describe(stretched, frames=2), lbptop.describe([first, last]))


def test_layout_and_type_of_the_array_do_not_matter(noise):
    clip = noise()
    for same in (np.asfortranarray(clip), clip.astype(float), clip.tolist(), clip.repeat(2, 2)[..., ::2]):
        np.testing.assert_array_equal(lbptop.describe(same), lbptop.describe(clip))
    assert clip.flags.writeable


@pytest.mark.parametrize(
    ("clip", "cause"),
    [
        (np.zeros((20, 24)), "shape"),
        (np.zeros((0, 20, 24)), "empty"),
        (np.zeros((5, 7, 24)), "too small"),
        (np.full((5, 20, 24), 0.5), "whole numbers"),
        (np.full((5, 20, 24), np.nan), "whole numbers"),
        (np.full((5, 20, 24), 256), "whole numbers"),
        ([np.zeros((20, 24)), np.zeros((21, 24))], "one size"),
        (np.broadcast_to(np.uint8(0), (10**6, 20, 24)), "over 20,000 frames"),
    ],
)
def test_a_bad_clip_is_refused(clip, cause):
    with pytest.raises(lbptop.ClipError, match=cause):
        lbptop.describe(clip)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("radius", 0),
        ("radius", 1.5),
        ("radius", (1, 2)),
        ("blocks", 2),
        ("blocks", (0, 1)),
        ("segments", 0),
        ("overlap", 1),
        ("overlap", float("nan")),
        ("sampling", "cubic"),
        ("frames", 0),
    ],
)
def test_a_bad_setting_is_named_and_not_blamed_on_the_clip(noise, name, value):
    with pytest.raises(ValueError, match=name) as caught:
        lbptop.describe(noise(), **{name: value})
    assert not isinstance(caught.value, lbptop.ClipError)
