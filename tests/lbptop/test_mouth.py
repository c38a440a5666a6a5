"""A white dot is painted on the lips, and the tests look at where it lands in the crop."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from skimage import data

import lbptop

EYES = ((130, 101), (173, 103))
# The middle of the lips in the GRID videos, model-labelled.
GRID = {
    "bbaf2n": (160, 216),
    "brbk7n": (170, 223),
    "lbax4n": (194, 204),
    "lwbsza": (167, 215),
    "pwij3p": (181, 208),
    "swiz3n": (171, 208),
}


def dots(clip):
    """(x, y) of the dot from the middle of each crop."""
    weights = np.clip(clip - 180.0, 0, None)
    assert weights.any(axis=(1, 2)).all()
    y, x = np.indices(clip.shape[1:])
    moments = [(weights * axis).sum(axis=(1, 2)) for axis in (x - 39.5, y - 29.5)]
    return np.transpose(moments / weights.sum(axis=(1, 2)))


def assert_steady_and_central(clip, wander=1.5):
    assert clip.shape[1:] == (60, 80)
    assert clip.dtype == np.uint8
    found = dots(clip)
    assert abs(found).max() < 11
    assert abs(found - np.median(found, axis=0)).max() < wander


def likeness(one, other):
    """The correlation of two crops, allowing for the few pixels by which the cascade's box varies."""
    return cv2.matchTemplate(one, other[5:-5, 5:-5], cv2.TM_CCOEFF_NORMED).max()


def moved(frame, t, turn=1):
    height, width = frame.shape
    matrix = cv2.getRotationMatrix2D(
        (width / 2, height / 2), turn * 8 * np.sin(t / 3), 1 + 0.15 * np.sin(t / 4)
    )
    matrix[:, 2] += 50 * np.sin(t / 4), -20 * np.sin(t / 3) ** 2
    return cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def test_a_still_face_gives_a_still_crop_in_spite_of_noise(portrait, noise):
    clip = portrait - np.minimum(portrait, noise((10, *portrait.shape), levels=8))
    assert_steady_and_central(lbptop.read_clip(clip), wander=0.3)


def test_the_crop_follows_a_face_that_shifts_tilts_and_comes_closer(portrait, write_video):
    video = write_video("a.avi", [moved(portrait, t) for t in range(20)])
    assert_steady_and_central(lbptop.read_clip(video))


def test_the_face_is_found_again_after_a_jump(portrait):
    assert_steady_and_central(lbptop.read_clip([np.roll(portrait, x, 1) for x in (-80, -80, 0, 0, 80, 80)]))


def test_the_scale_of_the_crop_does_not_depend_on_the_resolution(portrait):
    small = lbptop.read_clip([portrait] * 2)
    large = lbptop.read_clip([cv2.resize(portrait, (720, 576))] * 2)
    assert likeness(small[0], large[0]) > 0.9
    assert lbptop.read_clip([portrait], size=(30, 50)).shape == (1, 30, 50)


def test_a_close_up_that_fills_the_frame(portrait):
    assert_steady_and_central(lbptop.read_clip([cv2.resize(portrait[82:164, 108:192], (336, 328))] * 2))


def test_faces_in_frames_of_several_sizes(portrait):
    assert_steady_and_central(lbptop.read_clip([portrait, cv2.resize(portrait, (600, 480)), portrait]))


def test_interlacing_leaves_no_comb(portrait):
    woven = portrait.copy()
    woven[::2] //= 2
    even = (portrait * 0.75).astype(np.uint8)
    difference = lbptop.read_clip([woven], eyes=EYES) - lbptop.read_clip([even], eyes=EYES).astype(float)
    assert abs(difference).mean() < 1


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_face_on_its_side_or_head_is_put_upright(portrait, turns):
    upright, turned = (lbptop.read_clip([np.rot90(portrait, k)] * 2) for k in (0, turns))
    assert_steady_and_central(turned)
    assert likeness(turned[0], upright[0]) > 0.9 > likeness(turned[0, ::-1, ::-1], upright[0])


def test_a_face_may_be_hidden_briefly_but_not_for_long(portrait):
    black = np.zeros_like(portrait)
    clip = lbptop.read_clip([black, *[portrait] * 3, black, *[portrait] * 3])
    assert_steady_and_central(clip[[1, 2, 3, 5, 6, 7]])
    with pytest.raises(lbptop.ClipError, match="over 25% of the frames"):
        lbptop.read_clip([portrait, portrait, black, black])


@pytest.mark.parametrize("scene", ["gravel", "brick", "coins"])
def test_a_scene_without_a_face_is_refused(scene):
    with pytest.raises(lbptop.ClipError, match="no face found"):
        lbptop.read_clip(getattr(data, scene)()[None])


@pytest.mark.parametrize("part", [np.s_[115:175, 110:190], np.s_[:1, :1], np.s_[:2]])
def test_a_crop_is_refused_with_advice(portrait, part):
    with pytest.raises(lbptop.ClipError, match=r"no face found.*cropped"):
        lbptop.read_clip([portrait[part]] * 3)


def test_eyes_place_the_crop_in_either_order_and_frame_by_frame(portrait):
    still = lbptop.read_clip([portrait] * 2, eyes=EYES)
    assert_steady_and_central(still)
    np.testing.assert_array_equal(lbptop.read_clip([portrait] * 2, eyes=EYES[::-1]), still)
    following = [EYES, np.add(EYES, (30, 0))]
    np.testing.assert_allclose(
        lbptop.read_clip([portrait, np.roll(portrait, 30, 1)], eyes=following), still, atol=1
    )
    with pytest.raises(lbptop.ClipError, match="3 frames, but the eyes are given for 2"):
        lbptop.read_clip([portrait] * 3, eyes=following)
    with pytest.raises(lbptop.ClipError, match="outside a frame"):
        lbptop.read_clip([portrait], eyes=np.add(EYES, 200))


def test_threads_give_the_same_descriptors(portrait, write_video):
    videos = [write_video(f"{i}.avi", [moved(portrait, i + t) for t in range(3)]) for i in range(3)]

    def work(video):
        return lbptop.describe(lbptop.read_clip(video))

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, videos * 2)), list(map(work, videos)) * 2)


@pytest.mark.parametrize("name", GRID)
def test_real_speakers_still_and_moving_in_interlaced_pal(real_data, name):
    whole = lbptop.read_clip(real_data / "faces" / f"{name}.mpg", mouth="cropped")
    assert whole.shape == (75, 288, 360)
    marked = [cv2.circle(frame // 3 * 2, GRID[name], 4, 255, -1) for frame in whole[20:50]]
    # The dot stays where it is when the head moves, so it wanders by as much as the head does.
    assert_steady_and_central(lbptop.read_clip(marked), wander=6)
    woven = []
    for t, frame in enumerate(marked):
        first, second = (cv2.resize(moved(frame, t / 2 + lag), (720, 576)) for lag in (0, 0.25))
        first[1::2] = second[1::2]
        woven.append(first)
    assert_steady_and_central(lbptop.read_clip(woven), wander=6)
