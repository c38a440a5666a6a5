import shutil
from itertools import product

import cv2
import numpy as np

import lbptop
from reproduction.datasets.lips import PHRASES


def videos(write, folder, utterances=(31, 60), frames=None):
    for speaker in (1, 2, 10):
        for utterance in utterances:
            write.video(f"{folder}/{speaker}/s{speaker}_v1_u{utterance}.mp4", frames)


def test_three_frontal_utterances_make_a_phrase(write, find, describe):
    videos(write, "crops", range(30, 62))
    write.video("crops/1/S1_V2_U31.MP4")
    corpus = find("ouluvs2")
    assert [clip.label for clip in corpus.clips[:30]] == [phrase for phrase in PHRASES for _ in range(3)]
    assert corpus.clips[0].name == "1/s1_v1_u31.mp4"
    assert corpus.unused["1/S1_V2_U31.MP4"] == "not the frontal view"
    assert describe(corpus).speakers.tolist() == ["s1"] * 30 + ["s2"] * 30 + ["s10"] * 30


def test_full_faces_are_recognised_past_a_damaged_file(write, find, describe):
    videos(write, "orig", frames=write.face())
    write.junk("orig/1/s1_v1_u31.mp4")
    found = describe(find("ouluvs2"), skip_bad=True)
    assert list(found.skipped) == ["1/s1_v1_u31.mp4"]
    mouth = lbptop.read_clip(write.root / "orig/1/s1_v1_u60.mp4", mouth="detect", size=(60, 80))
    np.testing.assert_array_equal(found.features[0], lbptop.describe(mouth))


def test_crops_win_over_the_same_faces(write, find):
    videos(write, "a faces", frames=write.face())
    videos(write, "crops")
    corpus = find("ouluvs2")
    assert [clip.mouth for clip in corpus.clips] == ["cropped"] * 6
    assert corpus.root.name == "crops"
    assert len(corpus.unused) == 6


def test_a_wholly_damaged_speaker_is_reported_not_dropped(write, find, describe):
    videos(write, "crops")
    write.junk("crops/3/s3_v1_u31.mp4")
    assert list(describe(find("ouluvs2"), skip_bad=True).skipped) == ["3/s3_v1_u31.mp4"]


def pack(write, name, folder):
    shutil.make_archive(str(write.root / name), "zip", write.root / folder)
    shutil.rmtree(write.root / folder)


def test_the_makers_archives_are_taken_as_they_are(write, find, cache):
    for speaker in (1, 2, 53):
        for name in ("v1_u31", "v1_u60", "v2_u31", "v1_u1"):
            write.video(f"faces/s{speaker}_{name}.mp4", write.face())
        pack(write, f"orig_s{speaker}", "faces")
    assert [clip.mouth for clip in find("ouluvs2").clips] == ["detect"] * 6
    assert len(list(cache.rglob("*.mp4"))) == 6
    for speaker, utterance in product((1, 2, 53), (31, 60)):
        write.video(f"crops/{speaker}/1/s{speaker}_v1_u{utterance}.mp4", write.face())
    pack(write, "cropped_mouth_mp4_phrase", "crops")
    assert [clip.mouth for clip in find("ouluvs2").clips] == ["cropped"] * 6


def test_a_large_mouth_is_no_face(write, find):
    videos(write, "mine", frames=[cv2.resize(write.face()[0][125:170, 130:195], (460, 320))] * 2)
    assert {clip.mouth for clip in find("ouluvs2").clips} == {"cropped"}
