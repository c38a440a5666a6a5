import io
import shutil
import tarfile

import pytest

from reproduction.datasets.lips import archives, find_corpus
from reproduction.errors import UserError


@pytest.fixture
def pack(write):
    def pack(kind="xztar"):
        write.avletters()
        made = shutil.make_archive(write.path("packed/lips/AVLetters"), kind, write.root, "avletters")
        return write.root / made

    return pack


@pytest.mark.parametrize("kind", ["xztar", "gztar", "bztar", "tar", "zip"])
def test_an_archive_gives_what_its_folder_gives(pack, find, describe, kind):
    pack(kind)
    packed, loose = describe(find("avletters", "packed")), describe(find("avletters", "avletters"))
    assert packed.names.tolist() == loose.names.tolist()
    assert packed.checksum == loose.checksum


def test_it_is_unpacked_once_even_with_the_cache_inside_the_data(pack, write, monkeypatch):
    pack()
    data = write.root / "packed"
    first = find_corpus("avletters", data, data / "cache")
    monkeypatch.setattr(archives, "_extract", None)
    assert find_corpus("avletters", data, data / "cache").summary() == first.summary()


def test_a_file_lost_from_the_cache_is_unpacked_again(pack, find):
    pack()
    find("avletters", "packed").clips[0].source.unlink()
    assert len(find("avletters", "packed").clips) == 6


def test_an_unpacked_folder_wins(pack, find, cache):
    pack()
    assert len(find("avletters").clips) == 6
    assert not cache.exists()


def test_an_archive_in_parts(write, find):
    for speaker in ("Anya", "Bill", "Yi"):
        for letter in "AB":
            write.mat(f"{speaker}/{letter}1_{speaker}-lips.mat")
        shutil.make_archive(write.path(f"packed/avletters-{speaker}"), "zip", write.root / speaker)
    assert len(find("avletters", "packed").clips) == 6


@pytest.mark.parametrize("kind", ["xztar", "gztar", "zip"])
@pytest.mark.parametrize("keep", [0, 0.5, 0.99])
def test_a_cut_archive_is_named_and_leaves_nothing(pack, find, cache, kind, keep):
    archive = pack(kind)
    whole = archive.read_bytes()
    archive.write_bytes(whole[: int(keep * len(whole))])
    with pytest.raises(UserError, match=f"Cannot unpack .*{archive.name}"):
        find("avletters", "packed")
    assert not list(cache.rglob("*.mat"))


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("../../../../../escaped", tarfile.REGTYPE, "outside"),
        ("{tmp}/escaped", tarfile.REGTYPE, "outside"),
        ("..\\escaped", tarfile.REGTYPE, "outside"),
        ("escaped", tarfile.SYMTYPE, "link"),
    ],
)
def test_nothing_lands_outside_the_cache(write, find, tmp_path, name, kind, cause):
    member = tarfile.TarInfo(name.format(tmp=tmp_path))
    member.type, member.linkname = kind, str(tmp_path)
    with tarfile.open(write.path("avletters.tar"), "w") as bundle:
        bundle.addfile(member, io.BytesIO())
    with pytest.raises(UserError, match=f"escaped .*{cause}"):
        find("avletters")
    assert not list(tmp_path.rglob("*escaped"))


def test_a_cache_that_cannot_be_written_is_named(pack, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UserError, match=r"Cannot write to the cache in .*taken"):
        archives.unpack([pack()], tmp_path / "taken")


def test_a_huge_archive_is_refused(pack, find, monkeypatch):
    pack()
    monkeypatch.setattr(archives, "MAX_BYTES", 5000)
    with pytest.raises(UserError, match="holds over"):
        find("avletters", "packed")
