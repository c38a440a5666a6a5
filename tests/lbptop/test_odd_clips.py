"""Frames that are named, stored or damaged in ways that are easy to misread."""

import re
import struct
import warnings

import numpy as np
import pytest

import lbptop
from lbptop.__main__ import main
from lbptop._headers import Header
from lbptop._video import _shortfall


def read(source):
    return lbptop.read_clip(source, mouth="cropped")


@pytest.mark.parametrize(
    "name",
    [
        lambda t: f"{round(t / 30, 3)}",
        lambda t: f"{t / 25:g}",
        lambda t: f"take2_{round(t / 10, 2)}s".replace(".", ","),
        lambda t: f"t={(t - 6) / 8:g}",
        lambda t: f"{t * 2e-5:.1e}",
        lambda t: f"12.00.{round(9 + t / 8, 3)}",
        lambda t: f"clip1.{t + 2}",
        lambda t: f"frame_-{t}",
        lambda t: f"{t // 11}.{t % 11}",
    ],
)
def test_frames_are_ordered_by_the_numbers_in_their_names(name, write_frames, noise):
    clip = noise((14, 8, 8))
    np.testing.assert_array_equal(read(write_frames({f"{name(t)}.png": f for t, f in enumerate(clip)})), clip)


@pytest.mark.parametrize("colours", [(), (3,)])
@pytest.mark.parametrize(
    ("suffix", "deepen"),
    [
        ("png", lambda clip: clip.astype(np.uint16) * 4),
        ("png", lambda clip: clip.astype(np.uint16) * 16),
        ("png", lambda clip: np.rint(clip * (4095 / 255)).astype(np.uint16)),
        ("png", lambda clip: clip.astype(np.uint16) * 257),
        ("png", lambda clip: clip.astype(np.uint16)),
        ("tif", lambda clip: clip.astype(np.uint16) + 30_000),
        ("tif", lambda clip: clip.astype(np.float32) / 255),
        ("tif", lambda clip: clip.astype(np.float32)),
        ("tif", lambda clip: clip.astype(np.float32) / 127.5 - 1),
    ],
)
def test_deep_frames_are_scaled_once_a_clip(suffix, deepen, colours, write_frames, noise):
    clip = noise((3, 16, 24, *colours))
    clip[0] //= 8  # a dark frame must stay dark
    clip[1, 0, :2].T[...] = 0, 255
    plain = read(write_frames({f"{t}.png": frame for t, frame in enumerate(clip)}, "plain"))
    np.testing.assert_array_equal(
        read(write_frames({f"{t}.{suffix}": f for t, f in enumerate(deepen(clip))})), plain
    )


@pytest.mark.parametrize(
    "spoil", [lambda c: c / 255, lambda c: c * 16.0, lambda c: c - 128.0, lambda c: c * 0.999]
)
def test_the_advice_for_an_array_keeps_its_picture(spoil, noise):
    with pytest.raises(lbptop.ClipError) as caught:
        lbptop.describe(spoil(noise()))
    advised = eval(re.search(r"np\.rint.*", str(caught.value))[0], {"np": np, "clip": spoil(noise())})
    np.testing.assert_array_equal(advised, noise())


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), np.transpose),
        ((0, -1, -1, 0), lambda frame: np.rot90(frame, 2).T),
    ],
)
def test_a_mirror_tag_gives_what_a_player_shows(matrix, shown, write_video):
    frame = np.zeros((32, 64), np.uint8)
    frame[:16, :32] = 200
    content = bytearray((path := write_video("a.mp4", [frame] * 3, "mp4v")).read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">9i", content, content.index(b"tkhd") + 44, a, b, 0, c, d, 0, 0, 0, 1 << 30)
    path.write_bytes(content)
    np.testing.assert_allclose(read(path)[0], shown(frame), atol=8)


def zeroed(path, share):
    content = bytearray(path.read_bytes())
    start, count = len(content) // 2, int(share * len(content))
    content[start : start + count] = bytes(count)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mp4v"), ("a.avi", "MJPG"), ("a.mkv", "FFV1")])
