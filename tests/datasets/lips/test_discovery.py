import pytest

from lbptop import tree
from reproduction.datasets.lips import CORPORA, CorpusNotFound, find_corpus
from reproduction.errors import UserError

ADVICE = {
    "ouluvs": "University of Oulu.*--corpus demo",
    "ouluvs2": "University of Oulu",
    "avletters": "surrey",
    "miracl": "https",
    "folder": "Give each speaker a folder",
}


@pytest.mark.parametrize("name", CORPORA[:-1])
def test_a_missing_corpus_says_how_to_get_it(name, write, cache):
    write.junk("notes.txt")
    for data_dir in (None, write.root, write.root / "absent", write.root / "notes.txt"):
        with pytest.raises(CorpusNotFound, match=ADVICE[name]):
            find_corpus(name, data_dir, cache)


def test_an_unknown_name_lists_the_corpora(find):
    with pytest.raises(UserError, match="ouluvs, ouluvs2, avletters, miracl, folder, demo"):
        find("grid")


def test_an_archive_of_another_name_is_pointed_out(write, find):
    write.junk("P001.zip", "OuluVS2.zip")
    with pytest.raises(CorpusNotFound, match=r"Not searched: OuluVS2.zip .* and 1 more"):
        find("ouluvs")


def test_names_do_not_depend_on_where_the_search_starts(write, find):
    write.avletters("data/lips/avletters/Lips")
    starts = ("", "data/lips", "data/lips/avletters/Lips")
    assert len({tuple(clip.name for clip in find("avletters", start).clips) for start in starts}) == 1


def test_links_are_followed_once(write, find):
    write.avletters("elsewhere")
    write.path("here/Lips").symlink_to(write.root / "elsewhere")
    write.path("elsewhere/loop").symlink_to(write.root / "here")
    corpus = find("avletters", "here")
    assert len(corpus.clips) == 6
    assert not corpus.unused


def test_a_corpus_too_deep_is_pointed_out(write, find):
    write.avletters("/".join("abcdefghijk"))
    with pytest.raises(CorpusNotFound, match="over 10 folders deep"):
        find("avletters")


def test_a_huge_folder_is_refused(write, find, monkeypatch):
    write.avletters()
    monkeypatch.setattr(tree, "MAX_ENTRIES", 5)
    with pytest.raises(UserError, match="over 5 files"):
        find("avletters")
