import numpy as np
import pytest
from scipy.io import savemat

from lbptop import ClipError
from reproduction.datasets.lips import avletters


def test_vid_is_read_column_by_column(tmp_path):
    savemat(tmp_path / "x.mat", {"vid": np.arange(12.0).reshape(2, 6).T, "siz": [[2, 3, 2]]})
    assert avletters.read_mat(tmp_path / "x.mat").tolist() == [
        [[0, 2, 4], [1, 3, 5]],
        [[6, 8, 10], [7, 9, 11]],
    ]


def test_names_give_letter_and_speaker_in_any_case(write, find, describe):
    write.avletters()
    write.mat("avletters/Lips/b2_ANYA-LIPS.MAT")
    found = describe(find("avletters"))
    assert found.names[:3].tolist() == ["A1_Anya-lips.mat", "b2_ANYA-LIPS.MAT", "Z1_Anya-lips.mat"]
    assert found.speakers[:4].tolist() == ["Anya", "Anya", "Anya", "Bill"]
    assert found.labels[:4].tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"siz": [2, 3, 2]}, "no variable 'vid'"),
        ({"vid": np.zeros(12), "siz": [2, 6]}, "'siz' is not"),
        ({"vid": np.zeros(12), "siz": [-2, -3, 2]}, "'siz' is not"),
        ({"vid": np.zeros(12), "siz": [2, np.nan, 2]}, "'siz' is not"),
        ({"vid": np.zeros(12), "siz": "abc"}, "'siz' is not"),
        ({"vid": np.zeros(12), "siz": [2, 3, 3]}, "does not fit"),
        ({"vid": np.zeros(12), "siz": [2, 3, np.inf]}, "does not fit"),
        ({"vid": np.zeros(1001), "siz": [7, 11, 13]}, "over 1,000 values"),
    ],
)
def test_wrong_contents_are_explained(tmp_path, monkeypatch, contents, cause):
    monkeypatch.setattr(avletters, "MAX_VALUES", 1000)
    savemat(tmp_path / "x.mat", contents)
    with pytest.raises(ClipError, match=cause):
        avletters.read_mat(tmp_path / "x.mat")


@pytest.mark.parametrize("length", [0, 3, 30, 500, -1])
def test_a_cut_file_is_a_bad_clip(write, length):
    write.mat("x.mat")
    path = write.root / "x.mat"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ClipError, match="damaged"):
        avletters.read_mat(path)


def test_a_file_of_matlab_7_3_is_named_as_such(write, find, describe):
    write.avletters()
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    write.path("avletters/Lips/A2_Yi-lips.mat").write_bytes(header.ljust(512) + b"\x89HDF\r\n\x1a\n")
    assert "MATLAB 7.3" in describe(find("avletters"), skip_bad=True).skipped["A2_Yi-lips.mat"]
