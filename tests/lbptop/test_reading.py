import struct
import sys
from functools import partial

import numpy as np
import pytest

import lbptop

read = partial(lbptop.read_clip, mouth="cropped")


def flat(level, shape=(16, 24)):
    return np.full(shape, level, np.uint8)


def levels(clip):
    return clip[:, 0, 0].tolist()


def cause_of(source, name=None, **settings):
    with pytest.raises(lbptop.ClipError) as caught:
        lbptop.read_clip(source, **settings)
    named, cause = str(caught.value).split(": ", 1)
    assert named == str(name or source)
    return cause


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.avi", "MJPG"), ("a.AVI", "XVID"), ("a.mp4", "mp4v"), ("a.mpg", "PIM1"), ("a.MOV", "mp4v")],
)
def test_each_container_gives_every_frame_in_order(write_video, name, codec):
    clip = np.stack([flat(level, (48, 64)) for level in range(20, 240, 20)])
    np.testing.assert_allclose(read(write_video(name, clip, codec)), clip, atol=6)


@pytest.mark.parametrize("name", ["Zoë dit ça 你好.avi", "100%d.avi"])
def test_any_name_works(write_video, write_frames, noise, name):
    clip = noise()
    np.testing.assert_array_equal(read(str(write_video(name, clip))), clip)
    np.testing.assert_array_equal(read(write_frames({"é 1.png": clip[0]}, name[:-4])), clip[:1])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow these names")
@pytest.mark.parametrize("name", ["latin1-\udce9.avi", "take:1.avi"])
def test_names_that_only_linux_allows(write_video, noise, monkeypatch, name):
    monkeypatch.chdir(write_video(name, noise()).parent)
    np.testing.assert_array_equal(read(name), noise())


def test_colour_becomes_the_same_grey_from_every_source(write_video, write_frames, noise):
    rgb = noise((3, 16, 24, 3))
    grey = read(rgb)
    np.testing.assert_allclose(grey, rgb @ [0.299, 0.587, 0.114], atol=0.51)
    folder = write_frames({f"{t}.png": frame[..., ::-1] for t, frame in enumerate(rgb)})
    for source in (
        write_video("a.avi", rgb),
        folder,
        np.concatenate([rgb, rgb[..., :1]], -1),
        grey[..., None],
    ):
        np.testing.assert_array_equal(read(source), grey)


def test_a_phone_video_is_turned_as_its_header_says(write_video):
    frame = flat(0, (32, 64))
    frame[:16, :16] = 200
    path = write_video("a.mp4", [frame] * 3, "mp4v")
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 36] = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    path.write_bytes(content)
    np.testing.assert_allclose(read(path)[0], np.rot90(frame, -1), atol=8)


