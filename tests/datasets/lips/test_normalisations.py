import numpy as np
import pytest

from reproduction.datasets.lips import normalisations

CLIP = np.random.default_rng(0).integers(60, 160, (7, 12, 16)).astype(np.uint8)


def test_moving_is_blind_to_the_face_at_rest():
    face = np.random.default_rng(1).integers(0, 90, CLIP.shape[1:]).astype(np.uint8)
    plain, other = (normalisations.normalised(clip, ["moving"]).astype(int) for clip in (CLIP, CLIP + face))
    assert np.abs(plain - other).max() <= 1
    assert plain.std() > 5


def test_centred_puts_the_motion_in_the_middle():
    clip = np.full((2, 31, 41), 50, np.uint8)
    expected = clip.copy()
    clip[1, 8:11, 29:32] = expected[1, 14:17, 19:22] = 200
    np.testing.assert_array_equal(normalisations.normalised(clip, ["centred"]), expected)


@pytest.mark.parametrize("pause", [10, 100])
def test_paced_gives_a_pause_under_a_fifth_of_the_clip(pause):
    levels = np.array([0] * pause + [50, 100, 150, 200], np.uint8)
    paced = normalisations.normalised(np.tile(levels[:, None, None], (1, 4, 4)), ["paced"])[:, 0, 0].astype(
        int
    )
    assert (len(paced), paced[-1]) == (20, 200)
    assert np.sum(paced == 0) in (3, 4)
    assert np.ptp(np.diff(paced[4:])) <= 1


@pytest.mark.parametrize("name", normalisations.NORMALISATIONS)
@pytest.mark.parametrize("frames", [1, 3])
def test_a_clip_in_which_nothing_happens_stays_flat(name, frames):
    seen = normalisations.normalised(np.full((frames, 8, 8), 128, np.uint8), [name])
    assert seen.dtype == np.uint8
    assert set(seen.flat) == {128}


def test_an_unknown_normalisation_is_named():
    with pytest.raises(ValueError, match="not 'sharp'"):
        normalisations.normalised(CLIP, ["sharp"])
