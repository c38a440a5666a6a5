import numpy as np

import lbptop

SPEAKERS = ("F01", "f02", "M01")


def test_crops_of_changing_size_with_a_gap_in_their_numbers(write, find, describe):
    for speaker in SPEAKERS:
        for phrase in ("02", "10"):
            frames = [frame[: 12 + number] for number, frame in enumerate(write.mouth(speaker, 11))]
            write.images(f"{speaker}/Phrases/{phrase}/01/color_{{}}.JPG", frames)
    (write.root / "F01/Phrases/02/01/color_2.JPG").unlink()
    corpus = find("miracl")
    assert corpus.classes == ("Excuse me", "Have a good time")
    assert [path.stem[6:] for path in corpus.clips[0].source] == list(map(str, [1, *range(3, 12)]))
    assert describe(corpus).speakers.tolist() == ["F01", "F01", "F02", "F02", "M01", "M01"]


def test_the_makers_release_has_faces_depth_and_words(write, find, describe):
    for speaker in SPEAKERS:
        for clip in ("phrases/01/01", "phrases/02/01", "words/03/01"):
            write.images(f"dataset/{speaker}/{clip}/color_{{:03}}.jpg", write.face())
            write.images(f"dataset/{speaker}/{clip}/depth_{{:03}}.png")
    corpus = find("miracl")
    assert len(corpus.clips) == 6
    assert set(corpus.unused.values()) == {"depth images", "words, not phrases"}
    frames = sorted(write.root.glob("dataset/F01/phrases/01/01/color*"))
    expected = lbptop.describe(lbptop.read_clip(frames, mouth="detect", size=(60, 80)))
    np.testing.assert_array_equal(describe(corpus).features[0], expected)