def test_video_marked_as_interlaced_is_decoded_and_can_be_blended(tmp_path):
    comb = flat(16)
    comb[::2] = 235
    frame = b"FRAME\n" + comb.tobytes() + bytes([128]) * (comb.size // 2)
    path = tmp_path / "a.y4m"
    path.write_bytes(b"YUV4MPEG2 W24 H16 F25:1 It A1:1 C420mpeg2\n" + frame * 2)
    np.testing.assert_allclose(read(path), [(comb > 16) * 255] * 2, atol=3)
    np.testing.assert_allclose(read(path, deinterlace=True), 127, atol=3)


@pytest.mark.parametrize("stated", [2, 10**6])
def test_a_wrong_frame_count_is_ignored(write_video, noise, stated):
    path = write_video("a.avi", noise())
    content = bytearray(path.read_bytes())
    for offset in (content.index(b"avih") + 24, content.index(b"strh") + 40):
        struct.pack_into("<I", content, offset, stated)
    path.write_bytes(content)
    np.testing.assert_array_equal(read(path), noise())


def test_a_folder_is_read_in_natural_order_without_its_strays(write_frames):
    frames = {"Color_10.PNG": flat(10), "color_2.bmp": flat(2), "color_001.png": flat(1)}
    strays = ["cover.jpg", "color_2 (1).bmp", "depth_1.png", "depth_2.png", "depth_10.png"]
    folder = write_frames(frames | dict.fromkeys(strays, flat(99)))
    for name in ("._color_3.png", ".DS_Store", "Thumbs.db", "notes.txt"):
        (folder / name).write_text("stray")
    (folder / "color_4.png").mkdir()
    assert levels(read(folder)) == [1, 2, 10]


def test_frames_without_numbers_are_read_by_name(write_frames):
    assert levels(read(write_frames({"B.png": flat(2), "a.png": flat(1)}))) == [1, 2]


@pytest.mark.parametrize("other", ["{}_gray.bmp", "{}_color.png"])
def test_two_sequences_need_a_pattern(write_frames, other):
    folder = write_frames({f"{t}_color.bmp": flat(t) for t in (1, 2)})
    write_frames({other.format(t): flat(99) for t in (1, 2)})
    assert "more than one sequence" in cause_of(folder)
    assert levels(read(folder, pattern="*COLOR.bmp")) == [1, 2]


def test_a_list_of_frames_keeps_its_order(write_frames):
    folder = write_frames({"1.png": flat(1), "2.png": flat(2)})
    assert levels(read([folder / "2.png", str(folder / "1.png")])) == [2, 1]
    assert cause_of([folder / "3.png"], folder).startswith("frame 3.png: ")


def test_frames_of_several_sizes_take_the_median_size(write_frames):
    frames = [flat(1, (10, 50)), flat(2, (30, 20)), flat(3, (20, 30))]
    for source in (write_frames({f"{t}.png": frame for t, frame in enumerate(frames)}), frames):
        np.testing.assert_array_equal(read(source), [flat(level, (20, 30)) for level in (1, 2, 3)])
        assert read(source, size=(7, 9)).shape == (3, 7, 9)


def test_a_box_takes_exactly_its_pixels_and_size_averages_them(noise):
    clip = noise()
    np.testing.assert_array_equal(lbptop.read_clip(clip, box=(2, 4, 22, 8)), clip[:, 4:12, 2:])
    means = clip[:, 4:12, 2:].reshape(9, 4, 2, 11, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(lbptop.read_clip(clip, box=(2, 4, 22, 8), size=(4, 11)), means, atol=0.5)
    assert "outside a frame 24 wide" in cause_of(clip, "array", box=(3, 4, 22, 8))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.avi", b"", "empty"),
        ("a.mp4", b"<html>Not found</html>", "no frame can be decoded"),
        ("a.mpg", bytes(5000), "no frame can be decoded"),
        ("a.txt", b"words\n" * 500, "not a video"),
        ("a.png", b"", "give the folder"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in cause_of(tmp_path / name)


def test_half_a_video_is_refused(write_video, noise):
    path = write_video("a.avi", noise((30, 40, 40)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in cause_of(path)


def test_missing_and_empty_sources(tmp_path, monkeypatch, write_frames):
    assert "No such file" in cause_of(tmp_path / "gone.avi")
    assert "no frames" in cause_of(tmp_path)
    assert "empty" in cause_of([], "array")
    monkeypatch.chdir(write_frames({"1.png": flat(1)}))
    with pytest.raises(lbptop.ClipError, match="empty"):
        read("")


@pytest.mark.parametrize("content", [b"", b"not an image"])
def test_a_damaged_frame_is_named(write_frames, content):
    folder = write_frames({"1.png": flat(1)})
    (folder / "2.png").write_bytes(content)
    assert "frame 2.png" in cause_of(folder, mouth="cropped")


def test_too_long_a_video_is_refused_before_it_is_decoded(write_video, noise, monkeypatch):
    for module in ("_checks", "_video"):
        monkeypatch.setattr(f"lbptop.{module}.MAX_FRAMES", 8)
    assert len(read(write_video("short.avi", noise()[:8]))) == 8
    monkeypatch.delattr("lbptop._sources._grey")
    assert "over 8 frames" in cause_of(write_video("long.avi", noise()))


@pytest.mark.parametrize(
    "settings",
    [
        {"mouth": "find"},
        {"box": (1, 2, 3)},
        {"box": (0, 0, 0, 5)},
        {"box": (0, 0, 5, 5), "mouth": "cropped"},
        {"eyes": (1, 2)},
        {"eyes": ((5, 5), (5, 5))},
        {"eyes": ((5, 5), (np.nan, 5))},
        {"size": (0, 5)},
        {"pattern": 3},
    ],
)
def test_a_bad_setting_is_refused_before_the_file_is_opened(settings):
    with pytest.raises(ValueError, match=next(iter(settings))) as caught:
        lbptop.read_clip("gone.avi", **settings)
    assert not isinstance(caught.value, lbptop.ClipError)
