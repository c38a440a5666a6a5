import os

import numpy as np
import pytest

import lbptop
from reproduction.datasets.lips import describe_corpus, descriptors
from reproduction.datasets.lips.normalisations import normalised
from reproduction.errors import UserError


@pytest.fixture
def corpus(write, find):
    write.avletters("Lips")
    return find("avletters")


@pytest.fixture
def reads(monkeypatch):
    """The names of the clips that are read from their files."""
    names, read = [], descriptors._read

    def counting(clip, settings):
        names.append(clip.name)
        return read(clip, settings | {"mouth": "cropped"})

    monkeypatch.setattr(descriptors, "_read", counting)
    return names


def test_rows_follow_the_clips_whatever_the_jobs(corpus, write, describe):
    settings, ticks = {"segments": 2, "blocks": (1, np.int64(2))}, []
    found = describe(corpus, settings, jobs=3, on_clip=lambda: ticks.append(1))
    clips = [lbptop.read_clip(write.mouth(name), mouth="cropped", size=(60, 80)) for name in found.names]
    np.testing.assert_array_equal(found.features, [lbptop.describe(clip, **settings) for clip in clips])
    assert found.features.dtype == np.float32
    assert found.names.tolist() == [clip.name for clip in corpus.clips]
    assert len(ticks) == 6


def test_only_a_changed_file_is_read_again(corpus, write, describe, reads):
    first = describe(corpus)
    assert describe(corpus).checksum == first.checksum
    write.mat("Lips/Z1_Bill-lips.mat")
    assert describe(corpus).checksum != first.checksum
    assert reads[6:] == ["Z1_Bill-lips.mat"]


def test_settings_mouth_and_code_are_in_the_key(corpus, describe, reads, monkeypatch):
    describe(corpus)
    describe(corpus, {"radius": 2})
    describe(corpus, mouth="detect")
    monkeypatch.setattr(descriptors, "code_version", lambda: "other")
    describe(corpus)
    assert len(reads) == 4 * 6


def test_detected_mouths_serve_other_settings(corpus, describe, reads):
    describe(corpus, mouth="detect")
    found = describe(corpus, {"segments": 3}, mouth="detect")
    assert len(reads) == 6
    assert found.checksum == describe(corpus, {"segments": 3}).checksum


def test_damaged_entries_are_computed_again(corpus, describe, cache, reads):
    first = describe(corpus)
    empty, cut, flipped, swapped, other, _ = cache.rglob("*.npz")
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes(flipped.read_bytes()[:-400] + bytes(20) + flipped.read_bytes()[-380:])
    swapped.write_bytes(other.read_bytes())
    assert describe(corpus).checksum == first.checksum
    assert len(reads) == 6 + 4


def test_an_interrupted_run_keeps_its_clips(corpus, describe, reads):
    def interrupt():
        if len(reads) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        describe(corpus, on_clip=interrupt)
    assert reads == describe(corpus).names.tolist()


def test_all_bad_clips_are_listed_or_skipped(corpus, write, find, describe):
    write.junk("Lips/A2_Anya-lips.mat")
    write.mat("Lips/A2_Bill-lips.mat", np.full((2, 9, 9), 0.5))
    write.path("Lips/A2_Yi-lips.mat").symlink_to("gone")
    os.mkfifo(write.path("Lips/A3_Yi-lips.mat"))
    with pytest.raises(UserError, match=r"(?s)4 of 10 clips.*--skip-bad") as error:
        describe(find("avletters"), jobs=2)
    found = describe(find("avletters"), skip_bad=True)
    assert found.checksum == describe(corpus).checksum
    assert found.skipped["A2_Yi-lips.mat"] == "No such file or directory"
    assert len(found.skipped) == 4
    for name, cause in found.skipped.items():
        assert f"{name}: {cause}" in str(error.value)
        assert write.root.name not in cause


def test_skipping_must_leave_three_speakers(corpus, write, describe):
    write.junk("Lips/A1_Yi-lips.mat", "Lips/Z1_Yi-lips.mat")
    with pytest.raises(UserError, match="at least 3 speakers; without its 2 bad clips"):
        describe(corpus, skip_bad=True)


def test_a_huge_clip_is_not_read(corpus, write, describe, reads):
    os.truncate(write.root / "Lips/A1_Yi-lips.mat", descriptors.MAX_CLIP_BYTES + 1)
    assert "over 4 GiB" in describe(corpus, skip_bad=True).skipped["A1_Yi-lips.mat"]
    assert "A1_Yi-lips.mat" not in reads


@pytest.mark.parametrize("settings", [{"segments": 0}, {"blocks": (100, 1)}, {"colour": True}])
def test_bad_settings_are_not_blamed_on_clips(corpus, describe, settings):
    with pytest.raises(UserError, match="Bad LBP-TOP settings"):
        describe(corpus, settings, skip_bad=True)


def test_normalisations_come_before_the_descriptor_under_either_name(corpus, write, describe):
    clip = lbptop.read_clip(write.mouth(corpus.clips[0].name), mouth="cropped", size=(60, 80))
    expected = lbptop.describe(normalised(clip, ["blurred"]))
    for name in ("normalisations", "views"):
        np.testing.assert_array_equal(describe(corpus, {name: ["blurred"]}).features[0], expected)


def test_a_bad_mouth_setting(corpus, describe):
    with pytest.raises(UserError, match="detect or cropped"):
        describe(corpus, mouth="auto")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cache_that_cannot_be_written(corpus, write, jobs):
    write.junk("file")
    with pytest.raises(UserError, match="Cannot write to the cache"):
        describe_corpus(corpus, {}, write.root / "file", jobs=jobs)


def test_a_video_that_lost_frames_is_named_or_skipped_also_from_the_cache(write, find, describe):
    for name in ("a/no/1", "a/yes/1", "b/no/1", "c/no/1", "c/no/2"):
        write.video(f"{name}.avi", write.mouth(name, 30))
    content = bytearray(write.path("c/no/2.avi").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    write.path("c/no/2.avi").write_bytes(content)
    warning, lengths = describe(find("folder"), mouth="cropped").remarks()
    assert warning.startswith("warning: c/no/2.avi: the video is damaged")
    assert "(c/no/2.avi), and the longest 30 frames" in lengths
    assert list(describe(find("folder"), mouth="cropped", skip_bad=True).skipped) == ["c/no/2.avi"]
