import numpy as np
import pytest

import lbptop
from reproduction.datasets.lips import PHRASES
from reproduction.errors import UserError

STEMS = ["Excuse", "Goodby", "Hello", "How", "Nice", "Seeyou", "Sorry", "Thank", "Time", "Welcome"]


def videos(write, speakers=(1, 2, 4), stems=("Hello1", "Time2"), frames=None):
    for speaker in speakers:
        for stem in stems:
            write.video(f"OuluVS/P{speaker:03}/{stem}/{stem}.avi", frames)


def images(write, speakers=(1, 2, 4), takes=("01_03", "02_09"), kinds=("color", "gray")):
    for speaker in speakers:
        for take in takes:
            for kind in kinds:
                write.images(f"OuluVS/P{speaker:03}_ROI/P{speaker:03}_{take}_{{:03}}_ROI_{kind}.bmp")


def test_each_stem_is_its_phrase_of_table_1(write, find):
    videos(write, stems=[f"{stem}1" for stem in STEMS])
    corpus = find("ouluvs")
    assert corpus.classes == PHRASES
    assert [clip.name for clip in corpus.clips[:10]] == [f"P001/{stem}1/{stem}1.avi" for stem in STEMS]
    assert [clip.label for clip in corpus.clips[:10]] == [
        *("Excuse me", "Goodbye", "Hello", "How are you", "Nice to meet you"),
        *("See you", "I am sorry", "Thank you", "Have a good time", "You are welcome"),
    ]


def test_the_mouth_is_found_in_full_faces(write, find, describe):
    videos(write, frames=write.face())
    corpus = find("ouluvs")
    found = describe(corpus, jobs=2)
    mouth = lbptop.read_clip(write.root / "OuluVS/P001/Hello1/Hello1.avi", mouth="detect", size=(60, 80))
    np.testing.assert_array_equal(found.features[0], lbptop.describe(mouth))
    assert found.speakers.tolist() == ["P001", "P001", "P002", "P002", "P004", "P004"]
    assert [corpus.classes[label] for label in found.labels] == ["Hello", "Have a good time"] * 3


def test_any_case_and_strays(write, find):
    videos(write)
    write.video("OuluVS/p005/HELLO3/hello3.AVI")
    write.video("OuluVS/P005/Goodbye 1.avi")
    write.junk("OuluVS/P001/Hello1/._Hello2.avi", "OuluVS/Thumbs.db", "__MACOSX/P009/Hello1/Hello1.avi")
    corpus = find("ouluvs")
    assert [(clip.speaker, clip.label) for clip in corpus.clips[6:]] == [
        ("P005", "Goodbye"),
        ("P005", "Hello"),
    ]
    assert not corpus.unused


def test_the_summary_compares_with_the_paper_and_names_what_was_left_out(write, find):
    videos(write)
    for name in ("OuluVS/P001/Left1/Left1.avi", "OuluVS/P001/Hello1/Hello1 (copy).avi", "other/x.avi"):
        write.video(name)
    summary = find("ouluvs").summary()
    assert "3 speakers, 2 classes, 6 clips" in summary
    assert (
        "20 speakers, 10 classes, 817 clips. Found differs: speakers -17, classes -8, clips -811" in summary
    )
    assert "not one of the ten phrases: P001/Left1/Left1.avi" in summary
    assert "Hello1 (copy).avi" in summary
    assert "x.avi" not in summary


def test_mouth_images_are_speaker_repeat_phrase_frame(write, find, describe):
    images(write)
    corpus = find("ouluvs")
    assert [clip.label for clip in corpus.clips] == ["Hello", "Have a good time"] * 3
    assert corpus.clips[0].name == "P001_ROI/P001_01_03_*_ROI_color.bmp"
    frames = write.mouth("OuluVS/P001_ROI/P001_01_03_{:03}_ROI_color.bmp")
    expected = lbptop.describe(lbptop.read_clip(frames, mouth="cropped", size=(60, 80)))
    np.testing.assert_array_equal(describe(corpus).features[0], expected)


def test_grey_images_serve_where_there_is_no_colour(write, find):
    images(write, kinds=["gray"])
    assert [len(clip.source) for clip in find("ouluvs").clips] == [4] * 6


def test_an_utterance_counts_once(write, find):
    videos(write)
    images(write)
    write.video("OuluVS/P001/Hello1/Hello1.mp4")
    write.video("OuluVS/backup/P001/Hello1/Hello01.avi")
    corpus = find("ouluvs")
    assert [clip.name[-4:] for clip in corpus.clips] == [".avi"] * 6
    assert corpus.clips[0].name == "P001/Hello1/Hello1.avi"
    assert len(corpus.unused) == 6 * 2 * 4 + 2


def test_the_fuller_form_is_used_and_no_speaker_is_lost(write, find):
    videos(write, speakers=(1, 7))
    images(write)
    forms = {(clip.speaker, clip.mouth) for clip in find("ouluvs").clips}
    assert forms == {("P001", "cropped"), ("P002", "cropped"), ("P004", "cropped"), ("P007", "detect")}


def test_a_bad_image_is_named_relative_to_the_corpus(write, find, describe):
    images(write)
    write.junk("OuluVS/P002_ROI/P002_01_03_002_ROI_color.bmp")
    ((name, cause),) = describe(find("ouluvs"), skip_bad=True).skipped.items()
    assert name == "P002_ROI/P002_01_03_*_ROI_color.bmp"
    assert "P002_01_03_002_ROI_color.bmp" in cause
    assert write.root.name not in cause


def test_faceless_videos_are_refused_with_the_way_out(write, find, describe):
    videos(write)
    with pytest.raises(UserError, match=r"(?s)6 of 6 clips.*face.*--mouth cropped"):
        describe(find("ouluvs"), skip_bad=True)
    assert len(describe(find("ouluvs"), mouth="cropped").names) == 6


def test_thanks_is_thank_you(write, find):
    for speaker in (1, 2, 3):
        for stem in ("Hello1", "Thanks1", "Thank2"):
            write.video(f"P00{speaker}/{stem}/{stem}.avi")
    assert [clip.label for clip in find("ouluvs").clips] == ["Hello", "Thank you", "Thank you"] * 3
