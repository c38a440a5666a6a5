import unicodedata

import numpy as np
import pytest

from reproduction.datasets.lips.folder import own_corpus
from reproduction.errors import UserError


def corpus_at(write, folder, speakers=("Ann", "Bo", "Zoë")):
    for speaker in speakers:
        write.video(f"{folder}/{speaker}/word 10/take.avi")
        write.images(f"{folder}/{speaker}/word 2/take/{{}}.png")


@pytest.mark.parametrize("below", ["", "study", "study/clips"])
def test_videos_and_folders_of_frames(write, find, below):
    corpus_at(write, "study/clips")
    write.junk("study/clips/Ann/word 2/cover.jpg", "study/clips/Ann/loose.avi")
    corpus = find("folder", below)
    assert corpus.classes == ("word 2", "word 10")
    assert [clip.name for clip in corpus.clips[:2]] == ["Ann/word 2/take", "Ann/word 10/take.avi"]
    assert [clip.mouth for clip in corpus.clips] == ["detect"] * 6
    assert set(corpus.unused) == {"Ann/word 2/cover.jpg", "Ann/loose.avi"}


def test_a_cover_is_not_a_frame_but_a_changed_frame_counts(write, find, describe):
    corpus_at(write, "clips")
    before = describe(find("folder"), mouth="cropped")
    write.junk("clips/Ann/word 2/take/cover.jpg")
    assert describe(find("folder"), mouth="cropped").checksum == before.checksum
    write.images("clips/Ann/word 2/take/{}.png", write.mouth("another", 1))
    changed = np.any(describe(find("folder"), mouth="cropped").features != before.features, axis=1)
    assert changed.tolist() == [True] + [False] * 5


def test_spellings_of_a_label_are_one_class(write, find):
    for speaker, label in zip("abc", ["Café", "CAFÉ", unicodedata.normalize("NFD", "café")], strict=True):
        write.video(f"{speaker}/{label}/1.avi")
        write.video(f"{speaker}/tea/1.avi")
    assert find("folder").classes == ("Café", "tea")


def test_two_spellings_side_by_side_are_not_guessed_at(write, find):
    corpus_at(write, "clips", ["Ann", " Ann", "Bo"])
    with pytest.raises(UserError, match="differ only in spelling"):
        find("folder")


def test_two_corpora_are_not_guessed_between(write, find):
    corpus_at(write, "one")
    corpus_at(write, "two")
    with pytest.raises(UserError, match=r"several corpora \(one, two\)"):
        find("folder")


def test_too_few_speakers(write, find):
    corpus_at(write, "clips", ["Ann", "Bo"])
    with pytest.raises(UserError, match=r"at least 3 speakers.* only Ann, Bo"):
        find("folder")


def test_too_few_classes(write, find):
    for speaker in "abc":
        write.video(f"{speaker}/yes/1.avi")
    with pytest.raises(UserError, match=r"at least 2 classes.* only yes"):
        find("folder")


def test_a_folder_for_training_counts_an_utterance_once_and_names_copies(write, describe):
    for name in ("no/1", "no/2", "yes/1"):
        write.video(f"ann/{name}.avi", write.mouth(name[:2]))
    write.images("ann/yes/1/{}.png")
    corpus = own_corpus(write.root).read_as("cropped")
    assert (len(corpus.clips), len(corpus.unused)) == (3, 1)
    assert "ann/no/2.avi: it is the same as ann/no/1.avi" in describe(corpus, least_speakers=1).remarks()[0]
    write.video("ann/yes/retakes/1.avi")
    with pytest.raises(UserError, match=r"retakes.*lies deeper"):
        own_corpus(write.root)