def test_lost_frames_are_counted_and_an_intact_video_has_none(name, codec, write_video, noise):
    path = write_video(name, noise((40, 48, 64)), codec)
    with warnings.catch_warnings(action="error"):
        assert len(read(path)) == 40
    found = lbptop.read_mouth(zeroed(path, 0.1), mouth="cropped")
    assert 0 < found.lost == 40 - len(found.pixels)
    with pytest.warns(lbptop.ClipWarning, match=f"{name}.*{found.lost} of 40 frames are lost"):
        read(path)
    with pytest.warns(lbptop.ClipWarning, match="are lost"):
        lbptop.LBPTOP(mouth="cropped").transform([path])


def test_reading_goes_on_past_a_bad_frame(write_video, real_data):
    faces = read(real_data / "faces/bbaf2n.mpg")
    found = lbptop.read_mouth(zeroed(write_video("a.mp4", faces, "mp4v"), 0.02), mouth="cropped")
    assert len(found.pixels) > 70
    assert 0 < found.lost == 75 - len(found.pixels)


def test_the_command_warns_of_a_loss_and_can_skip_the_clip(write_video, noise, tmp_path, capsys):
    good, bad = (
        write_video("good.avi", noise((5, 48, 64))),
        write_video("bad.avi", noise((40, 48, 64)), "MJPG"),
    )
    words = [str(good), str(zeroed(bad, 0.1)), "--mouth", "cropped", "-o", str(tmp_path / "o.npz")]
    assert main(words) == 0
    printed, warned = capsys.readouterr()
    assert f"The shortest clip has 5 frames ({good})" in printed
    assert re.search(r"warning: .*bad\.avi: .* \d of 40 frames are lost", warned)
    assert main([*words, "--skip-bad"]) == 0
    with np.load(tmp_path / "o.npz") as saved:
        assert saved["skipped"].tolist() == [str(bad)]
        assert saved["boxes"].tolist() == [[32, 24, 64, 48, 0]] * 5


def test_frames_without_a_face_and_a_second_face_get_a_warning(portrait):
    found = lbptop.read_mouth([portrait] * 8)
    assert found.warnings == ()
    np.testing.assert_allclose(found.boxes[:, :2], [[150, 145]] * 8, atol=8)
    assert "in 1 of 8 frames" in lbptop.read_mouth([portrait] * 7 + [0 * portrait]).warnings[0]
    assert "second face" in lbptop.read_mouth([np.hstack([portrait[:, 70:230]] * 2)] * 3).warnings[0]


def test_a_gap_in_the_frames_numbers_gets_a_warning(write_frames, noise):
    folder = write_frames({f"f{t:03}.png": noise()[0] for t in (*range(5), *range(14, 20))})
    assert lbptop.read_mouth(folder, mouth="cropped").warnings == (
        "the frames' numbers skip 9, first after f004.png",
    )


@pytest.mark.parametrize(
    ("header", "stated", "frames", "lost"),
    [
        (Header("matroska", 3.0), 75, [t for t in range(75) if t < 20 or t % 3 == 2], 0),
        (Header("matroska", 3.0), 125, range(75), 0),
        (Header("matroska", 3.0), 125, range(30), 45),
        (Header("mp4", 2.08), 75, range(52), 0),
        (Header("stream"), 150, range(75), 0),
        (Header("stream"), 75, [*range(30), *range(38, 75)], 8),
        (Header("avi"), 76, [0, *range(2, 76)], 0),
    ],
    ids=["varying rate", "longer sound", "cut", "trimmed", "stream with sound", "hole", "empty frame"],
)
def test_only_what_nothing_harmless_explains_is_lost(header, stated, frames, lost):
    assert _shortfall(header, stated, 25, [t / 25 for t in frames]) == lost


def test_a_tree_gives_speakers_and_labels(write_video, write_frames, noise, tmp_path):
    for folder in ("t/Ann/yes", "t/bob/Yes", "t/bob/no"):
        (tmp_path / folder).mkdir(parents=True)
    write_video("t/Ann/yes/1.avi", noise())
    write_video("t/bob/no/1.avi", noise())
    write_frames({"1.png": noise()[0]}, "t/bob/Yes/take")
    for top, speakers, labels in (
        ("t", ["Ann", "bob", "bob"], ["yes", "no", "yes"]),
        ("t/bob", ["", ""], ["no", "Yes"]),
    ):
        assert main([str(tmp_path / top), "--mouth", "cropped", "-o", str(tmp_path / "o.npz")]) == 0
        with np.load(tmp_path / "o.npz") as saved:
            assert (saved["speakers"].tolist(), saved["labels"].tolist()) == (speakers, labels)
